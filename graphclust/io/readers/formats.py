"""Reads a user's file, by its extension, as a table, a bare matrix or lists."""

import json
import os
from collections import Counter
from dataclasses import dataclass, replace
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.adapters import node_attributes
from graphclust.io.readers import arrays
from graphclust.io.readers.delimited import Delimited, Notes
from graphclust.io.readers.header import Expected
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular.roles import UNNAMED, edge_ends
from graphclust.io.tabular.table import Table, name_key, to_texts
from graphclust.ops.memory import require_memory

_PICKLE = "is a pickle, which is never loaded because it can run code. Save it as CSV, Parquet or .npy."
_REFUSED = dict.fromkeys((".pkl", ".pickle", ".pt", ".pth", ".gpickle", ".joblib"), _PICKLE)
_REFUSED |= dict.fromkeys((".xlsx", ".xls", ".ods"), "is a workbook. Save the sheet as CSV.")
_REFUSED |= dict.fromkeys(
    (".gml", ".gexf", ".net", ".h5", ".hdf5", ".tar", ".tgz"),
    "is in a format that is not read. Save it as CSV, Parquet or GraphML.",
)
_ARRAYS = {
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": arrays.read_mat,
    ".mtx": arrays.read_matrix_market,
}
GRAPHML = ".graphml"
MEMORY_PER_BYTE = 30  # of JSON and XML, which become Python objects


@dataclass(frozen=True, eq=False)
class Bare:
    """A matrix without ids or column names."""

    name: str
    values: Any

    def as_table(self) -> Table:
        dense = self.values.toarray() if sp.issparse(self.values) else self.values
        return Table.from_frame(pd.DataFrame(dense), self.name)


@dataclass(frozen=True, eq=False)
class Lists:
    """A list of values for each key."""

    name: str
    keys: list[str]
    values: list[list[Any]]

    def keys_table(self) -> Table:
        return Table(self.name, {"key": to_texts(self.keys)}, np.arange(1, len(self.keys) + 1))

    def pairs(self) -> Table:
        """A row for each key and value."""
        keys = self.keys_table().take(np.repeat(np.arange(len(self.keys)), [len(v) for v in self.values]))
        return replace(keys, columns=keys.columns | {"values": to_texts(_whole(v) for row in self.values for v in row)})


Content: TypeAlias = Table | Bare | Lists | Delimited


def read(location: Any, role: str, dialect: Dialect, notes: Notes) -> Content:
    """`location` is a file's path or, in Python, a DataFrame or a matrix."""
    if isinstance(location, pd.DataFrame | pd.Series):
        return _table(pd.DataFrame(location), f"the {role} DataFrame", dialect, first_row=0)
    if hasattr(location, "shape"):
        return _bare(location, f"the {role} matrix")
    if not isinstance(location, str | int | os.PathLike):
        raise InputError(f"{role} must be one file, not {location!r}.")
    source = Source.at(location, role)
    if source.suffix in _REFUSED:
        raise InputError(f"{source} {_REFUSED[source.suffix]}")
    with source.naming_errors():
        if source.suffix in _ARRAYS:
            return _bare(_ARRAYS[source.suffix](source), str(source))
        if source.suffix in (".parquet", ".pq"):
            return _table(_parquet(source), str(source), dialect)
        if source.suffix in (".json", ".jsonl", ".ndjson"):
            return _json(source, dialect)
        if source.suffix == GRAPHML:
            return _table(_graphml(source), str(source), dialect)
        return Delimited(source, dialect, notes)


def as_table(content: Content, expected: Expected) -> Table:
    if isinstance(content, Delimited):
        return content.table(expected)
    if isinstance(content, Lists):
        raise InputError(f"{content.name} must be a list of records, with one value for each column.")
    return content.as_table() if isinstance(content, Bare) else content


def _whole(value: Any) -> Any:
    """JSON's 12.0 and 12 are one number."""
    return int(value) if isinstance(value, float) and value.is_integer() else value


def _bare(values: Any, name: str) -> Bare:
    values = values if sp.issparse(values) else np.asarray(values)
    if not 0 < values.ndim < 3 or 0 in values.shape:
        raise InputError(f"{name} must be a matrix with rows and columns, but its shape is {values.shape}.")
    if values.dtype.kind not in "biufUS":
        raise InputError(f"{name} must hold real numbers or text, not {values.dtype}.")
    values = values.astype(str) if values.dtype.kind == "S" else values
    return Bare(name, values.reshape(-1, 1) if values.ndim == 1 else values)


def _table(frame: pd.DataFrame, name: str, dialect: Dialect, first_row: int = 1) -> Table:
    if not len(frame):
        raise InputError(f"{name} has no rows.")
    label = None
    if frame.index.name is not None or not frame.index.equals(pd.RangeIndex(len(frame))):
        label = frame.index.name if frame.index.name not in (None, *frame.columns) else UNNAMED
        frame = pd.concat([frame.index.to_flat_index().to_series(name=label, index=frame.index), frame], axis=1)
    table = Table.from_frame(frame, name)
    return replace(table, rows=table.rows + first_row, decimal=dialect.decimal, index=label and str(label))


def _parquet(source: Source) -> pd.DataFrame:
    with source.open() as stream:
        file = pq.ParquetFile(stream)
        size = sum(file.metadata.row_group(index).total_byte_size for index in range(file.num_row_groups))
        require_memory(
            4 * size + arrays.BYTES_PER_ENTRY * file.metadata.num_rows * file.metadata.num_columns,
            str(source),
        )
        return file.read().to_pandas(
            types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None
        )


def _json(source: Source, dialect: Dialect) -> Content:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            [(key, _)] = Counter(key for key, _ in pairs).most_common(1)
            raise InputError(f"{source} has the duplicate key {key!r}.")
        return found

    source.require_memory(MEMORY_PER_BYTE)
    with source.open() as stream:
        text = stream.read().decode(dialect.encoding or "utf-8-sig")
    if source.suffix != ".json":
        text = "[" + ",\n".join(line for line in text.split("\n") if line.strip()) + "]"
    content = json.loads(text, object_pairs_hook=mapping)
    if not content or not isinstance(content, list | dict):
        raise InputError(f"{source} has no rows.")
    if isinstance(content, dict) and _are_columns(content):
        return _table(pd.DataFrame(content, dtype=object).reset_index(drop=True), str(source), dialect)
    entries = list(content.values()) if isinstance(content, dict) else content
    if all(isinstance(entry, list) for entry in entries):
        if any(isinstance(value, list | dict) for entry in entries for value in entry):
            raise InputError(f"{source} is nested too deeply. It should map each id to a list or a record.")
        if isinstance(content, dict) or source.role == "hyperedges":
            keys = content if isinstance(content, dict) else range(len(content))
            return Lists(str(source), list(map(str, keys)), entries)
    elif len({type(entry) for entry in entries} & {list, dict}) and not all(isinstance(e, dict) for e in entries):
        raise InputError(f"{source} mixes lists, records and values. It should hold one kind for each id.")
    if isinstance(content, dict) and _are_counts(entries):
        rows = [(key, *pair) for key, entry in content.items() for pair in entry.items()]
        return _table(pd.DataFrame(rows, columns=["id", "feature", "value"]), str(source), dialect)
    # As objects, so that long whole numbers beside a missing one are not rounded.
    frame = pd.DataFrame(entries, dtype=object)
    if isinstance(content, dict):
        frame.index = pd.Index(list(content), name="id")
    return _table(frame, str(source), dialect)


def _are_columns(content: dict[str, Any]) -> bool:
    """Whether the keys name columns of one length, as pandas writes them, and not items."""
    named = edge_ends(content) or any(name_key(key) == "id" for key in content)
    return (
        bool(named)
        and all(isinstance(c, list | dict) for c in content.values())
        and len(set(map(len, content.values()))) == 1
    )


def _are_counts(records: list[Any]) -> bool:
    """Whether each record has numbers for a few of many features, so that the others are 0 and not missing."""
    if not all(isinstance(r, dict) and all(isinstance(v, int | float) for v in r.values()) for r in records):
        return False
    return 2 * sum(map(len, records)) < len(records) * len(set().union(*records))


def _graphml(source: Source) -> pd.DataFrame:
    """The edges or, for any other role, the nodes."""
    import networkx as nx

    source.require_memory(MEMORY_PER_BYTE)
    with source.open() as stream:
        graph = nx.read_graphml(stream)
    if source.role != "edges":
        nodes = node_attributes(graph).drop(columns="id", errors="ignore").rename_axis("id")
        return nodes.fillna(graph.graph.get("node_default", {}))
    edges = [attributes | {"source": a, "target": b} for a, b, attributes in graph.edges(data=True)]
    return pd.DataFrame(edges).fillna({"weight": 1} | graph.graph.get("edge_default", {}))
