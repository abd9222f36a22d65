"""A hypergraph as a graph, at a cost linear in its memberships."""

import numpy as np
import scipy.sparse as sp

CLIQUE_UP_TO = 9


def clique_expansion(incidence: sp.csr_array) -> sp.csr_array:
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
