"""Runs a sweep's jobs from Python: in this process, or in joblib's workers as the command line does."""

from collections.abc import Mapping
from pathlib import Path

from joblib import Parallel, delayed

from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.sweep import run_in_sweep


class Workers:
    """A `Launcher` for `jobs`, which go by their keys."""

    batch_size, isolates_jobs = 1000, False

    def __init__(self, jobs: Mapping[str, Job], folder: Path, n_jobs: int) -> None:
        self._jobs, self._folder, self._n_jobs = jobs, folder, n_jobs

    def launch(self, keys: list[str]) -> list[Outcome]:
        self._folder.mkdir(parents=True, exist_ok=True)
        # joblib keeps its workers unless their arguments change, and old ones would hold a user's module as it was.
        # Datasets are sent whole, since a memory-mapped copy would be read-only to SciPy.
        parallel = Parallel(self._n_jobs, batch_size=1, max_nbytes=None, initializer=str, initargs=(self._folder,))
        return parallel(delayed(run_in_sweep)(self._jobs[key], self._folder) for key in keys)
