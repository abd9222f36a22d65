"""The errors that a user can act on. The command line prints these as one line."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from difflib import get_close_matches


class GraphclustError(Exception):
    """The base of every error whose message names its cause. The command line prints these as one line."""


class InputError(GraphclustError, ValueError):
    """Raised when the data, a name or a parameter is not usable."""


class TrainingError(GraphclustError, RuntimeError):
    """Raised when training cannot give an answer, as when the loss is no longer finite."""


class DownloadError(GraphclustError, OSError):
    """Raised when a file of the catalogue cannot be fetched or verified."""


class NoStructureWarning(UserWarning):
    """Warns that the data holds no more clusters than noise would."""


def missing_extra(extra: str, purpose: str) -> InputError:
    # Double quotes work in every shell.
    return InputError(f'{purpose} needs another package: pip install "graphclust[{extra}]"')


@contextmanager
def from_extra(extra: str, purpose: str) -> Iterator[None]:
    """Surrounds the import of a package that only an extra installs."""
    try:
        yield
    except ModuleNotFoundError:
        raise missing_extra(extra, purpose) from None


def unknown(what: str, name: object, known: Iterable[str]) -> InputError:
    """The error for a mistyped name, with the nearest known one."""
    names = sorted(known)
    nearest = get_close_matches(str(name).lower(), names, n=1, cutoff=0.5)
    hint = f"Did you mean {nearest[0]!r}?" if nearest else f"Choose from: {', '.join(names) or 'nothing'}."
    return InputError(f"Unknown {what} {name!r}. {hint}")
