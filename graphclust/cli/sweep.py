"""A multirun: Hydra's grids and launchers around our own sweep, since Hydra's would not resume."""

from pathlib import Path

from hydra._internal.callbacks import Callbacks  # a launcher needs these, and they have no public name
from hydra.types import HydraContext
from omegaconf import DictConfig
from tqdm import tqdm

from graphclust.cli.config import Composer
from graphclust.cli.grids import expand, job_names
from graphclust.cli.jobs import to_job
from graphclust.cli.launch import HydraLauncher
from graphclust.cli.leaderboard import show_tables, write_leaderboard
from graphclust.errors import GraphclustError
from graphclust.experiments.job import Outcome
from graphclust.experiments.lines import say
from graphclust.experiments.sweep import job_key, run_sweep
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.tables import summary_tables


def sweep(composer: Composer, config: DictConfig) -> list[Outcome]:
    """Runs what is not stored yet, shows this sweep's table, and rewrites the folder's leaderboard."""
    grid, folder = expand(composer, config), Path(config.hydra.sweep.dir).resolve()
    with composer.one_line_errors():
        composing = tqdm(grid, "composing", leave=False, disable=None)
        jobs = [to_job(composer.loader.load_sweep_config(config, overrides)) for overrides in composing]
    keys = list(map(job_key, jobs))
    names = {
        key: name or f"model={job.model} dataset={job.dataset_name}"
        for key, job, name in zip(keys, jobs, job_names(grid), strict=True)
    }

    callbacks = Callbacks(config)
    callbacks.on_multirun_start(config=config, config_name=composer.config_name)
    launcher = HydraLauncher(
        HydraContext(composer.loader, callbacks), config, folder, dict(zip(keys, grid, strict=True))
    )
    outcomes = run_sweep(jobs, names, folder, launcher)
    callbacks.on_multirun_end(config=config, config_name=composer.config_name)
    if not config.against:  # with a column for each of the suite's datasets, this table would fit no terminal
        say()
        show_tables(summary_tables(build_rows([outcome.record for outcome in outcomes])))
    for results in sorted({job.results for job in jobs}):
        write_leaderboard(Path(results), against=config.against)
    return outcomes


def raise_failures(outcomes: list[Outcome]) -> None:
    if failed := sum(not outcome.ok for outcome in outcomes):
        raise GraphclustError(f"{failed} of {len(outcomes)} jobs failed. The same command tries them again.")
