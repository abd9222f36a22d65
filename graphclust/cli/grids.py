"""Expands a sweep into each job's overrides."""

import shlex

from hydra._internal.core_plugins.basic_sweeper import BasicSweeper
from omegaconf import DictConfig, ListConfig

from graphclust.cli.config import Composer
from graphclust.errors import InputError


def expand(composer: Composer, config: DictConfig) -> list[list[str]]:
    """The jobs of every grid. A setting on the command line replaces the same one in the grids."""
    grids = config.grids or [""]
    if not isinstance(grids, list | ListConfig) or not all(isinstance(grid, str) for grid in grids):
        raise InputError("grids must be a list of texts, each written as on the command line.")
    shared = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    jobs: dict[frozenset[str], list[str]] = {}
    for grid in grids:
        texts = composer.spelled_out([*shared, *shlex.split(grid), *config.hydra.overrides.task])
        for overrides in BasicSweeper.split_arguments(list(map(composer.parse, texts)), None)[0]:
            jobs.setdefault(frozenset(overrides), list(overrides))
    if not jobs:
        raise InputError("The sweep has no jobs, because one of its ranges is empty.")
    return list(jobs.values())


def job_names(jobs: list[list[str]]) -> list[str]:
    """Each job's model and dataset, and the settings in which it differs from others."""
    common = set.intersection(*map(set, jobs))
    return [
        " ".join(text.lstrip("+") for text in job if text not in common or text.startswith(("model=", "dataset=")))
        for job in jobs
    ]
