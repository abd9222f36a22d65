"""NetworkX and igraph graphs, as a frame of nodes and one of edges."""

import sys
from collections.abc import Collection
from typing import Any, NamedTuple

import pandas as pd

# Editors write one of these sets for every node. Alone, x and y, or r, g and b, may as well be measurements.
_DRAWN_WITH = ({"size"}, {"color"}, {"colour"}, {"r", "g", "b"}, {"index", "vx", "vy"})
_NESTED_DRAWING = ("viz", "graphics")
OWN_NAME = "_nx_name"  # the attribute in which igraph keeps the ids of a graph that it did not make


class Network(NamedTuple):
    nodes: pd.DataFrame  # their attributes, by id, in the graph's own order
    edges: pd.DataFrame  # source and target, as positions among the nodes, and attributes
    directed: bool = True  # false where the graph says that it is not


def drawing(columns: Collection[Any]) -> list[Any]:
    """The nodes' attributes that only say how to draw them."""
    names = {str(column).lower() for column in columns}
    found = {name for group in _DRAWN_WITH if group | {"x", "y"} <= names for name in group}
    found |= {"x", "y", "z", "shape", "fx", "fy"} if found else set()
    return [column for column in columns if column in _NESTED_DRAWING or str(column).lower() in found]


def is_a(source: Any, module: str, name: str) -> bool:
    """Imports nothing: an object's own library is already loaded."""
    return isinstance(source, getattr(sys.modules.get(module), name, ()))


def as_network(graph: Any) -> Network | None:
    if is_a(graph, "networkx", "Graph"):
        index, position = pd.Index(list(graph), dtype=object, tupleize_cols=False), {n: i for i, n in enumerate(graph)}
        nodes = pd.DataFrame([attributes for _, attributes in graph.nodes(data=True)], index=index)
        rows = [more | {"source": position[a], "target": position[b]} for a, b, more in graph.edges(data=True)]
        edges = pd.DataFrame(rows or {"source": [], "target": []})
        return Network(
            nodes.fillna(graph.graph.get("node_default", {})),
            edges.fillna(graph.graph.get("edge_default", {})),
            graph.is_directed(),
        )
    if is_a(graph, "igraph", "Graph"):
        nodes = graph.get_vertex_dataframe().rename_axis(None)
        edges = pd.DataFrame(graph.get_edgelist(), columns=["source", "target"])
        names = (name for name in (OWN_NAME, "name") if name in nodes)
        named = next((name for name in names if nodes[name].is_unique and nodes[name].notna().all()), None)
        more = {name: graph.es[name] for name in graph.es.attributes() if name not in edges}
        return Network(nodes.set_index(named) if named else nodes, edges.assign(**more), graph.is_directed())
    return None
