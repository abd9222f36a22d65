"""A table with one edge a row, as an adjacency."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.tabular import roles
from graphclust.io.tabular.ids import Ids, distinct, mentioned_ids
from graphclust.io.tabular.numbers import mostly_numbers, numbers, try_numbers
from graphclust.io.tabular.table import Table, listing

MOST_TYPES = 50  # a column with more is ignored, unless `type_weights` is given


@dataclass(frozen=True, eq=False)
class Links:
    """Nodes x nodes for edges, perhaps as a dict by kind, or nodes x hyperedges."""

    matrix: Any
    ids: Ids
    note: str
    weights: np.ndarray | None = None  # of hyperedges
    names: np.ndarray | None = None  # of hyperedges
    anonymous: bool = False  # whether those names are ours, and mean nothing in another file
    sides: np.ndarray | None = None  # of two-sided edges: the column that each node stands in

    def kinds(self) -> dict[str, sp.csr_array]:
        return self.matrix if type(self.matrix) is dict else {"": self.matrix}


@dataclass(frozen=True, kw_only=True)
class EdgeOptions:
    source: Any = None
    target: Any = None
    weight: Any = None  # false: no column holds weights
    count_repeats: bool = False
    two_sided: bool | None = None  # whether the two ends are different things, such as users and items
    side: Any = None  # the one of an edge's two columns whose ids are clustered
    directed: bool | None = None
    like: Any = None  # a fitted model, whose ids the edges may name
    type_weights: Mapping[Any, float] | None = None  # by the value in a column of types, or by the file


def read_edge_list(table: Table, options: EdgeOptions) -> Links:
    """Repeated rows add their weights. Without weights they count once, unless `count_repeats`."""
    table = table.without(roles.UNNAMED)
    ends = _ends(table, options.source, options.target)
    rest = table.without(*ends)
    column = weight_column(table, rest, options.weight)
    if options.side is not None:
        return _one_side(table, ends, table.column(options.side))
    codes, ids, sides = _nodes(table, ends, options)
    weights = np.ones(len(table), dtype=np.float32) if column is None else read_weights(table, column, signed=True)
    typed = rest.without(column).find(roles.EDGE_TYPE)
    types, names = _types(table, typed, options)
    adds, kinds = column is not None or options.count_repeats, {}
    for number, name in enumerate(names):
        rows = types == number if len(names) > 1 else slice(None)
        part = sp.csr_array((weights[rows], tuple(codes[:, rows])), shape=(len(ids), len(ids)))
        kinds[name] = part if adds else part.sign()

    said = [f"{len(table):,} rows from column {ends[0]} to column {ends[1]}", sides]
    said += [f"{len(names)} types of edge in column {typed}: {listing(names)}"] * any(names)
    said.append("no weights" if column is None else f"weights from column {column}")
    if ignored := list(rest.without(column, typed if any(names) else None).columns):
        said.append(f"ignored {'' if table.has_header else 'column '}{listing(ignored)}")
        if table.has_header and options.weight is None and column is None:
            said += [
                f"weight={c} would use it" for c in ignored if mostly_numbers(rest, c) and not _are_times(rest, c)
            ][:1]
        if not table.has_header and options.weight is None and any(mostly_numbers(rest, c) for c in ignored):
            said.append("numbers that look like times or row numbers are no weights, unless weight names their column")
    if repeats := len(table) - sum(part.nnz for part in kinds.values()):
        said.append(f"{repeats:,} repeated rows {'added up' if adds else 'counted once'}")
    if zeros := np.count_nonzero(weights == 0):
        said.append(f"{zeros:,} rows of weight 0 dropped")
    stands = [np.bincount(end, minlength=len(ids)) > 0 for end in codes]
    apart = table.has_header and (options.two_sided or not roles.edge_ends(ends)) and not (stands[0] & stands[1]).any()
    said += [f"two sides, clustered together (side={ends[0]} or side={ends[1]} clusters one)"] * bool(apart)
    note, columns = "; ".join(filter(None, said)) + ids.lookalikes(), np.array(ends, object)
    return Links(kinds, ids, note, sides=columns[stands[1].astype(int)] if apart else None)


def _one_side(table: Table, ends: tuple[str, str], side: str) -> Links:
    """Each thing on the other side is a hyperedge of those who link to it."""
    if side not in ends:
        raise InputError(f"side must be {ends[0]} or {ends[1]}, the columns of an edge's ends, and not {side}.")
    other = ends[side == ends[0]]
    ((nodes,), ids), ((groups,), names) = mentioned_ids(table, side), mentioned_ids(table, other)
    matrix = sp.csr_array((np.ones(len(table), np.float32), (nodes, groups)), shape=(len(ids), len(names)))
    note = f"each {side} is an item, and each {other} a hyperedge of those who link to it"
    note += f"; ignored {listing(unused)}" if (unused := list(table.without(*ends).columns)) else ""
    return Links(
        matrix, ids, note + ids.lookalikes(), names=np.array([f"{other}={n}" for n in names.texts.to_pylist()], object)
    )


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


def _types(table: Table, column: str | None, options: EdgeOptions) -> tuple[Any, list[str]]:
    """Each row's type, and the types' names. One type is no type, unless a weight or a fitted model names it."""
    if column is None:
        return None, [""]
    types, found = distinct(table.text(column))
    named = 1 < len(found) <= MOST_TYPES or options.type_weights or options.like is not None
    return types, found.to_pylist() if named else [""]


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


def read_weights(table: Table, column: str, signed: bool = False) -> np.ndarray:
    remedy = "Set weight=false to ignore this column."
    weights = numbers(table, column, remedy)
    table.refuse(np.isnan(weights), column, f"the weight is missing. {remedy}")
    table.refuse((weights < 0) & (not signed), column, f"the weight {{}} is negative. {remedy}")
    table.refuse(abs(weights) > np.finfo(np.float32).max, column, "the weight {} is too large for float32.")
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
