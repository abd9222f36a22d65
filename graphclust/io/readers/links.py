"""Edges and hyperedges, from whatever their files hold."""

import re
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.data.validation import check_weights
from graphclust.errors import InputError
from graphclust.io.adjacency import FEWEST_COLUMNS, is_adjacency
from graphclust.io.readers.content import Bare, Content, Lists, as_table
from graphclust.io.readers.header import Expected, Row, is_number, without_comments
from graphclust.io.readers.sheet import HEAD_ROWS, Sheet
from graphclust.io.tabular import roles
from graphclust.io.tabular.edge_list import EdgeOptions, Links, read_edge_list, read_weights, weight_column
from graphclust.io.tabular.encoding import selection
from graphclust.io.tabular.ids import Ids, as_ids, distinct, mentioned_ids, sorted_by_id
from graphclust.io.tabular.numbers import mostly_numbers, numbers
from graphclust.io.tabular.table import Table, listing, name_key, to_texts

SEARCHED_ROWS = 5_000
INCIDENCE = "an incidence matrix, with a row for each node"
FLAGS = dict.fromkeys(("", "0", "0.0", f"{0:.18e}", "false", "no", "na"), 0)
FLAGS |= dict.fromkeys(("1", "1.0", f"{1:.18e}", "true", "yes", "x"), 1)
# KONECT's first line, and Neo4j's header with two spaces of ids.
_TWO_SIDES = r"(?m)^% bip\b|:(?:START|END)_ID\((\w+)\).*:(?:START|END)_ID\((?!\1\))"


def has_names(cells: Sequence[str], *choices: Sequence[Any]) -> bool:
    """Whether the cells have one name out of each choice."""
    keys = set(map(name_key, cells))
    return all(any(isinstance(name, str) and name_key(name) in keys for name in names) for names in choices)


def read_edges(content: Content, known: Ids | None, options: EdgeOptions, layout: str | None) -> Links:
    """From an adjacency, from a row for each edge, or from each node's neighbours."""
    if isinstance(content, Bare):
        rows, width = content.values.shape
        if content.values.dtype.kind != "U" and (rows == width or sp.issparse(content.values)):
            return _adjacency(content.values, content.ids())
        if rows == 2 < width:  # PyG's edge_index
            content = content.transposed()

    def names_header(cells: Sequence[str]) -> bool:
        return bool(roles.edge_ends(cells)) or has_names(cells, [options.source], [options.target])

    expected, named = Expected(names_header, known, of_links=True), options.source is not None
    if isinstance(content, Sheet):
        top = "\n".join(" ".join(row.cells) for row in content.head[:20])
        if options.two_sided is None and re.search(_TWO_SIDES, top):
            options = replace(options, two_sided=True)
        head = without_comments(content.head)
        headed = any(names_header(row.cells) for row in head)
        ragged = not headed and bool(head) and _is_ragged(content, head)
        signed = re.search(r"(?m)^# GMT ", top) and len({row.cells[0] for row in head}) == len(head)  # by NetworkX
        written = signed or ".adjlist" in content.name.lower()
        free = layout is None and not named and not headed and bool(head)
        if layout == "neighbours" or (free and (written or _lists_neighbours(content, head[0], ragged, options))):
            keys, values, numbers = zip(*((r.cells[0], r.cells[1:], r.number) for r in _lines(content)), strict=True)
            content = Lists(content.name, list(keys), [list(filter(None, row)) for row in values], np.array(numbers))
        else:
            _skip_count_line(content, head)
            content = content.table(expected, ragged or named)
    if isinstance(content, Lists):
        return _from_neighbours(content, options)
    table = as_table(content, expected)
    matrix = None if named or options.weight is not None else _written_out(table)
    return matrix or read_edge_list(table, options)


def joined(files: dict[str, Links]) -> Links:
    """Each file's edges as a kind of their own, among the nodes of all."""
    every = [links.ids for links in files.values()]
    texts = distinct(*(ids.texts for ids in every))[1]

    def place(position: int) -> str:
        return next(ids.place(at) for ids in every if (at := ids.locate(texts[position : position + 1])[0]) >= 0)

    kinds: dict[str, sp.csr_array] = {}
    for name, links in files.items():
        pick = selection(links.ids.locate(texts), len(links.ids))
        kinds |= {f"{name} {kind}".strip(): pick @ part @ pick.T for kind, part in links.kinds().items()}
    note = "; ".join(f"{name}: {links.note}" for name, links in files.items())
    return Links(kinds, Ids(texts, listing(ids.origin for ids in every), place), note)


def _is_ragged(sheet: Sheet, head: list[Row]) -> bool:
    """In its first rows, or in the whole file."""
    first = [sum(map(bool, row.cells)) for row in head]
    whole = sheet.grid.used[sheet.rows[sheet.numbers > head[-1].number]]
    return any(len(part) - np.bincount(part, minlength=1).max() > max(1, len(part) / 10) for part in (first, whole))


def _lists_neighbours(sheet: Sheet, first: Row, ragged: bool, options: EdgeOptions) -> bool:
    """In an adjacency list, each node begins one line, and the further cells are nodes too."""
    if options.weight is not None or not first.cells[0] or not (ragged or len(first.cells) == 3):
        return False
    rows = [cells for row in without_comments(sheet.lists(SEARCHED_ROWS)) if (cells := list(filter(None, row.cells)))]
    if len({row[0] for row in rows}) < len(rows):
        return False
    nodes, further = {cell for row in rows for cell in row[:2]}, [cell for row in rows for cell in row[2:]]
    nodes.update(sheet.grid.columns(sheet.rows, 1)[0].to_pylist() if ragged else ())
    if 2 * sum(cell in nodes for cell in further) < len(further):
        return False
    if set(map(len, rows)) - {2, 3}:
        return ragged
    # Small whole weights are ids too, but few of them.
    if ragged or (nodes.issuperset(further) and len(set(further)) > max(20, len({row[1] for row in rows}) / 2)):
        raise InputError(
            f"{sheet.name}: each row begins with another id, and its third cell may be a node or a weight. Set "
            "edge_layout=neighbours or edge_layout=pairs, or name source and target."
        )
    return False


def _skip_count_line(sheet: Sheet, head: list[Row]) -> None:
    """Some formats begin with the numbers of nodes and edges, which would pass for an edge."""
    if not head or sheet.dialect.skip is not None or sheet.dialect.header is not None:
        return
    number, cells = head[0].number, list(filter(None, head[0].cells))
    if len(cells) > 3 or not all(map(str.isdecimal, cells)) or number == sheet.numbers[-1]:
        return
    like_pandas = cells in (["0", "1"], ["0", "1", "2"])
    if like_pandas and not any(is_number(c) for row in head[1:] for c in row.cells[:2]):
        sheet.skip(sheet.numbers == number, "pandas' numbers of the columns")
    # A list that begins with the edge 0-1 is sorted, or numbers its nodes as they come. Either way it goes on low.
    elif like_pandas and not {cell for row in head[1:2] for cell in row.cells[:2]} & set("0123") and len(head) > 20:
        raise _edge_or_not(sheet, number, cells, "be pandas' numbers of the columns")
    elif len(cells) == 1 or _are_counts(sheet, number, list(map(int, cells))):
        sheet.skip(sheet.numbers == number, "the counts of nodes and edges")


def _are_counts(sheet: Sheet, number: int, cells: list[int]) -> bool:
    """`n m` and `n n m`. In a file too long for chance, also `m n`, `n m format` and `rows columns m`."""
    if 4 * max(cells) < len(sheet.rows) - HEAD_ROWS:
        return False
    below = sheet.below(number)
    places = [at for at, count in enumerate(cells) if count and len(below) in (count, 2 * count)]
    if not places or (len(below) < 20 and (places[-1] < len(cells) - 1 or len(set(cells[:-1])) > 1)):
        return False
    at = places[-1]
    sizes, ids = cells[:at] or cells[1:2], distinct(*sheet.grid.columns(below, 2))[1].to_pylist()
    last = max(map(int, filter(str.isdecimal, ids)), default=0)
    if len(ids) not in (max(sizes), sum(sizes)) and max(sizes) < max(last, len(ids)):
        return False
    if len(cells) in sheet.grid.used[below] and cells[0] != cells[1] and (at == 2 or cells[at] <= last):
        raise _edge_or_not(sheet, number, cells, "count the nodes and edges")
    return True


def _edge_or_not(sheet: Sheet, number: int, cells: Sequence[Any], other_reading: str) -> InputError:
    return InputError(
        f"{sheet.name}, row {number}: '{' '.join(map(str, cells))}' may {other_reading}, or be an edge. "
        f"Set skip={number} to leave it out, or header=false to read it."
    )


def _from_neighbours(lists: Lists, options: EdgeOptions) -> Links:
    """A key with no neighbours is a node too."""
    options = EdgeOptions(weight=False, count_repeats=options.count_repeats, two_sided=False)
    links = read_edge_list(lists.pairs(), options)
    texts = distinct(links.ids.texts, as_ids(lists.keys_table().text("key")))[1]
    pick = selection(links.ids.locate(texts), len(links.ids))
    return Links(pick @ links.matrix[""] @ pick.T, Ids(texts, lists.name, lambda _: lists.name), "each id's neighbours")


def _adjacency(values: Any, ids: Ids) -> Links:
    if values.shape[0] != values.shape[1]:
        raise InputError(f"{ids.origin} must be a square adjacency, but its shape is {values.shape}.")
    return Links(check_weights(values, ids.origin, signed=True), ids, f"an adjacency of {len(ids):,} nodes")


def _written_out(table: Table) -> Links | None:
    """A table that is a whole adjacency: square, and with the same names on both sides if it has any."""
    names = list(table.columns)
    if len(table) < 3 or len(names) - len(table) not in (0, table.has_header):
        return None
    if table.has_header and len(names) == len(table):  # the rows go by the columns' names
        if roles.edge_ends(names) or len(names) <= FEWEST_COLUMNS or not mostly_numbers(table, names[0]):
            return None
        table = replace(table, columns={roles.UNNAMED: to_texts(names)} | table.columns)
        names = list(table.columns)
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
            content = content.transposed()  # PyG's hyperedge_index
        elif sp.issparse(values) or np.isin(values, (0, 1)).all():
            return Links(check_weights(values, content.name), content.ids(), INCIDENCE)
    if isinstance(content, Lists):
        return _from_pairs(content.pairs(), "values", "key", None, "the members of each hyperedge")

    members = roles.MEMBER if member is None else [member]
    groups = roles.HYPEREDGE if group is None else [group]
    expected = Expected(lambda cells: has_names(cells, members, groups), known, of_links=True)
    if isinstance(content, Sheet) and layout != "pairs" and member is None:
        head = without_comments(content.head)
        flags = all(_are_flags(row.cells[1:]) for row in head[len(head) // 2 :])
        if layout is None and flags and len(head) > 2 and not expected.names_header(head[0].cells):
            return _incidence(content.table(Expected(lambda cells: not (cells[0] and _are_flags(cells[1:])), known)))
        ragged = len({sum(map(bool, row.cells)) for row in head} - {1}) > 1
        if layout == "lines" or (ragged and not any(expected.names_header(row.cells) for row in head)):
            if head and sum(map(bool, head[0].cells)) == 2:  # as hMETIS begins
                _skip_count_line(content, head)
            return _from_members(content.name, _lines(content), sure=layout == "lines")
    table = as_table(content, expected)
    free = layout is None and member is None and len(table.columns) > 2 and not expected.names_header([*table.columns])
    if free and _are_flags([cell for c in list(table.columns)[1:] for cell in table.text(c).unique().to_pylist()]):
        return _incidence(table)
    table = table.without(roles.UNNAMED)
    if layout == "lines":
        rows = zip(*(table.text(column).to_pylist() for column in table.columns), strict=True)
        return _from_members(table.name, [Row(n, list(cells)) for n, cells in zip(table.rows, rows, strict=True)])
    return _from_pairs(table, *_pair_columns(table, layout, member, group, weight))


def _are_flags(cells: Sequence[str]) -> bool:
    return len(cells) > 1 and all(cell.lower() in FLAGS for cell in cells)


def _incidence(table: Table) -> Links:
    """A table of 0 and 1, whose first column may name the nodes."""
    first = next(iter(table.columns))
    by = None if _are_flags(table.text(first).to_pylist()) else first
    table, ids = sorted_by_id(table, by)
    names, members = list(table.without(by).columns), []
    for name in names:
        flags = pc.index_in(pc.ascii_lower(table.text(name)), to_texts(FLAGS)).fill_null(-1).to_numpy()
        table.refuse(flags < 0, name, "{} is neither 0 nor 1.")
        members.append(np.flatnonzero(np.take(list(FLAGS.values()), flags)))
    starts = np.cumsum([0, *map(len, members)])
    matrix = sp.csc_array((np.ones(starts[-1]), np.concatenate(members), starts), shape=(len(ids), len(names)))
    return Links(sp.csr_array(matrix), ids, INCIDENCE, names=np.array(names, object) if table.has_header else None)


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


def _lines(sheet: Sheet) -> list[Row]:
    """The rows of a sheet that is no table, since each is a list of ids."""
    rows = without_comments(sheet.lists())
    header = sheet.dialect.header
    if header is None and rows:
        # A first line that shares no id with the rest, and is unlike them, is a title or a header.
        first, rest = list(filter(None, rows[0].cells)), {cell for row in rows[1:] for cell in row.cells if cell}
        unlike = len(first) == 1 or all(map(is_number, rest))
        header = unlike and rest.isdisjoint(first) and not any(map(is_number, first)) and ".adjlist" not in sheet.name
    if not (rows := rows[bool(header) :]):
        raise InputError(f"{sheet.name} has no rows.")
    sheet.skip(~np.isin(sheet.numbers, [row.number for row in rows]), "title or comment")
    return rows


def _from_members(name: str, rows: list[Row], sure: bool = True) -> Links:
    # Sorted, so that the order of the lines does not matter.
    members, numbers = zip(*sorted((sorted(filter(None, row.cells)), row.number) for row in rows), strict=True)
    if not sure and 2 * sum(len(set(line)) for line in members[:SEARCHED_ROWS]) < sum(
        map(len, members[:SEARCHED_ROWS])
    ):
        raise InputError(
            f"{name} repeats most cells within their rows. If it is a table of nodes by hyperedges, give it one "
            "column of ids, and 0 or 1 in the others. If each row lists members, set hyperedge_layout=lines."
        )
    lists = Lists(name, list(map(str, range(len(rows)))), list(members), np.array(numbers))
    return replace(_from_pairs(lists.pairs(), "values", "key", None, "one hyperedge a line"), anonymous=True)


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
