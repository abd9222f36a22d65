"""Features, from a wide table, from (id, feature, value) rows, from lists or from a bare matrix."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from graphclust.data.validation import canonical, check_features
from graphclust.errors import InputError
from graphclust.io.readers.content import Bare, Content, Lists, as_table
from graphclust.io.readers.header import Expected, is_number
from graphclust.io.readers.items import id_column, refuse_totals
from graphclust.io.readers.links import has_names
from graphclust.io.tabular import roles
from graphclust.io.tabular.encoding import NamedMatrix
from graphclust.io.tabular.ids import Ids, is_distinct, mentioned_ids, sorted_by_id
from graphclust.io.tabular.numbers import numbers, try_numbers
from graphclust.io.tabular.table import Table, listing, name_key
from graphclust.ops.memory import require_memory


@dataclass(frozen=True, eq=False)
class Rows:
    """One row of cells for each id."""

    cells: Table | NamedMatrix
    ids: Ids
    note: str
    id_column: str | None = None
    lists_every_item: bool = True  # a long file cannot list an item that has no features

    @staticmethod
    def of(table: Table, by: str | None) -> Rows:
        return Rows(*sorted_by_id(table, by), "row numbers as ids" if by is None else f"ids from column {by}", by)


def read_features(
    content: Content,
    known: Ids | None,
    wanted_id: Any = None,
    layout: str | None = None,
    count_repeats: bool = False,
    reserved: Sequence[str] = (),
    id_names: Sequence[str] = (),
) -> Rows:
    """`reserved` are the columns that a fitted model needs as features, and `id_names` likely id columns."""
    if isinstance(content, Lists):
        return _from_lists(content, layout)
    if isinstance(content, Bare) and layout != "long" and content.values.dtype.kind != "U":
        values = content.values
        if sp.issparse(values):
            values = canonical(check_features(values, None, content.name))
        cells = NamedMatrix(content.name, values, content.column_names)
        if content.row_names is None:
            return Rows(cells, content.ids(), "row numbers as ids")
        keys, ids = sorted_by_id(Lists(content.name, content.row_names, []).keys_table(), "key")
        return Rows(replace(cells, values=values[keys.rows - 1]), ids, "the rows' names as ids")
    named = [name for name in reserved if not is_number(name)]
    table = as_table(
        content, Expected(lambda cells: has_names(cells, [wanted_id, *id_names, *roles.ID, *named]), known)
    )
    wanted_id = table.find(id_names) if wanted_id is None else wanted_id
    if layout == "long" or (layout is None and _is_long(table)):
        return _from_long(table, wanted_id, count_repeats)
    refuse_totals(table)
    free = table.without(*(column for column in table.columns if name_key(column) in reserved))
    return Rows.of(table, id_column(free if wanted_id is None else table, wanted_id, known))


def _is_long(table: Table) -> bool:
    table = table.without(roles.UNNAMED)
    if table.has_header:
        item, feature, value = map(table.find, (roles.ID, roles.FEATURE, roles.VALUE))
        if feature is not None and len(table.without(feature, value).columns) == 1:
            return True
        return bool(item and feature and value and not is_distinct(table, item))
    if len(table.columns) not in (2, 3):
        return False
    first = next(iter(table.columns))
    values, other = try_numbers(table, first)
    if (other.any() or (values == np.floor(values)).all()) and not is_distinct(table, first):
        raise InputError(
            f"{table.name} has no header, and its first column repeats values. Set layout=long if its rows "
            "are (id, feature, value), or layout=wide if each row is one item."
        )
    return False


def _from_long(table: Table, wanted_id: Any, count_repeats: bool) -> Rows:
    table = table.without(roles.UNNAMED)
    named = [
        table.column(wanted_id) if wanted_id else table.find(roles.ID),
        table.find(roles.FEATURE),
        table.find(roles.VALUE),
    ]
    others = iter(table.without(*named).columns)
    item, feature, value = (column or next(others, None) for column in named)
    ignored = list(others)
    if item is None or feature is None or (ignored and None in named):
        raise InputError(f"{table.name} must have the columns id, feature and, if it has values, value.")
    (rows,), ids = mentioned_ids(table, item)
    (columns,), features = mentioned_ids(table, feature)
    names, note = features.texts.to_pylist(), f"ids from column {item}, features from column {feature}"
    _, first, pair = np.unique(rows.astype(np.int64) * len(names) + columns, return_index=True, return_inverse=True)
    values, is_text = np.ones(len(table)), False
    if value is not None:
        note += f", values from column {value}"
        values, other = try_numbers(table, value)
        # A stray word among one feature's numbers is a mistake, and a feature of words is not.
        is_text = bool((2 * np.bincount(columns, other) > np.bincount(columns)).any())
        values = np.array(table.text(value).to_pylist()) if is_text else np.nan_to_num(numbers(table, value))
        if is_text or not count_repeats:
            problem = "{} differs from an earlier value of this id and feature. count_repeats=true adds numbers up."
            table.refuse(values != values[first[pair]], value, problem)
    if ignored:
        note += f"; ignored {listing(ignored)}"
    if repeats := len(table) - len(first):
        note += f"; {repeats:,} repeated rows {'added up' if count_repeats and not is_text else 'counted once'}"
    cells: Table | NamedMatrix
    if is_text:
        require_memory(24 * len(ids) * len(names), str(table.name))
        index = np.full((len(names), len(ids)), -1)
        index[columns, rows] = np.arange(len(table))
        wide = {
            name: table.text(str(value)).take(pa.array(at, mask=at < 0)) for name, at in zip(names, index, strict=True)
        }
        cells = replace(table, columns=wide, rows=table.rows[index.max(axis=0)], has_header=True)
    else:
        kept = slice(None) if count_repeats else first
        matrix = sp.coo_array((values[kept], (rows[kept], columns[kept])), shape=(len(ids), len(names)))
        cells = NamedMatrix(table.name, canonical(matrix), names)
    return Rows(cells, ids, note, lists_every_item=False)


def _from_lists(lists: Lists, layout: str | None) -> Rows:
    """Each id's list is its vector (wide), or the features that it has (long)."""
    keys, ids = sorted_by_id(lists.keys_table(), "key")
    lists = Lists(lists.name, ids.texts.to_pylist(), [lists.values[row - 1] for row in keys.rows])
    even = len(set(map(len, lists.values))) == 1
    if layout is None and not any(isinstance(value, str) for row in lists.values for value in row):
        fractions = any(isinstance(value, float) and not value.is_integer() for row in lists.values for value in row)
        if fractions or (even and any(len(set(row)) < len(row) for row in lists.values)):
            layout = "wide"
        elif even:
            raise InputError(
                f"{lists.name} has lists of one length. Set layout=wide if they are vectors, "
                "or layout=long if they list the features that each id has."
            )
    if layout == "wide":
        for key, row in zip(lists.keys, lists.values, strict=True):
            if len(row) != len(lists.values[0]):
                raise InputError(
                    f"{lists.name}: {key!r} has {len(row)} numbers, but {lists.keys[0]!r} has {len(lists.values[0])}."
                )
        table = Table.from_frame(pd.DataFrame(lists.values, dtype=object), lists.name)
        return Rows(replace(table, rows=keys.rows), ids, "a vector for each id")
    pairs = lists.pairs()
    (columns,), features = mentioned_ids(pairs, "values")
    matrix = sp.csr_array((np.ones(len(pairs)), (pairs.rows - 1, columns)), shape=(len(ids), len(features)))
    cells = NamedMatrix(lists.name, canonical(matrix.sign()), features.texts.to_pylist())
    return Rows(cells, ids, "a list of features for each id")
