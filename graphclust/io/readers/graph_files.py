"""Files that hold a whole graph. NetworkX reads GraphML and GEXF, and igraph reads GML and Pajek."""

import html
import re
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import pandas as pd

from graphclust.errors import from_extra
from graphclust.io.networks import OWN_NAME, Network, as_network, drawing
from graphclust.io.readers.content import Content, Parts, from_frame
from graphclust.io.readers.delimited import read_text
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular.roles import WEIGHT
from graphclust.io.tabular.table import listing, name_key

MEMORY_PER_BYTE = 30  # XML becomes Python objects
_NAMES = ("label", "name", "value")  # under which writers repeat a node's id


def read_graph(source: Source, dialect: Dialect) -> Content | Parts:
    if source.suffix in (".graphml", ".gexf"):
        with from_extra("formats", "A GraphML or GEXF file"):
            import networkx as nx

        with source.open(MEMORY_PER_BYTE) as stream:
            graph = (nx.read_gexf if source.suffix == ".gexf" else nx.read_graphml)(stream)
    else:
        text = source.utf8(dialect.encoding, MEMORY_PER_BYTE)
        if source.suffix == ".net" and not re.search(rb"(?i)\*vertices", text):  # plain edge lists go by it too
            return read_text(source, dialect)
        graph = _by_igraph(text, "gml" if source.suffix == ".gml" else "pajek")
    network = as_network(graph)
    assert network is not None
    return parts_of(network, str(source), dialect)


def _by_igraph(text: bytes, kind: str) -> Any:
    """NetworkX refuses GML with a repeated edge or label, and misreads Pajek's lists of neighbours."""
    import igraph

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):  # of nested drawing attributes
        file = Path(folder, "graph")  # igraph needs a real file
        file.write_bytes(text)
        graph = igraph.Graph.Read(str(file), kind)
    for name in graph.vs.attributes():
        if kind == "gml":  # it writes other alphabets as &#235;
            graph.vs[name] = [html.unescape(cell) if isinstance(cell, str) else cell for cell in graph.vs[name]]
        elif name != "name":  # all else that Pajek says of a node is how to draw it
            del graph.vs[name]
    names = (graph.vs[name] for name in ("label", "name", "id") if name in graph.vs.attributes())
    numbers = range(1, graph.vcount() + 1)
    graph.vs[OWN_NAME] = next((cells for cells in names if len(set(cells) - {""}) == len(cells)), numbers)
    return graph


def parts_of(network: Network, name: str, dialect: Dialect) -> Parts:
    """The edges, by their nodes' ids, and the nodes. An edge without a weight weighs 1."""
    drawn = [] if dialect.drawing else drawing(network.nodes.columns)
    ids = pd.Index(list(map(str, network.nodes.index)), name="id")
    ids_again = [c for c, cells in network.nodes.items() if c in _NAMES and cells.astype(str).eq(ids).all()]
    nodes = network.nodes.drop(columns=["id", *drawn, *ids_again], errors="ignore").set_axis(ids)
    edges = network.edges.fillna({column: 1 for column in network.edges if name_key(column) in WEIGHT})
    edges = edges.assign(**{end: nodes.index[edges[end].astype(int)] for end in ("source", "target")})
    note = f"{name}: left out as drawing (drawing=true keeps them): {listing(drawn)}" if drawn else ""
    frames = {"edges": edges, "features": nodes}
    return {role: replace(from_frame(frame, name), note=note) for role, frame in frames.items() if len(frame)}
