"""Datasets that need no download."""

from typing import Literal

import numpy as np
import scipy.sparse as sp

from graphclust.data import Graph, Hypergraph, Interactions
from graphclust.datasets.graph_sources import Loaded, from_pairs
from graphclust.errors import InputError
from graphclust.ops.memory import require_memory
from graphclust.parameters import Count, Rate, Share, Size, Weight

HYPEREDGE_SIZE, BLOCK = 5, 2**16


def digits() -> Loaded:
    from sklearn.datasets import load_digits

    features, labels = load_digits(return_X_y=True)
    return Graph(None, features), labels


def synthetic(
    n_nodes: Size = 2000,
    n_clusters: Size = 5,
    n_features: Count = 64,
    degree: Weight = 10.0,
    homophily: Share = 0.7,
    signal: Weight = 2.0,
    hubs: Rate = 0.0,
    kind: Literal["graph", "hypergraph", "interactions"] = "graph",
    seed: Count = 0,
) -> Loaded:
    """An attributed block model, made in linear time.

    A node has `degree` edges (or memberships) on average. A share `homophily` of them is drawn from its
    own cluster, and the rest from anywhere. Features are unit Gaussian noise around cluster means of
    length `signal`. `hubs`, from 0 up to but not 1, skews degrees towards a power law.
    """
    require_memory(n_nodes * (4.0 * n_features + 40 * degree + 40), f"synthetic with {n_nodes:,} nodes")
    if n_clusters > n_nodes:
        raise InputError("synthetic needs n_clusters <= n_nodes.")
    rng = np.random.default_rng(seed)
    # Slot s belongs to cluster s % n_clusters. Shuffling slots into nodes keeps the order uninformative.
    node_of_slot = rng.permutation(n_nodes)
    labels = np.empty(n_nodes, dtype=np.int64)
    labels[node_of_slot] = np.arange(n_nodes) % n_clusters

    def members(home: np.ndarray, loyalty: float) -> np.ndarray:
        """One node for each entry of `home`: from that cluster with probability `loyalty`."""
        cluster = np.where(rng.random(len(home)) < loyalty, home, rng.integers(n_clusters, size=len(home)))
        size = (n_nodes - cluster + n_clusters - 1) // n_clusters
        rank = (rng.random(len(home)) ** (1 / (1 - hubs)) * size).astype(np.int64)
        return node_of_slot[rank * n_clusters + cluster]

    def groups(memberships: float) -> sp.csr_array:
        count = max(1, int(memberships / HYPEREDGE_SIZE))
        group = np.repeat(np.arange(count), HYPEREDGE_SIZE)
        # Two members share a cluster when both are loyal.
        nodes = members(group % n_clusters, homophily**0.5)
        return from_pairs(np.column_stack([nodes, group]), (n_nodes, count))

    means = rng.standard_normal((n_clusters, n_features), dtype=np.float32)
    means *= signal / np.linalg.norm(means, axis=1, keepdims=True).clip(1e-30)
    features = rng.standard_normal((n_nodes, n_features), dtype=np.float32)
    for first in range(0, n_nodes, BLOCK):
        features[first : first + BLOCK] += means[labels[first : first + BLOCK]]
    features.setflags(write=False)  # so that it is not copied
    if kind == "hypergraph":
        return Hypergraph(groups(n_nodes * degree), features), labels
    if kind == "interactions":
        return Interactions({name: groups(n_nodes * degree / 2) for name in ("user", "item")}, features), labels
    home = rng.integers(n_clusters, size=int(n_nodes * degree / 2))
    ends = [members(home, loyalty).astype(np.int32) for loyalty in (1.0, homophily)]
    edges = sp.csr_array((np.ones(len(home), bool), ends), (n_nodes, n_nodes))
    del home, ends
    return Graph(edges, features, directed=False), labels
