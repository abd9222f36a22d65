"""Tunes several models with one number of trials, and runs the winners again on seeds that no trial had."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import Any

from graphclust.errors import InputError
from graphclust.experiments.identity import digest, fingerprint
from graphclust.experiments.job import Job
from graphclust.experiments.loading import DatasetCache, data_keys
from graphclust.experiments.scores import WITH_LABELS


@dataclass(frozen=True)
class Budget:
    """One search. Each trial is all of `tuning`, and the winner then runs as each of `reporting`, once a seed."""

    tuning: list[Job]
    reporting: list[Job]

    def reruns(
        self, parameters: dict[str, Any], objective: str, trials: int, count: int, datasets: DatasetCache
    ) -> Iterator[Job]:
        """A run is label-selected if the labels that score it also chose the `parameters`."""
        first = max(job.seed for job in self.tuning) + 1
        seen = {mark for job in self.tuning for mark in _marks(job, datasets)} if objective in WITH_LABELS else set()
        on = sorted({job.dataset_name for job in self.tuning}) if self.is_shared else []
        tuned = {"objective": objective, "trials": trials, "on": on, "searched": sorted(parameters)}
        for job in self.reporting:
            selected = job.label_selected or (bool(trials and seen) and not seen.isdisjoint(_marks(job, datasets)))
            job = replace(job, parameters=job.parameters | parameters, label_selected=selected)
            yield from (
                replace(job, seed=seed, tuned=tuned if trials else None) for seed in range(first, first + count)
            )

    @property
    def is_shared(self) -> bool:
        """Whether a winner runs on any dataset but the one that chose it."""
        return len({data_keys(replace(job, seed=0)) for job in self.tuning + self.reporting}) > 1


def budgets(tuning: list[Job], reporting: list[Job]) -> list[Budget]:
    """A search for each model on each dataset or, with `reporting`, for each model on all of them together."""

    def key(job: Job) -> str:
        settings = replace(job, seed=0).request() | {"title": job.title}
        data = ("dataset", "dataset_options", "title") if reporting else ()
        return digest({name: value for name, value in settings.items() if name not in data})

    found: dict[str, list[Job]] = {}
    for job in tuning:
        found.setdefault(key(job), []).append(job)
    return [Budget(jobs, [job for job in reporting if key(job) == name] or jobs[:1]) for name, jobs in found.items()]


def _marks(job: Job, datasets: DatasetCache) -> set[str]:
    """Two datasets share their labels if they have one name, or the same labels under two."""
    try:
        return {job.dataset_name, fingerprint(datasets.plain(job).dataset.labels)}
    except InputError:  # which its run will report
        return {job.dataset_name}
