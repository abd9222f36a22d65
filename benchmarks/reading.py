"""What reading an edge list with text ids costs, as ratios from one run.

python -m benchmarks.reading [EDGES]        10,000,000 by default, beside a tenth of that
"""

import sys
import time
from pathlib import Path
from tempfile import TemporaryDirectory

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.csv

from graphclust import load_dataset
from graphclust.io.readers.delimited import parse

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


def parse_only(file):
    with file.open(encoding="utf-8") as text:
        parse(text, ",", 3)


# None of these matches ids or builds a graph.
READERS = {
    "pandas.read_csv(dtype=str)": lambda file: pd.read_csv(file, dtype=str, keep_default_na=False),
    "duckdb.read_csv().df()": lambda file: duckdb.read_csv(str(file)).df(),
    "pandas.read_csv into Arrow text, the call that graphclust makes": parse_only,
}


def show(what, ours, other, goal):
    wall, processor = ours / other
    print(f"{wall:5.1f}x ({processor:.1f}x in processor time; goal: {goal}) {what}, {other[0]:.2f} s")


def main(n_edges=10_000_000):
    with TemporaryDirectory() as folder:
        small, large = Path(folder, "small.csv"), Path(folder, "large.csv")
        write_edges(small, n_edges // 10)
        write_edges(large, n_edges)
        tenth, whole = seconds(to_graph, small), seconds(to_graph, large)
        print(f"{n_edges:,} edges, from the file to a checked Graph: {whole[0]:.2f} s")
        show(f"{n_edges // 10:,} edges", whole, tenth, "at most 12x")
        for name, read in READERS.items():
            show(name, whole, seconds(read, large), "at most 3x")


if __name__ == "__main__":
    main(*map(int, sys.argv[1:]))
