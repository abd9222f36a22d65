"""A file of labels: a column beside ids, a bare vector, or a one-hot matrix."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.io.readers.content import Bare, Content, as_table
from graphclust.io.readers.features import Rows
from graphclust.io.readers.header import Expected
from graphclust.io.readers.items import id_column, label_column, share_distinct
from graphclust.io.readers.links import has_names
from graphclust.io.tabular import roles
from graphclust.io.tabular.ids import Ids, is_distinct
from graphclust.io.tabular.numbers import try_numbers
from graphclust.io.tabular.table import Table, listing


def read_labels(content: Content, known: Ids | None, wanted_id: Any, wanted: Any) -> tuple[Rows, str]:
    """The file's rows, and its column of labels."""
    if isinstance(content, Bare) and content.values.shape[0] == 1:  # MATLAB's row vector
        content = content.transposed()
    names = [wanted_id, wanted, *roles.ID, *roles.LABEL[:3]]
    table = _from_one_hot(as_table(content, Expected(lambda cells: has_names(cells, names), known)))
    first, *others = table.columns
    if not others:
        by = None
    elif table.has_header:
        by = table.find([wanted_id]) or id_column(table, None, known)
    else:
        by = first
    if by is None and len(others) == 1 and is_distinct(table, first):
        by = first
    rows = Rows.of(table, by)
    rest = table.without(by, roles.UNNAMED)
    repeating = [column for column in rest.columns if len(rest.columns) == 1 or share_distinct(rest, column) <= 0.5]
    column = label_column(rest if wanted is None else table, wanted) or (repeating[0] if len(repeating) == 1 else None)
    if column is None:
        raise InputError(f"{table.name} has the columns {listing(table.columns)}. Set label to that of the labels.")
    return rows, column


def _from_one_hot(table: Table) -> Table:
    if table.has_header or len(table.columns) < 2:
        return table
    matrix = np.column_stack([try_numbers(table, column)[0] for column in table.columns])
    if not np.isin(matrix, (0, 1)).all():
        return table
    table.refuse(matrix.sum(axis=1) > 1, next(iter(table.columns)), "this item has several labels, not one.")
    return replace(table, columns={"0": pa.array(np.where(matrix.any(axis=1), matrix.argmax(axis=1), -1))})
