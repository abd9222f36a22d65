"""Resolves a job into its model, its data and its identity."""

from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from graphclust.errors import InputError
from graphclust.experiments.identity import digest, fingerprint, model_digest, relations_fingerprint
from graphclust.experiments.job import Job, Record
from graphclust.experiments.known import known_items
from graphclust.experiments.loading import DatasetCache, Loaded
from graphclust.experiments.outputs_reading import Previous, previous_run
from graphclust.experiments.plugins import load_plugins
from graphclust.experiments.store import run_folder
from graphclust.experiments.tracks import input_of
from graphclust.models.base import Clusterer
from graphclust.models.registry import recipe_of

# The runner sets these parameters, from the settings named here.
RUNNER_SETS = {
    "n_clusters": "n_clusters=",
    "random_state": "seed=",
    "device": "device=",
    "verbose": "nothing",
}


@dataclass(frozen=True)
class Plan:
    model: Clusterer
    loaded: Loaded
    known: np.ndarray | None
    record: Record  # the part of it that is known before the fit
    folder: Path
    previous: Previous | None


def build_model(job: Job) -> Clusterer:
    load_plugins(job.plugins)
    for name in job.parameters.keys() & RUNNER_SETS:
        raise InputError(f"The run sets model.{name} itself. Give {RUNNER_SETS[name]} in its place.")
    return _create(job, **job.dataset_parameters | job.parameters, random_state=job.seed, device=job.device)


def _create(job: Job, /, **parameters: Any) -> Clusterer:
    return (job.recipe or recipe_of(job.model)).create(job.model, **parameters)


def changed_parameters(job: Job) -> dict[str, Any]:
    """What sets this configuration apart from its preset."""
    preset = vars(_create(job, **job.dataset_parameters))
    return {name: value for name, value in job.parameters.items() if comparable(value) != comparable(preset[name])}


def comparable(value: Any) -> Any:
    """Makes equal settings look equal: 1.0 and 1, a tuple and a list."""
    if isinstance(value, list | tuple):
        return [comparable(entry) for entry in value]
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
        "parameters": {name: comparable(parameters[name]) for name in sorted(parameters.keys() - RUNNER_SETS)},
        "n_clusters": k,
        # A sweep may mix both kinds of model, and the unsupervised ones never see `known`.
        "known": None if known is None else job.known,
    }
    depends_on = {
        "config": config,
        "data_fingerprint": datasets.plain(job).fingerprint,
        "known_fingerprint": None if known is None else fingerprint(known),
        "code": job.code or model_digest(type(model)),
    }
    if job.damage:
        depends_on["perturbed_fingerprint"] = loaded.fingerprint
    if dataset.data.relations:
        depends_on["relations_fingerprint"] = relations_fingerprint(dataset.data)
    previous = None if job.previous is None else previous_run(Path(job.previous).expanduser())
    if previous:
        depends_on["previous"] = fingerprint(
            previous.model.ids_,
            previous.model.labels_,
            repr(previous.clusters is None or previous.clusters["name"].tolist()),
        )
    identity = digest(depends_on)
    record = depends_on | {
        "id": identity,
        "changed": changed_parameters(job)
        | ({} if k == usual_k else {"n_clusters": k})
        | ({"previous": job.previous} if previous else {}),
        "input": input_of(job.model, parameters),
        "k_source": "data" if k == "auto" else "labels" if job.n_clusters is None else "n_clusters",
        "data": repr(dataset.data),
        "notes": dataset.notes + ((f"numbers and names follow the run in {previous.folder}",) if previous else ()),
        "citation": model.citation,
    }
    return Plan(model, loaded, known, record, run_folder(job, identity), previous)
