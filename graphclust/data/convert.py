"""The conversions that let every model run on every kind of data. The clustered items stay the same."""

from typing import Literal, TypeAlias, get_args

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects, is_vectors
from graphclust.data.reduction import COMPONENTS, incidence_of, own_features, raw_features, reduced_features
from graphclust.errors import InputError, unknown
from graphclust.ops.knn import nearest_neighbours, neighbour_graph
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse

Hyperedges: TypeAlias = Literal["auto", "neighbourhoods", "knn", "attributes"]

NEIGHBOURS = 10
# The weight of a pair that only one side chose. Where the kNN graph is all there is, such pairs are the
# bridges over which long walks leak between clusters. Beside real edges, walks are short and need them.
ONE_SIDED_ALONE, ONE_SIDED_BESIDE_EDGES = 0.05, 0.5
MEASURED_AXES = 32  # of plain measurements, the further axes mostly add noise to distances
CLIQUE_UP_TO = 9


def on_manifold(data: Data, learned: Learned) -> bool:
    """Whether the data, once reduced with `learned`, is plain measurements, whose nearest items are truly near."""
    return is_vectors(data) and not learned.tensors["like_counts"]


def similar_items(data: Data, learned: Learned, count: int, components: int | None) -> tuple[Tensor, Tensor]:
    """Each item's nearest in the reduced features (raw if `components` is None), and which to link."""

    def search(learned: Learned) -> tuple[Tensor, Tensor]:
        x = reduced_features(data, learned, components) if components else raw_features(data, learned)
        if components and on_manifold(data, learned):
            x = x.to_dense()[:, :MEASURED_AXES]
        # In a small batch of new items, the nearest are strangers. So take fewer, and none from further
        # away than any neighbour was while fitting.
        fitted = int(learned.recall("items", lambda: torch.tensor(len(x))))
        found, distances = nearest_neighbours(x, min(count, fitted // 4, 4 * count * len(x) // fitted))
        if not found.numel():
            return found, found >= 0
        reach = learned.recall(f"reach_{components}", lambda: distances.nan_to_num(posinf=0).max() * 1.001)
        return found, distances <= reach

    return learned.shared(("similar", data, count, components), search)


def graph_links(
    data: Data, learned: Learned, neighbours: int = NEIGHBOURS, components: int | None = COMPONENTS
) -> Sparse:
    """The data's adjacency on the device: its own, its groups' expansion, or the features' kNN graph."""
    if is_vectors(data):
        return similarity_graph(data, learned, neighbours, components)
    adjacency = data.adjacency if isinstance(data, Graph) else _expanded(weighted_incidence(data))
    return Sparse.from_scipy(adjacency, learned.device)


def similarity_graph(data: Data, learned: Learned, neighbours: int, components: int | None) -> Sparse:
    found, kept = similar_items(data, learned, neighbours, components)
    one_sided = ONE_SIDED_ALONE if is_vectors(data) else ONE_SIDED_BESIDE_EDGES
    return neighbour_graph(found, kept, one_sided if components else 1.0)


def as_graph(data: Data) -> Graph:
    """`data` as a graph with an adjacency."""
    if isinstance(data, Graph) and not is_vectors(data):
        return data
    return Graph(graph_links(data, Learned()).to_scipy(), own_features(data), ids=data.ids)


def weighted_incidence(data: Hypergraph | Interactions) -> sp.csr_array:
    """Items x groups, where each entry holds its group's weight."""
    incidence = incidence_of(data)
    return incidence @ sp.diags_array(data.weights) if isinstance(data, Hypergraph) else incidence


def hyperedges_of(
    data: Data, learned: Learned, source: Hyperedges = "auto", neighbours: int = NEIGHBOURS
) -> sp.csr_array:
    """The weighted incidence of `as_hypergraph`."""
    if source not in get_args(Hyperedges):
        raise unknown("source of hyperedges", source, get_args(Hyperedges))
    if source == "auto" and not isinstance(data, Graph):
        return weighted_incidence(data)
    if source == "attributes":
        features = own_features(data)
        if features is None:
            raise InputError("Hyperedges cannot be built from attributes, since the data has no features.")
        return sp.csr_array(features > 0, dtype=np.float32)
    if source == "knn" or is_vectors(data):
        found, kept = similar_items(data, learned, neighbours, COMPONENTS)
        around = Sparse.from_table(found, kept.float(), data.n_items).to_scipy().T
    else:
        around = as_graph(data).adjacency
    return sp.csr_array((around + sp.eye_array(data.n_items)) > 0, dtype=np.float32)


def as_hypergraph(data: Data, source: Hyperedges = "auto", neighbours: int = NEIGHBOURS) -> Hypergraph:
    """`data` as a hypergraph.

    `neighbourhoods` and `knn` make hyperedge i of item i and those around it, and `attributes` makes one
    of the items that have each attribute. `auto` keeps the data's own groups (an interaction's objects
    become hyperedges), and otherwise takes neighbourhoods, or kNN where there are no edges.
    """
    if source == "auto" and isinstance(data, Hypergraph):
        return data
    return Hypergraph(hyperedges_of(data, Learned(), source, neighbours), own_features(data), ids=data.ids)


def as_interactions(data: Data, learned: Learned | None = None) -> Interactions:
    """`data` as interactions: each node is one, among its hyperedges or the nodes around it."""
    if isinstance(data, Interactions):
        return data
    incidence = hyperedges_of(data, learned or Learned())
    kind, names = ("hyperedge", data.hyperedge_names) if isinstance(data, Hypergraph) else ("near", data.ids)
    objects = {kind: Objects(incidence, ids=names)}
    return Interactions(objects, data.features, ids=data.ids, feature_names=data.feature_names)


def _expanded(incidence: sp.csr_array) -> sp.csr_array:
    """An adjacency in which each member spreads its hyperedge's weight over other members.

    A small hyperedge becomes a clique. A larger one would cost its square, so its members stand in a
    ring, in a fixed random order, and each is joined to the next few.
    """
    members = incidence.tocsc()
    sizes = np.diff(members.indptr)
    group = np.repeat(np.arange(len(sizes)), sizes)
    nodes, size, start = members.indices, sizes[group], members.indptr[group]
    if sizes.max(initial=0) > CLIQUE_UP_TO:
        nodes = nodes[np.argsort(group + np.random.default_rng(0).random(len(group)) / 2)]
    place = np.arange(len(group)) - start
    share = (members.data / np.clip(size - 1, 1, CLIQUE_UP_TO - 1)).astype(np.float32)
    adjacency = sp.csr_array((incidence.shape[0],) * 2, dtype=np.float32)
    for step in range(1, CLIQUE_UP_TO // 2 + 1):
        # Half-way round the ring, a pair is met from both ends.
        at = (2 * step < size) | ((2 * step == size) & (place < step))
        partners = nodes[(start + (place + step) % size)[at]]
        adjacency += sp.csr_array((share[at], (nodes[at], partners)), shape=adjacency.shape)
    return adjacency + adjacency.T
