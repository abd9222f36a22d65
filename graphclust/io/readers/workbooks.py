"""Excel and OpenDocument workbooks, which calamine reads."""

from dataclasses import replace
from typing import Any

import numpy as np
import pyarrow as pa

from graphclust.errors import InputError
from graphclust.io.readers.grid import Grid
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.sheet import Sheet
from graphclust.io.readers.source import Source
from graphclust.io.tabular.table import to_texts
from graphclust.ops.memory import require_memory

MEMORY_PER_BYTE = 100  # the file is compressed, and its cells become Python objects
MEMORY_PER_CELL = 24


def read_workbook(source: Source, dialect: Dialect) -> Sheet:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    with source.open(MEMORY_PER_BYTE) as stream:
        book = CalamineWorkbook.from_filelike(stream)
    names, wanted = book.sheet_names, source.part if dialect.sheet is None else str(dialect.sheet)
    if wanted is None:
        visible = (sheet.name for sheet in book.sheets_metadata if sheet.visible == SheetVisibleEnum.Visible)
        sheets = [sheet for name in visible if (sheet := book.get_sheet_by_name(name, load_merged_cells=False)).height]
        tables = [sheet for sheet in sheets if sheet.width > 1 or source.role == "labels"]  # and no page of remarks
        names = [sheet.name for sheet in tables or sheets]
    elif wanted not in names and wanted.isdecimal() and int(wanted) < len(names):
        wanted = names[int(wanted)]
    try:
        sheet = book.get_sheet_by_name(
            replace(source, part=wanted).pick(names), load_merged_cells=source.suffix != ".ods"
        )
    except InputError as error:
        raise InputError(f"{str(error).removesuffix('.')}, or set sheet.") from None
    last = sheet.end or (0, 0)  # one far-away cell makes a sheet large
    require_memory(
        MEMORY_PER_CELL * (last[0] + 1) * (last[1] + 1), f"{source}, whose last cell is in row {last[0] + 1:,},"
    )
    rows = sheet.to_python(skip_empty_area=False)
    # A cell that is merged downwards holds for each of its rows. calamine does not know OpenDocument's.
    for (top, column), (bottom, _) in () if source.suffix == ".ods" else sheet.merged_cell_ranges:
        for row in rows[top + 1 : bottom + 1]:
            row[column : column + 1] = rows[top][column : column + 1]
    rows = rows[dialect.skip :]
    filled = (cells for cells in zip(*rows, strict=True) if set(cells) != {""})
    columns = [pa.chunked_array([to_texts(_written(cell, dialect.decimal) for cell in cells)]) for cells in filled]
    if not columns:
        raise InputError(f"{source} has no rows in the sheet {sheet.name!r}.")
    return Sheet(str(source), Grid([(np.arange(len(rows)), columns)]), dialect, [f"sheet {sheet.name!r}"])


def _written(cell: Any, decimal: str | None) -> Any:
    """As a CSV file would have it. Dates print as 2024-12-31, and every number is stored as a float."""
    cell = cell.total_seconds() if hasattr(cell, "total_seconds") else cell
    if not isinstance(cell, float):
        return cell
    return int(cell) if cell.is_integer() else str(cell).replace(".", decimal or ".")
