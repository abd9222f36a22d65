"""What reading an edge list with text ids, or a wide table of features, costs, as ratios from one run.

python -m benchmarks.reading [EDGES]        10,000,000 by default, beside a tenth of that
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from graphclust import load_dataset

EDGES_PER_NODE, REPEATS = 10, 3


def write_edges(file, n_edges):
    rng, n_nodes = np.random.default_rng(0), n_edges // EDGES_PER_NODE
    ids = pa.array([f"user-{number:08x}" for number in rng.choice(2**32, n_nodes, replace=False)])
    ends = {end: ids.take(rng.integers(n_nodes, size=n_edges)) for end in ("source", "target")}
    pyarrow.csv.write_csv(pa.table(ends), file, pyarrow.csv.WriteOptions(quoting_style="none"))


def seconds(read, file):
    """The best wall time and the best processor time."""
    times = []
    for _ in range(REPEATS):
        start = np.array([time.perf_counter(), time.process_time()])
        read(file)
        times.append([time.perf_counter(), time.process_time()] - start)
    return np.min(times, axis=0)


def to_graph(file):
    load_dataset("files", edges=file)


# None of these matches ids or builds a graph.
READERS = {
    "pandas.read_csv(dtype=str)": lambda file: pd.read_csv(file, dtype=str, keep_default_na=False),
    "pyarrow.csv.read_csv on one thread, the call that graphclust makes": lambda file: pyarrow.csv.read_csv(
        file, pyarrow.csv.ReadOptions(use_threads=False)
    ),
}


def wide_tables():
    rng = np.random.default_rng(0)
    measured = rng.normal(size=(10_000, 500)) * rng.lognormal(0, 2, 500)
    yield "an embedding, 20,000 x 384", rng.normal(size=(20_000, 384)).round(6)
    yield "words, 2,708 x 1,433", (rng.random((2708, 1433)) < 0.013).astype(int)
    yield "counts, 1,000 x 20,000", rng.poisson(0.5, (1000, 20_000))
    yield "measurements with gaps, 10,000 x 500", np.where(rng.random(measured.shape) < 0.02, np.nan, measured.round(4))


def show(what, ours, other, goal):
    wall, processor = ours / other
    print(f"{wall:5.1f}x ({processor:.1f}x in processor time; goal: {goal}) {what}, {other[0]:.2f} s")


def main(n_edges=10_000_000):
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        for name, values in wide_tables():
            pd.DataFrame(values).add_prefix("f").rename("item{}".format).to_csv(small, index_label="id")
            ours = seconds(lambda file: load_dataset("files", features=file), small)
            show(f"pandas.read_csv of {name}", ours, seconds(pd.read_csv, small), "at most 2x")
        write_edges(small, n_edges // 10)
        write_edges(large, n_edges)
        tenth, whole = seconds(to_graph, small), seconds(to_graph, large)
        print(f"{n_edges:,} edges, from the file to a checked Graph: {whole[0]:.2f} s")
        show(f"{n_edges // 10:,} edges", whole, tenth, "at most 12x")
        for name, read in READERS.items():
            show(name, whole, seconds(read, large), "at most 3x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
