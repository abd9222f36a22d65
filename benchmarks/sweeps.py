"""What sweeps and the leaderboard cost, as ratios from one run.

python -m benchmarks.sweeps [overhead] [leaderboard] [workers]
"""

import io
import json
import os
import random
import subprocess
import sys
import time
from contextlib import redirect_stdout
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory
from unittest.mock import patch

import hydra
from hydra.core.global_hydra import GlobalHydra

from graphclust import benchmark
from graphclust.cli.main import main
from graphclust.experiments.conf import CONF
from graphclust.experiments.store import RESULT, read_runs

TINY = ["model=kmeans", "dataset=synthetic", "++dataset.n_nodes=200"]
JOBS, REPEATS = 60, 3
WORK = ["model=agcn", "dataset=synthetic", "dataset.n_nodes=5000", "seed=range(60)"]


def seconds(function, *arguments):
    start = time.perf_counter()
    with redirect_stdout(io.StringIO()):
        function(*arguments)
    return time.perf_counter() - start


def report(what, ratio, goal):
    print(f"{what}: {ratio:.2f}x (goal: {goal})")


def empty_multirun(arguments):
    """Hydra alone. It finds the model and dataset options that an earlier graphclust command made."""
    GlobalHydra.instance().clear()
    with patch.object(sys, "argv", ["empty", *arguments]):
        hydra.main(str(CONF), "config", "1.3")(lambda config: None)()


def overhead(folder):
    """All that a sweep spends outside `fit`, with scoring, storing and its leaderboard, but not imports."""
    seconds(main, ["-m", *TINY, f"results={folder}/warm-up"])
    times = {"empty": [], "run": [], "skipped": [], "Python": [], "Python, skipped": []}
    for repeat in range(REPEATS):
        results = folder / str(repeat)
        sweep = ["-m", *TINY, f"seed=range({JOBS})", f"results={results}"]
        times["empty"].append(seconds(empty_multirun, sweep))
        times["run"].append(seconds(main, sweep) - sum(run["fit_seconds"] for run in read_runs(results)[0]))
        times["skipped"].append(seconds(main, sweep))
        results = folder / f"python{repeat}"
        call = partial(benchmark, "kmeans", "synthetic", range(JOBS), results, grid={"dataset.n_nodes": [200]})
        times["Python"].append(seconds(call) - sum(run["fit_seconds"] for run in read_runs(results)[0]))
        times["Python, skipped"].append(seconds(call))
    best = {name: min(values) / JOBS for name, values in times.items()}
    print("A job's overhead:", ", ".join(f"{name} {1000 * value:.0f} ms" for name, value in best.items()))
    for name in ("run", "skipped"):
        report(f"  {name} / empty Hydra job", best[name] / best["empty"], "at most 1.5")
    for name, other in (("Python", "run"), ("Python, skipped", "skipped")):
        report(f"  {name} / the command line's", best[name] / best[other], "at most 1")


def leaderboard(folder):
    """Five seeds of many configurations on ten datasets, so the number of rows grows with the runs."""
    seconds(main, [*TINY, f"results={folder}/template"])
    (template,), _ = read_runs(folder / "template")
    rng, costs = random.Random(0), {}
    for count in (1000, 10000):
        results = folder / str(count)
        for index in range(count):
            seed, dataset, model, n_init = index % 5, index // 5 % 10, index // 50 % 10, index // 500
            record = template | {
                "seed": seed,
                "dataset": f"data{dataset}",
                "model": f"model{model}",
                "changed": {"n_init": n_init},
                "metrics": {name: rng.random() for name in template["metrics"]},
            }
            run = results / record["dataset"] / record["model"] / str(index)
            run.mkdir(parents=True)
            (run / RESULT).write_text(json.dumps(record))
        costs[count] = min(seconds(main, ["leaderboard", f"results={results}"]) for _ in range(REPEATS))
    print(f"A leaderboard: 1,000 runs {costs[1000]:.2f} s, 10,000 runs {costs[10000]:.2f} s")
    report("  10,000 / 1,000", costs[10000] / costs[1000], "at most 12")


def workers(folder):
    """Whole commands, start-up included."""
    free = {name: value for name, value in os.environ.items() if not name.endswith("_NUM_THREADS")}
    one_thread = free | dict.fromkeys(("OMP_NUM_THREADS", "MKL_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")

    def command(environment, *arguments):
        sweep = [sys.executable, "-m", "graphclust", "-m", *WORK, "device=cpu", *arguments]
        subprocess.run(sweep, env=environment, check=True, stdout=subprocess.DEVNULL)

    one = seconds(command, one_thread, f"results={folder}/one")
    two = seconds(command, free, f"results={folder}/two", "hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    print(f"A sweep on {os.cpu_count()} cores: one single-threaded worker {one:.1f} s, two workers {two:.1f} s")
    report("  throughput of two / one", one / two, "at least 1.5")


if __name__ == "__main__":
    parts = {part.__name__: part for part in (overhead, leaderboard, workers)}
    for name in sys.argv[1:] or parts:
        with TemporaryDirectory() as temporary:
            parts[name](Path(temporary))
