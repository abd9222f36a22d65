"""Where a text file's table begins, and whether its first row names the columns."""

import re
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc

from graphclust.data.tabular.ids import Ids
from graphclust.data.tabular.numbers import MISSING, mostly_numbers, spelling
from graphclust.data.tabular.table import Table, to_texts
from graphclust.errors import InputError

_NUMBER = re.compile("(?i)" + "|".join(spelling(mark).removeprefix("(?i)") for mark in ".,"))
SAMPLE_ROWS = 200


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
    usually_named: bool = True  # a row of text that nothing else explains is a header


def is_comment(cell: str) -> bool:
    """`# a remark` is one, and the id `#python` is not."""
    return bool(re.match(r"[#%]+(\s|$)", cell))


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


def first_of_table(head: list[Row], expected: Expected, keep_titles: bool) -> Row | None:
    """The header or first data row. Above it stand only comments, or rows too narrow to be data."""
    rows = without_comments(head)
    if not rows:
        return None
    filled = [sum(map(bool, row.cells)) for row in rows]
    for above in [row for row in head if row.number < rows[0].number][-1:]:
        # NumPy writes its header as a comment, and a spreadsheet may call its first column #.
        cells = [above.cells[0].lstrip("#% "), *above.cells[1:]]
        cells = cells[1:] if not cells[0] and len(cells) > len(rows[0].cells) else cells
        if (
            len(cells) == len(rows[0].cells)
            and expected.names_header(cells)
            and not expected.names_header(rows[0].cells)
        ):
            return Row(above.number, cells)
    if keep_titles:
        return rows[0]
    for index, row in enumerate(rows[:20]):
        set_apart = (
            index == 0 or max(filled[:index]) < filled[index] or rows[index - 1].number < row.number - 1
        )
        like_names = index == 0 or not any(map(is_number, row.cells))
        if set_apart and like_names and filled[index] >= max(filled) - 1 and expected.names_header(row.cells):
            return row
    is_title = lambda row: row.cells[0] and not any(row.cells[1:]) and not is_number(row.cells[0])  # noqa: E731
    return next(row for row in rows if max(filled) == 1 or not is_title(row))


def has_header(first: Row, body: Table, expected: Expected) -> bool:
    if expected.names_header(first.cells):
        return True
    sample = body.take(np.arange(min(len(body), SAMPLE_ROWS)))
    cells = dict(zip(body.columns, first.cells, strict=False))
    if not first.cells[0] and sample.filled("0").all():
        return True
    numeric = {column: cell for column, cell in cells.items() if mostly_numbers(sample, column)}
    if any(not is_number(cell) and not re.match(MISSING, cell) for cell in numeric.values()):
        # A text id above ids that are mostly numbers is still an id.
        return not (any(map(is_number, numeric.values())) and _recurs(first.cells[:1], body, expected))
    values = [int(cell) for cell in numeric.values() if re.fullmatch(r"\d+", cell)]
    # Such as 2019, 2020, 2021, or the 0, 1, 2 that pandas writes.
    counts_up = expected.usually_named and len(values) == len(numeric) > 2 and (np.diff(values) == 1).all()
    if not counts_up:
        if any(map(is_number, numeric.values())) or _recurs(first.cells, body, expected):
            return False
        if expected.usually_named or expected.known is not None:
            return True
    raise OpenHeader(
        f"{body.name}, row {first.number}: {', '.join(first.cells)[:60]!r} may be a header or data. "
        "Set header=true or header=false."
    )


def _recurs(cells: list[str], body: Table, expected: Expected) -> bool:
    """Whether a cell is a known id, or stands again below."""
    texts = to_texts(filter(None, cells))
    if expected.known is not None and (expected.known.locate(texts[:2]) >= 0).any():
        return True
    return any(pc.any(pc.is_in(column, texts)).as_py() for column in body.columns.values())
