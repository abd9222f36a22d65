"""Lets a sweep compute seed-independent preprocessing once for all its jobs."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Any, TypeVar

T = TypeVar("T")

KEPT_RESULTS = 6


class Reuse:
    """Results computed from one dataset, which must not change while this lives.

    `saved_seconds` grows by a result's first cost each time it is reused, so that a warm job can report
    the time that a cold one would.
    """

    def __init__(self) -> None:
        self.saved_seconds = 0.0
        self._results: OrderedDict[Hashable, tuple[Any, float]] = OrderedDict()

    @contextmanager
    def active(self) -> Iterator[None]:
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    def get(self, key: Hashable, compute: Callable[[], T]) -> T:
        if key in self._results:
            self._results.move_to_end(key)
            self.saved_seconds += self._results[key][1]
        else:
            start = time.perf_counter() - self.saved_seconds
            result = compute()
            self._results[key] = result, time.perf_counter() - self.saved_seconds - start
            if len(self._results) > KEPT_RESULTS:
                self._results.popitem(last=False)
        return self._results[key][0]


_ACTIVE: ContextVar[Reuse | None] = ContextVar("reuse", default=None)


def reused(key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its earlier result if a `Reuse` is active. It must draw no seeded random numbers."""
    store = _ACTIVE.get()
    return compute() if store is None else store.get(key, compute)
