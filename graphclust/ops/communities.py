"""Leiden communities, through igraph."""

import random

import numpy as np
import scipy.sparse as sp


class Communities:
    """Called with a seed, it gives each node's community in a symmetric `adjacency`."""

    def __init__(self, adjacency: sp.csr_array) -> None:
        import igraph

        edges, self.degrees = sp.triu(adjacency, format="coo"), adjacency.sum(1, dtype=float)
        # igraph reads pairs of Python numbers several times as fast as an array.
        self.graph = igraph.Graph(adjacency.shape[0], zip(edges.row.tolist(), edges.col.tolist(), strict=True))
        self.weights = edges.data.tolist()
        self._found: dict[tuple[int, float], np.ndarray] = {}

    def __call__(self, seed: int, resolution: float = 1.0, within: np.ndarray | None = None) -> np.ndarray:
        """With `within`, which numbers parts that no edge joins, each part's modularity is its own."""
        import igraph

        if (seed, resolution) in self._found:
            return self._found[seed, resolution]
        totals = self.degrees.sum() if within is None else np.bincount(within, self.degrees)[within]
        # Modularity is the Potts model in which a node weighs its degree over the root of the total.
        sizes = (self.degrees / np.sqrt(totals + 1e-300)).tolist()
        igraph.set_random_number_generator(random.Random(seed))
        try:
            found = self.graph.community_leiden("CPM", self.weights, resolution, node_weights=sizes).membership
        finally:
            igraph.set_random_number_generator(random)
        return self._found.setdefault((seed, resolution), np.array(found))
