"""Communities of high modularity: by igraph's Leiden or, on a large graph, by `ops.louvain`."""

import random
from collections.abc import Callable, Iterable
from concurrent.futures import ThreadPoolExecutor
from functools import cached_property
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from graphclust.ops.dense import unit_rows
from graphclust.ops.diffusion import graph_walk
from graphclust.ops.kmeans import lloyd, squared_distances
from graphclust.ops.linkage import edges_within, indicator, members_of, renumbered
from graphclust.ops.louvain import louvain
from graphclust.ops.progress import progress
from graphclust.ops.sparse import Sparse

LARGE = 50_000  # nodes
PROBES, STEPS = 16, 20
PARTS, CUT_FROM, ROWS = 6, 60, 2000  # of each community; its least nodes; those that place the cuts


class Communities:
    """Called with a seed, it gives each node's community in a symmetric `adjacency`."""

    def __init__(self, adjacency: sp.csr_array, always_leiden: bool = False) -> None:
        self.adjacency, self.degrees = adjacency, adjacency.sum(1, dtype=float)
        self.large = adjacency.shape[0] > LARGE and not always_leiden
        self._found: dict[tuple[int, float], np.ndarray] = {}

    def __call__(self, seed: int, resolution: float = 1.0) -> np.ndarray:
        if (seed, resolution) not in self._found:
            # Modularity is the Potts model in which a node weighs its degree over the root of the total.
            sizes = self.degrees / np.sqrt(self.degrees.sum() + 1e-300)
            self._found[seed, resolution] = (
                louvain(self.adjacency, sizes * resolution**0.5, np.random.default_rng(seed))
                if self.large
                else self._leiden(sizes, resolution, seed)
            )
        return self._found[seed, resolution]

    def pieces(self, found: np.ndarray, seed: int) -> np.ndarray:
        """The communities `found`, in parts. Modularity's resolution limit hides small ones in others."""
        if self.large:
            return _cut_by_noise(self.adjacency, found, seed)
        inside = Communities(edges_within(self.adjacency, found))
        return inside._leiden(inside.degrees / np.sqrt(np.bincount(found, inside.degrees)[found] + 1e-300), 1.0, seed)

    def each[T](self, search: Callable[[Any], T], choices: Iterable[Any]) -> list[T]:
        """Searches of a large graph run side by side. igraph has one random generator, so its searches cannot."""
        if not self.large:
            return list(map(search, choices))
        with ThreadPoolExecutor(torch.get_num_threads()) as pool:
            return list(progress(pool.map(search, choices := list(choices)), "finding communities", len(choices)))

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


def settled_noise(adjacency: sp.csr_array, labels: np.ndarray, seed: int = 0) -> torch.Tensor:
    """Noise, averaged along each cluster's own edges until only the differences between its communities remain."""
    walk, members = graph_walk(Sparse.sharing(edges_within(adjacency, labels), torch.device("cpu"))), indicator(labels)
    x = torch.randn(len(labels), PROBES, generator=torch.Generator().manual_seed(seed))
    for step in range(1, STEPS + 1):
        x = walk(x).lerp_(x, 0.2)
        if step % (STEPS // 2) == 0:  # what a whole cluster shares would swamp the rest
            x = unit_rows(x - torch.from_numpy((members.T @ x.numpy() / members.sum(0)[:, None].clip(1))[labels]))
    return x


def _cut_by_noise(adjacency: sp.csr_array, labels: np.ndarray, seed: int) -> np.ndarray:
    """It draws from no shared generator, so that searches may run side by side."""
    x, parts, rng = settled_noise(adjacency, labels, seed), np.zeros(len(labels), int), np.random.default_rng(seed)
    for rows in members_of(labels):
        if len(rows) >= CUT_FROM:
            sample = x[rng.choice(rows, min(ROWS, len(rows)), replace=False)]
            parts[rows] = squared_distances(x[rows], lloyd(sample, sample[None, :PARTS], 8)[0][0]).argmin(1).numpy()
    return renumbered(labels * PARTS + parts)
