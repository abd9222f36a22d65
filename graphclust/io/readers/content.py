"""What a file or an object may hold: a table, a bare matrix, lists, or a sheet whose table is yet to be found."""

from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.readers.header import Expected
from graphclust.io.readers.sheet import Sheet
from graphclust.io.readers.wide import WideText
from graphclust.io.tabular.ids import Ids
from graphclust.io.tabular.numbers import mostly_numbers
from graphclust.io.tabular.roles import ID, UNNAMED
from graphclust.io.tabular.table import TEXT, Table, check_header, to_texts


@dataclass(frozen=True, eq=False)
class Bare:
    """A matrix. Only some formats name its rows and columns."""

    name: str
    values: Any
    row_names: list[str] | None = None
    column_names: list[str] | None = None
    note: str = ""

    @staticmethod
    def of(values: Any, name: str, *names: Any) -> Bare:
        values = values if sp.issparse(values) else np.asarray(values)
        if not 0 < values.ndim < 3 or 0 in values.shape:
            raise InputError(f"{name} must be a matrix with rows and columns, but its shape is {values.shape}.")
        if values.dtype.kind not in "biufUS":
            raise InputError(f"{name} must hold real numbers or text, not {values.dtype}.")
        values = values.astype(str) if values.dtype.kind == "S" else values
        return Bare(name, values.reshape(-1, 1) if values.ndim == 1 else values, *names)

    def transposed(self) -> Bare:
        return Bare(self.name, self.values.T, self.column_names, self.row_names)

    def ids(self) -> Ids:
        if self.row_names is None:
            return Ids.of_rows(self.values.shape[0], self.name)
        return Ids(to_texts(self.row_names), self.name, lambda row: f"{self.name}, row {row}")


@dataclass(frozen=True, eq=False)
class Lists:
    """A list of values for each key."""

    name: str
    keys: list[str]
    values: list[list[Any]]
    numbers: np.ndarray | None = None  # of their rows, if they do not simply count from 1
    note: str = ""

    def keys_table(self) -> Table:
        numbers = np.arange(1, len(self.keys) + 1) if self.numbers is None else self.numbers
        return Table(self.name, {"key": to_texts(self.keys)}, numbers)

    def pairs(self) -> Table:
        """A row for each key and value."""
        keys = self.keys_table().take(np.repeat(np.arange(len(self.keys)), [len(v) for v in self.values]))
        return replace(keys, columns=keys.columns | {"values": to_texts(v for row in self.values for v in row)})


type Content = Table | Bare | Lists | Sheet | WideText
# What one file holds for each role, as a graph file has both edges and features.
type Parts = dict[str, Content]


def as_table(content: Content, expected: Expected) -> Table:
    if isinstance(content, Lists):
        raise InputError(f"{content.name} must be a list of records, with one value for each column.")
    if isinstance(content, Bare):
        dense = content.values.toarray() if sp.issparse(content.values) else content.values
        return Table.from_frame(pd.DataFrame(dense), content.name)
    return content.table(expected) if isinstance(content, Sheet | WideText) else content


def from_frame(frame: pd.DataFrame, name: str, first_row: int = 1) -> Table:
    """An index becomes columns, unless it only counts the rows."""
    if not len(frame):
        raise InputError(f"{name} has no rows.")
    index, label = frame.index, None
    if index.nlevels > 1 and all(index.names):
        frame = frame.drop(columns=list(index.names), errors="ignore").reset_index()
    elif index.name is not None or not (index.equals(pd.RangeIndex(len(frame))) or _is_piled_up(index)):
        label = index.name if index.name not in (None, *frame.columns) else UNNAMED
        frame = pd.concat([index.to_flat_index().to_series(name=label, index=index), frame], axis=1)
    table = Table.from_frame(frame, name)
    return replace(table, rows=table.rows + first_row, index=label and str(label))


def _is_piled_up(index: pd.Index) -> bool:
    """As `concat` leaves the row numbers of its frames."""
    return index.dtype.kind == "i" and not index.is_unique


def transposed(content: Content) -> Content:
    """A table's first column gives the new columns' names, and its header the new rows' ids."""
    if isinstance(content, Bare):
        return content.transposed()
    table = as_table(content, Expected(lambda cells: not cells[0] or cells[0].lower() in ID))
    first, names = next(iter(table.columns)), None
    if first in (UNNAMED, table.index, table.find(ID)) or not mostly_numbers(table, first):
        names, table = table.text(first).to_pylist(), table.without(first)
        check_header(names, f"{table.name}, transposed,")
    texts = any(cells.type == TEXT for cells in table.columns.values())
    cells = pa.concat_arrays([table.text(c) if texts else table.columns[c].cast(pa.float64()) for c in table.columns])
    across = np.arange(len(table.columns)) * len(table)
    columns = {str(name): cells.take(across + row) for row, name in enumerate(names or range(len(table)))}
    ids = {UNNAMED: to_texts(table.columns)} if table.has_header else {}
    return Table(
        f"{table.name}, transposed", ids | columns, np.arange(len(across)) + 1, bool(ids or names), table.decimal
    )
