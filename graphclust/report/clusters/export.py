"""A run's clusters beside the user's own rows, or on their graph."""

import io
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import date, datetime
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.data import Data
from graphclust.data.convert import as_graph
from graphclust.errors import InputError, from_extra
from graphclust.experiments.outputs import as_csv
from graphclust.io.dataset import Dataset
from graphclust.io.tabular.columns import NUMERIC
from graphclust.io.tabular.numbers import try_numbers
from graphclust.io.tabular.roles import UNNAMED
from graphclust.io.tabular.table import TEXT, Table, matches, name_key, null_unless
from graphclust.models.base import Clusterer
from graphclust.preprocessing.reading import choose_reading
from graphclust.report.clusters.colours import colour

EXCEL_ROWS, EXCEL_COLUMNS, EXCEL_CELL, EXCEL_DIGITS = 1_048_575, 16_384, 32_767, 15
_WHOLE, _DAY = r"-?(0|[1-9]\d{0,14})", r"(19|2\d)\d\d-\d\d-\d\d"
_TYPES = (
    (_WHOLE, pa.int64()),
    (rf"{_WHOLE}(\.\d+)?", pa.float64()),
    ("(?i:true|false)", pa.bool_()),
    (_DAY, pa.date32()),
    (rf"{_DAY}([ T][\d:.]+)?", pa.timestamp("us")),
)
_NOT_IN_XML = re.compile("[\x00-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")


class Export:
    """`clusters` is the table of `describe`."""

    def __init__(self, dataset: Dataset, model: Clusterer, clusters: pd.DataFrame) -> None:
        self.dataset, self.model, self.clusters = dataset, model, clusters

    def csv(self) -> bytes:
        # Without the byte-order mark, Excel takes UTF-8 for the machine's own encoding.
        commas = self.dataset.rows is not None and (self.dataset.rows.decimal or self.dataset.rows.has_decimal_commas)
        marks = {"sep": ";", "decimal": ","} if commas in (True, ",") else {}
        return as_csv(dict(self._rows(typed=False).items()), **marks).encode("utf-8-sig")

    def parquet(self) -> bytes:
        return self._rows(typed=True).to_parquet(index=False)

    def xlsx(self) -> bytes:
        import xlsxwriter

        sheets = {"items": self._rows(typed=True, flat=True), "clusters": self.clusters}
        if (shape := sheets["items"].shape)[0] > EXCEL_ROWS or shape[1] > EXCEL_COLUMNS:
            raise InputError(
                f"A worksheet cannot hold {shape[0]:,} rows of {shape[1]:,} columns. Write CSV or Parquet."
            )
        with xlsxwriter.Workbook(file := io.BytesIO(), {"constant_memory": True}) as book:
            for title, frame in sheets.items():
                _write_sheet(book, title, frame)
        return file.getvalue()

    def gexf(self) -> bytes:
        return self._graph("gexf", lambda rgb: {"viz": {"color": rgb | {"a": 1.0}}})

    def graphml(self) -> bytes:
        return self._graph("graphml", lambda rgb: rgb)  # Gephi takes the attributes r, g and b for the colour

    def _rows(self, typed: bool, flat: bool = False, reserved: tuple[str, ...] = ()) -> pd.DataFrame:
        """In the order of the user's file, with each item's row as the index. Lists are `flat` as text."""
        dataset, model = self.dataset, self.model
        table: Table | None = dataset.rows
        columns = {} if table is None else {n: self._cells(table, n, typed, flat or not typed) for n in table.columns}
        if table is None or not any(map(self._holds_ids, table.columns)):
            columns = {_free("id", columns): pd.array(list(map(str, dataset.data.ids)), object)} | columns
        columns = {_free("id", columns) if name == UNNAMED else name: cells for name, cells in columns.items()}
        columns = {_free(name, reserved): cells for name, cells in columns.items()}
        added = {} if dataset.sides is None else {"side": dataset.sides}
        added |= {
            "cluster": model.labels_,
            "cluster_name": self.clusters.set_index("cluster")["name"].loc[model.labels_].to_numpy(object),
            "confidence": model.probabilities_.max(1).astype(float).round(4),
            "outlier_score": model.outlier_scores_.astype(float).round(3),
        }
        frame = pd.DataFrame(columns | {_free(name, columns): cells for name, cells in added.items()})
        return frame if table is None else frame.iloc[np.argsort(table.rows, kind="stable")]

    def _holds_ids(self, column: str) -> bool:
        table: Table = self.dataset.rows
        return table.take(np.arange(min(50, len(table)))).text(column).to_pylist() == list(
            map(str, self.dataset.data.ids[:50])
        )

    def _cells(self, table: Table, column: str, typed: bool, flat: bool) -> Any:
        """As they were read. If they are to be `typed`, text may be a number, a time or true and false."""
        cells, encoded = table.columns[column], self.dataset.data.encoded
        if pa.types.is_list(cells.type):
            return table.text(column).to_numpy(zero_copy_only=False) if flat else cells.to_pandas()
        if cells.type != TEXT:
            flags = cells.type == pa.int8() and set(cells.unique().to_pylist()) <= {0, 1, None}
            return pd.arrays.ArrowExtensionArray(cells.cast(pa.bool_()) if flags else cells)
        if typed and not self._holds_ids(column) and table.filled(column).any():
            texts = table.text(column)
            for pattern, kind in _TYPES:
                with suppress(pa.ArrowInvalid):
                    if matches(texts, f"^(|{pattern})$").all():
                        return pd.arrays.ArrowExtensionArray(null_unless(pc.not_equal(texts, ""), texts).cast(kind))
            parts = (encoded and encoded.plan["columns"]) or ()
            if any(
                p["column"] == column and p["kind"] in (*NUMERIC, "range") and "measured_in" not in p for p in parts
            ):
                return try_numbers(table, column)[0]
        return cells.to_numpy(zero_copy_only=False)

    def _graph(self, kind: str, painted: Callable[[dict[str, Any]], dict[str, Any]]) -> bytes:
        with from_extra("formats", "A GraphML or GEXF file"):
            import networkx as nx

        data, names = self.dataset.data, self.dataset.item_names
        reserved = ("label", "viz", "r", "g", "b", "pid", "start", "end", "spells", "parents")
        rows = self._rows(typed=True, flat=True, reserved=reserved).sort_index()
        ids = [_in_xml(str(key)) for key in data.ids]
        if len(set(ids)) < len(ids):
            raise InputError("A graph file needs an id of its own for each item, and some of these repeat.")
        edges, directed = _edges(data)
        graph = getattr(nx, f"{'Multi' * (len(data.relations) > 1)}{'Di' * directed}Graph")()
        rows = rows.drop(columns="id", errors="ignore") if rows.get("id", pd.Series()).tolist() == ids else rows
        rows.columns = [_in_xml(_free(name, ["id"])) for name in rows]
        for at, row in enumerate(rows.astype(object).to_dict("records")):
            rgb = dict(zip("rgb", bytes.fromhex(colour(self.model.labels_[at])[1:]), strict=True))
            label = _in_xml(str(names[at])) if names is not None and names[at] else ids[at]
            own = {name: _in_xml(cell) for name, cell in row.items() if pd.notna(cell) and cell != ""}
            graph.add_nodes_from([(ids[at], own | {"label": label} | painted(rgb))])
        # Parallel edges need ids of their own.
        graph.add_edges_from(
            (ids[a], ids[b], *[n] * graph.is_multigraph(), more) for n, (a, b, more) in enumerate(edges)
        )
        getattr(nx, f"write_{kind}")(graph, file := io.BytesIO())
        return file.getvalue()


def _free(name: str, taken: Any) -> str:
    """A name that none of the user's columns has."""
    keys = set(map(name_key, taken))
    return next(
        free for n in range(1, len(keys) + 2) if name_key(free := name if n == 1 else f"{name}_{n}") not in keys
    )


def _in_xml(cell: Any) -> Any:
    cell = str(cell) if isinstance(cell, date) else cell
    return _NOT_IN_XML.sub("\ufffd", cell) if isinstance(cell, str) else cell


def _edges(data: Data) -> tuple[Iterator[tuple[int, int, dict[str, Any]]], bool]:
    """The edges as they were given or as the models make them, and whether they have a direction."""
    kinds = data.relations or {"": as_graph(data).links()}
    directed = data.directed is not False and any((links != links.T).nnz for links in kinds.values())
    directed = directed and bool(data.directed or choose_reading(data).directed or _has_mutual_pairs(kinds))

    def each() -> Iterator[tuple[int, int, dict[str, Any]]]:
        for kind, links in kinds.items():
            sign = -1 if data.type_weights.get(kind, 1) < 0 else 1
            links = sp.coo_array(links if directed else sp.triu(links.maximum(links.T)))
            for a, b, weight in zip(links.row.tolist(), links.col.tolist(), links.data.astype(str), strict=True):
                yield a, b, {"weight": float(weight) * sign} | ({"kind": _in_xml(kind)} if kind else {})

    return each(), directed


def _has_mutual_pairs(kinds: Any) -> bool:
    """A list that has some pairs both ways and others one way means its directions."""
    return any(0 < links.multiply(links.T).nnz < links.nnz for links in kinds.values())


def _write_sheet(book: Any, title: str, frame: pd.DataFrame) -> None:
    """Each cell is written as what it is, so no text becomes a formula or a link."""
    sheet = book.add_worksheet(title)
    formats = [book.add_format({"num_format": shown}) for shown in ("yyyy-mm-dd", "yyyy-mm-dd hh:mm:ss")]
    sheet.freeze_panes(1, 0)
    sheet.autofilter(0, 0, len(frame), frame.shape[1] - 1)
    sheet.set_column(0, frame.shape[1] - 1, 16)
    for row, cells in enumerate([frame.columns, *frame.astype(object).itertuples(index=False)]):
        for column, cell in enumerate(cells):
            if pd.isna(cell) or cell == "":
                continue
            if isinstance(cell, bool):
                sheet.write_boolean(row, column, cell)
            elif isinstance(cell, date):
                sheet.write_datetime(row, column, cell, formats[isinstance(cell, datetime)])
            elif not isinstance(cell, str) and abs(cell) < (10**EXCEL_DIGITS if isinstance(cell, int) else np.inf):
                sheet.write_number(row, column, cell)
            elif len(str(cell)) > EXCEL_CELL:
                raise InputError(
                    f"A cell of column {frame.columns[column]!r} is too long for a worksheet. Write CSV or Parquet."
                )
            else:
                sheet.write_string(row, column, str(cell))
