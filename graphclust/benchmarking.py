"""Sweeps from Python. They share their stored runs with the command line."""

import os
import warnings
from collections.abc import Iterable, Mapping
from contextlib import nullcontext, redirect_stdout
from dataclasses import fields
from datetime import datetime
from io import StringIO
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from graphclust.datasets.catalogue import split_options
from graphclust.errors import InputError, unknown
from graphclust.experiments.conf import read_conf
from graphclust.experiments.job import Job, Record
from graphclust.experiments.store import read_runs, required_runs
from graphclust.report.leaderboard.export import export
from graphclust.report.leaderboard.naming import name_runs, parameter_columns, spell
from graphclust.report.leaderboard.published import figures_for
from graphclust.report.leaderboard.rows import build_rows, measures_of


def benchmark(
    models: Any,
    datasets: Any,
    seeds: Iterable[int] = (0,),
    results: str | os.PathLike[str] = "results",
    *,
    grid: Mapping[str, Iterable[Any]] | None = None,
    n_jobs: int = 1,
    verbose: bool = True,
    **settings: Any,
) -> pd.DataFrame:
    """Runs every model on every dataset with every seed, unless that run is stored.

    Parameters
    ----------
    models : list of names or estimators
        An estimator goes by the name whose preset is nearest to it, or else by its class's name. It is not changed, and
        `seeds` replace its `random_state`. Only a name gets a `_paper` preset's settings for single datasets.
    datasets : list of names or Dataset objects, or a dict from your own names to these
        `Dataset(name, data, labels)` takes any data that `fit` does, and labels of any kind in the items' order.
    seeds : iterable of int
        The models' seeds.
    results : str or Path
        The folder of stored runs. Its leaderboard is rewritten at the end.
    grid : dict
        Values to sweep over, named as on the command line: `{"model.epochs": [10, 40], "dataset.drop_edges": [0,
        0.2]}`.
    n_jobs : int
        The number of worker processes, or -1 for one on each core.
    verbose : bool
        Whether to print a line for each job. Failures are always printed.
    **settings
        The command line's other settings, such as `n_clusters`, `oracle`, `save`, `device` and `force`.

    Returns
    -------
    DataFrame
        A row for each of these runs, as `load_results` gives them. A failed run has the `status` "failed".

    Examples
    --------
    >>> from graphclust import benchmark
    >>> runs = benchmark(["diffusion", "kmeans"], ["synthetic"], seeds=range(2), verbose=False)
    >>> runs.groupby("model").acc.mean().idxmax()
    'diffusion'
    """
    # These import torch, which `load_results` does without.
    from graphclust.experiments.sweep import job_key, run_sweep
    from graphclust.experiments.workers import Workers

    if not isinstance(seeds, Iterable):
        raise InputError(f"seeds must list the seeds, as range({seeds}) or [{seeds}] does.")
    results = Path(results).expanduser().resolve()
    named = _jobs(models, datasets, {"seed": seeds, **(grid or {})}, settings | {"results": str(results)})
    jobs, names = {job_key(job): job for job, _ in named}, {job_key(job): name for job, name in named}
    folder = results / ".sweeps" / datetime.now().strftime("%Y%m%d-%H%M%S-%f")
    with nullcontext() if verbose else redirect_stdout(StringIO()):
        outcomes = run_sweep(jobs.values(), names, folder, Workers(jobs, folder, n_jobs))
    if rows := build_rows(read_runs(results)[0]):
        export(rows, figures_for(rows, True), results)
    return _as_frame([outcome.record | {"folder": outcome.folder} for outcome in outcomes])


def load_results(results: str | os.PathLike[str] = "results") -> pd.DataFrame:
    """Reads the runs that are stored in a folder.

    Parameters
    ----------
    results : str or Path
        The folder that `benchmark` or the command line wrote.

    Returns
    -------
    DataFrame
        A row for each run. The columns are `model`, `input`, `dataset`, `seed`, one for each parameter or option that
        was varied, the scores as fractions, `fit_seconds`, `peak_memory_mb`, `n_clusters`, `label_selected`, `oracle`,
        `status`, `failure` and `folder`.

    Examples
    --------
    >>> from graphclust import benchmark, load_results
    >>> _ = benchmark(["kmeans"], ["digits"], results="first", verbose=False)
    >>> load_results("first").status.tolist()
    ['ok']
    """
    return _as_frame(required_runs(Path(results).expanduser(), warnings.warn))


def _as_frame(records: list[Record]) -> pd.DataFrame:
    places = {id(record): place for place, record in enumerate(records)}
    runs = sorted(name_runs(records), key=lambda run: places[id(run.record)])
    first = [
        {"model": r.record["model"], "input": r.input, "dataset": r.record["dataset"], "seed": r.record["seed"]}
        for r in runs
    ]
    last = [
        {"n_clusters": run.record.get("n_clusters")}
        | {name: bool(run.config.get(name)) for name in ("label_selected", "oracle")}
        | {"status": run.record["status"], "failure": run.record.get("error"), "folder": str(run.record["folder"])}
        for run in runs
    ]
    measured = [measures_of(run.record) if run.record["status"] == "ok" else {} for run in runs]
    taken = {*first[0], *last[0], *(name for measures in measured for name in measures)}
    varied = parameter_columns([run.varied for run in runs], taken)
    return pd.concat(map(pd.DataFrame, (first, varied, measured, last)), axis=1)


def _jobs(models: Any, datasets: Any, grid: dict[str, Any], given: dict[str, Any]) -> list[tuple[Job, str]]:
    """Each job, with its name in the lines of progress."""
    from graphclust.experiments.objects import dataset_settings, model_settings
    from graphclust.experiments.plugins import load_plugins

    usual = {name: value for name, value in read_conf("config").items() if name in {f.name for f in fields(Job)}}
    usual["wandb"] = read_conf("wandb/default")
    for name in given.keys() - usual:
        raise unknown("setting", name, usual)
    for name in grid.keys() - usual:
        if name == "dataset.name":
            raise InputError("To name a dataset, give datasets as a dict from your names to them.")
        if not name.startswith(("model.", "dataset.")):
            raise InputError(f"In grid, write {name!r} as 'model.{name}' or 'dataset.{name}'.")
    if "seed" in given:
        raise InputError("Give the seeds as a list, such as seeds=[0].")
    given |= {"wandb": usual["wandb"] | given.get("wandb", {}), "plugins": _listed(given.get("plugins", []))}
    load_plugins(given["plugins"])

    titled = datasets.items() if isinstance(datasets, Mapping) else [(None, entry) for entry in _listed(datasets)]
    choices = [dict(zip(grid, values, strict=True)) for values in product(*map(_listed, grid.values()))]
    jobs, models = [], _listed(models)
    for data in (dataset_settings(dataset, title) for title, dataset in titled):
        for model in [model_settings(model, data["dataset"]) for model in models]:
            for choice in choices:
                job = usual | model | data | given | {key: value for key, value in choice.items() if key in usual}
                job["parameters"] = model["parameters"] | _below("model.", choice)
                job["dataset_options"] = data["dataset_options"] | _below("dataset.", choice)
                jobs.append((Job(**job), spell(model["parameters"] | choice)))
                if "given_dataset" in data:
                    _refuse_options(_below("dataset.", choice))
    if not jobs:
        raise InputError("There is nothing to run: one of the lists is empty.")
    _refuse_namesakes([job for job, _ in jobs])
    return [(job, f"{job.model} on {job.dataset_name}, {name}") for job, name in jobs]


def _listed(values: Any) -> list[Any]:
    """A single value is a list of one, and NumPy's numbers become Python's."""
    if isinstance(values, Mapping):
        raise InputError(f"Give a list, and not a dict: {list(values)}.")
    several = isinstance(values, Iterable) and not isinstance(values, str | pd.DataFrame)
    return [value.item() if isinstance(value, np.generic) else value for value in (values if several else [values])]


def _below(prefix: str, settings: dict[str, Any]) -> dict[str, Any]:
    return {key.removeprefix(prefix): value for key, value in settings.items() if key.startswith(prefix)}


def _refuse_options(options: dict[str, Any]) -> None:
    for name in split_options(options)[0]:
        raise InputError(f"dataset.{name} cannot change a Dataset that is already loaded. Give the dataset by name.")


def _refuse_namesakes(jobs: list[Job]) -> None:
    """Two objects that nothing tells apart would be taken for one."""
    from graphclust.experiments.loading import data_keys

    seen: dict[str, Any] = {}
    for job in jobs:
        data = f"datasets are called {job.dataset_name!r}", data_keys(job)[0], job.given_dataset
        model = f"classes are called {job.model!r}", job.model, job.recipe and job.recipe.model_class
        for what, key, found in (data, model):
            if seen.setdefault(key, found) is not found:
                raise InputError(f"Two different {what}. Give each its own name; datasets can be a dict of names.")
