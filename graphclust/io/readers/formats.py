"""Hands a user's file, by its extension, to the library that reads it."""

import os
from collections.abc import Callable
from dataclasses import replace
from typing import Any

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from graphclust.errors import InputError
from graphclust.io.networks import as_network
from graphclust.io.readers import arrays, graph_files, single_cell
from graphclust.io.readers.content import Bare, Content, Parts, from_frame, transposed
from graphclust.io.readers.delimited import read_text
from graphclust.io.readers.json_files import read_json
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.readers.workbooks import read_workbook
from graphclust.io.tabular.table import Table
from graphclust.ops.memory import require_memory

_PICKLES = (".pkl", ".pickle", ".pt", ".pth", ".gpickle", ".joblib")


def _parquet(source: Source, dialect: Dialect) -> Table:
    """One file, or a folder of them as Spark writes."""
    plain = source.suffix == source.path.suffix.lower()  # Arrow reads a file of its own opening on all cores
    files = pq.ParquetDataset(
        source.path if source.path.is_dir() else pa.OSFile(str(source.path)) if plain else source.open(4)
    )
    sizes = (part.metadata.num_rows * part.metadata.num_columns for part in files.fragments)
    require_memory(sum(sizes) * arrays.BYTES_PER_ENTRY, str(source))
    frame = files.read().to_pandas(
        types_mapper=lambda kind: pd.ArrowDtype(kind) if pa.types.is_integer(kind) else None,
        split_blocks=True,
        self_destruct=True,  # frees each column once it is converted
    )
    return from_frame(frame, str(source))


def _folder(source: Source, dialect: Dialect) -> Content | Parts:
    for matrix in source.path.glob("*matrix.mtx*"):
        return single_cell.read_matrix(Source(matrix, source.role), replace(dialect, transpose=True)).transposed()
    if source.suffix != ".parquet" and not any(source.path.rglob("*.parquet")):
        raise InputError(f"{source} is a folder, with neither Parquet files nor 10x's matrix.mtx. Name a file in it.")
    return _parquet(source, dialect)


_READERS: dict[str, Callable[[Source, Dialect], Content | Parts]] = {
    ".npy": arrays.read_npy,
    ".npz": arrays.read_npz,
    ".mat": arrays.read_mat,
    ".mtx": single_cell.read_matrix,
    ".h5ad": single_cell.read_h5ad,
    **dict.fromkeys((".parquet", ".pq"), _parquet),
    **dict.fromkeys((".json", ".jsonl", ".ndjson", ".hif", ".cyjs"), read_json),
    **dict.fromkeys((".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"), read_workbook),
    **dict.fromkeys((".graphml", ".gexf", ".gml", ".net", ".pajek"), graph_files.read_graph),
}


class Reader:
    """Reads the files of one dataset, and keeps what there is to say of how they were read."""

    def __init__(self) -> None:
        self._read: list[Content] = []

    @property
    def notes(self) -> list[str]:
        return list(dict.fromkeys(filter(None, (content.note for content in self._read))))

    def read(self, location: Any, role: str, dialect: Dialect) -> Parts:
        """The content for `role`, and any that comes with it. `location` is a path or, in Python, an object."""
        found = _read(location, role, dialect)
        parts = found if isinstance(found, dict) else {role: found}
        if role == "labels" and "labels" not in parts:
            parts[role] = parts["features"]
        if role not in parts:
            raise InputError(f"{next(iter(parts.values())).name} holds {' and '.join(parts)}, but is given as {role}.")
        self._read.append(content := parts[role])
        if isinstance(content, Table):
            parts[role] = replace(content, decimal=dialect.decimal)
        return parts | ({role: transposed(parts[role])} if dialect.transpose else {})


def _read(location: Any, role: str, dialect: Dialect) -> Content | Parts:
    if isinstance(location, pd.DataFrame | pd.Series):
        return from_frame(pd.DataFrame(location), f"the {role} DataFrame", first_row=0)
    if network := as_network(location):
        return graph_files.parts_of(network, "the graph", dialect)
    if hasattr(location, "obs_names"):
        return single_cell.parts_of("the AnnData", location.X, location.obs, location.var_names, location.obsp)
    if hasattr(location, "shape"):
        return Bare.of(location, f"the {role} matrix")
    if not isinstance(location, str | int | os.PathLike):
        raise InputError(f"{role} must be one file, not {location!r}.")
    source = Source.at(location, role)
    if source.suffix in _PICKLES:
        raise InputError(
            f"{source} is a pickle, which is never loaded because it can run code. Save it as CSV or .npy."
        )
    with source.naming_errors():
        return (_folder if source.path.is_dir() else _READERS.get(source.suffix, read_text))(source, dialect)
