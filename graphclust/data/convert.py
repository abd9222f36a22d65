"""The conversions that let every model run on every kind of data. The clustered items stay the same."""

from collections.abc import Callable
from typing import Literal

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects
from graphclust.data.validation import like_counts
from graphclust.errors import InputError
from graphclust.ops.dense import Matrix, to_matrix
from graphclust.ops.device import CPU, float32_default
from graphclust.ops.diffusion import Walk, graph_walk, hypergraph_walk
from graphclust.ops.hashing import copies
from graphclust.ops.knn import choices, choices_of_copies, nearest_neighbours, undirected
from graphclust.ops.reduction import Projection, reduce
from graphclust.ops.reuse import reused
from graphclust.ops.sparse import Sparse
from graphclust.parameters import check_value

type Hyperedges = Literal["auto", "neighbourhoods", "knn", "attributes"]
type Similar = Callable[[], Sparse]  # gives the directed graph from each item to its nearest

COMPONENTS, NEIGHBOURS = 128, 10
# The weight of a pair that only one side chose. Where the kNN graph is all there is, such pairs are the
# bridges over which long walks leak between clusters. Beside real edges, walks are short and need them.
ONE_SIDED_ALONE, ONE_SIDED_BESIDE_EDGES = 0.05, 0.5
# With more items, fewer axes are kept, so that the working copies together are about as large as the data.
FULL_WIDTH_UP_TO, LEAST_WIDTH = 1_000_000, 32
MEASURED_AXES = 32  # of plain measurements, the further axes mostly add noise to distances


def as_points(data: Data, components: int = COMPONENTS, device: torch.device = CPU) -> tuple[Tensor, Projection]:
    """The items' reduced features, and the projection that gave them. Do not write to either."""

    def compute() -> tuple[Tensor, Projection]:
        width = min(components, max(components * FULL_WIDTH_UP_TO // data.n_items, components // 4, LEAST_WIDTH))
        features = data.feature_matrix(data.feature_layout())
        columns = [(c.width, c.kind == "levels" and not c.steered) for c in data.columns if data.is_vectors]
        with float32_default():
            return reduce(
                to_matrix(features, device),
                width,
                like_counts(features),
                columns,
                any(c.steered for c in data.columns),
            )

    return reused(("points", data, components, device), compute)


def compared(data: Data, points: Tensor, projection: Projection) -> Tensor:
    """The axes of the data's reduced `points` on which nearest neighbours are found."""
    return points[:, :MEASURED_AXES] if data.is_vectors and "idf" not in projection else points


def distinct_items(data: Data) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of items with equal features, and each item's position among those."""
    return reused(("distinct", data), lambda: copies(data.feature_matrix(data.feature_layout())))


def nearest_items(data: Data, count: int, components: int | None, device: torch.device = CPU) -> tuple[Sparse, float]:
    """Each item's nearest in the reduced features (raw if `components` is None), and the longest squared distance."""

    def search() -> tuple[Sparse, float]:
        x: Matrix
        first, position = distinct_items(data)
        if components:
            x = compared(data, *as_points(data, components, device))
        else:
            x = to_matrix(data.feature_matrix(data.feature_layout()), device)
        # Copies of a row would choose only one another, and become an island.
        distinct = x if len(first) == len(x) else x[torch.from_numpy(first)]
        found, distances = nearest_neighbours(distinct, min(count, len(first) // 4))
        finite = distances.isfinite()
        reach = float(distances[finite].max()) if finite.any() else 0.0
        return choices(found, finite) if distinct is x else choices_of_copies(found, finite, position), reach

    with float32_default():
        return reused(("nearest", data, count, components, device), search)


def as_walk(data: Data, device: torch.device = CPU) -> Walk:
    """The random walk on the data's own edges or groups."""

    def make() -> Walk:
        links = data.links()
        if data.link_kind == "edges":
            return graph_walk(Sparse.sharing(links, device))
        return hypergraph_walk(Sparse.sharing(links, device), Sparse.sharing(links.T.tocsr().sign(), device))

    return reused(("walk", data, device), make)


def as_edges(data: Data, neighbours: int = NEIGHBOURS, device: torch.device = CPU) -> Sparse:
    """The data's adjacency: its own, its groups' expansion, or the features' kNN graph."""
    if data.is_vectors:
        return undirected(nearest_items(data, neighbours, COMPONENTS, device)[0], ONE_SIDED_ALONE)
    return Sparse.from_scipy(data.edges(), device)


def in_canonical_order(data: Data) -> tuple[Data, np.ndarray]:
    """The data in an order that its own order does not affect, and each item's row in that."""

    def compute() -> tuple[Data, np.ndarray]:
        if data.n_items > FULL_WIDTH_UP_TO:  # it would take a second copy
            return data, np.arange(data.n_items)
        order = data.canonical_order()
        return data.take(order), order.argsort()

    return reused(("ordered", data), compute)


def as_graph(data: Data) -> Graph:
    """Converts any container to a graph with edges.

    Vectors are linked to their nearest neighbours. The members of a hyperedge or an object become a clique or, if there
    are more than nine, a ring in which each has eight neighbours.

    Parameters
    ----------
    data : Graph, Hypergraph or Interactions
        The items.

    Returns
    -------
    Graph
        The same items, with an adjacency.

    Examples
    --------
    >>> from graphclust import Hypergraph
    >>> from graphclust.data.convert import as_graph
    >>> as_graph(Hypergraph([[1], [1], [1]])).adjacency.nnz
    6
    """
    if isinstance(data, Graph) and not data.is_vectors:
        return data
    with float32_default():
        return Graph(as_edges(data).to_scipy(), data.own_features(), ids=data.ids)


def hyperedges_of(data: Data, source: Hyperedges, similar: Similar) -> sp.csr_array:
    """The weighted incidence of `as_hypergraph`."""
    check_value("source of hyperedges", source, Hyperedges)
    if source == "auto" and data.link_kind in ("hyperedges", "objects"):
        return data.links()
    if source == "attributes":
        if (features := data.own_features()) is None:
            raise InputError("Hyperedges cannot be built from attributes, since the data has no features.")
        return sp.csr_array(features > 0, dtype=np.float32)
    around = similar().to_scipy().T if source == "knn" or data.is_vectors else data.edges()
    return sp.csr_array((around + sp.eye_array(data.n_items)) > 0, dtype=np.float32)


def as_hypergraph(data: Data, source: Hyperedges = "auto", neighbours: int = NEIGHBOURS) -> Hypergraph:
    """Converts any container to a hypergraph.

    Parameters
    ----------
    data : Graph, Hypergraph or Interactions
        The items.
    source : str
        Where the hyperedges come from, as for the parameter `hyperedges` of `HyperGCN`.
    neighbours : int
        The number of nearest neighbours in a hyperedge that is made from the features.

    Returns
    -------
    Hypergraph
        The same items, with hyperedges.

    Examples
    --------
    >>> from graphclust import Graph
    >>> from graphclust.data.convert import as_hypergraph
    >>> as_hypergraph(Graph([[0, 1], [1, 0]])).incidence.shape
    (2, 2)
    """
    if source == "auto" and isinstance(data, Hypergraph):
        return data
    return Hypergraph(hyperedges_of(data, source, _similar(data, neighbours)), data.own_features(), ids=data.ids)


def as_interactions(data: Data, similar: Similar | None = None) -> Interactions:
    """Converts any container to interactions. Each node becomes one, among its hyperedges or the nodes around it.

    Parameters
    ----------
    data : Graph, Hypergraph or Interactions
        The items.
    similar : function
        Gives the graph of nearest neighbours, where that is at hand.

    Returns
    -------
    Interactions
        The same items, with objects.

    Examples
    --------
    >>> from graphclust import Hypergraph
    >>> from graphclust.data.convert import as_interactions
    >>> as_interactions(Hypergraph([[1], [1], [1]])).n_items
    3
    """
    if isinstance(data, Interactions):
        return data
    groups = data.groups() or {"near": (hyperedges_of(data, "auto", similar or _similar(data)), data.ids)}
    objects = {kind: Objects(incidence, ids=names) for kind, (incidence, names) in groups.items()}
    return Interactions(objects, data.features, ids=data.ids, feature_names=data.feature_names)


def _similar(data: Data, count: int = NEIGHBOURS) -> Similar:
    return lambda: nearest_items(data, count, COMPONENTS)[0]
