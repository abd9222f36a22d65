"""Communities of high modularity: by igraph's Leiden or, on a large graph, by `ops.louvain`."""

import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
import scipy.sparse as sp
import torch

from graphclust.ops.linkage import edges_within, renumbered
from graphclust.ops.louvain import louvain

T = TypeVar("T")
LARGE = 50_000  # nodes


class Communities:
    """Called with a seed, it gives each node's community in a symmetric `adjacency`."""

    def __init__(self, adjacency: sp.csr_array, always_leiden: bool = False) -> None:
        self.adjacency, self.degrees = adjacency, adjacency.sum(1, dtype=float)
        self.large = adjacency.shape[0] > LARGE and not always_leiden
        self._found: dict[tuple[int, float], np.ndarray] = {}
        self._pieces: dict[tuple[int, float], np.ndarray] = {}

    def __call__(self, seed: int, resolution: float = 1.0) -> np.ndarray:
        if (seed, resolution) not in self._found:
            # Modularity is the Potts model in which a node weighs its degree over the root of the total.
            sizes = self.degrees / np.sqrt(self.degrees.sum() + 1e-300)
            if self.large:
                found, self._pieces[seed, resolution] = louvain(
                    self.adjacency, sizes * resolution**0.5, np.random.default_rng(seed)
                )
            else:
                found = self._leiden(sizes, resolution, seed)
            self._found[seed, resolution] = found
        return self._found[seed, resolution]

    def pieces(self, seed: int) -> np.ndarray:
        """The communities in parts, since modularity's resolution limit hides the small ones in others."""
        found = self(seed)
        if self.large:  # the search has left parts behind. Nodes that moved away from theirs are one more
            pieces = self._pieces[seed, 1.0]
            home = sp.csr_array((np.ones(len(found)), (pieces, found))).argmax(1)
            return renumbered(np.where(home[pieces] == found, pieces, len(home) + found))
        inside = Communities(edges_within(self.adjacency, found))
        return inside._leiden(inside.degrees / np.sqrt(np.bincount(found, inside.degrees)[found] + 1e-300), 1.0, seed)

    def each(self, search: Callable[[Any], T], choices: Iterable[Any]) -> list[T]:
        """Searches of a large graph run side by side. igraph has one random generator, so its searches cannot."""
        if not self.large:
            return list(map(search, choices))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(pool.map(search, choices))

    def _leiden(self, sizes: np.ndarray, resolution: float, seed: int) -> np.ndarray:
        import igraph

        graph, weights = self._graph
        igraph.set_random_number_generator(random.Random(seed))
        try:
            return np.array(graph.community_leiden("CPM", weights, resolution, node_weights=sizes.tolist()).membership)
        finally:
            igraph.set_random_number_generator(random)

    @cached_property
    def _graph(self) -> tuple[Any, list[float]]:
        import igraph

        edges = sp.triu(self.adjacency, format="coo")
        # igraph reads pairs of Python numbers several times as fast as an array.
        return igraph.Graph(
            edges.shape[0], zip(edges.row.tolist(), edges.col.tolist(), strict=True)
        ), edges.data.tolist()
