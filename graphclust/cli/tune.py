"""`graphclust tune`: searches for each model's best parameters, and runs the winners again on fresh seeds."""

import json
import shlex
from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

from hydra.types import RunMode
from omegaconf import DictConfig

from graphclust.cli.config import Composer, parse_flags, parse_override
from graphclust.cli.display import show_run
from graphclust.cli.grids import expand
from graphclust.cli.jobs import as_names, to_job
from graphclust.cli.leaderboard import show_tables, write_leaderboard
from graphclust.cli.usage import show_help
from graphclust.errors import InputError
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.lines import describe, say, warn_of_tracking
from graphclust.parameters import Size, check_value
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.tables import summary_tables

if TYPE_CHECKING:
    from graphclust.experiments.tuning import Study

OWN_SETTINGS = ("trials", "objective", "reruns", "report_on")
NOT_FOR_RERUN = (*OWN_SETTINGS, "seed", "force", "label_selected")


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        show_help("config", "tune")
        return
    composer = Composer("tune", flags)
    for override in map(parse_override, flags.overrides):
        if override.is_sweep_override() and override.key_or_group in (*OWN_SETTINGS, "results"):
            raise InputError(f"{override.key_or_group} takes one value. Write a list as [a,b].")
    with composer.one_line_errors():
        config = composer.compose(composer.spelled_out(flags.overrides), RunMode.MULTIRUN)
        tuning, reporting = _jobs(composer, config)
    for name in ("trials", "reruns"):
        check_value(name, config[name], Size)

    from graphclust.cli.sweep import raise_failures
    from graphclust.experiments.budgets import budgets
    from graphclust.experiments.loading import DatasetCache
    from graphclust.experiments.runner import run
    from graphclust.experiments.tracking import Tracker
    from graphclust.experiments.tuning import Study

    objective, tracker, searches = str(config.objective), Tracker(), budgets(tuning, reporting)
    alone = len(searches) == 1 and not reporting
    datasets = DatasetCache()  # one for all searches, so that only one dataset is held
    studies = [Study(budget.tuning, objective, datasets, tracker, keep_input=not alone) for budget in searches]
    if not any(study.space for study in studies):
        raise InputError(f"{tuning[0].model} has nothing to tune: its search_space is empty, or all of it is set.")
    tried: list[Outcome] = []
    outcomes = []
    for budget, study in zip(searches, studies, strict=True):
        trials = config.trials if study.space else 0
        tried += _search(study, trials)
        parameters = study.winner(trials) if trials else {}
        say(f"The winner, on fresh seeds: {' '.join(_overrides(parameters)) or 'untuned'}")
        for job in budget.reruns(parameters, objective, trials, config.reruns, datasets):
            outcomes.append(tracker.track(job, run(job, datasets, verbose=len(searches) == 1)))
            say(f"  {job.dataset_name}, seed {job.seed}: {describe(outcomes[-1])}")
        say()

    warn_of_tracking(tried + outcomes)
    if alone and outcomes[0].ok:
        show_run(outcomes[0])
    show_tables(summary_tables(build_rows(outcome.record for outcome in outcomes)))
    write_leaderboard(Path(job.results))
    raise_failures(outcomes)
    if alone:
        kept = [text for text in flags.overrides if parse_override(text).key_or_group not in NOT_FOR_RERUN]
        kept += [f"seed={outcomes[0].record['seed']}", *["label_selected=true"] * job.label_selected]
        kept += [f"--config-dir={flags.config_dir}"] * bool(flags.config_dir)
        say("To run the winner with other settings, start from:")
        say(shlex.join(["python", "-m", "graphclust", *kept, *_overrides(parameters)]))


def _jobs(composer: Composer, config: DictConfig) -> tuple[list[Job], list[Job]]:
    """The jobs to tune on, and for `report_on` each model on those datasets."""
    grid, others = expand(composer, config), as_names(config.report_on)
    # A dataset's own options do not carry over to others.
    plain = [[text for text in job if not text.lstrip("+").startswith(("dataset", "seed="))] for job in grid]
    held_out = dict.fromkeys((*job, *composer.spelled_out([f"dataset={name}"])) for job in plain for name in others)
    tuning, reporting = (
        [to_job(composer.loader.load_sweep_config(config, list(job))) for job in jobs] for jobs in (grid, held_out)
    )
    return tuning, reporting


def _search(study: Study, trials: int) -> Iterator[Outcome]:
    job, datasets = study.jobs[0], ", ".join(dict.fromkeys(job.dataset_name for job in study.jobs))
    if not trials:
        say(f"{job.model} has nothing to tune.")
        return
    kind = "label-selected" if job.label_selected else "no labels used"
    say(f"Tuning {job.model} on {datasets} for {study.objective} ({kind}). {study.finished()} trials are done.")
    for trial in study.search(trials):
        # Scores against labels stay out of sight, so that they do not steer the user either.
        value = f"{study.objective} {'undefined' if trial.value is None else f'{trial.value:.4f}'}"
        result = next((describe(outcome) for outcome in trial.outcomes if not outcome.ok), value)
        say(f"[{trial.number + 1}/{trials}] {result}: {' '.join(_overrides(trial.parameters)) or 'untuned'}")
        yield from trial.outcomes


def _overrides(parameters: dict[str, Any]) -> list[str]:
    return [f"model.{name}={_spell(value)}" for name, value in parameters.items()]


def _spell(value: Any) -> str:
    """In Hydra's grammar, which takes JSON's, and bare words that are not its own."""
    if isinstance(value, str) and value.isascii() and value.isidentifier():
        return value if parse_override(f"key={value}").value() == value else f"'{value}'"
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
