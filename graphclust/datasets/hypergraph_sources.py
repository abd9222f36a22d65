"""Readers for the catalogue's hypergraphs and interactions, one for each upstream layout."""

import csv
from collections.abc import Sequence
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data import Hypergraph, Interactions, Objects
from graphclust.datasets.graph_sources import Files, Loaded, from_lists, from_pairs, numbered, pick, read_integers
from graphclust.datasets.safe_pickle import read_pickle

ZOO_HYPEREDGES = 36  # the seven after these are the classes themselves
IMDB_ACTORS = ("actor_1_name", "actor_2_name", "actor_3_name")
IMDB_CLASSES = ("Action", "Comedy", "Drama")


def hypergcn(files: Files) -> Loaded:
    hyperedges, labels = read_pickle(files["hypergraph.pickle"]), read_pickle(files["labels.pickle"])
    features = read_pickle(files["features.pickle"]) if "features.pickle" in files else None
    members = from_lists(enumerate(hyperedges.values()), (len(hyperedges), len(labels)))
    return Hypergraph(members.T, features), np.array(labels)


def legcn(files: Files, n_hyperedges: int | None = None) -> Loaded:
    table = np.loadtxt(pick(files, ".content"), dtype=np.float32)
    pairs = read_integers(pick(files, ".edges"))
    table = table[np.argsort(table[:, 0])]
    incidence = from_pairs(pairs - [0, len(table)])[:, :n_hyperedges]
    return Hypergraph(incidence, table[:, 1:-1]), numbered(table[:, -1])


def zoo(files: Files) -> Loaded:
    return legcn(files, ZOO_HYPEREDGES)


def hyperedge_lines(files: Files) -> Loaded:
    by_prefix = {name.split("-")[1 if name.startswith("node") else 0]: path for name, path in files.items()}
    labels = read_integers(by_prefix["labels"]) - 1
    lines = by_prefix["hyperedges"].read_text(encoding="utf-8").split()
    members = from_lists(enumerate(line.split(",") for line in lines), (len(lines), len(labels) + 1))
    return Hypergraph(members.T[1:]), labels  # the file counts nodes from 1


def query(files: Files) -> Loaded:
    members, features = (sp.load_npz(files[f"{part}.npz"]) for part in ("hypergraph", "features"))
    return Hypergraph(members.T, features), np.load(files["labels.npy"])


def _of_groups(groups: Sequence[sp.csr_array], features: Any, files: Files) -> Loaded:
    incidence = sp.hstack(groups, format="csc").sign()
    return Hypergraph(incidence[:, incidence.sum(0) > 1], features), np.load(files["labels.npy"])


def aminer(files: Files) -> Loaded:
    """Papers, in a hyperedge for each author and each reference."""
    return _of_groups([from_pairs(read_integers(files[name])) for name in ("pa.txt", "pr.txt")], None, files)


def dblp_four_area(files: Files) -> Loaded:
    """Authors, in a hyperedge for each paper and each venue."""
    authors, venues = (from_pairs(read_integers(files[name])) for name in ("pa.txt", "pc.txt"))
    return _of_groups([authors.T, authors.T @ venues], sp.load_npz(files["a_feat.npz"]), files)


def acm_interactions(files: Files) -> Loaded:
    objects = {
        "author": from_pairs(read_integers(files["pa.txt"])),
        "subject": from_pairs(read_integers(files["ps.txt"])),
    }
    terms = sp.load_npz(files["p_feat.npz"]).sign()
    names = [f"term={column}" for column in range(terms.shape[1])]
    return Interactions(objects, terms, feature_names=names), np.load(files["labels.npy"])


def _by_value(rows: Sequence[Sequence[str]]) -> tuple[sp.csr_array, list[str]]:
    """A binary matrix with a column for each distinct value, and those values."""
    column = {value: index for index, value in enumerate(sorted({value for row in rows for value in row}))}
    return from_lists(enumerate([column[value] for value in row] for row in rows)), list(column)


def imdb_interactions(files: Files) -> Loaded:
    """CIAH's selection: complete rows, each movie once, labelled if it has exactly one of three genres."""
    by_link: dict[str, dict[str, str]] = {}
    with files["movie_metadata.csv"].open(encoding="utf-8", newline="") as table:
        for row in csv.DictReader(table):
            if all(row[column] for column in ("director_name", *IMDB_ACTORS, "plot_keywords")):
                by_link.setdefault(row["movie_imdb_link"], row)
    movies = list(by_link.values())
    objects = {}
    for kind, columns in (("director", ("director_name",)), ("actor", IMDB_ACTORS)):
        incidence, names = _by_value([[movie[column] for column in columns] for movie in movies])
        objects[kind] = Objects(incidence, ids=names)
    keywords, names = _by_value([movie["plot_keywords"].split("|") for movie in movies])
    genres = np.array([[genre in movie["genres"].split("|") for genre in IMDB_CLASSES] for movie in movies])
    data = Interactions(
        objects,
        keywords,
        ids=[link.split("/")[4] for link in by_link],
        feature_names=[f"keyword={name}" for name in names],
    )
    return data, np.where(genres.sum(axis=1) == 1, genres.argmax(axis=1), -1)
