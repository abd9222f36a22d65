"""Clocks that the benchmarks share."""

import statistics
import subprocess
import sys
import time
from tempfile import TemporaryDirectory

import torch

# A child inherits its parent's peak memory, so a small process in between starts and measures it.
_LAUNCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
subprocess.run([sys.executable, *sys.argv[1:]], check=True)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss / 1e6)
"""


def now():
    if torch.cuda.is_initialized():
        torch.cuda.synchronize()
    return time.perf_counter()


def seconds(function, repeats=1):
    """The median time of `function()`."""
    times = []
    for _ in range(repeats):
        start = now()
        function()
        times.append(now() - start)
    return statistics.median(times)


def process(*arguments):
    """Runs Python with `arguments`. Returns its seconds, its peak memory in GB, and what it printed."""
    done = subprocess.run([sys.executable, "-c", _LAUNCHER, *arguments], stdout=subprocess.PIPE, text=True, check=True)
    output, _, measured = done.stdout.rstrip().rpartition("\n")
    return *map(float, measured.split()), output


def command(*overrides):
    """`process` for one graphclust run with nothing stored before it."""
    with TemporaryDirectory() as folder:
        return process("-m", "graphclust", *overrides, f"results={folder}")


def compare(what, ours, theirs, goal=""):
    goal = f" (goal: {goal})" if goal else ""
    print(f"{what}: {ours * 1e3:,.1f} ms against {theirs * 1e3:,.1f} ms, {theirs / ours:.1f}x{goal}", flush=True)


def run_chosen(benchmarks):
    """Runs the functions named on the command line, or all of them."""
    by_name = {function.__name__: function for function in benchmarks}
    for name in sys.argv[1:] or by_name:
        by_name[name]()
