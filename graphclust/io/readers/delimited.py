"""Text files of rows. DuckDB finds the separator and pandas parses; what is left open is refused."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import IO, TypeAlias

import duckdb
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.io.readers.header import Expected, Row, first_of_table, has_header, is_comment
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular import roles
from graphclust.io.tabular.table import Table, as_mask, check_header

Notes: TypeAlias = list[str]

WHITESPACE = " "  # as a separator, any run of spaces and tabs
HEAD_ROWS, SAMPLE_CHARACTERS = 100, 2**15
MEMORY_PER_BYTE, MEMORY_PER_CELL = 4, 40
_SNIFF = "select Delimiter from sniff_csv(?, all_varchar=true, quote='', comment='', {})"
_NO_NETWORK = {"autoinstall_known_extensions": "false", "autoload_known_extensions": "false"}


class Delimited:
    def __init__(self, source: Source, dialect: Dialect, notes: Notes) -> None:
        source.require_memory(MEMORY_PER_BYTE)
        csv.field_size_limit(2**31 - 1)
        self.source, self.dialect, self.notes = source, dialect, notes

    @contextmanager
    def _text(self) -> Iterator[IO[str]]:
        with self.source.open() as stream:
            text = io.TextIOWrapper(stream, self.dialect.encoding or "utf-8-sig")
            for _ in islice(text, self.dialect.skip or 0):
                pass
            yield text

    @cached_property
    def separator(self) -> str:
        if self.dialect.separator is not None:
            return self.dialect.separator
        with self._text() as text:
            lines = [line.rstrip("\n") for line in text.readlines(SAMPLE_CHARACTERS) + list(islice(text, 2))]
        lines = [line for line in lines if line.strip()]
        lines = [line for line in lines if line[0] not in "#%"][:HEAD_ROWS] or lines[-HEAD_ROWS:]
        if not lines:
            raise InputError(f"{self.source} is empty.")
        # Quoted text may be cut off here, or hold any separator.
        bare = re.sub(r'"[^"]*("|$)', "x", "\n".join(lines)).split("\n")
        with self.source.naming_errors():
            found = _sniff(bare)
        lists_members = self.source.role == "hyperedges"  # where lines of one member have no separator
        if sum(found in line for line in bare) < min(len(bare) / 2, 2 if lists_members else len(bare)):
            phrases = len({len(line.split()) for line in bare[-3:] + bare[:1]}) > 1
            one_column = phrases and self.source.suffix in (".csv", ".tsv") and not lists_members
            class_names = self.source.role == "labels" and len(set(bare)) < 0.8 * len(bare)
            return found if one_column or class_names else WHITESPACE
        rivals = (r";", r"\t", r"^\S+ +\S+ +\d+,\d+$") if found == "," else ()
        if any(all(re.search(rival, line) for line in bare) for rival in rivals):
            raise InputError(f"{self.source}: {lines[0][:60]!r} can be split in two ways. Set separator.")
        return found

    def _records(self, text: IO[str]) -> Iterator[Row]:
        lines = (line.replace("\t", " ").strip() for line in text) if self.separator == WHITESPACE else text
        reader = csv.reader(lines, delimiter=self.separator, skipinitialspace=True)
        for number, cells in enumerate(reader, 1 + (self.dialect.skip or 0)):
            yield Row(number, [cell.strip() for cell in cells])

    def rows(self, limit: int | None = None) -> list[Row]:
        """The rows that have any text, each with as many cells as it has."""
        with self._text() as text:
            return list(islice((row for row in self._records(text) if any(row.cells)), limit))

    def table(self, expected: Expected) -> Table:
        if self.dialect.header is False:
            expected = replace(expected, names_header=lambda _: False)
        head = self.rows(HEAD_ROWS)
        cells = [cell for row in head for cell in row.cells]
        self.source.require_memory(MEMORY_PER_BYTE + MEMORY_PER_CELL * len(cells) / max(1, len(",".join(cells))))
        first = first_of_table(head, expected, self.separator == WHITESPACE, keep_titles=self.dialect.skip is not None)
        if first is None:
            raise InputError(f"{self.source} has no rows.")
        self.note_skipped([row for row in head if row.number < first.number])
        rest = [row for row in head if row.number > first.number]
        if all(is_comment(row.cells[0]) for row in rest) and expected.names_header(first.cells):
            raise InputError(f"{self.source} has a header but no rows.")
        body = self._body(first, max(len(row.cells) for row in [first, *rest]))
        named = self.dialect.header
        if named is None:
            named = has_header(first, body, expected)
        table = self._named(first, body) if named else self._named(None, _with_first(first, body))
        if not len(table):
            raise InputError(f"{self.source} has a header but no rows.")
        self._check_lengths(table, first)
        return table

    def note_skipped(self, rows: list[Row]) -> None:
        if rows:
            start = " ".join(rows[0].cells).strip()[:40]
            self.notes.append(f"{self.source}: skipped {len(rows)} title or comment rows, from {start!r}")

    def _body(self, first: Row, width: int) -> Table:
        """The rows after `first`, without blank ones and comments."""
        with self._text() as text:
            next(row for row in self._records(text) if row.number == first.number)
            try:
                # With a spare column, since pandas may cut short a long row that begins one of its chunks.
                frame = parse(text, self.separator, width + 1)
            except pd.errors.ParserError:
                self._refuse_other_lengths(first, width)
                raise
        *cells, spare = pa.table(frame).columns
        if pc.any(pc.not_equal(spare, "")).as_py():
            self._refuse_other_lengths(first, width)
        cells = [pc.utf8_trim_whitespace(column).combine_chunks() for column in cells]
        columns = {str(index): column.fill_null("") for index, column in enumerate(cells)}
        table = Table(
            str(self.source),
            columns,
            np.arange(first.number + 1, first.number + 1 + len(frame)),
            False,
            self.dialect.decimal,
        )
        # Empty cells, # and % all sort before &, and few others do.
        index = np.flatnonzero(as_mask(pc.less(columns["0"], "&")))
        some = table.take(index)
        comments = np.array([is_comment(cell) for cell in some.columns["0"].to_pylist()], dtype=bool)
        blank = ~np.any([some.filled(column) for column in columns], axis=0)
        if comments.any():
            self.notes.append(
                f"{self.source}: skipped {comments.sum():,} comment rows, from row {some.rows[comments][0]}"
            )
        unwanted = index[comments | blank]
        return table.take(np.delete(np.arange(len(table)), unwanted)) if len(unwanted) else table

    def _named(self, header: Row | None, body: Table) -> Table:
        """Columns with neither a name nor a cell, as trailing separators leave, are dropped."""
        columns = {}
        for index, (number, cells) in enumerate(body.columns.items()):
            name = "" if header is None else "".join(header.cells[index : index + 1])
            if not name:
                filled = body.filled(number)
                if not filled.any():
                    continue
                if header is not None and index:
                    remedy = f"Is row {header.number} a title (set skip), or a separator unquoted?"
                    body.refuse(filled, number, f"{{}} has no column name above it. {remedy}")
                name = number if header is None else roles.UNNAMED
            columns[index] = name, cells
        check_header([name for name, _ in columns.values()], body.name)
        table = Table(body.name, dict(columns.values()), body.rows, header is not None, body.decimal)
        if header is not None and columns:
            name = next(reversed(table.columns))
            again = table.take(np.flatnonzero(as_mask(pc.equal(table.text(name), name))))
            repeats = np.all([as_mask(pc.equal(again.text(column), column)) for column in table.columns], axis=0)
            if repeats.any():
                self.notes.append(f"{self.source}: skipped {repeats.sum():,} repeats of the header")
                table = table.take(np.flatnonzero(~np.isin(table.rows, again.rows[repeats])))
        return table

    def _check_lengths(self, table: Table, first: Row) -> None:
        """pandas pads a short row with empty cells, so where the last is empty the file is read again."""
        if not table.filled(next(reversed(table.columns))).all():
            self._refuse_other_lengths(first, None)

    def _refuse_other_lengths(self, first: Row, most: int | None) -> None:
        least = max(index for index, cell in enumerate(first.cells, 1) if cell)
        with self._text() as text:
            for row in self._records(text):
                length = len(row.cells)
                short = length < least and any(row.cells) and not is_comment(row.cells[0])
                long = length > most if most else any(row.cells[len(first.cells) :]) and not is_comment(row.cells[0])
                if row.number > first.number and (short or long):
                    raise InputError(
                        f"{self.source}, row {row.number}: {self.separator.join(row.cells)[:60]!r} "
                        f"has {length} cells, but row {first.number} has {len(first.cells)}. "
                        "Correct it, or set skip or separator."
                    )


def _sniff(lines: list[str]) -> str:
    """The separator that splits all lines alike or, with a title or ragged rows among them, most evenly."""
    with TemporaryDirectory() as folder, duckdb.connect(config={**_NO_NETWORK}) as database:
        sample = Path(folder, "sample.csv")
        sample.write_text("\n".join(lines) + "\n", encoding="utf-8")
        with suppress(duckdb.InvalidInputException):
            [(found,)] = database.execute(_SNIFF.format("skip=0"), [str(sample)]).fetchall()
            if all(found in line for line in lines):
                return str(found)
        return str(database.execute(_SNIFF.format("null_padding=true"), [str(sample)]).fetchall()[0][0])


def parse(text: IO[str], separator: str, width: int) -> pd.DataFrame:
    """Every cell as text, and a row for every line, so that row numbers are the file's."""
    return pd.read_csv(
        text,
        sep=r"\s+" if separator == WHITESPACE else separator,
        header=None,
        names=list(map(str, range(width))),
        dtype=pd.ArrowDtype(pa.large_string()),
        na_filter=False,
        skip_blank_lines=False,
        skipinitialspace=True,
    )


def _with_first(first: Row, body: Table) -> Table:
    cells = first.cells + [""] * len(body.columns)
    columns = {
        name: pa.concat_arrays([pa.array([cell], column.type), column])
        for (name, column), cell in zip(body.columns.items(), cells, strict=False)
    }
    return Table(body.name, columns, np.append(first.number, body.rows), False, body.decimal)
