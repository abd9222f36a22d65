"""Searches a model's `search_space` with Optuna. The study lives in the results folder, and resumes."""

import json
import os
from collections.abc import Iterator
from dataclasses import dataclass, replace
from pathlib import Path
from statistics import fmean
from typing import Any

from sklearn.base import clone

from graphclust.errors import InputError, TrainingError, from_extra, unknown
from graphclust.experiments.identity import digest
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.loading import DatasetCache
from graphclust.experiments.plan import plan
from graphclust.experiments.runner import run
from graphclust.experiments.scores import DIRECTION, WITH_LABELS
from graphclust.experiments.tracking import Tracker

with from_extra("tune", "graphclust tune"):
    import optuna
    from filelock import FileLock
    from optuna.storages.journal import JournalFileBackend, JournalStorage
    from optuna.trial import TrialState

TRIALS = ".trials"  # hidden, so that no leaderboard has them


@dataclass(frozen=True)
class Trial:
    number: int
    parameters: dict[str, Any]
    value: float | None
    outcomes: list[Outcome]


class _JournalLock:
    """The system's own lock, which ends with its process. Optuna's are files that a killed process leaves behind."""

    def __init__(self, journal: Path) -> None:
        self._journal, self._lock = journal, FileLock(journal.with_suffix(".lock"))

    def acquire(self) -> bool:
        """Also cuts off a line that a kill or a full disk left unfinished, to which the next would be joined."""
        self._lock.acquire()
        content = self._journal.read_bytes()
        if (whole := content.rfind(b"\n") + 1) < len(content):
            os.truncate(self._journal, whole)
        return True

    def release(self) -> None:
        self._lock.release()


class Study:
    """Tunes the parameters that `jobs` do not set, for the mean of `objective` over them. They share one model.

    The first trial is the untuned model. With `keep_input`, the search leaves the model in its track.
    """

    def __init__(
        self, jobs: list[Job], objective: str, datasets: DatasetCache, tracker: Tracker, keep_input: bool
    ) -> None:
        if objective not in DIRECTION:
            raise unknown("objective", objective, DIRECTION)
        jobs = [replace(job, label_selected=job.label_selected or objective in WITH_LABELS) for job in jobs]
        self.objective, self._datasets, self._tracker, identities = objective, datasets, tracker, []
        for job in jobs:
            planned = plan(job, self._datasets)
            if objective in WITH_LABELS and not planned.loaded.dataset.n_classes:
                raise InputError(f"objective={objective} needs labels, and {job.dataset_name} has none.")
            identities.append(planned.record["id"])
        self._model, fixed = planned.model, set(job.parameters) | ({"features"} if keep_input else set())
        if "features" not in planned.model.search_space.keys() - fixed:  # else a trial may wake them
            fixed |= planned.model.idle_parameters().keys()
        self.space = {name: values for name, values in planned.model.search_space.items() if name not in fixed}

        # Other data, code or settings make another study, as they make another run.
        name = f"tune-{digest([*sorted(identities), objective, self.space])}"
        self.jobs = [replace(job, wandb=job.wandb | {"group": job.wandb["group"] or name}) for job in jobs]
        file = Path(job.results, "studies", f"{name}.log")
        file.parent.mkdir(parents=True, exist_ok=True)
        optuna.logging.set_verbosity(optuna.logging.WARNING)
        self._study = optuna.create_study(
            study_name=name,
            storage=JournalStorage(JournalFileBackend(str(file), _JournalLock(file))),  # type: ignore[arg-type]
            direction="maximize" if DIRECTION[objective] > 0 else "minimize",
            load_if_exists=True,
        )

    def finished(self) -> int:
        """A trial that failed or was interrupted does not count, so a resumed study makes up for it."""
        return self._count(TrialState.COMPLETE)

    def _count(self, *states: TrialState) -> int:
        return len(self._study.get_trials(deepcopy=False, states=states))

    def search(self, trials: int) -> Iterator[Trial]:
        """Runs as many trials as the study lacks of `trials`."""
        if self.jobs[0].wandb["mode"] != "disabled":  # sends the earlier ones that an outage held back
            for done in self._study.get_trials(states=[TrialState.COMPLETE]):
                self._run(done.user_attrs["parameters"], force=False)
        for number in range(self.finished(), trials):
            # Seeded for each trial, so that a resumed study goes on as an unbroken one would.
            seed = int(digest([self.jobs[0].seed, self._count(TrialState.COMPLETE, TrialState.FAIL)])[:8], 16)
            self._study.sampler = optuna.samplers.TPESampler(seed=seed, constant_liar=False)
            trial = self._study.ask()
            space = self.space if number else {}
            parameters = {name: suggest(trial, name, values) for name, values in space.items()}
            idle = clone(self._model).set_params(**parameters).idle_parameters()
            parameters = {name: value for name, value in parameters.items() if name not in idle}
            trial.set_user_attr("parameters", parameters)
            outcomes = self._run(parameters)
            values = [outcome.record["metrics"].get(self.objective) for outcome in outcomes]
            value = None if None in values else fmean(values)
            self._study.tell(trial, value, TrialState.FAIL if value is None else TrialState.COMPLETE)
            yield Trial(number, parameters, value, outcomes)

    def winner(self, trials: int) -> dict[str, Any]:
        """The best parameters of the first `trials`, so that a study which once ran for longer has no edge."""
        done = self._study.get_trials(states=[TrialState.COMPLETE])[:trials]
        if not done:
            raise TrainingError(f"No trial of {self.jobs[0].model} has given a {self.objective}.")
        best = max(done, key=lambda trial: DIRECTION[self.objective] * (trial.value or 0))
        return best.user_attrs["parameters"]

    def _run(self, parameters: dict[str, Any], **changed: Any) -> list[Outcome]:
        outcomes = []
        for job in self.jobs:
            job = replace(job, parameters=job.parameters | parameters, save=bool(job.save), **changed)
            outcome = run(replace(job, results=str(Path(job.results, TRIALS))), self._datasets, verbose=True)
            outcomes.append(self._tracker.track(job, outcome))
        return outcomes


def suggest(trial: optuna.Trial, name: str, values: list[Any] | tuple[float, float]) -> Any:
    if isinstance(values, list):
        # As JSON, because Optuna's choices cannot be lists.
        return json.loads(trial.suggest_categorical(name, [json.dumps(value) for value in values]))
    low, high = values
    if not 0 < low <= high:
        raise InputError(f"The search range of {name} is on a log scale, so it needs 0 < low <= high.")
    if isinstance(low, int) and isinstance(high, int):
        return trial.suggest_int(name, low, high, log=True)
    # Three digits keep the winner's command readable.
    return min(high, max(low, float(f"{trial.suggest_float(name, low, high, log=True):.3g}")))
