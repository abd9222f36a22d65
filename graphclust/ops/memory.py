"""The memory that this process may still take. Importing this does not import torch."""

import os
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

import psutil

from graphclust.errors import InputError

CGROUPS, OWN_CGROUPS = Path("/sys/fs/cgroup"), Path("/proc/self/cgroup")
# By cgroup version's controller name: the file with the limit, and the statistic of what cannot be reclaimed.
_CONTROLLERS = {"": ("memory.max", "anon"), "memory": ("memory.limit_in_bytes", "total_rss")}
MEGABYTE, GIGABYTE = 2**20, 2**30


def available_memory() -> int:
    """psutil sees the whole machine, where a container or a SLURM job may have far less."""
    return max(0, min([psutil.virtual_memory().available, *_left_in_cgroups(), *_left_in_slurm()]))


def require_memory(n_bytes: float, what: str) -> None:
    """Refuses what cannot fit, before anything is allocated for it."""
    if n_bytes > (available := available_memory()):
        raise InputError(
            f"{what} needs about {n_bytes / GIGABYTE:,.1f} GB of memory, "
            f"but {available / GIGABYTE:,.1f} GB are available."
        )


def _left_in_cgroups() -> Iterator[int]:
    """A limit may stand on this process's group or on any above it."""
    for line in OWN_CGROUPS.read_text(encoding="utf-8").splitlines() if OWN_CGROUPS.exists() else ():
        _, controller, path = line.split(":", 2)
        own = Path(path.lstrip("/"))
        for group in (own, *own.parents) if controller in _CONTROLLERS else ():
            folder, (limit, used) = CGROUPS / controller / group, _CONTROLLERS[controller]
            with suppress(OSError, ValueError):  # no limit is written as "max"
                statistics = (folder / "memory.stat").read_text(encoding="ascii").split()
                yield int((folder / limit).read_bytes()) - int(statistics[statistics.index(used) + 1])


def _left_in_slurm() -> Iterator[int]:
    """SLURM may enforce its limit by polling, with no cgroup. A limit of 0 is the whole node."""
    per_node, per_cpu, cpus = (
        int(os.environ.get(f"SLURM_{name}") or 0) for name in ("MEM_PER_NODE", "MEM_PER_CPU", "CPUS_ON_NODE")
    )
    if megabytes := per_node or per_cpu * cpus:
        yield megabytes * MEGABYTE - psutil.Process().memory_info().rss
