"""Readers for the catalogue's vectors, one for each upstream layout."""

import h5py
import numpy as np

from graphclust.data import Graph
from graphclust.datasets.graph_sources import Files, Loaded, log_counts, numbered, pick, read_integers, read_mat

GENES = 2000


def usps(files: Files) -> Loaded:
    with h5py.File(files["usps.h5"]) as content:
        features, labels = (
            np.concatenate([content["train"][part], content["test"][part]]) for part in ("data", "target")
        )
    return Graph(None, features), labels


def pendigits(files: Files) -> Loaded:
    table = np.vstack([read_integers(pick(files, ending), delimiter=",") for ending in (".tra", ".tes")])
    return Graph(None, table[:, :-1]), table[:, -1]


def scikit_feature(files: Files) -> Loaded:
    content = read_mat(files)
    return Graph(None, content["X"]), numbered(content["Y"])


def classic3(files: Files) -> Loaded:
    content = read_mat(files)
    return Graph(None, content["A"]), numbered(content["labels"])


def ecoli(files: Files) -> Loaded:
    x = np.loadtxt(files["ecoli.data.gz"])
    return Graph(None, (x - x.mean(0)) / x.std(0)), numbered(read_integers(files["ecoli.labels0.gz"]))


def letter(files: Files) -> Loaded:
    lines = files["letter.arff"].read_text(encoding="utf-8").splitlines()
    table = np.array([line.split(",") for line in lines if line.strip() and line[0] not in "%@"])
    return Graph(None, table[:, :-1].astype(np.float32)), numbered(table[:, -1])


def mouse_bladder(files: Files) -> Loaded:
    """The genes that vary most, in the file's order."""
    with h5py.File(pick(files, ".h5")) as content:
        x, labels = log_counts(content["X"][:]), numbered(content["Y"][:])
    return Graph(None, x[:, np.sort(x.var(0).argsort()[-GENES:])]), labels
