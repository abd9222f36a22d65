"""A multirun that resumes: Hydra's grids and launchers, around the run store.

Hydra's own sweeper would launch finished jobs again, and stop at its first failure.
"""

from pathlib import Path

from hydra._internal.callbacks import Callbacks
from hydra.types import HydraContext
from omegaconf import DictConfig
from tqdm import tqdm

from graphclust.cli.config import Composer
from graphclust.cli.display import say, warn_of_tracking
from graphclust.cli.grids import expand, job_names
from graphclust.cli.jobs import to_job
from graphclust.cli.launch import Launcher, Pending, Task, datasets_of, job_key, task_for
from graphclust.cli.leaderboard import show_leaderboard, write_leaderboard
from graphclust.cli.progress import Progress
from graphclust.errors import GraphclustError, InputError
from graphclust.experiments.identity import digest
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.plan import build_model, plan
from graphclust.experiments.runner import fail, stored
from graphclust.experiments.tracking import track
from graphclust.report.leaderboard.rows import build_rows

# SLURM's default limit on an array is 1001 jobs.
LARGEST_BATCH = 1000


def sweep(composer: Composer, config: DictConfig) -> list[Outcome]:
    """Runs what is not stored yet, shows this sweep's table, and rewrites the folder's leaderboard."""
    task = task_for(config)
    jobs, names = _compose_jobs(composer, config, task)
    callbacks = Callbacks(config)
    callbacks.on_multirun_start(config=config, config_name=composer.config_name)
    progress = Progress(names)
    try:
        waiting = []
        for key, pending in jobs.items():
            if outcome := _known_outcome(pending.job, task):
                progress.end(key, track(pending.job, outcome))
            else:
                waiting.append(key)
        launcher = Launcher(HydraContext(composer.hydra.config_loader, callbacks), config, task, progress)
        size = config.hydra.sweeper.max_batch_size or LARGEST_BATCH
        for first in range(0, len(waiting), size):
            launcher.launch({key: jobs[key] for key in waiting[first : first + size]})
    finally:
        progress.close()
        datasets_of.cache_clear()
    callbacks.on_multirun_end(config=config, config_name=composer.config_name)
    _conclude(progress, {Path(pending.job.results) for pending in jobs.values()})
    return list(progress.outcomes.values())


def raise_failures(outcomes: list[Outcome]) -> None:
    if failed := sum(not outcome.ok for outcome in outcomes):
        raise GraphclustError(f"{failed} of {len(outcomes)} jobs failed. The same command tries them again.")


def _compose_jobs(composer: Composer, config: DictConfig, task: Task) -> tuple[dict[str, Pending], dict[str, str]]:
    """The jobs, dataset by dataset so that each is loaded once in a row, and their names."""
    grid = expand(composer, config)
    by_dataset: dict[str, dict[str, Pending]] = {}
    names = {}
    for overrides, name in zip(tqdm(grid, "composing", leave=False, disable=None), job_names(grid), strict=True):
        with composer.one_line_errors():
            job = task.in_sweep(to_job(composer.hydra.config_loader.load_sweep_config(config, overrides)))
        key = job_key(job)
        by_dataset.setdefault(digest([job.dataset, job.dataset_options]), {})[key] = Pending(job, overrides)
        names[key] = name or f"model={job.model} dataset={job.dataset}"
    jobs = {key: pending for group in by_dataset.values() for key, pending in group.items()}
    _refuse_typo([pending.job for pending in jobs.values()])
    return jobs, names


def _refuse_typo(jobs: list[Job]) -> None:
    """A parameter that only some models have fails the others' jobs. If none has it, nothing starts."""
    errors = []
    for job in jobs:
        try:
            build_model(job)
            return
        except InputError as error:
            errors.append(error)
    raise errors[0]


def _known_outcome(job: Job, task: Task) -> Outcome | None:
    """A job that is stored, or that cannot start, need not wait in any queue."""
    try:
        return stored(job, plan(job, datasets_of(task.sweep)))
    except Exception as error:
        return fail(job, error)


def _conclude(progress: Progress, folders: set[Path]) -> None:
    outcomes = progress.outcomes
    say()
    show_leaderboard(build_rows([outcome.record for outcome in outcomes.values()]))
    failures = {key: outcome for key, outcome in outcomes.items() if not outcome.ok}
    skipped = sum(outcome.stored_before for outcome in outcomes.values())
    say(f"{len(outcomes) - len(failures) - skipped} run, {skipped} skipped as done, {len(failures)} failed.")
    for key, outcome in failures.items():
        say(f"failed: {progress.names[key]}: {outcome.record['error']}", error=True)
    warn_of_tracking(outcomes.values())
    for folder in sorted(folders):
        write_leaderboard(folder)
