"""Readers for the catalogue's documents, whose texts become features as those of a user's table do."""

from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data import Graph
from graphclust.datasets.graph_sources import Files, Loaded, from_pairs, numbered, pick, read_integers
from graphclust.io.tabular.encoding import Hints, attach, encode
from graphclust.io.tabular.table import Table, to_texts

Encoder = str | bool | None


def _lines(file: Path) -> list[str]:
    """`splitlines` would also split at the paragraph signs within texts."""
    return file.read_bytes().decode().replace("\r", "").removesuffix("\n").split("\n")


def _documents(text_encoder: Encoder, texts: Any, edges: Any = None) -> Graph:
    n = len(texts)
    encoded = encode(
        Table("the texts", {"text": to_texts(texts)}, np.arange(n)), Hints({"text": "words"}, text_encoder=text_encoder)
    )
    adjacency: sp.csr_array | None = None if edges is None else from_pairs(edges, (n, n))
    return attach(Graph(adjacency, encoded.features), encoded)


def cora(files: Files, text_encoder: Encoder = None) -> Loaded:
    labels = np.array([int(line.strip() or -1) for line in _lines(files["group.txt"])])
    return _documents(text_encoder, _lines(files["data.txt"]), read_integers(files["graph.txt"])), labels


def m10(files: Files, text_encoder: Encoder = None) -> Loaded:
    """Only the links between labelled papers are kept."""
    labels, texts, links = (
        [line.partition(" ") for line in _lines(files[f"{part}.txt"])] for part in ("labels", "docs", "adjedges")
    )
    row = {paper: number for number, (paper, _, _) in enumerate(labels)}
    edges = [(row[paper], row[other]) for paper, _, others in links for other in others.split() if other in row]
    return _documents(text_encoder, [text for *_, text in texts], edges), numbered([int(label) for *_, label in labels])


def stackoverflow(files: Files, text_encoder: Encoder = None) -> Loaded:
    rows = [line.partition("\t") for line in _lines(pick(files, "_text"))]
    return _documents(text_encoder, [text.strip() for *_, text in rows]), numbered([int(label) for label, *_ in rows])


def reuters(files: Files, text_encoder: Encoder = None) -> Loaded:
    return _documents(text_encoder, _lines(files["R8.clean.txt"])), numbered(
        [line.split("\t")[2] for line in _lines(files["R8.txt"])]
    )
