"""What a run ran on, and the memory that it took."""

import platform
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import cache
from importlib.metadata import distributions
from typing import Any

import psutil
import torch

PACKAGES = ("graphclust", "torch", "torch-geometric", "numpy", "scipy", "scikit-learn")
SAMPLE_SECONDS = 0.02
MEGABYTE = 2**20


@cache
def versions() -> dict[str, str]:
    installed = {name: found.version for name in PACKAGES for found in distributions(name=name)}
    return {"python": platform.python_version()} | installed


def hardware(device: torch.device) -> dict[str, Any]:
    return {
        "system": f"{platform.system()} {platform.machine()}",
        "device": torch.cuda.get_device_name(device) if device.type == "cuda" else "cpu",
        "instructions": torch.backends.cpu.get_cpu_capability(),
        "cores": psutil.cpu_count(),
        "threads": torch.get_num_threads(),
        "memory_mb": psutil.virtual_memory().total // MEGABYTE,
    }


@contextmanager
def peak_memory(device: torch.device) -> Iterator[dict[str, float]]:
    """Yields a dict that gets the block's peak memory when it ends.

    It is sampled, because the system's own high-water mark would carry over from earlier jobs.
    """
    process, done = psutil.Process(), threading.Event()
    peaks: dict[str, float] = {}

    def sample() -> None:
        peaks["peak_memory_mb"] = max(peaks.get("peak_memory_mb", 0), process.memory_info().rss / MEGABYTE)

    def keep_sampling() -> None:
        while not done.wait(SAMPLE_SECONDS):
            sample()

    if device.type == "cuda":
        torch.cuda.reset_peak_memory_stats(device)
    sampler = threading.Thread(target=keep_sampling, daemon=True)
    sampler.start()
    try:
        yield peaks
    finally:
        done.set()
        sampler.join()
    sample()
    if device.type == "cuda":
        peaks["peak_gpu_memory_mb"] = torch.cuda.max_memory_allocated(device) / MEGABYTE
