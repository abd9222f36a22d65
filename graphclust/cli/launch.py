"""Hydra's launchers, as a sweep uses them."""

from contextlib import suppress
from functools import partial
from pathlib import Path

import psutil
import torch
from hydra.core.plugins import Plugins
from hydra.types import HydraContext
from omegaconf import DictConfig

from graphclust.cli.jobs import to_job
from graphclust.experiments.job import Outcome
from graphclust.experiments.sweep import run_in_sweep

LARGEST_BATCH = 1000  # SLURM's default limit on an array is 1001 jobs


def _task(folder: Path, threads: int | None, config: DictConfig) -> Outcome:
    if threads:
        torch.set_num_threads(threads)
    return run_in_sweep(to_job(config), folder)


class HydraLauncher:
    """`overrides` has those of each job, by its key."""

    def __init__(
        self, context: HydraContext, config: DictConfig, folder: Path, overrides: dict[str, list[str]]
    ) -> None:
        self._settings, self._overrides, self._launched = config.hydra.launcher, overrides, 0
        self.batch_size = config.hydra.sweeper.max_batch_size or LARGEST_BATCH
        self.isolates_jobs = "submitit_folder" in self._settings
        # joblib divides the cores among its workers itself. A submitit job would take its whole machine.
        threads = (self._settings.cpus_per_task or 1) if "cpus_per_task" in self._settings else None
        self._hydra = Plugins.instance().instantiate_launcher(context, partial(_task, folder, threads), config)

    def launch(self, keys: list[str]) -> list[Outcome]:
        first, self._launched = self._launched, self._launched + len(keys)
        try:
            return [job.return_value for job in self._hydra.launch([self._overrides[key] for key in keys], first)]
        except Exception:
            if self.isolates_jobs:
                self._wait_for_submitted()
            raise

    def _wait_for_submitted(self) -> None:
        """The submitit launcher raises at its first dead job, while the others run on."""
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
