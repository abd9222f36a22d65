"""PyG's `Data` and `HeteroData` as containers. Only structure and `x` are read, never `y` or a mask."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch_geometric.data import HeteroData

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects
from graphclust.data.validation import check_weights
from graphclust.errors import InputError, unknown


def from_pyg(source: Any, node_type: str | None = None) -> Data:
    """Converts PyG's data to a container. Its labels `y` are never read.

    Parameters
    ----------
    source : torch_geometric.data.Data or HeteroData
        The graph.
    node_type : str
        The type of a heterogeneous graph's nodes that is clustered. Their neighbours become their objects. By default,
        it is the type that has a `y`, or else the one that is related to the most others.

    Returns
    -------
    Graph, Hypergraph or Interactions
        The container.

    Examples
    --------
    >>> import torch
    >>> from torch_geometric.data import Data
    >>> from graphclust.data.pyg import from_pyg
    >>> from_pyg(Data(x=torch.eye(3), edge_index=torch.tensor([[0, 1], [1, 2]])))
    Graph(3 nodes, 2 edges, 3 features)
    """
    if isinstance(source, HeteroData):
        return _from_hetero(source, clustered_type(source, node_type))
    n = source.num_nodes
    if not n:
        raise InputError("The PyG Data has no nodes.")
    # HyperGraphData keeps its memberships in edge_index.
    key = "edge_index" if type(source).__name__ == "HyperGraphData" else "hyperedge_index"
    if key in source:
        incidence = _matrix(source[key], None, (n, int(source[key][1].max()) + 1))
        return Hypergraph(incidence, _features(source), weights=getattr(source, "hyperedge_weight", None))
    return Graph(_links(source, (n, n)), _features(source))


def clustered_type(source: HeteroData, wanted: str | None) -> str:
    """The wanted type, the only one that has a `y`, or the one related to the most others."""
    if wanted is not None:
        if wanted not in source.node_types:
            raise unknown("node type", wanted, source.node_types)
        return wanted
    related = {
        kind: {frozenset((a, b)) for a, _, b in source.edge_types if kind in (a, b)} for kind in source.node_types
    }
    rank = {kind: ("y" in source[kind], len(pairs)) for kind, pairs in related.items()}
    best = [kind for kind in rank if rank[kind] == max(rank.values())]
    if len(best) != 1:
        raise InputError(
            f"Which of the node types {', '.join(best)} is to be clustered? "
            "Pass graphclust.data.pyg.from_pyg(data, node_type), or set dataset.node_type."
        )
    return best[0]


def _from_hetero(source: HeteroData, kind: str) -> Data:
    links: dict[str, sp.csr_array] = {}
    for start, relation, end in source.edge_types:
        shape = (source[start].num_nodes, source[end].num_nodes)
        if kind in (start, end) and (matrix := _links(source[start, relation, end], shape)) is not None:
            other, matrix = (end, matrix) if start == kind else (start, matrix.T)
            links[other] = sp.csr_array(links[other].maximum(matrix) if other in links else matrix)
    if not links.keys() - {kind}:
        return Graph(links.get(kind), _features(source[kind]))
    if kind in links:  # two linked items must share an object, so each takes part in itself
        links[kind] = links[kind] + links[kind].T + sp.eye_array(source[kind].num_nodes)
    objects = {other: Objects(incidence, _features(source[other])) for other, incidence in links.items()}
    return Interactions(objects, _features(source[kind]))


def _features(store: Any) -> Any:
    x = next((store[key] for key in ("x", "pos") if key in store), None)
    return x[:, None] if x is not None and x.ndim == 1 else x


def _links(store: Any, shape: tuple[int, int]) -> sp.csr_array | None:
    if "edge_index" in store:
        return _matrix(store.edge_index, _weights(store), shape)
    if "adj" in store:
        return check_weights(
            store.adj[..., 0] if store.adj.shape[2:] == (1,) else store.adj, "adj"
        )  # as ToDense has it
    return check_weights(store.adj_t, "adj_t").T if "adj_t" in store else None


def _weights(store: Any) -> np.ndarray | None:
    """`from_networkx` calls them `weight`. An `edge_attr` of several columns, signs or types from 0 is no weight."""
    for key in (key for key in ("edge_weight", "weight", "edge_attr") if key in store):
        found = store[key].detach().cpu().float().numpy() if torch.is_tensor(store[key]) else np.asarray(store[key])
        fits = found.dtype.kind in "biuf" and found.size == store.edge_index.shape[1] and (found >= 0).all()
        if key == "edge_weight" or (fits and (key == "weight" or found.all() or (found % 1).any())):
            return found.ravel()
    return None


def _matrix(index: Any, weights: Any, shape: tuple[int, int]) -> sp.csr_array:
    """Repeated pairs add their weights, and count once if there are none."""
    values = np.ones(index.shape[1]) if weights is None else weights
    try:
        matrix = sp.csr_array((values, tuple(index.cpu().numpy())), shape=shape)
    except (TypeError, ValueError) as error:
        raise InputError(f"The PyG edges do not fit {shape[0]} by {shape[1]} nodes: {error}") from None
    return matrix.sign() if weights is None else matrix
