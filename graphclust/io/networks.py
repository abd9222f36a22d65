"""NetworkX and igraph graphs, as a frame of nodes and one of edges."""

import sys
from typing import Any, NamedTuple

import pandas as pd

# Editors write these for every node. Alone, x and y or size may as well be measurements.
_DRAWING = {"x", "y", "z", "size", "r", "g", "b", "color", "colour", "shape", "vx", "vy", "fx", "fy", "index"}
_NESTED_DRAWING = ("viz", "graphics")


class Network(NamedTuple):
    nodes: pd.DataFrame  # their attributes, by id, in the graph's own order
    edges: pd.DataFrame  # source and target, as positions among the nodes, and attributes

    def drawing(self) -> list[Any]:
        """The nodes' attributes that only say how to draw them."""
        found = {str(column).lower() for column in self.nodes} & _DRAWING
        drawn = {"x", "y"} < found - {"z"} or {"r", "g", "b"} <= found
        return [c for c in self.nodes if c in _NESTED_DRAWING or (drawn and str(c).lower() in found)]


def is_a(source: Any, module: str, name: str) -> bool:
    """Imports nothing: an object's own library is already loaded."""
    return module in sys.modules and isinstance(source, getattr(sys.modules[module], name))


def as_network(graph: Any) -> Network | None:
    if is_a(graph, "networkx", "Graph"):
        index, position = pd.Index(list(graph), dtype=object, tupleize_cols=False), {n: i for i, n in enumerate(graph)}
        nodes = pd.DataFrame([attributes for _, attributes in graph.nodes(data=True)], index=index)
        rows = [more | {"source": position[a], "target": position[b]} for a, b, more in graph.edges(data=True)]
        edges = pd.DataFrame(rows or {"source": [], "target": []})
        return Network(
            nodes.fillna(graph.graph.get("node_default", {})), edges.fillna(graph.graph.get("edge_default", {}))
        )
    if is_a(graph, "igraph", "Graph"):
        nodes = graph.get_vertex_dataframe().rename_axis(None)
        edges = pd.DataFrame(graph.get_edgelist(), columns=["source", "target"])
        named = "name" in nodes and nodes["name"].is_unique and nodes["name"].notna().all()
        more = {name: graph.es[name] for name in graph.es.attributes() if name not in edges}
        return Network(nodes.set_index("name") if named else nodes, edges.assign(**more))
    return None
