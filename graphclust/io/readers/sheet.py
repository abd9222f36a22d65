"""The table in a text file or a worksheet. Each row is either read or named in the sheet's note."""

from dataclasses import replace

import numpy as np
import pyarrow.compute as pc

from graphclust.errors import InputError
from graphclust.io.readers.grid import Grid
from graphclust.io.readers.header import COMMENT, Expected, Row, first_of_table, has_header, is_number
from graphclust.io.readers.options import Dialect
from graphclust.io.tabular.numbers import mostly_numbers
from graphclust.io.tabular.roles import UNNAMED, without_neo4j
from graphclust.io.tabular.table import Table, as_mask, check_header, listing, matches

HEAD_ROWS, HEAD_CELLS = 100, 2**14
RAGGED_COLUMNS = 20  # of rows with extras, as many cells are kept


class Sheet:
    """`said` tells how the cells were got. `rows` are the grid's positions that have not been skipped."""

    def __init__(self, name: str, grid: Grid, dialect: Dialect, said: list[str], separator: str = "") -> None:
        self.name, self.grid, self.dialect, self.said, self.separator = name, grid, dialect, [*said], separator
        self.rows, self._offset = np.arange(len(grid.used)), 1 + (dialect.skip or 0)
        self.said += [f"skipped the first {dialect.skip} rows"] * bool(dialect.skip)
        self.skip(grid.used == 0, "empty")

    @property
    def note(self) -> str:
        return f"{self.name}: {'; '.join(self.said)}; {len(self.rows):,} rows read"

    @property
    def numbers(self) -> np.ndarray:
        return self.rows + self._offset

    def skip(self, unwanted: np.ndarray, why: str) -> None:
        if unwanted.any():
            self.said.append(f"skipped as {why}: row {listing(self.numbers[unwanted].tolist())}")
            self.rows = self.rows[~unwanted]

    def lists(self, count: int | None = None) -> list[Row]:
        return list(
            map(Row, (self.rows[:count] + self._offset).tolist(), self.grid.rows(self.rows[:count]), strict=True)
        )

    @property
    def head(self) -> list[Row]:
        """The first rows, with titles and comments. Of very wide ones, fewer are needed."""
        return self.lists(5 + int(np.sum(self.grid.lengths[self.rows[: HEAD_ROWS - 5]].cumsum() < HEAD_CELLS)))

    def below(self, number: int) -> np.ndarray:
        """The rows after that one, but for comments."""
        return self.rows[(self.numbers > number) & ~self._comments()]

    def table(self, expected: Expected, ragged: bool = False) -> Table:
        """With `ragged`, rows may differ in length."""
        names_header, may = expected.names_header, self.dialect.header is not False
        expected = replace(expected, names_header=lambda cells: may and names_header(list(map(without_neo4j, cells))))
        first = first_of_table(self.head, expected, self.separator == " ", keep_titles=self.dialect.skip is not None)
        if first is None:
            raise InputError(f"{self.name} has no rows.")
        self.skip(self.numbers < first.number, "title or comment")
        self._skip_comments(first, expected)
        self._skip_footnotes(first)
        used, lengths = self.grid.used[self.rows[1:]], self.grid.lengths[self.rows[1:]]
        shifted = len(used) and (used == len(first.cells) + 1).all() and self.separator != "," and not expected.of_links
        if shifted and not (expected.names_header(first.cells) or any(map(is_number, first.cells))):
            first = Row(first.number, ["", *first.cells])  # R writes no cell above the rows' names
        least = max(index for index, cell in enumerate(first.cells, 1) if cell)
        width = max(least, min(int(used.max(initial=0)), RAGGED_COLUMNS if ragged else len(first.cells)))
        named = self.dialect.header
        if named is None:
            named = has_header(first, self._numbered(self.rows[1:], width), expected)
        for at in 1 + np.flatnonzero((lengths < least) | (used > len(first.cells)))[: 0 if ragged else 1]:
            [cells] = self.grid.rows(self.rows[at : at + 1])
            raise InputError(
                f"{self.name}, row {self.numbers[at]}: {self.separator.join(cells)[:60]!r} has {len(cells)} cells, but "
                f"row {first.number} has {len(first.cells)}. Correct it, or set skip or separator."
                + " If the further cells do not matter, name source and target."
                * expected.of_links
            )
        if not named:
            self.said.append("no header")
            table = self._numbered(self.rows, width)
            unfilled = (name for name, cells in table.columns.items() if not cells[0].as_py())
            return table.without(*(name for name in unfilled if not table.filled(name).any()))
        self.said.append(f"header in row {first.number}")
        self.rows = self.rows[1:]
        self._skip_repeats(first.cells[:least])
        if not len(self.rows):
            raise InputError(f"{self.name} has a header but no rows.")
        return self._named(first, self._numbered(self.rows, min(width, len(first.cells))))

    def _numbered(self, rows: np.ndarray, width: int) -> Table:
        columns = {str(index): cells for index, cells in enumerate(self.grid.columns(rows, width))}
        return Table(self.name, columns, rows + self._offset, False, self.dialect.decimal)

    def _comments(self) -> np.ndarray:
        [starts] = self.grid.columns(self.rows, 1)
        marked = as_mask(pc.less(starts, "&"))  # only empty cells, #, % and few others sort before it
        marked[marked] = matches(starts.filter(marked), COMMENT)
        return marked

    def _skip_comments(self, first: Row, expected: Expected) -> None:
        """`% of rent,3,4` fills the table's width, so among other names it is a row and no comment."""
        marked = self._comments()
        marked[0] = False
        full = marked & (self.grid.lengths[self.rows] == len(first.cells)) & (self.grid.used[self.rows] > 1)
        full &= self.separator != " " and not expected.of_links
        if full.any() and not mostly_numbers(self._numbered(self.rows[~marked][1:], 1), "0"):
            self.said.append(f"read, though it begins like a comment: row {listing(self.numbers[full].tolist())}")
            marked &= ~full
        self.skip(marked, "comment")

    def _skip_footnotes(self, first: Row) -> None:
        """A few lone cells at the end, which an empty row sets apart from a table that has no other."""
        gaps = np.flatnonzero(np.diff(self.rows[1:]) > 1) + 2
        if len(gaps) and len(first.cells) > 2 and len(rest := self.rows[gaps[0] :]) < min(int(gaps[0]), 10):
            lone = all(sum(map(bool, cells)) == 1 for cells in self.grid.rows(rest))
            self.skip((self.rows >= rest[0]) & lone & (self.grid.used[rest[0] - 1] == 0), "footnote")

    def _skip_repeats(self, header: list[str]) -> None:
        again = np.flatnonzero(as_mask(pc.equal(self.grid.columns(self.rows, 1)[0], header[0])))
        again = again[[cells[: len(header)] == header for cells in self.grid.rows(self.rows[again])]]
        self.skip(np.isin(np.arange(len(self.rows)), again), "the header again")

    def _named(self, header: Row, table: Table) -> Table:
        """Columns with neither a name nor a cell, as margins and trailing separators leave, are dropped."""
        columns: list[tuple[str, object]] = []
        for name, (number, cells) in zip(header.cells, table.columns.items(), strict=False):
            if name.endswith("[]") and name != without_neo4j(name):  # Neo4j's arrays
                cells = pc.split_pattern(table.text(number).cast("string"), ";")
            if name.endswith(":IGNORE"):
                continue
            if name or (filled := table.filled(number)).any():
                if not name and columns:
                    remedy = f"Is row {header.number} a title (set skip), or a separator unquoted?"
                    table.refuse(filled, number, f"{{}} has no column name above it. {remedy}")
                columns.append((without_neo4j(name) or UNNAMED, cells))
        check_header([name for name, _ in columns], table.name)
        return replace(table, columns=dict(columns), has_header=True)
