"""Clocks that the benchmarks share."""

import statistics
import subprocess
import sys
import time
from contextlib import suppress
from tempfile import TemporaryDirectory, TemporaryFile

import psutil
import torch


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
    start, peak = time.perf_counter(), 0
    with TemporaryFile("w+", encoding="utf-8") as output:
        child = psutil.Popen([sys.executable, *arguments], stdout=output)
        while child.poll() is None:
            with suppress(psutil.NoSuchProcess):
                peak = max(peak, child.memory_info().rss)
            time.sleep(0.01)
        if child.returncode:
            raise subprocess.CalledProcessError(child.returncode, arguments)
        output.seek(0)
        return time.perf_counter() - start, peak / 1e9, output.read()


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
