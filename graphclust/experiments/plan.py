"""Resolves a job into its model, its data and its identity."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from graphclust.datasets import Dataset, load_dataset
from graphclust.errors import InputError
from graphclust.experiments.identity import code_digest, digest, fingerprint
from graphclust.experiments.job import Job, Record
from graphclust.experiments.known import known_items
from graphclust.experiments.plugins import load_plugins
from graphclust.experiments.store import run_folder
from graphclust.experiments.tracks import input_of
from graphclust.models.base import Clusterer
from graphclust.models.registry import create_model
from graphclust.ops.reuse import Reuse

# The runner sets these parameters, from the settings named here.
RUNNER_SETS = {
    "n_clusters": "n_clusters=",
    "random_state": "seed=",
    "device": "device=",
    "verbose": "nothing",
}


@dataclass
class Loaded:
    """A dataset, with what the jobs on it share."""

    dataset: Dataset
    fingerprint: str
    reuse: Reuse = field(default_factory=Reuse)

    def is_intact(self) -> bool:
        return self.fingerprint == fingerprint(self.dataset.data, self.dataset.labels)


class DatasetCache:
    """Keeps the last dataset, or the error that it gave. Sweeps run dataset by dataset, so one is enough."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._key = ""
        self._kept: Loaded | Exception | None = None

    def load(self, job: Job) -> Loaded:
        key = digest([job.dataset, job.dataset_options])
        if self._kept is None or key != self._key:
            self._key, self._kept = key, None
            try:
                dataset = load_dataset(job.dataset, **job.dataset_options)
                self._kept = Loaded(dataset, fingerprint(dataset.data, dataset.labels))
            except Exception as error:
                self._kept = error
        if isinstance(self._kept, Exception):
            raise self._kept.with_traceback(None)
        return self._kept


@dataclass(frozen=True)
class Plan:
    model: Clusterer
    loaded: Loaded
    known: np.ndarray | None
    record: Record  # the part of it that is known before the fit
    folder: Path


def build_model(job: Job) -> Clusterer:
    load_plugins(job.plugins)
    for name in job.parameters.keys() & RUNNER_SETS:
        raise InputError(f"The run sets model.{name} itself. Give {RUNNER_SETS[name]} in its place.")
    parameters = job.dataset_parameters | job.parameters
    return create_model(job.model, **parameters, random_state=job.seed, device=job.device)


def changed_parameters(job: Job) -> dict[str, Any]:
    """What sets this configuration apart from its preset."""
    preset = vars(create_model(job.model, **job.dataset_parameters))
    return {name: value for name, value in job.parameters.items() if _plain(value) != _plain(preset[name])}


def _plain(value: Any) -> Any:
    """Makes equal settings look equal: 1.0 and 1, a tuple and a list."""
    if isinstance(value, list | tuple):
        return [_plain(entry) for entry in value]
    return int(value) if isinstance(value, float) and value.is_integer() else value


def plan(job: Job, datasets: DatasetCache) -> Plan:
    model = build_model(job)
    model.check()
    loaded = datasets.load(job)
    dataset = loaded.dataset
    classes = 0 if dataset.labels_guessed else dataset.n_classes or 0
    usual_k = classes if classes > 1 else "auto"
    k = usual_k if job.n_clusters is None else job.n_clusters
    model.set_params(n_clusters=k)
    known = known_items(dataset, job.known, job.seed) if model.uses_labels else None

    parameters = model.get_params(deep=False)
    config = job.request() | {
        "parameters": {name: _plain(parameters[name]) for name in sorted(parameters.keys() - RUNNER_SETS)},
        "n_clusters": k,
        # A sweep may mix both kinds of model, and the unsupervised ones never see `known`.
        "known": None if known is None else job.known,
    }
    depends_on = {
        "config": config,
        "data_fingerprint": loaded.fingerprint,
        "known_fingerprint": None if known is None else fingerprint(known),
        "code": code_digest(type(model).__module__),
    }
    identity = digest(depends_on)
    record = depends_on | {
        "id": identity,
        "changed": changed_parameters(job) | ({} if k == usual_k else {"n_clusters": k}),
        "input": input_of(job.model, parameters),
        "k_source": "data" if k == "auto" else "labels" if job.n_clusters is None else "n_clusters",
        "data": repr(dataset.data),
        "notes": dataset.notes,
    }
    return Plan(model, loaded, known, record, run_folder(job, identity))
