"""Runs many jobs: skips those that are stored, follows the rest, and carries on when a process dies."""

import threading
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Protocol

from tqdm import tqdm

from graphclust.errors import GraphclustError, InputError
from graphclust.experiments.identity import digest
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.journal import Journal
from graphclust.experiments.lines import describe, say, warn_of_tracking
from graphclust.experiments.loading import DatasetCache, data_keys
from graphclust.experiments.plan import build_model, plan
from graphclust.experiments.runner import fail, run, stored
from graphclust.experiments.tracking import Tracker

POLL_SECONDS = 0.3


class Launcher(Protocol):
    """Has `run_in_sweep` called for each job, here or in other processes."""

    batch_size: int
    isolates_jobs: bool  # whether the others run on when one job's process dies

    def launch(self, keys: list[str]) -> list[Outcome]:
        """The jobs' outcomes. If it raises, none of them is still running."""


def job_key(job: Job) -> str:
    return digest([job.request(), job.title, job.results])


def run_in_sweep(job: Job, folder: Path) -> Outcome:
    journal = Journal(folder)
    journal.write(job_key(job))
    outcome = run(job, _datasets_of(folder))
    journal.write(job_key(job), outcome)
    return outcome


@lru_cache(maxsize=1)
def _datasets_of(folder: Path) -> DatasetCache:
    """What one process keeps between the jobs of a sweep. The next sweep reads the files afresh."""
    return DatasetCache()


def _grouped(job: Job, folder: Path) -> Job:
    return replace(job, wandb=job.wandb | {"group": job.wandb["group"] or f"sweep-{folder.name}"})


def run_sweep(jobs: Iterable[Job], names: Mapping[str, str], folder: Path, launcher: Launcher) -> list[Outcome]:
    """A `Sweep` with a line for each job, and a count at the end. `names` go by `job_key`."""

    def show(key: str, outcome: Outcome) -> None:
        with tqdm.external_write_mode():
            say(f"[{len(sweep.outcomes)}/{len(sweep.jobs)}] {names[key]}: {describe(outcome)}")
        bar.update()

    sweep = Sweep(jobs, folder, show)
    with tqdm(total=len(sweep.jobs), unit="job", leave=False, disable=None) as bar:
        outcomes = sweep.run(launcher)
    failures = {key: outcome for key, outcome in outcomes.items() if not outcome.ok}
    skipped = sum(outcome.stored_before for outcome in outcomes.values())
    say(f"{len(outcomes) - len(failures) - skipped} run, {skipped} skipped as done, {len(failures)} failed.")
    for key, outcome in failures.items():
        say(f"failed: {names[key]}: {outcome.record['error']}", error=True)
    warn_of_tracking(outcomes.values())
    return [outcomes[key] for key in sweep.jobs]


class Sweep:
    """`folder` holds this sweep's journal, and `on_end(key, outcome)` is called once for each job."""

    def __init__(self, jobs: Iterable[Job], folder: Path, on_end: Callable[[str, Outcome], None]) -> None:
        places: dict[str, int] = {}  # so that each dataset, and each perturbation of it, is made once in a row
        ordered = sorted(jobs, key=lambda job: [places.setdefault(key, len(places)) for key in data_keys(job)])
        self.jobs = {job_key(job): _grouped(job, folder) for job in ordered}
        self.outcomes: dict[str, Outcome] = {}
        self._folder, self._journal, self._on_end = folder, Journal(folder), on_end
        self._started: set[str] = set()
        self._tracker = Tracker()
        self._refuse_typo()

    def run(self, launcher: Launcher) -> dict[str, Outcome]:
        try:
            for key, job in self.jobs.items():
                if outcome := self._known_outcome(job):
                    self._end(key, outcome)
            waiting = self._unfinished(self.jobs)
            for first in range(0, len(waiting), launcher.batch_size):
                self._finish(waiting[first : first + launcher.batch_size], launcher)
        finally:
            _datasets_of.cache_clear()
        return self.outcomes

    def _refuse_typo(self) -> None:
        """A parameter that only some models have fails the others' jobs. If none has it, nothing starts."""
        errors = []
        for job in self.jobs.values():
            try:
                build_model(job)
                return
            except InputError as error:
                errors.append(error)
        raise errors[0]

    def _known_outcome(self, job: Job) -> Outcome | None:
        """A job that is stored, or that cannot start, need not wait in any queue."""
        try:
            return stored(job, plan(job, _datasets_of(self._folder)))
        except Exception as error:
            return fail(job, error)

    def _finish(self, keys: list[str], launcher: Launcher) -> None:
        """Ends with an outcome for every job."""
        while keys := self._unfinished(keys):
            try:
                with self._following():
                    outcomes = launcher.launch(keys)
            except Exception as error:
                self._recover(keys, launcher, f"{type(error).__name__}: {' '.join(str(error).splitlines()[:2])}")
            else:
                for key, outcome in zip(keys, outcomes, strict=True):
                    self._end(key, outcome)

    def _recover(self, keys: list[str], launcher: Launcher, cause: str) -> None:
        if self._started.isdisjoint(keys):
            raise GraphclustError(f"The launcher could not start the jobs: {cause}")
        for key in self._unfinished(keys):
            if launcher.isolates_jobs or len(keys) == 1:
                self._end(key, fail(self.jobs[key], GraphclustError(f"The job's process died. {cause}")))
            elif key in self._started:  # running each alone tells which of them took the others down
                self._finish([key], launcher)

    def _unfinished(self, keys: Iterable[str]) -> list[str]:
        return [key for key in keys if key not in self.outcomes]

    def _end(self, key: str, outcome: Outcome) -> None:
        if key in self.jobs and key not in self.outcomes:
            # Logged here and not by the workers, so that one failure stops the attempts of all.
            self.outcomes[key] = self._tracker.track(self.jobs[key], outcome)
            self._on_end(key, self.outcomes[key])

    @contextmanager
    def _following(self) -> Iterator[None]:
        """Reads the journal while a launcher blocks."""
        done = threading.Event()

        def follow() -> None:
            last = False
            while not last:
                last = done.wait(POLL_SECONDS)
                for key, outcome in self._journal.news():
                    self._started.add(key)
                    if outcome:
                        self._end(key, outcome)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
