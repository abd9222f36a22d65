"""Hands jobs to Hydra's launcher, and carries on when a job's process dies."""

from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import psutil
import torch
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from graphclust.cli.jobs import to_job
from graphclust.cli.journal import Journal
from graphclust.cli.progress import Progress
from graphclust.errors import GraphclustError
from graphclust.experiments.identity import digest
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.plan import DatasetCache
from graphclust.experiments.runner import fail, run
from graphclust.experiments.tracking import track


@dataclass(frozen=True)
class Pending:
    job: Job
    overrides: list[str]


def job_key(job: Job) -> str:
    return digest([job.request(), job.results])


@lru_cache(maxsize=1)
def datasets_of(sweep: Path) -> DatasetCache:
    """What one process keeps between the jobs of a sweep. The next sweep reads the files afresh."""
    return DatasetCache()


@dataclass(frozen=True)
class Task:
    """What the launcher calls for each job, in this process or in another."""

    sweep: Path
    threads: int | None

    @property
    def journal(self) -> Journal:
        return Journal(self.sweep / "journal.jsonl")

    def in_sweep(self, job: Job) -> Job:
        group = job.wandb["group"] or f"sweep-{self.sweep.name}"
        return replace(job, wandb=job.wandb | {"group": group})

    def __call__(self, config: DictConfig) -> Outcome:
        if self.threads:
            torch.set_num_threads(self.threads)
        job = self.in_sweep(to_job(config))
        self.journal.write(job_key(job))
        outcome = run(job, datasets_of(self.sweep))
        self.journal.write(job_key(job), outcome)
        return outcome


def task_for(config: DictConfig) -> Task:
    # joblib divides the cores among its workers itself. A submitit job would take its whole machine.
    launcher = config.hydra.launcher
    threads = (launcher.cpus_per_task or 1) if "cpus_per_task" in launcher else None
    return Task(Path(config.hydra.sweep.dir).resolve(), threads)


class Launcher:
    def __init__(self, context: HydraContext, config: DictConfig, task: Task, progress: Progress) -> None:
        self._hydra = Plugins.instance().instantiate_launcher(context, task, config)
        self._settings, self._task, self._progress = config.hydra.launcher, task, progress
        self._journal, self._launched = task.journal, 0

    def launch(self, jobs: dict[str, Pending]) -> None:
        """Ends with an outcome for every job."""
        while jobs := self._unfinished(jobs):
            error = self._attempt(jobs)
            if error is None:
                return
            if not self._progress.started & jobs.keys():
                raise GraphclustError(f"The launcher could not start the jobs: {_first_line(error)}") from error
            left = self._unfinished(jobs)
            if "submitit_folder" in self._settings or len(jobs) == 1:
                for key, pending in left.items():
                    died = GraphclustError(f"The job's process died. {_first_line(error)}")
                    self._progress.end(key, track(pending.job, fail(pending.job, died)))
            else:
                # joblib ends all its workers when one dies. Running each alone tells which it was.
                for key in self._progress.started & left.keys():
                    self.launch({key: left[key]})

    def _unfinished(self, jobs: dict[str, Pending]) -> dict[str, Pending]:
        return {key: pending for key, pending in jobs.items() if key not in self._progress.outcomes}

    def _attempt(self, jobs: dict[str, Pending]) -> Exception | None:
        overrides: Sequence[list[str]] = [pending.overrides for pending in jobs.values()]
        first, self._launched = self._launched, self._launched + len(jobs)
        with self._progress.following(self._journal):
            try:
                outcomes = [returned.return_value for returned in self._hydra.launch(overrides, first)]
            except Exception as error:
                self._wait_for_submitted()
                return error
        for key, outcome in zip(jobs, outcomes, strict=True):
            self._progress.end(key, outcome)
        return None

    def _wait_for_submitted(self) -> None:
        """The submitit launcher raises at its first dead job, while the others run on."""
        if "submitit_folder" not in self._settings:
            return
        from submitit import SlurmJob

        folder = Path(self._settings.submitit_folder)
        for submitted in folder.parent.glob("*/*_submitted.pkl"):
            job_id = submitted.parent.name
            if self._settings._target_.endswith("SlurmLauncher"):
                SlurmJob(folder, job_id).wait()
            else:
                # A local job's id is that of its process, a child of this one.
                with suppress(psutil.NoSuchProcess):
                    psutil.wait_procs([p for p in psutil.Process().children() if str(p.pid) == job_id])


def _first_line(error: Exception) -> str:
    return f"{type(error).__name__}: {' '.join(str(error).splitlines()[:2])}"
