"""The default command: one run, or a sweep."""

import argparse
import gc
from pathlib import Path

from hydra.types import RunMode

from graphclust.cli.config import Composer, flag_parser, parse_flags, parse_override
from graphclust.cli.display import show_run
from graphclust.cli.jobs import to_job
from graphclust.cli.usage import show_help
from graphclust.errors import GraphclustError, InputError
from graphclust.experiments.job import Job
from graphclust.experiments.lines import warn_of_tracking


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        show_help("config")
        return
    composer = Composer("config", flags)
    overrides = composer.spelled_out(flags.overrides)
    with composer.one_line_errors():
        if flags.cfg or flags.info or flags.hydra_help or flags.shell_completion:
            _ask_hydra(composer, flags, overrides)
            return
        config = composer.compose(overrides, RunMode.MULTIRUN)
        if flags.multirun or config.grids or config.hydra.mode == RunMode.MULTIRUN:
            from graphclust.cli.sweep import raise_failures, sweep

            raise_failures(sweep(composer, config))
            return
        if any(parse_override(text).is_sweep_override() for text in overrides):
            raise InputError("A setting has several values. Add -m to sweep over them, or write a list as [a,b].")
        job = to_job(config)
    _run_one(job)


def _ask_hydra(composer: Composer, flags: argparse.Namespace, overrides: list[str]) -> None:
    hydra, name = composer.hydra, composer.config_name
    if flags.cfg:
        hydra.show_cfg(name, overrides, flags.cfg, flags.package, flags.resolve)
    elif flags.info:
        hydra.show_info(flags.info, name, overrides)
    elif flags.hydra_help:
        hydra.hydra_help(name, flag_parser(), flags)
    else:
        hydra.shell_completion(name, overrides)


def _run_one(job: Job) -> None:
    from graphclust.experiments import shortcut
    from graphclust.experiments.loading import DatasetCache
    from graphclust.experiments.tracking import Tracker

    datasets = DatasetCache()
    if (outcome := shortcut.follow(job, datasets) if Path(job.results, shortcut.FOLDER).is_dir() else None) is None:
        gc.disable()  # all that these imports make will last, so searching it for cycles is lost time
        try:
            from graphclust.experiments.plan import build_model
            from graphclust.experiments.runner import run
        finally:
            gc.freeze()
            gc.enable()
        build_model(job)  # a mistyped parameter is not worth a record
        shortcut.leave(job, datasets, outcome := run(job, datasets, verbose=True))
    outcome = Tracker().track(job, outcome)
    warn_of_tracking([outcome])
    if not outcome.ok:
        more = f" The traceback is in {outcome.folder}." if outcome.record["traceback"] and outcome.folder else ""
        raise GraphclustError(outcome.record["error"] + more)
    show_run(outcome)
