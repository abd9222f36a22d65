"""Expands a sweep into each job's overrides."""

import shlex
from itertools import product

from hydra.core.override_parser.types import Override
from omegaconf import DictConfig, ListConfig

from graphclust.cli.config import Composer
from graphclust.cli.quoting import as_meant
from graphclust.errors import InputError


def expand(composer: Composer, config: DictConfig) -> list[list[str]]:
    """The jobs of every grid. A setting on the command line replaces the same one in the grids."""
    grids = config.grids or [""]
    if not isinstance(grids, list | ListConfig) or not all(isinstance(grid, str) for grid in grids):
        raise InputError("grids must be a list of texts, each written as on the command line.")
    shared = [f"{key}={value}" for key, value in (config.hydra.sweeper.params or {}).items()]
    jobs: dict[frozenset[str], list[str]] = {}
    for grid in grids:
        texts = composer.spelled_out([*shared, *map(as_meant, shlex.split(grid)), *config.hydra.overrides.task])
        choices = {override.get_key_element(): _values(override) for override in map(composer.parse, texts)}
        for overrides in product(*([f"{key}={value}" for value in values] for key, values in choices.items())):
            jobs.setdefault(frozenset(overrides), list(overrides))
    if not jobs:
        raise InputError("The sweep has no jobs, because one of its ranges is empty.")
    return list(jobs.values())


def _values(override: Override) -> list[str]:
    if override.is_interval_sweep():
        raise InputError(f"{override.key_or_group} is an interval, which has no end of values. List them, or tune.")
    return (
        list(override.sweep_string_iterator())
        if override.is_sweep_override()
        else [override.get_value_element_as_str()]
    )


def job_names(jobs: list[list[str]]) -> list[str]:
    """Each job's model and dataset, and the settings in which it differs from others."""
    common = set.intersection(*map(set, jobs))
    return [
        " ".join(text.lstrip("+") for text in job if text not in common or text.startswith(("model=", "dataset=")))
        for job in jobs
    ]
