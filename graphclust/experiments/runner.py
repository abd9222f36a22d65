"""Runs a job unless its result is stored. A failure becomes a record, never an exception."""

import random
import re
import shutil
import traceback
import warnings
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from datetime import UTC, datetime
from pathlib import Path

import numpy as np
import torch

from graphclust.describing.clusters import describe
from graphclust.errors import GraphclustError
from graphclust.experiments import store
from graphclust.experiments.identity import digest, model_digest
from graphclust.experiments.job import Job, Outcome, Record
from graphclust.experiments.loading import DatasetCache
from graphclust.experiments.machine import versions
from graphclust.experiments.measure import measure
from graphclust.experiments.outputs import MODEL, write_outputs
from graphclust.experiments.plan import Plan, build_model, changed_parameters, plan
from graphclust.experiments.tracks import input_of
from graphclust.ops.reuse import Reuse


def run(job: Job, datasets: DatasetCache, verbose: bool = False) -> Outcome:
    try:
        planned = plan(job, datasets)
        return stored(job, planned) or _compute(job, planned, datasets, verbose)
    except Exception as error:
        return fail(job, error)


def stored(job: Job, planned: Plan) -> Outcome | None:
    store.mark_code(Path(job.results), job.model, planned.record["code"])
    record = None if job.force else store.finished_run(planned.folder)
    if record is None or (job.save and MODEL not in record["files"]):
        return None
    _forget_failure(job)
    # One result serves every way of asking for its k.
    return Outcome(record | {"k_source": planned.record["k_source"]}, planned.folder, stored_before=True)


def fail(job: Job, error: Exception) -> Outcome:
    """Records a failure, in a folder apart, so that it never replaces a finished run."""
    message = str(error) if isinstance(error, GraphclustError) else f"{type(error).__name__}: {error}"
    if re.search("UncompletedJobError.*(timed-out|TIMEOUT)", message):  # submitit's words
        message = f"The job ran out of time. Raise hydra.launcher.timeout_min. ({message})"
    record: Record = _heading(job, "failed") | {
        "error": " ".join(message.split()),
        "traceback": None if isinstance(error, GraphclustError) else traceback.format_exception(error),
        "metrics": {},
        "fit_seconds": None,
        "config": job.request(),
        "changed": job.parameters,
    }
    # The leaderboard files a failure with the runs of the same configuration, if the model can be built.
    with suppress(Exception):
        model = build_model(job)
        record |= {"changed": changed_parameters(job), "code": job.code or model_digest(type(model))}
        record["input"] = input_of(job.model, model.get_params(deep=False))
        record["config"]["known"] = job.known if model.uses_labels else None
    if job.n_clusters is not None:
        record["changed"] = record["changed"] | {"n_clusters": job.n_clusters}
    try:
        return Outcome(store.save_run(_failure_folder(job), record), _failure_folder(job))
    except OSError:  # the disk is full, say, which the sweep's end still reports
        return Outcome(record, None)


def _compute(job: Job, planned: Plan, datasets: DatasetCache, verbose: bool) -> Outcome:
    model, loaded = planned.model, planned.loaded
    # Find out now, and not after the fit, if the result has nowhere to go.
    planned.folder.parent.mkdir(parents=True, exist_ok=True)
    model.set_params(verbose=verbose)
    try:
        with _isolated(job), warnings.catch_warnings(record=True) as caught:
            measured, by_epoch = measure(
                model,
                loaded.dataset,
                planned.known,
                loaded.reuse,
                job.oracle,
                planned.previous and planned.previous.model,
            )
    finally:
        if not loaded.is_intact():  # a user's model wrote into the data
            datasets.clear()
    warned = list(dict.fromkeys(str(warning.message) for warning in caught))
    if verbose:  # no other job follows, and the outputs of a large one need the room
        loaded.reuse = Reuse()
    clusters = None
    if verbose or job.save or planned.previous:  # a sweep's many runs are only scored
        with loaded.reuse.active():
            clusters = describe(model, loaded.dataset, planned.previous and planned.previous.clusters)
        measured["clusters"] = clusters.drop(columns=["traits", "members"]).to_dict("list")
        measured["changes"] = getattr(model, "changes_", None)

    def write(folder: Path) -> None:
        with loaded.reuse.active():
            write_outputs(folder, loaded.dataset, model, verbose if job.save is None else job.save, clusters)
        history = [epoch | by_epoch.get(epoch["epoch"], {}) for epoch in model.history_]
        (folder / store.HISTORY).write_text(store.as_json(history), encoding="utf-8")

    record = _heading(job, "ok") | measured | planned.record | {"warnings": warned}
    record = store.save_run(planned.folder, record, write)
    _forget_failure(job)
    return Outcome(record, planned.folder)


@contextmanager
def _isolated(job: Job) -> Iterator[None]:
    """Keeps a job from depending on earlier ones, even if a user's model touches global state."""
    threads, dtype = torch.get_num_threads(), torch.get_default_dtype()
    random.seed(job.seed)
    np.random.seed(job.seed % 2**32)  # noqa: NPY002
    if job.threads:
        torch.set_num_threads(job.threads)
    try:
        yield
    finally:
        torch.set_default_dtype(dtype)
        if torch.get_num_threads() != threads:
            torch.set_num_threads(threads)


def _heading(job: Job, status: str) -> Record:
    return {
        "status": status,
        "model": job.model,
        "dataset": job.dataset_name,
        "seed": job.seed,
        "finished": datetime.now(UTC).isoformat(),
        "versions": versions(),
    }


def _failure_folder(job: Job) -> Path:
    # Named by the request, since a job can fail before its data has a fingerprint.
    return store.run_folder(job, f"failed-{digest(job.request())}")


def _forget_failure(job: Job) -> None:
    shutil.rmtree(_failure_folder(job), ignore_errors=True)
