"""The steps from rows of cells to a dataset that `files` and `table` share."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from graphclust.errors import InputError, unknown
from graphclust.io.networks import drawing
from graphclust.io.readers.items import display_column, read_classes
from graphclust.io.readers.options import TableOptions
from graphclust.io.tabular import roles
from graphclust.io.tabular.encoding import Encoded, Hints, NamedMatrix, describe, encode
from graphclust.io.tabular.table import Table, listing, to_texts
from graphclust.io.tabular.tokens import token_keys


def check_named_columns(options: TableOptions, tables: Iterable[Any]) -> None:
    """A column that the user names must be in one of the tables. New data may lack those it does not need."""
    tables = [table for table in tables if isinstance(table, Table)]
    named = [column for column, _ in options.named_kinds()] + [options.display] * (options.display is not None)
    named += options.column_weights or ()
    for column in named if options.like is None else ():
        if all(table.find([column]) is None for table in tables):
            columns = [name for table in tables for name in table.columns]
            where = listing(table.name for table in tables) or "No file is a table"
            raise InputError(f"{where}: {unknown('column', column, columns)}")


def encode_cells(
    cells: Table | NamedMatrix,
    options: TableOptions,
    plan: Any,
    *,
    labels: str | None = None,
    unused: Iterable[str | None] = (),
    bags: bool = False,
) -> tuple[Encoded, str]:
    """The features, and a note on them. Labels are not even kept among the cells."""
    kinds, weights, said = {}, {}, []
    if isinstance(cells, Table):
        kinds = {found: kind for column, kind in options.named_kinds() if (found := cells.find([column]))}
        weights = {found: w for column, w in (options.column_weights or {}).items() if (found := cells.find([column]))}
        if {"Id", "Label"} <= cells.columns.keys() and not options.drawing and plan is None:  # Gephi's table of nodes
            drawn = [column for column in drawing(cells.columns) if column not in kinds]
            said += [f"left out as drawing (drawing=true keeps them): {listing(drawn)}"] * bool(drawn)
            cells = cells.without(*drawn)
        conventional = roles.label_columns(cells.columns) if options.label is None and plan is None else []
        hidden = [
            column
            for column in dict.fromkeys([labels, *conventional])
            if column in cells.columns and (column == labels or column not in kinds)
        ]
        if hidden:
            said.append(f"kept from the model as labels: {listing(hidden)}")
        if ignored := [column for column, kind in kinds.items() if kind == "ignore"]:
            said.append(f"ignored: {listing(ignored)}")
        cells = cells.without(*hidden)
        kinds |= {column: "ignore" for column in (*unused, roles.UNNAMED) if column is not None}
    encoded = encode(cells, Hints(kinds, weights, options.scale, bags, options.text_encoder), plan)
    return encoded, "; ".join(filter(None, [describe(encoded, plan is not None), *said])) or "no features"


def item_names(options: TableOptions, tables: Iterable[Any]) -> np.ndarray | None:
    """From the first table that has a column of names."""
    for table in tables:
        if isinstance(table, Table) and (column := display_column(table, options.display)) is not None:
            return table.text(column).to_numpy(zero_copy_only=False)
    return None


def classes(table: Table, column: str, guessed: bool) -> tuple[dict[str, Any], str]:
    """What a Dataset holds of its labels, and a note on them."""
    labels, names = read_classes(table, column)
    note = f"{len(names):,} classes in column {column} ({listing(names)})"
    if len(token_keys(to_texts(names)).unique()) < len(names):
        note += ", some of which differ only in case or form"
    if unlabelled := np.count_nonzero(labels < 0):
        note += f"; {unlabelled:,} items unlabelled"
    if guessed:
        note += (
            f"; guessed from its name, so it does not set k (label={column} does, and label=false makes it a feature)"
        )
    return {"labels": labels, "class_names": names, "labels_guessed": guessed}, note
