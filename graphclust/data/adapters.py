"""Turns other libraries' objects into containers."""

from typing import Any

from graphclust.data.containers import Data, Graph


def as_data(source: Any) -> Data:
    """`source` as a container. A bare matrix is taken as features."""
    return source if isinstance(source, Data) else Graph(None, source)
