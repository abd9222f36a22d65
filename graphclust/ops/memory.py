"""Refuses input that cannot fit, before anything is allocated for it."""

from contextlib import suppress
from pathlib import Path

import psutil

from graphclust.errors import InputError

# psutil sees the whole machine, and a container may have less.
CONTAINER_LIMIT = Path("/sys/fs/cgroup/memory.max")
GIGABYTE = 2**30


def available_memory() -> int:
    available = psutil.virtual_memory().available
    with suppress(OSError, ValueError):
        available = min(available, int(CONTAINER_LIMIT.read_text(encoding="ascii")))
    return available


def require_memory(n_bytes: float, what: str) -> None:
    if n_bytes > (available := available_memory()):
        raise InputError(
            f"{what} needs about {n_bytes / GIGABYTE:,.1f} GB of memory, "
            f"but {available / GIGABYTE:,.1f} GB are available."
        )
