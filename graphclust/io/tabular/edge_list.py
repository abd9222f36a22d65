"""A table with one edge a row, as an adjacency."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.tabular import roles
from graphclust.io.tabular.ids import Ids, mentioned_ids
from graphclust.io.tabular.numbers import numbers
from graphclust.io.tabular.table import Table, listing


@dataclass(frozen=True, eq=False)
class Links:
    """Nodes x nodes for edges, or nodes x hyperedges."""

    matrix: sp.csr_array
    ids: Ids
    note: str
    weights: np.ndarray | None = None  # of hyperedges
    names: np.ndarray | None = None  # of hyperedges
    anonymous: bool = False  # whether those names are ours, and mean nothing in another file


def read_edge_list(
    table: Table, source: Any = None, target: Any = None, weight: Any = None, count_repeats: bool = False
) -> Links:
    """Repeated rows add their weights. Without weights they count once, unless `count_repeats`."""
    table = table.without(roles.UNNAMED)
    ends = _ends(table, source, target)
    rest = table.without(*ends)
    column = weight_column(table, rest, weight)
    codes, ids = mentioned_ids(table, *ends)
    weights = np.ones(len(table), dtype=np.float32) if column is None else read_weights(table, column)
    matrix = sp.csr_array((weights, tuple(codes)), shape=(len(ids), len(ids)))
    adds = column is not None or count_repeats
    if not adds:
        matrix.data[:] = 1

    said = [f"{len(table):,} rows from column {ends[0]} to column {ends[1]}"]
    said.append("no weights" if column is None else f"weights from column {column}")
    if ignored := list(rest.without(column).columns):
        said.append(f"ignored {listing(ignored)}")
    if repeats := len(table) - matrix.nnz:
        said.append(f"{repeats:,} repeated rows {'added up' if adds else 'counted once'}")
    if zeros := np.count_nonzero(weights == 0):
        said.append(f"{zeros:,} rows of weight 0 dropped")
    return Links(matrix, ids, "; ".join(said))


def weight_column(table: Table, rest: Table, wanted: Any) -> str | None:
    """The column of weights among the `rest`: the wanted one, a conventional one, or an unnamed third."""
    if wanted is False:
        return None
    if wanted is not None and wanted is not True:
        return table.column(wanted)
    if not table.has_header and len(rest.columns) > 1:
        raise InputError(
            f"{table.name} has {len(table.columns)} columns and no header. "
            "Set weight to the number of its column, from 0, or to false."
        )
    return rest.find(roles.WEIGHT) if table.has_header else next(iter(rest.columns), None)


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
    if len(others) == 2 or (len(others) > 2 and not table.has_header):
        return others[0], others[1]
    remedy = "Name them with source and target." if len(others) > 2 else "Is it cut short, or separator needed?"
    raise InputError(f"{table.name} needs two columns for an edge's ends, and has: {listing(table.columns)}. {remedy}")
