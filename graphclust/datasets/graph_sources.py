"""Readers for the catalogue's graphs, one for each upstream layout."""

import csv
import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any
from zipfile import ZipFile

import numpy as np
import scipy.sparse as sp
from scipy.io import loadmat

from graphclust.data import Data, Graph
from graphclust.datasets.safe_pickle import read_pickle, read_pickled_npy

type Files = dict[str, Path]
type Loaded = tuple[Data, np.ndarray]


def pick(files: Files, ending: str) -> Path:
    return next(path for name, path in files.items() if name.endswith(ending))


def from_pairs(pairs: Any, shape: tuple[int, int] | None = None) -> sp.csr_array:
    """A binary matrix with a one at each (row, column) pair."""
    rows, columns = np.asarray(pairs, dtype=np.int64).T
    return sp.csr_array((np.ones(len(rows), dtype=np.float32), (rows, columns)), shape=shape).sign()


def from_lists(lists: Iterable[tuple[Any, Iterable[Any]]], shape: tuple[int, int] | None = None) -> sp.csr_array:
    """A binary matrix from (row, its columns)."""
    return from_pairs([(int(row), int(column)) for row, columns in lists for column in columns], shape)


def read_integers(file: Any, **options: Any) -> np.ndarray:
    return np.loadtxt(file, dtype=np.int64, **options)


def read_mat(files: Files) -> dict[str, Any]:
    return loadmat(pick(files, ".mat"), spmatrix=False)


def numbered(classes: Any, known: Any = slice(None)) -> np.ndarray:
    """Classes from 0, in the order of their values, and -1 where they are not `known`."""
    labels = np.full(len(classes), -1)
    labels[known] = np.unique(np.ravel(classes)[known], return_inverse=True)[1]
    return labels


def log_counts(counts: np.ndarray) -> np.ndarray:
    """Cells x genes counts, with each cell scaled to the median total."""
    totals = np.maximum(counts.sum(1, keepdims=True), 1)
    return np.log1p(counts * (np.median(totals) / totals))


def _graph(edges: Any, features: Any, labels: np.ndarray, names: Sequence[str] | None = None) -> Loaded:
    n = len(labels)
    adjacency = from_pairs(edges, (n, n))
    return Graph(adjacency, features, feature_names=names), labels


def planetoid(files: Files) -> Loaded:
    allx, tx, ally, ty, neighbours = (
        read_pickle(pick(files, f".{part}")) for part in ("allx", "tx", "ally", "ty", "graph")
    )
    # Citeseer's test index has gaps: those nodes have neither features nor a label.
    nodes = np.concatenate([np.arange(allx.shape[0]), read_integers(pick(files, ".index"))])
    n = nodes.max() + 1
    features = from_pairs(np.column_stack([nodes, np.arange(len(nodes))])) @ sp.vstack([allx, tx])
    labels = np.full(n, -1)
    labels[nodes] = np.vstack([ally, ty]).argmax(axis=1)
    return Graph(from_lists(neighbours.items(), (n, n)), features), labels


def npy_zip(files: Files) -> Loaded:
    with np.load(pick(files, ".zip")) as archive:
        arrays = {name.rpartition("_")[2]: archive[name] for name in archive.files if "_" in name}
    return _graph(np.argwhere(arrays["adj"]), arrays["feat"], arrays["label"].astype(np.int64))


def acm(files: Files) -> Loaded:
    with ZipFile(files["acm.zip"]) as archive:
        features = np.loadtxt(archive.open("acm/acm.feature"), dtype=np.float32)
        labels = read_integers(archive.open("acm/acm.label"))
        return _graph(read_integers(archive.open("acm/acm_PAP.edge")), features, labels)


def wiki(files: Files) -> Loaded:
    content = read_mat(files)
    return Graph(content["W"].sign(), content["fea"]), content["gnd"].ravel() - 1


def pickled_npz(files: Files) -> Loaded:
    with ZipFile(pick(files, ".npz")) as archive:
        adjacency, features, metadata = (
            read_pickled_npy(archive.open(part)) if part in archive.namelist() else None
            for part in ("adj_matrix.npy", "node_attr.npy", "metadata.npy")
        )
        labels = np.load(archive.open("node_label.npy"))
    assert adjacency is not None
    return Graph(adjacency.sign(), features, feature_names=(metadata or {}).get("attr_names")), numbered(labels)


def geom_gcn(files: Files) -> Loaded:
    header, *lines = pick(files, "feature_label.txt").read_text(encoding="utf-8").splitlines()
    rows = sorted((line.split("\t") for line in lines), key=lambda row: int(row[0]))
    # Actor lists the indices that are set, and says so in its header; the others list every value.
    if "feature_amount" in header:
        features = from_lists((node, values.split(",")) for node, values, _ in rows)
    else:
        features = np.array([values.split(",") for _, values, _ in rows], dtype=np.float32)
    labels = np.array([int(label) for *_, label in rows])
    return _graph(read_integers(pick(files, "edges.txt"), skiprows=1), features, labels)


def blogcatalog(files: Files) -> Loaded:
    edges, words, labels = (read_integers(pick(files, ending)) for ending in (".edge", ".node", ".label"))
    return _graph(edges, from_pairs(words), labels - 1)


def facebook_pages(files: Files) -> Loaded:
    with files["facebook_target.csv"].open(encoding="utf-8", newline="") as table:
        labels = numbered([row["page_type"] for row in csv.DictReader(table)])
    features = from_lists(json.loads(files["facebook.json"].read_bytes()).items())
    return _graph(read_integers(files["facebook_edges.csv"], delimiter=",", skiprows=1), features, labels)


def karate_club(files: Files) -> Loaded:
    def pairs(part: str) -> np.ndarray:
        return read_integers(files[f"{part}.csv"], delimiter=",", skiprows=1, usecols=(0, 1))

    features = from_pairs(pairs("features")) if "features.csv" in files else None
    return _graph(pairs("edges"), features, pairs("target")[:, 1])


def plain_npz(files: Files) -> Loaded:
    with np.load(pick(files, ".npz")) as arrays:
        return _graph(arrays["edges"], arrays["node_features"], arrays["node_labels"])


def sdcn(files: Files) -> Loaded:
    return _graph(read_integers(pick(files, "graph.txt")), None, numbered(read_integers(pick(files, "label.txt"))))


def gml(files: Files) -> Loaded:
    text = pick(files, ".gml").read_text(encoding="utf-8")
    return _graph(
        re.findall(r"source (\d+)\s+target (\d+)", text), None, numbered(re.findall(r'\bgt "?([^"\s]+)', text))
    )


def facebook100(files: Files) -> Loaded:
    """The class is the year, if 2% of the people share it. Features are other values that five people share."""
    content = read_mat(files)
    *before, years, school = content["local_info"].astype(np.int64).T

    def common(column: np.ndarray, least: float) -> np.ndarray:
        return np.flatnonzero(np.bincount(column)[1:] >= least) + 1

    features = np.hstack([column[:, None] == common(column, 5) for column in (*before, school)])
    return Graph(content["A"].sign(), features), numbered(years, np.isin(years, common(years, 0.02 * len(years))))


def osmfish(files: Files) -> Loaded:
    """Each cell is joined to its six nearest in the tissue."""
    import pandas as pd
    from scipy.spatial import cKDTree

    counts, places, cells = (
        pd.read_csv(pick(files, f"{part}.txt"), sep="\t", index_col=0)
        for part in ("expression", "coordinates", "metadata")
    )
    nearest = cKDTree(places.to_numpy()).query(places.to_numpy(), 7)[1]  # KDTree would break ties another way
    regions = cells.Region[counts.columns].to_numpy(str)
    graph = Graph(from_lists(enumerate(nearest)), log_counts(counts.to_numpy().T), feature_names=counts.index)
    return graph, numbered(regions, regions != "Excluded")
