"""Edges and hyperedges, from whatever their files hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data.validation import check_weights
from graphclust.errors import InputError
from graphclust.io.adjacency import is_adjacency
from graphclust.io.readers.delimited import Delimited
from graphclust.io.readers.formats import Bare, Content, Lists, as_table
from graphclust.io.readers.header import Expected, Row, is_number, without_comments
from graphclust.io.tabular import roles
from graphclust.io.tabular.edge_list import Links, read_edge_list, read_weights, weight_column
from graphclust.io.tabular.encoding import selection
from graphclust.io.tabular.ids import Ids, distinct, mentioned_ids, sorted_by_id
from graphclust.io.tabular.numbers import mostly_numbers, numbers
from graphclust.io.tabular.table import Table, listing, name_key


def has_names(cells: Sequence[str], *choices: Sequence[Any]) -> bool:
    """Whether the cells have one name out of each choice."""
    keys = set(map(name_key, cells))
    return all(any(isinstance(name, str) and name_key(name) in keys for name in names) for names in choices)


def read_edges(content: Content, known: Ids | None, **columns: Any) -> Links:
    """`columns` are those of `read_edge_list`."""
    if isinstance(content, Lists):
        return _from_neighbours(content, columns["count_repeats"])
    if isinstance(content, Bare):
        rows, width = content.values.shape
        if content.values.dtype.kind != "U" and (rows == width or sp.issparse(content.values)):
            return _adjacency(content.values, Ids.of_rows(rows, content.name))
        if rows == 2 < width:  # PyG's edge_index
            content = replace(content, values=content.values.T)

    def names_header(cells: Sequence[str]) -> bool:
        return bool(roles.edge_ends(cells)) or has_names(cells, [columns["source"]], [columns["target"]])

    table = as_table(content, Expected(names_header, known, of_links=True))
    if columns["source"] is None and (matrix := _written_out(table, columns["weight"])) is not None:
        return matrix
    return read_edge_list(table, **columns)


def _from_neighbours(lists: Lists, count_repeats: bool) -> Links:
    """A key with no neighbours is a node too."""
    links = read_edge_list(lists.pairs(), "key", "values", False, count_repeats)
    texts = distinct(links.ids.texts, lists.keys_table().text("key"))[1]
    pick = selection(links.ids.locate(texts), len(links.ids))
    return Links(pick @ links.matrix @ pick.T, Ids(texts, lists.name, lambda _: lists.name), "each id's neighbours")


def _adjacency(values: Any, ids: Ids) -> Links:
    if values.shape[0] != values.shape[1]:
        raise InputError(f"{ids.origin} must be a square adjacency, but its shape is {values.shape}.")
    return Links(check_weights(values, ids.origin), ids, f"an adjacency of {len(ids):,} nodes")


def _written_out(table: Table, weight: Any) -> Links | None:
    """A table that is a whole adjacency: square, and with the same names on both sides if it has any."""
    names = list(table.columns)
    if len(table) < 3 or len(names) - table.has_header != len(table) or weight is not None:
        return None
    if not table.has_header:
        if not all(mostly_numbers(table, name) for name in names[:2]):
            return None
        ids = Ids.of_rows(len(table), table.name)
    elif set(table.text(names[0]).to_pylist()) == set(names[1:]):
        table, ids = sorted_by_id(table, names[0])
        names = ids.texts.to_pylist()
    else:
        return None
    values = np.nan_to_num(np.column_stack([numbers(table, name) for name in names]))
    return _adjacency(values, ids) if table.has_header or is_adjacency(values, holds_edges=True) else None


def read_hyperedges(
    content: Content, known: Ids | None, layout: str | None, member: Any, group: Any, weight: Any
) -> Links:
    """From an incidence matrix, from (member, hyperedge) pairs, or from one hyperedge a line."""
    if isinstance(content, Bare) and layout is None:
        values = content.values
        if not sp.issparse(values) and values.shape[0] == 2 < values.shape[1] and values.max() > 1:
            content = replace(content, values=values.T)  # PyG's hyperedge_index
        elif sp.issparse(values) or np.isin(values, (0, 1)).all():
            ids = Ids.of_rows(values.shape[0], content.name)
            return Links(check_weights(values, content.name), ids, "an incidence matrix, with a row for each node")
    if isinstance(content, Lists):
        return _from_pairs(content.pairs(), "values", "key", None, "the members of each hyperedge")

    members, groups = (
        ([member] if member is not None else roles.MEMBER),
        ([group] if group is not None else roles.HYPEREDGE),
    )
    expected = Expected(lambda cells: has_names(cells, members, groups), known, of_links=True)
    if isinstance(content, Delimited) and layout != "pairs" and member is None:
        head = without_comments(content.rows(100))
        ragged = len({sum(map(bool, row.cells)) for row in head} - {1}) > 1
        if layout == "lines" or (ragged and not any(expected.names_header(row.cells) for row in head)):
            return _from_lines(content)
    table = as_table(content, expected).without(roles.UNNAMED)
    if layout == "lines":
        rows = zip(*(table.text(column).to_pylist() for column in table.columns), strict=True)
        return _from_members(table.name, [Row(n, list(cells)) for n, cells in zip(table.rows, rows, strict=True)])
    return _from_pairs(table, *_pair_columns(table, layout, member, group, weight))


def _pair_columns(
    table: Table, layout: str | None, member: Any, group: Any, weight: Any
) -> tuple[str, str, str | None, str]:
    group = table.find(roles.HYPEREDGE) if group is None else table.column(group)
    member = table.without(group).find(roles.MEMBER) if member is None else table.column(member)
    others = list(table.without(member, group, table.find(roles.WEIGHT)).columns)
    unnamed = (member is None) + (group is None)
    if len(others) < unnamed or (0 < unnamed < len(others) and (table.has_header or layout is None)):
        raise InputError(
            f"{table.name} has the columns {listing(table.columns)}. Set member and group to those of a node "
            "and its hyperedge, or hyperedge_layout=lines if each row lists a hyperedge's members."
        )
    member = member or others.pop(0)
    group = group or others.pop(0)
    column = weight_column(table, table.without(member, group), weight)
    note = f"members from column {member}, hyperedges from column {group}"
    return member, group, column, note + ("" if column is None else f", weights from column {column}")


def _from_lines(text: Delimited) -> Links:
    everything = text.rows()
    rows = without_comments(everything)
    header = text.dialect.header
    if header is None and rows:
        # A first line that shares no id with the rest, and is unlike them, is a title or a header.
        first, rest = (
            list(filter(None, rows[0].cells)),
            {cell for row in rows[1:] for cell in row.cells if cell},
        )
        unlike = len(first) == 1 or all(map(is_number, rest))
        header = unlike and rest.isdisjoint(first) and not any(map(is_number, first))
    rows = rows[bool(header) :]
    if not rows:
        raise InputError(f"{text.source} has no rows.")
    text.note_skipped([row for row in everything[:100] if row.number < rows[0].number])
    return _from_members(str(text.source), rows)


def _from_members(name: str, rows: list[Row]) -> Links:
    # Sorted, so that the order of the lines does not matter.
    rows = sorted((Row(row.number, sorted(filter(None, row.cells))) for row in rows), key=lambda row: row.cells)
    pairs = Lists(name, list(map(str, range(len(rows)))), [row.cells for row in rows]).pairs()
    pairs = replace(pairs, rows=np.array([row.number for row in rows])[pairs.rows - 1])
    return replace(_from_pairs(pairs, "values", "key", None, "one hyperedge a line"), anonymous=True)


def _from_pairs(table: Table, member: str, group: str, weight: str | None, note: str) -> Links:
    (nodes,), ids = mentioned_ids(table, member)
    (hyperedges,), names = mentioned_ids(table, group)
    matrix = sp.csr_array((np.ones(len(table), np.float32), (nodes, hyperedges)), shape=(len(ids), len(names)))
    weights = None
    if weight is not None:
        given, weights = read_weights(table, weight), np.zeros(len(names))
        weights[hyperedges] = given
        problem = "the weight {} differs from that in another row of its hyperedge. Set weight=false to ignore it."
        table.refuse(weights[hyperedges] != given, weight, problem)
    if repeats := len(table) - matrix.nnz:
        note += f"; {repeats:,} repeated memberships counted once"
    return Links(matrix, ids, note, weights, names.to_numpy())
