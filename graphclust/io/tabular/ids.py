"""Ids: kept as they were written, matched across files, and put in an order that no file's order affects."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from os.path import commonprefix

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.io.tabular.factorize import factorize
from graphclust.io.tabular.table import Table, as_mask, listing, matches
from graphclust.io.tabular.tokens import token_keys

LOOKED_AT = 100_000
WHOLE_NUMBER = r"^-?\d{1,18}$"


@dataclass(frozen=True, eq=False)
class Ids:
    """The distinct ids of one file."""

    texts: pa.Array
    origin: str
    place: Callable[[int], str]  # where the id at a position first stands
    numbered: bool = False  # they are a bare matrix's row numbers
    first: int = 0  # the number of its first row

    @staticmethod
    def of_rows(count: int, origin: str, first: int = 0) -> Ids:
        texts = pa.array(first + np.arange(count)).cast(pa.large_string())
        return Ids(texts, origin, lambda row: f"{origin}, whose rows have no ids and count from {first}", True, first)

    def __len__(self) -> int:
        return len(self.texts)

    def locate(self, texts: pa.Array) -> np.ndarray:
        """Each text's position among these ids, or -1."""
        if self.numbered:
            # NumPy saves whole numbers as 1.000e+00.
            with suppress(pa.ArrowInvalid):
                rows = texts.cast(pa.float64()).to_numpy() - self.first
                return np.where((rows >= 0) & (rows < len(self)) & (rows == np.floor(rows)), rows, -1).astype(int)
        return pc.index_in(_keys(texts), _keys(self.texts)).fill_null(-1).to_numpy()

    def lookalikes(self) -> str:
        """A note on ids that may be one thing, typed in two ways. Case can matter, so they are not merged."""
        keys = token_keys(self.texts[:LOOKED_AT]).to_pandas()
        alike = self.texts[:LOOKED_AT].filter(keys.duplicated(keep=False).to_numpy())
        return f"; kept apart, though they differ only in case or form: {listing(alike)}" if len(alike) else ""

    def to_numpy(self) -> np.ndarray:
        return self.first + np.arange(len(self)) if self.numbered else self.texts.to_numpy(zero_copy_only=False)


def as_ids(texts: pa.Array) -> pa.Array:
    """A column of whole numbers without the decimals that pandas (1.0), NumPy (1.000…e+00) or R (1e+05) writes."""
    spelled = r"^(-?(0|[1-9]\d{0,14})(\.0+)?|-?\d(\.\d+)?e\+(0\d|1[0-4]))$"
    if matches(texts[:20], spelled).all() and not as_mask(pc.ascii_is_decimal(texts)).all():
        with suppress(pa.ArrowInvalid):  # not all are whole
            if matches(texts, spelled).all():
                return texts.cast(pa.float64()).cast(pa.int64()).cast(pa.large_string())
    return texts


def _keys(texts: pa.Array) -> pa.Array:
    """One spelling for what looks the same: accents stored in two ways, wide letters, spaces that do not break."""
    return texts if as_mask(pc.string_is_ascii(texts)).all() else pc.utf8_normalize(texts, "NFKD")


def natural_order(texts: pa.Array) -> np.ndarray:
    """Whole numbers by value, and anything else by text."""
    keys = {"text": _keys(texts)}
    if keys["text"] is not texts:
        keys["spelling"] = texts
    elif matches(texts[:100], WHOLE_NUMBER).all() and matches(texts, WHOLE_NUMBER).all():
        keys = {"value": texts.cast(pa.int64())} | keys
    elif len(texts):
        keys = {"start": _start_as_number(texts)} | keys
    return pc.sort_indices(pa.table(keys), [(key, "ascending") for key in keys]).to_numpy().astype(np.int64)


def _start_as_number(texts: pa.Array) -> np.ndarray:
    """The first eight ASCII letters that can differ. They order as the texts do, and compare far faster."""
    shared = len(commonprefix(list(pc.min_max(texts).as_py().values())))  # noqa: RUF071
    starts = pc.ascii_rpad(pc.utf8_slice_codeunits(texts, shared, shared + 8), 8, "\0")
    return np.frombuffer(starts.buffers()[2], ">u8", len(texts)).astype(np.uint64)


def distinct(*columns: pa.Array) -> tuple[np.ndarray, pa.Array]:
    """The columns' cells, end to end, as positions among their distinct values in natural order."""
    codes, found = factorize(columns)
    order = natural_order(found)
    texts = found.take(order)
    keys = _keys(texts)
    first = np.ones(len(keys), dtype=bool)
    first[1:] = as_mask(pc.not_equal(keys[1:], keys[:-1]))
    rank = np.empty(len(order), dtype=np.int32)
    rank[order] = first.cumsum() - 1
    return rank[codes], texts.filter(first)


def mentioned_ids(table: Table, *columns: str) -> tuple[np.ndarray, Ids]:
    """The ids in `columns`, and each cell's position among them, as columns x rows."""
    codes, texts = distinct(*map(table.text, columns))
    if matches(texts, r"^-?\d+\.\d*0$|\de\+\d\d$").any() and not matches(texts, r"^\d+\.\d*[1-9]$").any():
        codes, texts = distinct(*(as_ids(table.text(column)) for column in columns))
    codes = codes.reshape(len(columns), len(table))

    def place(position: int) -> str:
        row, column = np.argwhere(position == codes.T)[0]
        return table.place(int(row), columns[column])

    for position in np.flatnonzero(matches(texts, "^$|\n"))[:1].tolist():
        problem = "the id runs over several lines. Is a quote unclosed?" if texts[position].as_py() else "no id."
        raise InputError(f"{place(position)}: {problem}")
    return codes, Ids(texts, table.name, place)


def sorted_by_id(table: Table, column: str | None) -> tuple[Table, Ids]:
    """A table with one row for each id, in the ids' order. Without a column, the row number is the id."""
    if column is None:
        return table, Ids.of_rows(len(table), table.name)
    (codes,), ids = mentioned_ids(table, column)
    first = np.unique(codes, return_index=True)[1]
    repeated = first[codes] != np.arange(len(table))
    earlier = table.rows[first[codes[repeated.argmax()]]]
    table.refuse(repeated, column, f"duplicate id {{}}, which row {earlier} has too.")
    return table.take(first), ids


def is_distinct(table: Table, column: str) -> bool:
    cells = table.columns[column] if pa.types.is_primitive(table.columns[column].type) else table.text(column)
    if pa.types.is_floating(cells.type):  # NumPy sorts far faster than Arrow hashes
        return len(np.unique(cells.to_numpy(zero_copy_only=False))) == len(table)
    return pc.count_distinct(cells, "all").as_py() == len(table)
