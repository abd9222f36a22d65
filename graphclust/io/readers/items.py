"""A table with one row for each item: which of its columns is the id, the label and the name."""

from typing import Any

import numpy as np
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.io.tabular import roles
from graphclust.io.tabular.ids import Ids, as_ids, distinct, is_distinct
from graphclust.io.tabular.numbers import has_unit, mostly_numbers, try_numbers
from graphclust.io.tabular.table import Table, listing, matches, name_key

MOSTLY_DISTINCT = 0.8
SEARCHED_COLUMNS = 50
NUMBERING_FROM = 10  # fewer numbers may follow one another by chance


def share_distinct(table: Table, column: str) -> float:
    return pc.count_distinct(table.text(column)).as_py() / len(table)


def id_column(table: Table, wanted: Any, known: Ids | None) -> str | None:
    """The column of ids, or None if row numbers are. `known` are the ids that other files have."""
    if wanted is not None:
        return None if wanted is False else table.column(wanted)
    if (named := table.find(roles.ID)) is not None or not table.columns:
        return named
    first = next(iter(table.columns))
    if not table.has_header:
        found = first if len(table.columns) > 1 and _unnamed_ids(table, first, known) else None
    else:
        found = None if known is None else _column_with(table, known)
        found = found or (first if first in (roles.UNNAMED, table.index) or _named_ids(table, first) else None)
    early = list(table.columns)[:SEARCHED_COLUMNS]
    if found is None and known is not None and not all(mostly_numbers(table, column) for column in early):
        raise InputError(
            f"{table.name} has no column with the ids of {known.origin}, among {listing(table.columns)}. "
            "Set id to that column, or to false if row numbers from 0 are the ids."
        )
    return found


def _column_with(table: Table, known: Ids) -> str | None:
    """Amounts and a row index can match ids by chance, so columns named like ids are tried first."""
    early = list(table.columns)[:SEARCHED_COLUMNS]
    for column in sorted(early, key=lambda column: (not roles.names_a_code(column), column == roles.UNNAMED)):
        likely = column == early[0] or roles.names_a_code(column) or not mostly_numbers(table, column)
        if _holds(table, column, known, 0.5 if likely else 0.9) and (likely or is_distinct(table, column)):
            return column
    return None


def _named_ids(table: Table, column: str) -> bool:
    """Whether a first column is the items' own: all different, and codes, names or a numbering."""
    if not is_distinct(table, column):
        return False
    if roles.names_a_code(column) or name_key(column) in ("name", "key", "index"):
        return True
    values, other = try_numbers(table, column)
    if other.any():
        return not matches(table.text(column), r"\s\S+\s|^\d+[-/.]\d+[-/.]\d").any()
    return len(table.columns) > 1 and len(table) >= NUMBERING_FROM and bool((np.diff(np.sort(values)) == 1).all())


def _unnamed_ids(table: Table, column: str, known: Ids | None) -> bool:
    """A few ids given twice are still ids, and are then refused as duplicates."""
    values, other = try_numbers(table, column)
    if other.any():
        return share_distinct(table, column) > 0.9 or (known is not None and _holds(table, column, known, 0.5))
    whole = (values == np.floor(values)).all() and share_distinct(table, column) > 0.9
    return bool(whole) and (known is None or _holds(table, column, known, 0.5))


def _holds(table: Table, column: str, known: Ids, share: float) -> bool:
    """Whether the column has over `share` of the known ids, or one of them in as many of its rows."""
    found = np.unique(known.locate(as_ids(table.text(column))))
    return bool(np.count_nonzero(found >= 0) > share * min(len(known), len(table)))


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
    return best if best and share_distinct(table, best) > MOSTLY_DISTINCT and not mostly_numbers(table, best) else None


def label_column(table: Table, wanted: Any) -> str | None:
    """The wanted column, or one whose name says that it holds labels and whose values repeat and are no fractions."""
    if wanted is not None:
        return None if wanted is False else table.column(wanted)
    repeating = (c for c in roles.label_columns(table.columns) if share_distinct(table, c) <= MOSTLY_DISTINCT)
    varied = (c for c in repeating if len(table.text(c).unique()) > 1)  # Neo4j calls every node a Person
    return next((c for c in varied if not np.nansum(try_numbers(table, c)[0] % 1)), None)


def read_classes(table: Table, column: str) -> tuple[np.ndarray, tuple[str, ...]]:
    """Each row's class from 0, or -1, and the classes' names."""
    texts = table.text(column)
    values, other = (np.zeros(0), np.ones(1)) if has_unit(texts.unique()).any() else try_numbers(table, column)
    if not other.any():  # classes such as 0.5 mg keep their names
        table.refuse(
            np.isfinite(values) & (values != np.floor(values)) | np.isinf(values),
            column,
            "{} is not a class. Set label to another column, or to false.",
        )
        signs = set(np.unique(values[~np.isnan(values)])) == {-1, 1}  # two classes
        unlabelled = np.isnan(values) | ((values == -1) & (not signs))
        classes, codes = np.unique(values[~unlabelled], return_inverse=True)
        names = [f"{value:.0f}" for value in classes]
    else:
        unlabelled = matches(texts, r"^(|-1|\?|NA|N/A|NaN|nan|null|NULL)$")
        codes, found = distinct(texts.filter(~unlabelled))
        names = found.to_pylist()
    labels = np.full(len(table), -1, dtype=np.int64)
    labels[~unlabelled] = codes
    return labels, tuple(names)
