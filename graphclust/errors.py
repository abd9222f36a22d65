"""The errors that a user can act on. The command line prints these as one line."""

from collections.abc import Iterable
from difflib import get_close_matches


class GraphclustError(Exception):
    """Base of every error whose message names the cause."""


class InputError(GraphclustError, ValueError):
    """The data, a name or a parameter is not usable."""


class TrainingError(GraphclustError, RuntimeError):
    """Training could not give an answer."""


class DownloadError(GraphclustError, OSError):
    """A catalogue file could not be fetched or verified."""


class NoStructureWarning(UserWarning):
    """The data holds no more clusters than noise would."""


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest known one."""
    names = sorted(known)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names) or 'nothing'}."
    return InputError(f"Unknown {what} {name!r}. {hint}")
