"""Readers for the catalogue's graphs and vectors, one for each upstream layout."""

import csv
import json
from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Any, TypeAlias
from zipfile import ZipFile

import numpy as np
import scipy.sparse as sp

from graphclust.data import Data, Graph
from graphclust.datasets.safe_pickle import read_pickle, read_pickled_npy

Files: TypeAlias = dict[str, Path]
Loaded: TypeAlias = tuple[Data, np.ndarray]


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
    from scipy.io import loadmat

    content = loadmat(files["wiki.mat"], spmatrix=False)
    return Graph(content["W"].sign(), content["fea"]), content["gnd"].ravel() - 1


def pickled_npz(files: Files) -> Loaded:
    with ZipFile(pick(files, ".npz")) as archive:
        adjacency, features, metadata = (
            read_pickled_npy(archive.open(f"{part}.npy")) for part in ("adj_matrix", "node_attr", "metadata")
        )
        labels = np.load(archive.open("node_label.npy"))
    return Graph(adjacency.sign(), features, feature_names=metadata.get("attr_names")), labels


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
        labels = np.unique([row["page_type"] for row in csv.DictReader(table)], return_inverse=True)[1]
    features = from_lists(json.loads(files["facebook.json"].read_bytes()).items())
    return _graph(read_integers(files["facebook_edges.csv"], delimiter=",", skiprows=1), features, labels)


def twitch(files: Files) -> Loaded:
    edges, features, labels = (
        read_integers(files[f"{part}.csv"], delimiter=",", skiprows=1, usecols=(0, 1))
        for part in ("edges", "features", "target")
    )
    return _graph(edges, from_pairs(features), labels[:, 1])


def usps(files: Files) -> Loaded:
    import h5py

    with h5py.File(files["usps.h5"]) as content:
        features, labels = (
            np.concatenate([content["train"][part], content["test"][part]]) for part in ("data", "target")
        )
    return Graph(None, features), labels


def pendigits(files: Files) -> Loaded:
    table = np.vstack([read_integers(pick(files, ending), delimiter=",") for ending in (".tra", ".tes")])
    return Graph(None, table[:, :-1]), table[:, -1]
