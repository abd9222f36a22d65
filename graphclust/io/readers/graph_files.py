"""Files that hold a whole graph. NetworkX reads GraphML and GEXF, and igraph reads GML and Pajek."""

import html
import warnings
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from graphclust.io.networks import Network, as_network
from graphclust.io.readers.content import Parts, from_frame
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular.roles import WEIGHT
from graphclust.io.tabular.table import listing, name_key

MEMORY_PER_BYTE = 30  # XML becomes Python objects
_NAMES = ("label", "name", "value")  # under which writers repeat a node's id


def read_graph(source: Source, dialect: Dialect) -> Parts:
    if source.suffix not in (".graphml", ".gexf"):
        return parts_of(_by_igraph(source, dialect), str(source), dialect)
    import networkx as nx

    with source.open(MEMORY_PER_BYTE) as stream:
        network = as_network((nx.read_gexf if source.suffix == ".gexf" else nx.read_graphml)(stream))
    assert network is not None
    return parts_of(network, str(source), dialect)


def _by_igraph(source: Source, dialect: Dialect) -> Network:
    """NetworkX refuses GML with a repeated edge or label, and misreads Pajek's lists of neighbours."""
    import igraph

    with TemporaryDirectory() as folder, warnings.catch_warnings(action="ignore"):  # of nested drawing attributes
        file = Path(folder, "graph")  # igraph needs a real file
        file.write_bytes(source.utf8(dialect.encoding, MEMORY_PER_BYTE))
        graph = igraph.Graph.Read(str(file), "gml" if source.suffix == ".gml" else "pajek")
    if source.suffix == ".gml":
        for name in graph.vs.attributes():  # GML writes other alphabets as &#235;
            graph.vs[name] = [html.unescape(cell) if isinstance(cell, str) else cell for cell in graph.vs[name]]
        names = [graph.vs[name] for name in ("label", "name", "id") if name in graph.vs.attributes()]
        ids = next(cells for cells in names if len(set(cells) - {""}) == len(cells))
    else:  # all that Pajek says of a node, but for its name, is how to draw it
        named = [graph.vs[name] for name in ("name", "id") if name in graph.vs.attributes()]
        ids = next((cells for cells in named if len(set(cells) - {""}) == len(cells)), range(1, graph.vcount() + 1))
        for name in set(graph.vs.attributes()) - {"name"}:
            del graph.vs[name]
    network = as_network(graph)
    assert network is not None
    return Network(network.nodes.set_axis(list(ids)), network.edges)


def parts_of(network: Network, name: str, dialect: Dialect) -> Parts:
    """The edges, by their nodes' ids, and the nodes. An edge without a weight weighs 1."""
    drawing = [] if dialect.drawing else network.drawing()
    ids = network.nodes.index.astype(str)
    ids_again = [c for c, cells in network.nodes.items() if c in _NAMES and cells.astype(str).eq(ids).all()]
    nodes = network.nodes.drop(columns=["id", *drawing, *ids_again], errors="ignore").rename_axis("id")
    edges = network.edges.fillna({column: 1 for column in network.edges if name_key(column) in WEIGHT})
    edges = edges.assign(**{end: nodes.index[edges[end].astype(int)] for end in ("source", "target")})
    note = f"{name}: left out as drawing (drawing=true keeps them): {listing(drawing)}" if drawing else ""
    frames = {"edges": edges, "features": nodes}
    return {role: replace(from_frame(frame, name), note=note) for role, frame in frames.items() if len(frame)}
