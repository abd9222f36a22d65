"""The fast way through a wide table: its first rows give the reading, and Arrow parses its numbers as floats."""

import re
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from graphclust.io.readers.header import TITLE_ROWS, Expected
from graphclust.io.readers.sheet import Sheet
from graphclust.io.tabular.roles import names_a_code
from graphclust.io.tabular.table import TEXT, Table, matches

FEWEST_COLUMNS = 32
_PLAIN_NUMBER = re.compile(r"(-?\d{1,12}(\.\d*)?(e[-+]?\d+)?)?")  # longer ones may be ids, which floats would round


class WideText:
    """Gives the table that `as_sheet(text)` would, and leaves it to that if any row is out of the ordinary."""

    def __init__(self, name: str, text: bytes, as_sheet: Callable[[bytes], Sheet]) -> None:
        self.name, self.note, self._text, self._as_sheet = name, "", text, as_sheet

    def table(self, expected: Expected) -> Table:
        starts, table = [0], None
        for _ in range(TITLE_ROWS):
            starts.append(self._text.find(b"\n", starts[-1]) + 1 or len(self._text))
        with suppress(ValueError):  # Arrow's complaint, or ours of the first rows alone
            sheet = self._as_sheet(self._text[: starts[-1]])
            table = self._whole(sheet.table(expected), sheet, starts[sheet.rows[0]])
        if table is None:
            table = (sheet := self._as_sheet(self._text)).table(expected)
        self.note = sheet.note
        return table

    def _whole(self, sample: Table, sheet: Sheet, start: int) -> Table | None:
        [last], names = sheet.grid.rows(sheet.rows[-1:]), list(sample.columns)
        if (
            len(last) != len(names)
            or sheet.dialect.quotes is False
            or sample.decimal == ","
            or sample.has_decimal_commas
        ):
            return None
        types = dict.fromkeys(names, TEXT)
        for name, cell in zip(names[1:], last[1:], strict=True):
            if _PLAIN_NUMBER.fullmatch(cell) and not names_a_code(name):  # as codes, 250.1 and 250.10 differ
                types[name] = pa.float64()
        found = csv.read_csv(
            pa.BufferReader(pa.py_buffer(self._text)[start:]),
            csv.ReadOptions(column_names=names, block_size=min(2**24, len(self._text) // 2 + 2**16)),
            csv.ParseOptions(delimiter=sheet.separator, ignore_empty_lines=False),
            csv.ConvertOptions(column_types=types, null_values=["", "NA", "nan", "NaN"], check_utf8=False),
        ).combine_chunks()
        columns = [cells.chunk(0) for cells in found.columns]
        columns = [cells if cells.type != TEXT else pc.utf8_trim_whitespace(cells) for cells in columns]
        joined = b'"' in self._text and self._text.count(b"\n", start) != len(found)
        codes = any(map(str.isdecimal, last[1:])) and _has_leading_zeros(self._text, start, sheet.separator)
        if joined or codes or matches(columns[0], "^([#%]|$)").any():
            return None
        sheet.rows = sheet.rows[0] + np.arange(len(found))
        return replace(sample, columns=dict(zip(names, columns, strict=True)), rows=sheet.numbers)


def _has_leading_zeros(text: bytes, start: int, separator: str) -> bool:
    """Whether a cell after the first is a code like 007, which a float would not keep."""
    letters = np.frombuffer(text, np.uint8)[start:]
    for block in (letters[at : at + 2**18 + 2] for at in range(0, len(letters), 2**18)):  # of a cache's size
        if ((block[:-2] == ord(separator)) & (block[1:-1] == ord("0")) & (block[2:] - np.uint8(ord("0")) < 10)).any():
            return True
    return False
