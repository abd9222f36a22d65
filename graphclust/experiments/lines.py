"""Lines that both the command line and `benchmark` print."""

import os
import sys
from collections.abc import Iterable

from graphclust.experiments.job import Outcome
from graphclust.experiments.scores import LABEL_FREE


def say(line: str = "", error: bool = False) -> None:
    """Prints a line. Control characters from users' data are shown, not sent to the terminal."""
    shown = "".join(letter if letter.isprintable() else repr(letter)[1:-1] for letter in line)
    stream = sys.stderr if error else sys.stdout
    try:
        print(shown, file=stream, flush=True)
    except OSError:  # a lost terminal or a closed pipe, which is no reason to stop a sweep
        os.dup2(os.open(os.devnull, os.O_WRONLY), stream.fileno())


def describe(outcome: Outcome) -> str:
    """An outcome in a few words."""
    if not outcome.ok:
        return f"FAILED: {outcome.record['error']}"
    metrics = outcome.record["metrics"]
    scores = [f"{name.upper()} {percent(metrics[name])}" for name in ("acc", "nmi") if name in metrics]
    scores = scores or [f"{name} {metrics[name]:.3f}" for name in LABEL_FREE if name in metrics]
    return ", ".join([*scores, "stored" if outcome.stored_before else f"{outcome.record['fit_seconds']:.2f} s"])


def warn_of_tracking(outcomes: Iterable[Outcome]) -> None:
    for error in dict.fromkeys(outcome.tracking_error for outcome in outcomes if outcome.tracking_error):
        say(
            f"warning: wandb failed. The results are stored, and the same command sends them later. {error}", error=True
        )


def percent(fraction: float | None) -> str:
    return "" if fraction is None else f"{100 * fraction:.1f}"
