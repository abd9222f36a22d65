"""Finds a stored run without importing torch, which a run's identity needs for its model's parameters.

A small file leads from the request, the data and all of the package's code to the run that they gave.
"""

import hashlib
from contextlib import suppress
from dataclasses import asdict
from functools import cache
from pathlib import Path

from graphclust.atomic import write_whole
from graphclust.experiments import store
from graphclust.experiments.identity import digest, relations_fingerprint
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.loading import DatasetCache
from graphclust.models.registry import BUILT_IN

FOLDER = ".shortcuts"


def follow(job: Job, datasets: DatasetCache) -> Outcome | None:
    with suppress(Exception):  # the full way says what is wrong
        if (file := _file(job, datasets)) and not job.force:
            place, source = file.read_text(encoding="utf-8").split("\n")
            if record := store.finished_run(folder := Path(job.results, place)):
                store.mark_code(Path(job.results), job.model, record["code"])
                return Outcome(record | {"k_source": source}, folder, stored_before=True)
    return None


def leave(job: Job, datasets: DatasetCache, outcome: Outcome) -> None:
    with suppress(OSError):  # stored results may be read-only
        if outcome.ok and outcome.folder and (file := _file(job, datasets)):
            write_whole(file, f"{outcome.folder.relative_to(job.results).as_posix()}\n{outcome.record['k_source']}")


def _file(job: Job, datasets: DatasetCache) -> Path | None:
    """None for a job that depends on further files. A run with `save` must be checked for its model."""
    if job.model not in BUILT_IN or job.plugins or job.previous or job.known is not None or job.save:
        return None
    loaded = datasets.plain(job)
    settings = {name: value for name, value in asdict(job).items() if name not in ("force", "results", "wandb")}
    key = [settings, loaded.fingerprint, relations_fingerprint(loaded.dataset.data), _code()]
    return Path(job.results, FOLDER, digest(key))


@cache
def _code() -> str:
    content = hashlib.sha256()
    for file in sorted(Path(__file__).parents[1].rglob("*.py")):
        content.update(file.read_bytes())
    return content.hexdigest()
