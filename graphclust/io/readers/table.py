"""`dataset=table`: one row for each interaction, such as an order with its user, shop, items and hour."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import scipy.sparse as sp

from graphclust.data import Interactions, Objects
from graphclust.errors import InputError, unknown
from graphclust.io.dataset import Dataset
from graphclust.io.readers import assembly
from graphclust.io.readers.content import as_table
from graphclust.io.readers.features import read_features
from graphclust.io.readers.formats import Reader
from graphclust.io.readers.header import Expected
from graphclust.io.readers.items import label_column, refuse_totals
from graphclust.io.readers.links import has_names
from graphclust.io.readers.options import TableOptions, as_list
from graphclust.io.tabular import roles
from graphclust.io.tabular.encoding import attach, input_keys
from graphclust.io.tabular.ids import Ids, as_ids, distinct, is_distinct, sorted_by_id
from graphclust.io.tabular.table import Table, listing, name_key
from graphclust.io.tabular.tokens import tag_separator, tokens


@dataclass(frozen=True, kw_only=True)
class Options(TableOptions):
    path: Any = None
    # Columns of objects. A mapping, such as {actor: [actor_1, actor_2]}, makes several columns one type.
    participants: Any = None
    context: Any = None  # by default, every other column
    attributes: Any = None  # maps a type of object to the file that describes them
    unknown_ids: Literal["refuse", "keep"] | None = None

    def roles(self) -> list[str]:
        return ["path", *(self.attributes or ())]

    def columns_by_type(self) -> dict[str, list[Any]]:
        types: dict[str, list[Any]] = {}
        for entry in as_list(self.participants):
            named = entry if isinstance(entry, Mapping) else {entry: entry}
            types |= {str(kind): as_list(columns) for kind, columns in named.items()}
        return types


def load(options: Options) -> Dataset:
    notes: list[str] = []
    reader = Reader()
    types, schema = options.columns_by_type(), options.schema()
    if options.path is None or not types or not all(types.values()):
        raise InputError("dataset=table needs path and participants, as in 'dataset.participants=[user,shop]'.")
    if not isinstance(options.attributes or {}, Mapping):
        raise InputError("attributes maps a participant to its file, as in dataset.attributes.user=users.csv.")
    for kind in (options.attributes or {}).keys() - types:
        raise unknown("participant in attributes", kind, types)
    wanted = [[column] for columns in types.values() for column in columns]
    dialect = options.dialect("path")
    if dialect.header is None and any(isinstance(column, str) for [column] in wanted):
        dialect = replace(dialect, header=True)
    table = as_table(
        reader.read(options.path, "path", dialect)["path"], Expected(lambda cells: has_names(cells, *wanted))
    )
    refuse_totals(table)

    types = {kind: [table.column(column) for column in columns] for kind, columns in types.items()}
    taking_part = [column for columns in types.values() for column in columns]
    context = [table.column(column) for column in as_list(options.context)]
    free = table.without(*taking_part, *context)
    by = _id_column(table, free, options.id, input_keys(schema["plan"]))
    table, ids = sorted_by_id(table, by)
    notes.append(
        f"{table.name}: {len(table):,} interactions, "
        + (f"ids from column {by}" if by else "row numbers from 0 as ids")
    )

    objects, described = {}, []
    for kind, columns in types.items():
        plan = schema.get("objects", {}).get(kind, {}).get("plan")
        objects[kind], cells = _objects(table, kind, columns, options, plan, reader, notes)
        described.append(cells)
    assembly.check_named_columns(options, [table, *described])

    column = None if options.like else label_column(free if options.label is None else table, options.label)
    named = [table.find([name]) for name, kind in options.named_kinds() if kind != "ignore"]
    left_out = [] if options.context is None else list(free.without(by, column, *named).columns)
    unused = [by, *left_out, *(name for name in taking_part if name not in context)]
    encoded, note = assembly.encode_cells(table, options, schema["plan"], labels=column, unused=unused, bags=True)
    notes.append(f"context: {note}" + (f"; not used: {listing(left_out)}" if left_out else ""))
    classes: dict[str, Any] = {}
    if column is not None:
        classes, note = assembly.classes(table, column, options.label is None)
        notes.append(f"labels: {note}")
    data = attach(Interactions(objects, ids=ids.to_numpy()), encoded)
    names = assembly.item_names(options, [table.without(*taking_part) if options.display is None else table])
    called = {
        kind: assembly.item_names(replace(options, display=None), [cells])
        for kind, cells in zip(types, described, strict=True)
    }
    groups = {
        kind: np.where(found == "", objects[kind].ids, found) for kind, found in called.items() if found is not None
    }
    return Dataset(
        "table", data, notes=(*notes, *reader.notes), item_names=names, group_names=groups, rows=table, **classes
    )


def _id_column(table: Table, free: Table, wanted: Any, reserved: set[str]) -> str | None:
    """The wanted column, `id`, or one like `order_id` that differs in every row."""
    if wanted is not None:
        return None if wanted is False else table.column(wanted)
    codes = [c for c in sorted(free.columns) if roles.names_a_code(c) and name_key(c) not in reserved]
    codes += [c for c in free.columns if c in (roles.UNNAMED, table.index)]
    return free.find(["id"]) or next((c for c in codes if is_distinct(table, c)), None)


def _objects(
    table: Table, kind: str, columns: list[str], options: Options, plan: Any, reader: Reader, notes: list[str]
) -> tuple[Objects, Any]:
    """The objects of one type, and the cells of their attribute file."""
    several = [table.find([column]) for column in as_list(options.multi_valued)]
    found = []
    for column in columns:
        if column in several or pa.types.is_list(table.columns[column].type):
            found.append(tokens(table, column, {"kind": "tags", "separator": tag_separator(table, column)}))
        else:
            found.append(tokens(table, column, {"kind": "category"}))
    rows = np.concatenate([rows for rows, _ in found])
    if not len(rows):
        raise InputError(f"{table.name} has no value in column {listing(columns)}.")
    codes, texts = distinct(*(as_ids(texts) for _, texts in found))
    in_column = np.repeat(columns, [len(rows) for rows, _ in found])
    ids = Ids(texts, table.name, lambda at: table.place(rows[codes == at][0], str(in_column[codes == at][0])))
    incidence = sp.csr_array((np.ones(len(rows), np.float32), (rows, codes)), shape=(len(table), len(ids)))
    note = f"{kind}: {len(ids):,} objects from column {listing(columns)}{ids.lookalikes()}"
    if absent := np.count_nonzero(np.diff(incidence.indptr) == 0):
        note += f"; {absent:,} interactions have none"
    if not set(columns) & set(several) and any("|" in text for text in texts[:1000].to_pylist()):
        note += "; cells with | were not split, since multi_valued does not name the column"
    objects, cells = Objects(incidence, ids=ids.to_numpy()), None
    if (location := (options.attributes or {}).get(kind)) is not None:
        content = reader.read(location, "features", options.dialect(kind))["features"]
        described = read_features(content, ids, id_names=[kind, *columns], reserved=sorted(input_keys(plan)))
        positions = described.ids.locate(ids.texts)
        strangers = np.flatnonzero(positions < 0)
        if len(strangers) and options.unknown_ids != "keep" and described.lists_every_item:
            raise InputError(
                f"{ids.place(int(strangers[0]))}: the id {texts[strangers[0]].as_py()!r} is not in "
                f"{described.ids.origin} ({len(strangers):,} unknown in all). "
                "Add it there, or set unknown_ids=keep."
            )
        cells = described.cells.take(positions)
        encoded, said = assembly.encode_cells(cells, options, plan, unused=[described.id_column], bags=True)
        objects = attach(objects, encoded)
        note += f"; attributes from {described.ids.origin}, {described.note}; {said}"
        note += f"; {len(strangers):,} objects are not in it" * bool(len(strangers))
    notes.append(note)
    return objects, cells
