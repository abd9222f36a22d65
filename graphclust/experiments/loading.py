"""A job's data, and what the jobs on the same data share."""

from dataclasses import dataclass, field

from graphclust.datasets import Dataset, load_dataset
from graphclust.datasets.catalogue import perturbed, split_options
from graphclust.experiments.identity import digest, fingerprint
from graphclust.experiments.job import Job
from graphclust.ops.reuse import Reuse


@dataclass
class Loaded:
    dataset: Dataset
    fingerprint: str
    reuse: Reuse = field(default_factory=Reuse)

    @classmethod
    def of(cls, dataset: Dataset) -> Loaded:
        return cls(dataset, fingerprint(dataset.data, dataset.labels))

    def is_intact(self) -> bool:
        return self.fingerprint == fingerprint(self.dataset.data, self.dataset.labels)


def data_keys(job: Job) -> tuple[str, str]:
    """What tells the job's dataset from others, and its perturbation from others."""
    return digest([job.title, job.dataset, split_options(job.dataset_options)[0]]), digest(job.damage)


class DatasetCache:
    """Keeps the last dataset, or the error that it gave, and its last perturbation. Sweeps run in that order."""

    def __init__(self) -> None:
        self.clear()

    def clear(self) -> None:
        self._keys = ("", "")
        self._plain: Loaded | Exception | None = None
        self._damaged: Loaded | None = None

    def plain(self, job: Job) -> Loaded:
        """The dataset before any perturbation."""
        key = data_keys(job)[0]
        if self._plain is None or key != self._keys[0]:
            self.clear()
            try:
                own = split_options(job.dataset_options)[0]
                self._plain = Loaded.of(job.given_dataset or load_dataset(job.dataset, **own))
            except Exception as error:
                self._plain = error
            self._keys = (key, "")
        if isinstance(self._plain, Exception):
            raise self._plain.with_traceback(None)
        return self._plain

    def load(self, job: Job) -> Loaded:
        plain = self.plain(job)
        if not job.damage:
            return plain
        if self._damaged is None or data_keys(job) != self._keys:
            self._damaged, self._keys = Loaded.of(perturbed(plain.dataset, job.damage)), data_keys(job)
        return self._damaged
