"""A table with one row for each item: which of its columns is the id, the label and the name."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphclust.data.tabular import roles
from graphclust.data.tabular.ids import Ids, distinct, is_distinct
from graphclust.data.tabular.numbers import mostly_numbers, try_numbers
from graphclust.data.tabular.table import Table, listing, matches, name_key
from graphclust.errors import InputError

MOSTLY_DISTINCT = 0.8


def share_distinct(table: Table, column: str) -> float:
    return pc.count_distinct(table.text(column)).as_py() / len(table)


def id_column(table: Table, wanted: Any, known: Ids | None) -> str | None:
    """The column of ids, or None if row numbers are. `known` are the ids that other files have."""
    if wanted is not None:
        return None if wanted is False else table.column(wanted)
    if (named := table.find(roles.ID)) is not None or not table.columns:
        return named
    first = next(iter(table.columns))
    if known is not None and not known.numbered and table.has_header:
        # Row numbers and small amounts can match ids by chance, so a named id column comes first.
        candidates = sorted(table.columns, key=lambda column: not roles.names_a_code(column))[:50]
        for column in candidates:
            may_hold_ids = column == first or roles.names_a_code(column) or not mostly_numbers(table, column)
            if may_hold_ids and _holds(table, column, known):
                return column
    if first == roles.UNNAMED:
        return first
    values, other = try_numbers(table, first)
    if table.has_header:
        said_to_be = roles.names_a_code(first) or name_key(first) in ("name", "key", "index")
        one_word = other.any() and not matches(table.text(first), r"\s\S+\s").any() and len(table.columns) > 1
        if (said_to_be or one_word) and is_distinct(table, first):
            return first
    elif len(table.columns) > 1:
        whole = other.any() or (values == np.floor(values)).all()
        # A few ids given twice are still ids, and are refused as such.
        if whole and (
            share_distinct(table, first) > 0.9
            or (other.any() and known is not None and _holds(table, first, known))
        ):
            return first
    if known is not None and not all(mostly_numbers(table, column) for column in list(table.columns)[:50]):
        raise InputError(
            f"{table.name} has no column with the ids of {known.origin}, among {listing(table.columns)}. "
            "Set id to that column, or to false if row numbers from 0 are the ids."
        )
    return None


def _holds(table: Table, column: str, known: Ids) -> bool:
    """Whether the column has one of the known ids in most rows, or most of those ids."""
    found = np.unique(known.locate(table.text(column)))
    return bool(2 * np.count_nonzero(found >= 0) > min(len(known), len(table)))


def refuse_totals(table: Table) -> None:
    """A spreadsheet's last row may add up the others."""
    last = table.take(np.array([len(table) - 1]))
    for column in list(table.columns)[:3]:
        if len(table) > 2 and matches(last.text(column), r"(?i)^(grand )?(totals?|sum)\W*$").any():
            amounts = (try_numbers(table, other)[0] for other in table.columns)
            if any(np.isclose(values[-1], np.nansum(values[:-1]), rtol=1e-3) for values in amounts):
                last.refuse(np.array([True]), column, "{} begins a row of totals. Delete that row.")


def display_column(table: Table, wanted: Any) -> str | None:
    """The column that names the items for people."""
    if wanted is not None:
        return table.find([wanted])
    named = [column for column in table.columns if name_key(column).endswith(("name", "title", "label"))]
    best = max(named, key=lambda column: share_distinct(table, column), default=None)
    return (
        best
        if best and share_distinct(table, best) > MOSTLY_DISTINCT and not mostly_numbers(table, best)
        else None
    )


def label_column(table: Table, wanted: Any) -> str | None:
    """The wanted column, or one whose name says that it holds labels and whose values repeat."""
    if wanted is not None:
        return None if wanted is False else table.column(wanted)
    return next(
        (c for c in roles.label_columns(table.columns) if share_distinct(table, c) <= MOSTLY_DISTINCT), None
    )


def read_classes(table: Table, column: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's class from 0, or -1, and the classes' names."""
    values, other = try_numbers(table, column)
    if not other.any():
        table.refuse(
            np.isfinite(values) & (values != np.floor(values)) | np.isinf(values),
            column,
            "{} is not a class. Set label to another column, or to false.",
        )
        unlabelled = np.isnan(values) | (values == -1)
        classes, codes = np.unique(values[~unlabelled], return_inverse=True)
        names = [f"{value:.0f}" for value in classes]
    else:
        texts = table.text(column)
        unlabelled = matches(texts, r"^(|-1|\?|NA|N/A|NaN|nan|null|NULL)$")
        codes, found = distinct(texts.filter(~unlabelled))
        names = found.to_pylist()
    labels = np.full(len(table), -1, dtype=np.int64)
    labels[~unlabelled] = codes
    return labels, tuple(names)
