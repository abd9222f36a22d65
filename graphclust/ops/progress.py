"""Progress bars for the steps that take long on large data. They show on a terminal, in a verbose fit."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

from tqdm import tqdm

AFTER_SECONDS = 1.0
_VERBOSE = ContextVar("verbose", default=False)


@contextmanager
def showing_progress(verbose: bool) -> Iterator[None]:
    token = _VERBOSE.set(verbose)
    try:
        yield
    finally:
        _VERBOSE.reset(token)


def progress[T](steps: Iterable[T], name: str, total: int | None = None) -> Iterable[T]:
    return tqdm(steps, name, total, leave=False, disable=None, delay=AFTER_SECONDS) if _VERBOSE.get() else steps
