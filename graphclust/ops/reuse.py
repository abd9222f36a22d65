"""Lets a sweep compute seed-independent preprocessing once for all its jobs."""

import time
from collections import OrderedDict
from collections.abc import Callable, Hashable, Iterator
from contextlib import AbstractContextManager, contextmanager, nullcontext
from contextvars import ContextVar
from typing import Any

KEPT_RESULTS = 32


class Reuse:
    """Results computed from one dataset, which must not change while this lives.

    When a job (one `active` block) first uses what an earlier job computed, `saved_seconds` grows by
    what that cost, so that a warm job can report the time that a cold one would.
    """

    def __init__(self) -> None:
        self.saved_seconds = 0.0
        # With each result, its own seconds and those of every result that went into it.
        self._results: OrderedDict[Hashable, tuple[Any, dict[Hashable, float]]] = OrderedDict()
        self._paid: set[Hashable] = set()
        self._parts: dict[Hashable, float] = {}  # of the result being computed
        self._counted_seconds = 0.0

    @contextmanager
    def active(self) -> Iterator[None]:
        self._paid, self._parts = set(), {}
        token = _ACTIVE.set(self)
        try:
            yield
        finally:
            _ACTIVE.reset(token)

    def get[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        if key not in self._results:
            outer, self._parts = self._parts, {}
            start = time.perf_counter() - self._counted_seconds
            result = compute()
            own = time.perf_counter() - self._counted_seconds - start
            self._counted_seconds += own
            self._results[key], self._parts = (result, self._parts | {key: own}), outer
            self._paid.add(key)
        self._results.move_to_end(key)
        result, costs = self._results[key]
        self.saved_seconds += sum(seconds for part, seconds in costs.items() if part not in self._paid)
        self._paid.update(costs)
        self._parts |= costs
        if len(self._results) > KEPT_RESULTS:
            self._results.popitem(last=False)
        return result


_ACTIVE: ContextVar[Reuse | None] = ContextVar("reuse", default=None)


def reusing() -> AbstractContextManager[None]:
    """Keeps results for the length of one fit, unless a sweep already keeps them for longer."""
    return nullcontext() if _ACTIVE.get() else Reuse().active()


def reused[T](key: Hashable, compute: Callable[[], T]) -> T:
    """`compute()`, or its earlier result if a `Reuse` is active. It must draw no seeded random numbers."""
    store = _ACTIVE.get()
    return compute() if store is None else store.get(key, compute)
