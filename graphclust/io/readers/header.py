"""Where a text file's table begins, and whether its first row names the columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from itertools import islice
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.io.tabular.ids import Ids
from graphclust.io.tabular.numbers import MISSING, has_unit, mostly_numbers, spelling, try_numbers
from graphclust.io.tabular.roles import kind_named, names_a_code
from graphclust.io.tabular.table import Table, name_key, to_texts

_NUMBER = re.compile("(?i)" + "|".join(spelling(mark).removeprefix("(?i)") for mark in ".,"))
COMMENT = r"^[#%]+(\s|$)"  # `# a remark` is one, and the id `#python` is not
_PROSE = re.compile(r"(?i)(^| )(the|of|by|for|with|without|and|is|are|from \S+ to)( |$)")
SAMPLE_ROWS, SAMPLE_COLUMNS, TITLE_ROWS = 200, 50, 20
_USUAL_NAMES = ("name", "title", "text", "description", "type", "category", "key", "feature", "user", "item")


class OpenHeader(InputError):
    """The first row may be a header or data."""


class Row(NamedTuple):
    number: int
    cells: list[str]


@dataclass(frozen=True)
class Expected:
    """What a file's role says about its first row."""

    names_header: Callable[[Sequence[str]], bool]
    known: Ids | None = None  # the ids that other files have
    of_links: bool = False  # its cells are ids, in which no pattern of names can be seen


def is_comment(cell: str) -> bool:
    return bool(re.match(COMMENT, cell))


def is_number(cell: str) -> bool:
    return bool(_NUMBER.match(cell))


def without_comments(rows: list[Row]) -> list[Row]:
    """At the top, `#remark` is a comment too, unless later ids begin that way."""
    marked = [row.cells[0].startswith(("#", "%")) for row in rows]
    top = marked.index(False) if False in marked else 0
    later = [row for row in rows[top:] if not is_comment(row.cells[0])]
    if any(cell.startswith(("#", "%")) for row in later for cell in row.cells[:2]):
        return [row for row in rows if not is_comment(row.cells[0])]
    return later


def first_of_table(head: list[Row], expected: Expected, spaced: bool, keep_titles: bool) -> Row | None:
    """The header or first data row. Above it stand only comments, or rows too narrow to be data."""
    rows = without_comments(head)
    if not rows:
        return None
    above = [row for row in head if row.number < rows[0].number]
    if (
        above
        and not expected.names_header(rows[0].cells)
        and (header := _commented(above[-1], rows[0], expected, spaced))
    ):
        return header
    if keep_titles:
        return rows[0]
    filled = [sum(map(bool, row.cells)) for row in rows]
    for index, row in enumerate(rows[:TITLE_ROWS]):
        if filled[index] < max(filled) - 1 or (index and any(map(is_number, row.cells))):
            continue
        narrower_by = filled[index] - max(filled[:index], default=0)
        after_gap = index > 0 and rows[index - 1].number < row.number - 1
        if expected.names_header(row.cells) and (narrower_by > 0 or after_gap):
            return row
        if after_gap and max(len(other.cells) for other in rows[:index]) < filled[index]:
            return row
    return next(row for row in rows if max(filled) == 1 or not _is_title(row))


def _commented(comment: Row, below: Row, expected: Expected, spaced: bool) -> Row | None:
    """NumPy writes its header as a comment, and a spreadsheet may call its first column #."""
    cells = [comment.cells[0].lstrip("#% "), *comment.cells[1:]]
    cells = cells[1:] if spaced and not cells[0] else cells
    words = spaced or len(cells) == 1  # and not cells that the table's own separator splits
    cells = re.split(r"[,;\s]+", cells[0]) if len(cells) == 1 else cells
    if len(cells) != len(below.cells) or (words and _PROSE.search(" ".join(cells))):
        return None
    names = len(cells) > 1 and all(re.fullmatch(r"[^\W\d][^:=]*", cell) for cell in cells)
    names &= (
        all(map(kind_named, cells[:2])) if expected.of_links else (all if words else any)(map(is_number, below.cells))
    )
    return Row(comment.number, cells) if names or not cells[0] or expected.names_header(cells) else None


def _is_title(row: Row) -> bool:
    return bool(row.cells[0]) and not any(row.cells[1:]) and not is_number(row.cells[0])


def has_header(first: Row, body: Table, expected: Expected) -> bool:
    if expected.names_header(first.cells):
        return True
    early = {name: cells[:SAMPLE_ROWS] for name, cells in islice(body.columns.items(), SAMPLE_COLUMNS)}
    sample = replace(body, columns=early, rows=body.rows[:SAMPLE_ROWS])
    if expected.of_links:
        rows = zip(*(column[:TITLE_ROWS].to_pylist() for column in early.values()), strict=True)
        for number, cells in zip(body.rows, rows, strict=False):
            if expected.names_header(cells):
                raise InputError(
                    f"{body.name}, row {number} looks like the header. Set skip={number - 1}, or header=false."
                )
    if (found := _judged(first.cells, sample, body, expected)) is None:
        raise OpenHeader(
            f"{body.name}, row {first.number}: {', '.join(first.cells)[:60]!r} may be a header or data. "
            "Set header=true or header=false."
        )
    return found


def _judged(first: list[str], sample: Table, body: Table, expected: Expected) -> bool | None:
    """By how the row compares with those below it. None if that leaves it open."""
    if not len(sample):
        return False if any(map(is_number, first)) else None
    if not first[0] and sample.filled("0").all():
        return True
    columns = dict(zip(sample.columns, first, strict=False))
    above_numbers = {column: cell for column, cell in columns.items() if mostly_numbers(sample, column)}
    # Among amounts like 57 kg, one more is no name.
    units = {c for c, cell in above_numbers.items() if has_unit(to_texts([cell, sample.text(c)[0]])).all()}
    numbers = [cell for c, cell in above_numbers.items() if is_number(cell) or c in units]
    words = [c for c, cell in above_numbers.items() if cell not in numbers and not re.match(MISSING, cell)]
    if words and not numbers and not all(try_numbers(sample, column)[1].any() for column in words):
        return True
    if numbers and not words and (expected.of_links or not _could_name_columns(numbers)):
        return False
    # The 0 that pandas writes above a first column is likely to recur in it.
    if numbers and not words and is_number(first[0]):
        return None
    if _recurs(first[:1] if numbers and not expected.of_links else first, body, expected):
        return False
    if expected.known is not None or (words and not expected.of_links):
        return True
    usual = [name_key(cell) in _USUAL_NAMES or names_a_code(cell) or kind_named(cell) for cell in first]
    if expected.of_links:
        return True if all(usual[:2]) else None
    # Where each column has a few values that recur, a row of new ones is no row of answers.
    few = all(5 * pc.count_distinct(cells).as_py() <= len(sample) for cells in sample.columns.values())
    return True if few or any(usual) else None


def _could_name_columns(numbers: list[str]) -> bool:
    """As years do, or the 0, 1, 2 that pandas writes."""
    if not all(cell.isdecimal() and len(cell) < 5 for cell in numbers):
        return False
    values = np.array(list(map(int, numbers)))
    years = len(values) > 1 and values.min() >= 1800 and values.max() <= 2200 and (np.diff(values) > 0).all()
    return bool(years or (len(values) > 2 and (np.diff(values) == 1).all()))


def _recurs(cells: list[str], body: Table, expected: Expected) -> bool:
    """Whether a cell is a known id, or stands again below."""
    texts = to_texts(filter(None, cells))
    if expected.known is not None and (expected.known.locate(texts[:2]) >= 0).any():
        return True
    return any(pc.any(pc.is_in(column, texts)).as_py() for column in body.columns.values())
