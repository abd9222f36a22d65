"""A table with one edge a row, as an adjacency."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.errors import InputError, unknown
from graphclust.io.tabular import roles
from graphclust.io.tabular.ids import Ids, distinct, mentioned_ids
from graphclust.io.tabular.numbers import mostly_numbers, numbers, try_numbers
from graphclust.io.tabular.table import Table, listing, to_texts
from graphclust.parameters import Weight, check_value


@dataclass(frozen=True, eq=False)
class Links:
    """Nodes x nodes for edges, or nodes x hyperedges."""

    matrix: sp.csr_array
    ids: Ids
    note: str
    weights: np.ndarray | None = None  # of hyperedges
    names: np.ndarray | None = None  # of hyperedges
    anonymous: bool = False  # whether those names are ours, and mean nothing in another file


@dataclass(frozen=True, kw_only=True)
class EdgeOptions:
    source: Any = None
    target: Any = None
    weight: Any = None  # false: no column holds weights
    count_repeats: bool = False
    two_sided: bool | None = None  # whether the two ends are different things, such as users and items
    like: Any = None  # a fitted model, whose ids the edges may name
    type_weights: Mapping[Any, float] | None = None  # by the value in a column of types


def read_edge_list(table: Table, options: EdgeOptions) -> Links:
    """Repeated rows add their weights. Without weights they count once, unless `count_repeats`."""
    table = table.without(roles.UNNAMED)
    ends = _ends(table, options.source, options.target)
    rest = table.without(*ends)
    column = weight_column(table, rest, options.weight)
    codes, ids, sides = _nodes(table, ends, options)
    weights = np.ones(len(table), dtype=np.float32) if column is None else read_weights(table, column)
    typed = rest.without(column).find(roles.EDGE_TYPE)
    types, factors, kinds = _types(table, typed, options.type_weights or {})
    adds, matrix, count = column is not None or options.count_repeats, sp.csr_array((len(ids), len(ids))), 0
    for factor in set(factors):  # a pair counts once for each weight of type
        rows = np.isin(types, np.flatnonzero(factors == factor)) if len(set(factors)) > 1 else slice(None)
        part = sp.csr_array((weights[rows], tuple(codes[:, rows])), shape=matrix.shape)
        count, part = count + part.nnz, (part if adds else part.sign()) * factor
        matrix = matrix + part if matrix.nnz else part

    said = [f"{len(table):,} rows from column {ends[0]} to column {ends[1]}", sides, kinds]
    said.append("no weights" if column is None else f"weights from column {column}")
    if ignored := list(rest.without(column, typed if kinds else None).columns):
        said.append(f"ignored {'' if table.has_header else 'column '}{listing(ignored)}")
        if not table.has_header and options.weight is None and any(mostly_numbers(rest, c) for c in ignored):
            said.append("numbers that look like times or row numbers are no weights, unless weight names their column")
    if repeats := len(table) - count:
        said.append(f"{repeats:,} repeated rows {'added up' if adds else 'counted once'}")
    if zeros := np.count_nonzero(weights == 0):
        said.append(f"{zeros:,} rows of weight 0 dropped")
    return Links(matrix, ids, "; ".join(filter(None, said)) + ids.lookalikes())


def _nodes(table: Table, ends: tuple[str, str], options: EdgeOptions) -> tuple[np.ndarray, Ids, str]:
    """Where the two ends are different things and share an id, each id gets its column's name before it."""
    codes, ids = mentioned_ids(table, *ends)
    # A few new rows may have no id in common, where the fitted ones had.
    fitted_apart = str(next(iter(getattr(options.like, "ids_", ())), "")).startswith((f"{ends[0]}:", f"{ends[1]}:"))
    two_sided = fitted_apart or options.two_sided
    if (not table.has_header and not two_sided) or (two_sided is None and roles.edge_ends(ends)):
        return codes, ids, ""
    shared = np.count_nonzero(np.logical_and(*(np.bincount(end, minlength=len(ids)) for end in codes)))
    kinds = set(map(roles.kind_named, ends))
    if not (shared or fitted_apart) or two_sided is False:
        return codes, ids, ""
    if not (two_sided or (len(kinds) == 2 and all(kinds))):
        return codes, ids, f"{shared:,} ids in both columns are one node each (two_sided=true keeps them apart)"
    sides = {
        end: pc.utf8_replace_slice(ids.texts, 0, 0, f"{end}:").take(at) for end, at in zip(ends, codes, strict=True)
    }
    codes, ids = mentioned_ids(replace(table, columns=sides, name=f"{table.name} (two_sided)"), *ends)
    return codes, ids, f"two kinds of node, with ids like {sides[ends[0]][0]} (two_sided=false makes them one)"


def _types(table: Table, column: str | None, given: Mapping[Any, float]) -> tuple[Any, np.ndarray, str]:
    """Each row's type, each type's weight, and a note on them."""
    types, found = distinct(table.text(column)) if column else (None, to_texts([""]))
    names, given = found.to_pylist(), {str(name): weight for name, weight in given.items()}
    for name, weight in given.items():
        if name not in names:
            raise unknown(f"type of edge in {table.name}", name, filter(None, names))
        check_value(f"type_weights.{name}", weight, Weight)
    weights = np.array([given.get(name, 1) for name in names], dtype=np.float32)
    each = listing(f"{name} {weight:g}" for name, weight in zip(names, weights, strict=True))
    note = f"{len(names)} types of edge in column {column}, which type_weights weighs or leaves out: {each}"
    return types, weights, note if len(names) > 1 or given else ""


def weight_column(table: Table, rest: Table, wanted: Any) -> str | None:
    """The column of weights among the `rest`: the wanted one, a conventional one, or the one of amounts."""
    if wanted is not None and wanted is not True:
        return None if wanted is False else table.column(wanted)
    if table.has_header:
        return rest.find(roles.WEIGHT)
    amounts = [c for c in rest.columns if mostly_numbers(rest, c)]
    amounts = [c for c in amounts if wanted or not (_are_times(rest, c) or _counts_rows(rest, c))]
    if len(amounts) > 1:
        raise InputError(
            f"{table.name} has {len(table.columns)} columns and no header. "
            "Set weight to the number of its column, from 0, or to false."
        )
    return next(iter(amounts), None)


def _counts_rows(table: Table, column: str) -> bool:
    early = try_numbers(table.take(np.arange(min(len(table), 1000))), column)[0]
    return len(early) > 20 and bool((np.diff(early) == 1).all())


def _are_times(table: Table, column: str) -> bool:
    """Years, 202412, 20241231, or seconds since 1970 or their thousandths. A few may be 0, for unknown."""
    values = try_numbers(table.take(np.arange(0, len(table), 1 + len(table) // 1000)), column)[0]
    values = values[np.isfinite(values)]
    years = [(values % 1 == 0) & (values >= 1800) & (values <= 2200)]
    years += [(abs(months // 100 - 2000) <= 200) & (months % 100 <= 12) for months in (values // 1, values // 100)]
    seconds = [(values >= 3e8 * unit) & (values <= 2.2e9 * unit) for unit in (1, 1e3, 1e6, 1e9)]
    return any(found.sum() > 0.9 * len(values) for found in years + seconds)


def read_weights(table: Table, column: str) -> np.ndarray:
    remedy = "Set weight=false to ignore this column."
    weights = numbers(table, column, remedy)
    table.refuse(np.isnan(weights), column, f"the weight is missing. {remedy}")
    table.refuse(weights < 0, column, f"the weight {{}} is negative. {remedy}")
    table.refuse(weights > np.finfo(np.float32).max, column, "the weight {} is too large for float32.")
    return weights


def _ends(table: Table, source: Any, target: Any) -> tuple[str, str]:
    if source is not None and target is not None:
        return table.column(source), table.column(target)
    if source is not None or target is not None:
        raise InputError(f"{table.name}: set both source and target, or neither.")
    if named := roles.edge_ends(table.columns):
        return named
    others = list(table.without(table.find(roles.WEIGHT)).columns)
    # In rows of subject, relation and object, or of a time and two ends, the third column holds nodes too.
    triples = False
    if len(others) > 2 and not table.has_header:
        timed = _are_times(table, others[0]) and not _are_times(table, others[1])
        if timed or not mostly_numbers(table, others[2]):
            triples = pc.any(pc.is_in(table.text(others[2]), table.text(others[timed]))).as_py()
    if len(others) == 2 or (len(others) > 2 and not (table.has_header or triples)):
        return others[0], others[1]
    if len(things := [column for column in others if roles.kind_named(column)]) == 2:
        return things[0], things[1]
    remedy = "Name them with source and target." if len(others) > 2 else "Is it cut short, or separator needed?"
    raise InputError(f"{table.name} needs two columns for an edge's ends, and has: {listing(table.columns)}. {remedy}")
