"""Rows of cells, of any lengths, as Arrow splits them out of text or as a workbook holds them."""

from collections import defaultdict
from itertools import islice
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphclust.io.tabular.table import TEXT

MOST_COLUMNS = 200_000
BLOCK_BYTES = 2**26  # a row must fit in one


class Grid:
    """Made of blocks of equally long rows, each as the rows' positions and their columns of text."""

    def __init__(self, blocks: list[tuple[np.ndarray, list[Any]]]) -> None:
        chunks = [chunk for _, columns in blocks for column in columns for chunk in column.chunks]
        cells = pa.concat_arrays([*chunks, pa.array([""], TEXT)])
        letters = np.frombuffer(cells.buffers()[2], np.int8)  # those that may be white space are 32 or below
        self._cells = pc.utf8_trim_whitespace(cells) if letters.min(initial=33) <= 32 else cells
        filled, count, start = pc.binary_length(self._cells).to_numpy() > 0, sum(len(rows) for rows, _ in blocks), 0
        # Cell j of a row is at start + j * step. `used` counts up to its last cell with text.
        self._starts, self._steps, self.lengths, self.used = np.zeros((4, count), dtype=np.int64)
        for rows, columns in blocks:
            block = filled[start : start + len(columns) * len(rows)].reshape(len(columns), len(rows))
            self._starts[rows], self._steps[rows] = start + np.arange(len(rows)), len(rows)
            self.lengths[rows] = len(columns)
            self.used[rows] = (block * np.arange(1, len(columns) + 1, dtype=np.int32)[:, None]).max(axis=0)
            start += block.size

    def columns(self, rows: np.ndarray, width: int) -> list[pa.Array]:
        """A row that is too short has empty cells."""
        starts, steps, lengths = self._starts[rows], self._steps[rows], self.lengths[rows]
        if len(rows) and (np.diff(starts) == 1).all() and np.ptp(lengths) == 0 and lengths[0] >= width:
            return [self._cells.slice(starts[0] + j * steps[0], len(rows)) for j in range(width)]  # no copy
        return [self._cells.take(np.where(j < lengths, starts + j * steps, len(self._cells) - 1)) for j in range(width)]

    def rows(self, rows: np.ndarray) -> list[list[str]]:
        lengths = self.lengths[rows]
        row = np.repeat(rows, lengths)
        column = np.arange(len(row)) - np.repeat(lengths.cumsum() - lengths, lengths)
        cells = iter(self._cells.take(self._starts[row] + column * self._steps[row]).to_numpy(zero_copy_only=False))
        return [list(islice(cells, length)) for length in lengths.tolist()]


def split(text: bytes, separator: str, quotes: bool, width: int) -> Grid:
    """A row for every record of `text`. Those that do not have the usual `width` are split afterwards."""
    others: dict[int, dict[int, str]] = defaultdict(dict)

    def set_aside(row: Any) -> str:
        others[row.actual_columns][row.number - 1] = row.text
        return "skip"

    def read(text: bytes, width: int) -> list[Any]:
        if width > MOST_COLUMNS:
            raise ValueError(f"a row has {width:,} columns, and the limit is {MOST_COLUMNS:,}. Use .npy or .mtx.")
        names = list(map(str, range(width)))
        parsing = {"quote_char": quotes and '"', "newlines_in_values": quotes, "ignore_empty_lines": False}
        return csv.read_csv(
            pa.BufferReader(text),
            csv.ReadOptions(column_names=names, block_size=BLOCK_BYTES, use_threads=False),  # threads lose row numbers
            csv.ParseOptions(delimiter=separator, invalid_row_handler=set_aside, **parsing),
            csv.ConvertOptions(column_types=dict.fromkeys(names, TEXT), check_utf8=False),
        ).columns

    usual = read(text, width)
    blocks = [(np.array(list(rows)), read("\n".join([*rows.values(), ""]).encode(), n)) for n, rows in others.items()]
    odd = np.concatenate([np.zeros(0, int), *(rows for rows, _ in blocks)])
    return Grid([(np.delete(np.arange(len(usual[0]) + len(odd)), odd), usual), *blocks])
