"""Named columns that remember where they came from, so that errors can name the place."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property, lru_cache
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import InputError, unknown

LISTED, TILE = 6, 3000
TEXT = pa.large_string()


@lru_cache(2**18, typed=True)
def name_key(name: Any) -> str:
    """What two spellings of one column name share."""
    return re.sub(r"[\s_-]+", "_", unicodedata.normalize("NFKC", str(name)).strip().casefold())


def listing(names: Iterable[object]) -> str:
    """The first few names, for a message."""
    names = list(names)
    more = f" and {len(names) - LISTED:,} more" if len(names) > LISTED else ""
    return ", ".join(map(str, names[:LISTED])) + more


def as_mask(flags: pa.Array) -> np.ndarray:
    return flags.to_numpy(zero_copy_only=False)


def matches(texts: pa.Array, pattern: str) -> np.ndarray:
    return as_mask(pc.match_substring_regex(texts, pattern))


def null_unless(kept: Any, texts: pa.Array) -> pa.Array:
    # With None in place of the array of nulls, PyArrow 22 corrupts texts that are a slice of others.
    return pc.if_else(kept, texts, pa.nulls(len(texts), texts.type))


def to_texts(values: Iterable[object]) -> pa.Array:
    return pa.array([str(value) for value in values], TEXT)


@dataclass(frozen=True, eq=False)
class Table:
    """Each column is an Arrow array of text, of numbers, or of lists of text."""

    name: str
    columns: dict[str, pa.Array]
    rows: np.ndarray  # each row's number at its origin
    has_header: bool = True  # without one, columns are named by their numbers from 0
    decimal: str | None = None  # the decimal mark, if the user gave it
    categorical: tuple[str, ...] = ()  # columns whose own type says so
    index: str | None = None  # the column that was a DataFrame's index
    note: str = ""  # what was left out in making it

    @staticmethod
    def from_frame(frame: pd.DataFrame, name: str) -> Table:
        check_header(list(frame.columns), name)
        columns: dict[str, pa.Array] = {}
        for column, values in frame.items():
            columns |= _arrow_columns(str(column), values)
        categorical = tuple(str(c) for c, kind in frame.dtypes.items() if isinstance(kind, pd.CategoricalDtype))
        has_header = list(frame.columns) != list(range(frame.shape[1]))
        return Table(name, columns, np.arange(len(frame)), has_header, categorical=categorical)

    def __len__(self) -> int:
        return len(self.rows)

    def place(self, row: int, column: str) -> str:
        return f"{self.name}, row {self.rows[row]}, column {column!r}"

    def refuse(self, bad: np.ndarray, column: str, problem: str) -> None:
        """Raises at the first `bad` row, if there is one. `{}` in `problem` stands for the cell."""
        if bad.any():
            row = int(np.flatnonzero(bad)[self.rows[bad].argmin()])
            cell = self.text(column)[row].as_py()
            raise InputError(f"{self.place(row, column)}: {problem.replace('{}', repr(cell[:60]), 1)}")

    @cached_property
    def _by_key(self) -> dict[str, str]:
        return {name_key(column): column for column in self.columns}

    def find(self, names: Iterable[object]) -> str | None:
        """The column with the first of `names` that is there."""
        return next((self._by_key[key] for key in map(name_key, map(str, names)) if key in self._by_key), None)

    def column(self, wanted: object) -> str:
        """The column that a user means by a name, or by a position from 0."""
        if (found := wanted if type(wanted) is str and wanted in self.columns else self.find([wanted])) is not None:
            return found
        if type(wanted) is int and 0 <= wanted < len(self.columns):
            return list(self.columns)[wanted]
        raise InputError(f"{self.name}: {unknown('column', wanted, self.columns)}")

    def text(self, column: str) -> pa.Array:
        """The cells as text, empty where missing."""
        cells = self.columns[column]
        if pa.types.is_list(cells.type):
            cells = pc.binary_join(cells, "|")
        elif pa.types.is_floating(cells.type):
            with suppress(pa.ArrowInvalid):  # whole numbers, which would be written as 1.2e+11
                cells = cells.cast(pa.int64())
        return cells.cast(TEXT).fill_null("")

    def filled(self, column: str) -> np.ndarray:
        return as_mask(pc.not_equal(self.text(column), ""))

    def take(self, index: np.ndarray) -> Table:
        """The rows at `index`, where -1 gives a row of missing cells."""
        if len(index) == len(self) and (index == np.arange(len(self))).all():
            return self
        positions = pa.array(index, mask=index < 0)
        taken = pa.record_batch(self.columns).take(positions).columns if self.columns else []
        return replace(self, columns=dict(zip(self.columns, taken, strict=True)), rows=self.rows[index])

    def without(self, *names: str | None) -> Table:
        unwanted = set(names)
        return replace(self, columns={name: cells for name, cells in self.columns.items() if name not in unwanted})

    @cached_property
    def has_decimal_commas(self) -> bool:
        """Whether an early cell is a number whose comma cannot stand between thousands."""
        cells = pa.chunked_array([c[:200] for c in self.columns.values() if c.type == TEXT] or [[""]])
        return bool(matches(cells.filter(pc.match_substring(cells, ",")), r"^[+-]?[\d.]*\d,(\d{1,2}|\d{4,})$").any())


def transposed(rows: Any, dtype: str) -> np.ndarray:
    """A matrix, or a list of its rows, as a read-only transpose. Tiles that fit the cache are several times as fast."""
    flipped = np.empty((len(rows[0]), len(rows)), dtype)
    for top, left in product(range(0, len(rows), TILE), range(0, len(flipped), TILE)):
        tile = rows[top : top + TILE]
        tile = [row[left : left + TILE] for row in tile] if isinstance(tile, list) else tile[:, left : left + TILE]
        with np.errstate(over="ignore"):
            flipped[left : left + TILE, top : top + TILE] = np.asarray(tile, dtype).T
    flipped.setflags(write=False)
    return flipped


def check_header(names: Sequence[object], origin: str) -> None:
    repeated = pd.Index([name_key(name) for name in names]).duplicated()
    if repeated.any():
        raise InputError(f"{origin} has two columns named {names[repeated.argmax()]!r}. Rename one.")


def _is_sequence(cell: Any) -> bool:
    return isinstance(cell, list | tuple | set | frozenset) or getattr(cell, "ndim", 0) == 1


def _arrow_columns(name: str, values: pd.Series) -> dict[str, pa.Array]:
    """One column, or one for each entry if the cells are vectors or records."""
    if isinstance(values.dtype, pd.SparseDtype):
        values = values.sparse.to_dense()
    if values.dtype.kind == "m":
        values = values.dt.total_seconds()
    if values.dtype.kind in "biuf":
        return {name: _in_one_piece(values).cast(pa.int8()) if values.dtype.kind == "b" else _in_one_piece(values)}
    present = values.notna().to_numpy()
    example = values.iloc[present.argmax()] if values.dtype.kind == "O" and present.any() else None
    if _is_sequence(example):
        return _sequence_columns(name, values, present)
    if isinstance(example, dict) and all(isinstance(cell, dict) for cell in values[present]):
        fields = pd.DataFrame([cell if isinstance(cell, dict) else {} for cell in values])
        return Table.from_frame(fields.add_prefix(f"{name}."), name).columns
    if isinstance(example, bytes) and any(map(re.compile(rb"[\x00-\x08\xf5-\xff]").search, values[present])):
        values = values.map(bytes.hex, na_action="ignore")  # no text, but UUIDs or hashes
    return {name: pc.utf8_trim_whitespace(null_unless(present, _in_one_piece(values.astype(str)).cast(TEXT)))}


def _in_one_piece(values: pd.Series) -> pa.Array:
    cells = pa.array(values, from_pandas=values.hasnans)  # Arrow's own search for NaN is several times slower
    return cells.combine_chunks() if isinstance(cells, pa.ChunkedArray) else cells


def _sequence_columns(name: str, values: pd.Series, present: np.ndarray) -> dict[str, pa.Array]:
    filled = [cell if type(cell) is np.ndarray else _as_list(cell) for cell in values[present].tolist()]
    if len(set(map(len, filled))) == 1 and (matrix := np.asarray(filled)).dtype.kind in "biuf":
        vectors = transposed(matrix, "f4" if matrix.dtype == "f4" else "f8")
        columns = {
            f"{name}[{index}]": _in_one_piece(pd.Series(cells, copy=False)) for index, cells in enumerate(vectors)
        }
        return Table(name, columns, np.arange(len(matrix))).take(np.where(present, present.cumsum() - 1, -1)).columns
    lists = [list(map(str, _as_list(cell))) if ok else [] for cell, ok in zip(values, present, strict=True)]
    return {name: pa.array(lists, pa.list_(pa.string()))}


def _as_list(cell: Any) -> list[Any]:
    cell = cell.tolist() if hasattr(cell, "tolist") else cell
    return list(cell) if _is_sequence(cell) else [cell]


def unique(names: Iterable[str]) -> list[str]:
    """Gene symbols may repeat. The second is then called NAME-1, as scanpy has it."""
    texts = pd.Series(list(map(str, names)))
    return [f"{name}-{n}" if n else name for name, n in zip(texts, texts.groupby(texts).cumcount(), strict=True)]
