"""Matrices with named rows and columns: AnnData, and 10x's Matrix Market file with its barcodes."""

from collections.abc import Iterable, Mapping
from dataclasses import replace
from typing import Any

import pandas as pd
import scipy.sparse as sp

from graphclust.io.readers import arrays
from graphclust.io.readers.content import Bare, Parts, from_frame
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular.table import unique


def read_matrix(source: Source, dialect: Dialect) -> Bare:
    """Any Matrix Market file. 10x names its rows and columns in files beside it."""
    matrix, prefix = arrays.read_matrix_market(source), source.path.name.partition("matrix.mtx")[0]

    def names(count: int, *stems: str) -> list[str] | None:
        """Of genes, the second column has the symbols."""
        for file in source.path.parent.iterdir():
            if file.name.startswith(tuple(f"{prefix}{stem}.tsv" for stem in stems)):
                lines = Source(file, "names").utf8(dialect.encoding, 10).decode().splitlines()
                return unique(line.split("\t")[:2][-1] for line in lines) if len(lines) == count else None
        return None

    rows, columns = matrix.values.shape
    if (barcodes := names(columns, "barcodes")) and dialect.transpose is None:
        return replace(matrix, note=f"{source}: its columns are the barcodes beside it. transpose=true clusters those")
    return replace(matrix, row_names=barcodes and names(rows, "features", "genes"), column_names=barcodes)


def read_h5ad(source: Source, dialect: Dialect) -> Parts:
    """By AnnData's published layout, since its own library needs an older pandas. `file:NAME` replaces X."""
    import h5py

    def read(node: Any) -> Any:
        if isinstance(node, h5py.Dataset):
            arrays.check_size(source, node.shape, node.size)
            return (node.asstr() if h5py.check_string_dtype(node.dtype) else node)[()]
        parts = {name: read(part) for name, part in node.items() if name != "__categories"}
        if "indptr" in parts:
            kind = sp.csc_array if node.attrs["encoding-type"] == "csc_matrix" else sp.csr_array
            return arrays.whole(kind((parts["data"], parts["indices"], parts["indptr"]), tuple(node.attrs["shape"])))
        if "codes" in parts:
            return pd.Categorical.from_codes(parts["codes"], parts["categories"])
        if (index := node.attrs.get("_index", "_index")) in parts:
            return pd.DataFrame(parts).set_index(index)
        return pd.Series(parts["values"]).mask(parts["mask"]).to_numpy() if "mask" in parts else parts

    with source.open(1) as stream, h5py.File(stream) as file:
        matrices = {name: node for group in ("layers", "obsm") for name, node in file.get(group, {}).items()}
        matrix = file["X"] if source.part in (None, "X") else matrices[source.pick(matrices)]
        obs, var = (read(file[name]) if len(file.get(name, ())) else None for name in ("obs", "var"))
        genes = None if var is None or matrix.parent.name == "/obsm" else var.index
        linked = read(file["obsp"]) if source.role == "edges" and "obsp" in file else {}
        return parts_of(str(source), read(matrix), obs, genes, linked)


def parts_of(name: str, matrix: Any, obs: Any, genes: Iterable[str] | None, linked: Mapping[str, Any]) -> Parts:
    """`obs` describes the cells, so it may give labels and never features."""
    cells = None if obs is None else list(map(str, obs.index))
    parts: Parts = {"features": Bare.of(matrix, name, cells, None if genes is None else unique(genes))}
    if "connectivities" in linked:
        parts["edges"] = Bare.of(linked["connectivities"], name, cells)
    if obs is not None:
        parts["labels"] = from_frame(obs.drop(columns="id", errors="ignore").rename_axis("id"), name)
    return parts
