"""`graphclust tune`: searches for a model's best parameters, and prints the command that reruns them."""

import json
import shlex
from typing import Any

from graphclust.cli.config import Composer, parse_flags, parse_override
from graphclust.cli.display import describe, say, show_run, warn_of_tracking
from graphclust.cli.jobs import to_job
from graphclust.cli.usage import show_help
from graphclust.errors import GraphclustError, InputError
from graphclust.parameters import Size, check_value

NOT_FOR_RERUN = ("trials", "objective", "force", "label_selected")


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        show_help("config", "tune")
        return
    composer = Composer("tune", flags)
    if flags.multirun or any(parse_override(text).is_sweep_override() for text in flags.overrides):
        raise InputError("tune takes one value for each setting. Write a list as [a,b].")
    with composer.one_line_errors():
        config = composer.compose(composer.spelled_out(flags.overrides))
        job, trials, objective = to_job(config), config.trials, str(config.objective)
    check_value("trials", trials, Size)

    from graphclust.experiments.tuning import Study

    study = Study(job, objective)
    kind = "label-selected" if study.job.label_selected else "no labels used"
    say(f"Tuning {job.model} on {job.dataset} for {objective} ({kind}). {study.finished()} trials are done.")
    outcomes = []
    for trial in study.search(trials):
        # Scores against labels stay out of sight, so that they do not steer the user either.
        value = f"{objective} {'undefined' if trial.value is None else f'{trial.value:.4f}'}"
        settings = " ".join(_overrides(trial.parameters)) or "untuned"
        result = value if trial.outcome.ok else describe(trial.outcome)
        say(f"[{trial.number + 1}/{trials}] {result}: {settings}")
        outcomes.append(trial.outcome)

    winner = study.winner()
    warn_of_tracking([*outcomes, winner.outcome])
    if not winner.outcome.ok:
        raise GraphclustError(winner.outcome.record["error"])
    say()
    show_run(winner.outcome)
    kept = [text for text in flags.overrides if parse_override(text).key_or_group not in NOT_FOR_RERUN]
    kept += ["label_selected=true"] * study.job.label_selected
    kept += [f"--config-dir={flags.config_dir}"] * bool(flags.config_dir)
    say(f"The best {objective} is {winner.value:.4f} ({kind}). To run it again:")
    say(shlex.join(["python", "-m", "graphclust", *kept, *_overrides(winner.parameters)]))


def _overrides(parameters: dict[str, Any]) -> list[str]:
    return [f"model.{name}={_spell(value)}" for name, value in parameters.items()]


def _spell(value: Any) -> str:
    """In Hydra's grammar, which takes JSON's, and bare words that are not its own."""
    if isinstance(value, str) and value.isascii() and value.isidentifier():
        return value if parse_override(f"key={value}").value() == value else f"'{value}'"
    return json.dumps(value, separators=(",", ":"), ensure_ascii=False)
