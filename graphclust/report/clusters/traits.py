"""What sets each cluster apart from the other items, for any model."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from itertools import compress
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data import Data
from graphclust.data.base import Described
from graphclust.io.tabular.columns import NUMERIC
from graphclust.io.tabular.numbers import numbers
from graphclust.io.tabular.table import Table

SHOWN = 8
WEAKEST = 0.15  # standard deviations
RARE = 0.2  # the least deviation of an attribute, or those that two members have would lead the list


@dataclass(frozen=True)
class Trait:
    name: str
    strength: float  # the gap between the cluster's mean and the others', in standard deviations
    inside: str
    outside: str


@dataclass(frozen=True)
class Block:
    """Items x columns. A column is either a measurement, or an attribute that an item has or lacks."""

    values: Any
    names: list[str]
    measured: np.ndarray
    in_own_units: dict[int, np.ndarray] = field(default_factory=dict)


def membership(labels: np.ndarray, k: int) -> sp.csr_array:
    """Clusters x items."""
    return sp.csr_array((np.ones(len(labels)), (labels, np.arange(len(labels)))), shape=(k, len(labels)))


def traits(data: Data, labels: np.ndarray, k: int, item_names: np.ndarray) -> list[list[Trait]]:
    found: list[list[Trait]] = [[] for _ in range(k)]
    for block in _blocks(data, item_names):
        for cluster, trait in _strongest(block, labels, k):
            found[cluster].append(trait)
    return [sorted(_without_repeats(some), key=lambda trait: -trait.strength)[:SHOWN] for some in found]


def _without_repeats(found: list[Trait]) -> list[Trait]:
    """A word adds nothing to a phrase of it that the same shares of the items have."""
    said = set()
    for trait in found:
        column, _, phrase = trait.name.rpartition("=")
        said |= {(f"{column}={word}", trait.inside, trait.outside) for word in phrase.split() if word != phrase}
    return [trait for trait in found if (trait.name, trait.inside, trait.outside) not in said]


def _blocks(data: Data, item_names: np.ndarray) -> Iterator[Block]:
    if data.features is not None:
        yield _feature_block(data)
    elif data.link_kind == "edges":
        yield _attributes(data.links(), [f"linked to {name}" for name in item_names])
    for kind, (incidence, names) in data.groups().items():
        if data.objects or data.features is None or names.dtype == object:
            yield _attributes(incidence, [f"{kind}={name}" if data.objects else f"in {kind} {name}" for name in names])
    for kind, group in data.objects.items():
        if group.features is not None:
            block = _feature_block(group)
            yield Block(group.mean(block.values), [f"{kind}.{name}" for name in block.names], block.measured)


def _attributes(matrix: Any, names: list[str]) -> Block:
    return Block(matrix, names, np.zeros(len(names), dtype=bool))


def _feature_block(holder: Described) -> Block:
    values: Any = holder.features
    names = [f"feature {name}" if str(name).isdigit() else str(name) for name in holder.feature_names]
    if sp.issparse(values):
        measured = values.min(axis=0).toarray().ravel() < 0
    else:
        measured = ((values != 0) & (values != 1)).any(axis=0)
    own_units, telling = {}, np.ones(len(names), dtype=bool)
    start = 0
    for column in holder.columns:
        if column.kind in ("number", "levels"):
            measured[start : start + column.width] = column.kind == "number"
        if column.kind in NUMERIC and measured[start]:
            source = holder.encoded.source
            table = source if isinstance(source, Table) else source.as_table(holder.encoded.plan["inputs"])
            own_units[start] = numbers(table, column.name)
        telling[start : start + column.width] = column.kind != "embedded"  # its words speak for it
        start += column.width
    if not telling.all():  # numbers come before texts, so `own_units` keeps its places
        values, names, measured = values[:, telling], list(compress(names, telling)), measured[telling]
    return Block(values, names, measured, own_units)


def _strongest(block: Block, labels: np.ndarray, k: int) -> Iterator[tuple[int, Trait]]:
    values = sp.csc_array(block.values, copy=True)
    is_flag = np.repeat(~block.measured, np.diff(values.indptr))
    values.data[is_flag] = values.data[is_flag] != 0
    n, sums = len(labels), sp.csr_array(membership(labels, k) @ values)
    total = sums.sum(axis=0)
    deviation = np.sqrt(np.maximum(values.astype(float).power(2).sum(axis=0) / n - (total / n) ** 2, 1e-12))
    for cluster, size in enumerate(np.bincount(labels, minlength=k)):
        if not 0 < size < n:
            continue
        own = sums[[cluster]].toarray()[0]
        inside, outside = own / size, (total - own) / (n - size)
        # What members lack says little, and an attribute that one of many has says nothing.
        gap = np.where(block.measured, np.abs(inside - outside), (inside - outside) * (own >= min(2, size)))
        strength = gap / np.where(block.measured, deviation, np.maximum(deviation, RARE))
        for column in np.argsort(-strength, kind="stable")[: 3 * SHOWN]:
            if strength[column] < WEAKEST:
                break
            name, shown = block.names[column], [f"{inside[column]:.0%}", f"{outside[column]:.0%}"]
            if block.measured[column]:
                name += " high" if inside[column] > outside[column] else " low"
                cells = block.in_own_units.get(int(column), values[:, [column]].toarray()[:, 0])
                shown = [_mean(cells[labels == cluster]), _mean(cells[labels != cluster])]
            yield cluster, Trait(name, float(strength[column]), *shown)


def _mean(values: np.ndarray) -> str:
    if np.isnan(values).all():
        return "–"
    mean = np.nanmean(values)
    return f"{mean:,.0f}" if 10_000 <= abs(mean) < 1e12 else f"{mean:.4g}"
