"""What sets each cluster apart from the other items."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import cache
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.io.dataset import Dataset
from graphclust.io.tabular.columns import NUMERIC
from graphclust.io.tabular.numbers import numbers
from graphclust.io.tabular.table import Table
from graphclust.ops.linkage import indicator

SHOWN = 8
WEAKEST = 0.15  # standard deviations
RARE = 0.2  # the least deviation of an attribute, or those that two members have would lead the list
UNTELLING = ("yes", "no", "y", "n", "true", "false", "high", "low", "medium", "none", "other", "unknown")


@dataclass(frozen=True)
class Trait:
    name: str
    short: str  # for a cluster's name. Empty if it would say nothing, as a feature's number does
    strength: float  # the gap between the cluster's mean and the others', in standard deviations
    inside: str
    outside: str
    is_copy: bool = False  # whether another column says nearly the same


@dataclass(frozen=True)
class Block:
    """Items x columns. A column is either a measurement, or an attribute that an item has or lacks."""

    values: Any
    name: Callable[[int], tuple[str, str]]  # a column's, in full and short. Without one it is left out
    measured: np.ndarray
    in_own_units: Callable[[int], np.ndarray | None] = field(default=lambda _: None)
    is_copy: Callable[[int], bool] = field(default=lambda _: False)
    of_items: bool = False  # whether the columns are the items themselves


def traits(dataset: Dataset, labels: np.ndarray, item_name: Callable[[int], str]) -> list[list[Trait]]:
    found: list[list[Trait]] = [[] for _ in range(labels.max() + 1)]
    for block in _blocks(dataset, item_name):
        for cluster, trait in _strongest(block, labels):
            found[cluster].append(trait)
    return [sorted(_without_repeats(some), key=lambda trait: -trait.strength)[:SHOWN] for some in found]


def _without_repeats(found: list[Trait]) -> list[Trait]:
    """A word adds nothing to a phrase of it that the same shares of the items have."""
    said = set()
    for trait in found:
        column, _, phrase = trait.name.rpartition("=")
        said |= {(f"{column}={word}", trait.inside, trait.outside) for word in phrase.split() if word != phrase}
    return [trait for trait in found if (trait.name, trait.inside, trait.outside) not in said]


def _blocks(dataset: Dataset, item_name: Callable[[int], str]) -> Iterator[Block]:
    data = dataset.data
    if data.features is not None:
        yield _feature_block(data)
    if data.link_kind == "edges" and not data.has_features:
        kinds = data.relations if len(data.relations) > 1 else {"": data.links()}
        for kind, links in kinds.items():
            yield _links(f"{kind} link to" if kind else "linked to", links, item_name)
    for kind, (incidence, ids) in data.groups().items():
        names = dataset.group_names.get(kind, ids)
        if data.objects or (names.dtype == object and (kind in dataset.group_names or not data.anonymous)):
            yield _groups(f"{kind}=" if data.objects else "in ", incidence, names)
    for kind, group in data.objects.items():
        if group.features is not None:
            block = _feature_block(group, f"{kind}.")
            yield Block(group.mean(block.values), block.name, block.measured)


def _links(kind: str, links: sp.csr_array, item_name: Callable[[int], str]) -> Block:
    return Block(links, lambda at: (f"{kind} {item_name(at)}", ""), np.zeros(links.shape[1], bool), of_items=True)


def _groups(prefix: str, incidence: sp.csr_array, names: np.ndarray) -> Block:
    def name(at: int) -> tuple[str, str]:
        whole = str(names[at]) if prefix == "in " and "=" in str(names[at]) else f"{prefix}{names[at]}"
        return whole * bool(str(names[at])), _short(
            whole.removeprefix("in ") if str(names[at])[:1].isalpha() else whole
        )

    return Block(incidence, name, np.zeros(len(names), bool))


def _short(name: str) -> str:
    """Paris for city=Paris. A value such as 3 or yes needs its column."""
    column, _, value = name.partition("=")
    telling = (len(value) > 2 or not value.isascii()) and any(map(str.isalpha, value))
    return value if telling and value.lower() not in UNTELLING else f"{column} {value}".strip()


def _feature_block(holder: Described, prefix: str = "") -> Block:
    values: Any = holder.features
    if sp.issparse(values):
        measured = np.bincount(values.indices[values.data < 0], minlength=values.shape[1]) > 0
    else:
        measured = ((some := values[:: 1 + len(values) // 10_000]) * (some - 1)).any(axis=0)
    columns = [column for column in holder.columns for _ in range(column.width)]
    for at, column in enumerate(columns):
        measured[at] = column.kind == "number" if column.kind in ("number", "levels") else measured[at]
    kept = np.flatnonzero([column.kind != "embedded" for column in columns])  # its words speak for it

    plans = (holder.encoded and holder.encoded.plan["columns"]) or ()
    texts = {plan["column"] for plan in plans if "phrases" in plan}
    copies = {plan["column"] for plan in plans if plan.get("steered") is False}

    def name(at: int) -> tuple[str, str]:
        name = str(holder.feature_names[kept[at]])
        if name.isdigit():
            return f"{prefix}feature {name}", ""
        if (column := columns[kept[at]].name) in texts:
            return prefix + name, "" if (words := name.removeprefix(f"{column}=")).isdigit() else words
        return prefix + name, name if measured[kept[at]] else _short(name)

    def in_own_units(at: int) -> np.ndarray | None:
        if (column := columns[kept[at]]).kind not in NUMERIC or holder.encoded is None:
            return None
        return numbers(table(), column.name)

    @cache
    def table() -> Table:
        source = holder.encoded.source
        return source if isinstance(source, Table) else source.as_table(holder.encoded.plan["inputs"])

    return Block(
        values if len(kept) == len(columns) else values[:, kept],
        name,
        measured[kept],
        in_own_units,
        lambda at: columns[kept[at]].name in copies,
    )


def _strongest(block: Block, labels: np.ndarray) -> Iterator[tuple[int, Trait]]:
    values, n, sizes = block.values, len(labels), np.bincount(labels)
    if sp.issparse(values):
        values = sp.csr_array(values)
        entries = np.where(block.measured[values.indices], values.data, values.data != 0)
        values = sp.csr_array((entries, values.indices, values.indptr), values.shape)
        squares = np.bincount(values.indices, np.square(entries, dtype=float), values.shape[1])
    else:
        values = values if block.measured.all() else np.where(block.measured, values, values != 0)
        squares = np.einsum("ij,ij->j", values, values, dtype=float)
    sums = sp.csr_array(indicator(labels).T @ values, dtype=float)
    total = sums.sum(axis=0)
    deviation = np.sqrt(np.maximum(squares / n - (total / n) ** 2, 1e-12))
    deviation, measured = (
        np.where(block.measured, deviation, np.maximum(deviation, RARE)),
        np.flatnonzero(block.measured),
    )

    @cache
    def own_sums(column: int) -> tuple[np.ndarray, np.ndarray]:
        """For each cluster, the sum of a measurement in the user's units, and how many cells have one."""
        if (cells := block.in_own_units(column)) is None:
            return sums[:, [column]].toarray()[:, 0], sizes
        return np.bincount(labels, np.nan_to_num(cells)), np.bincount(labels, ~np.isnan(cells))

    for cluster in np.flatnonzero((sizes > 0) & (sizes < n)).tolist():
        row, size = sums[[cluster]], sizes[cluster]
        columns = np.union1d(row.indices, measured)
        columns = columns[labels[columns] != cluster] if block.of_items else columns  # members are listed as such
        own = row[:, columns].toarray()[0]
        inside, outside = own / size, (total[columns] - own) / (n - size)
        # What members lack says little, and an attribute that one of many has says nothing.
        gap = np.where(block.measured[columns], abs(inside - outside), (inside - outside) * (own >= min(2, size)))
        strength = gap / deviation[columns]
        for at in np.argsort(-strength, kind="stable")[: 3 * SHOWN]:
            if strength[at] < WEAKEST:
                break
            (name, short), shown = block.name(column := int(columns[at])), [f"{inside[at]:.0%}", f"{outside[at]:.0%}"]
            if block.measured[column]:
                side, (amounts, counts) = "high" if inside[at] > outside[at] else "low", own_sums(column)
                name, short = f"{name} {side}", short and f"{side} {short}"
                shown = [
                    _mean(amounts[cluster], counts[cluster]),
                    _mean(amounts.sum() - amounts[cluster], counts.sum() - counts[cluster]),
                ]
            if name:
                yield cluster, Trait(name, short, float(strength[at]), shown[0], shown[1], block.is_copy(column))


def _mean(total: float, count: float) -> str:
    if not count:
        return "–"
    return f"{mean:,.0f}" if 10_000 <= abs(mean := total / count) < 1e12 else f"{mean:.4g}"
