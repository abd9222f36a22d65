"""From Louvain to Leiden (Traag, Waltman, van Eck; 2019), at the resolution γ that gives k communities.

maximise Σ_ij (A_ij − γ d_i d_j / 2m) [c_i = c_j]
"""

import random
from typing import Any, ClassVar

import numpy as np
import scipy.sparse as sp
import torch

from graphclust.data import Data
from graphclust.data.convert import NEIGHBOURS, as_edges
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.parameters import Size

SEARCH_STEPS = 12
SMALL = 0.1  # a community under this share of an even cluster does not count towards k


class Leiden(Clusterer):
    """Bisects the resolution of igraph's Leiden until there are k sizeable communities.

    Each further community joins the one of the k largest that it has most edges to, or else the largest.
    """

    n_neighbours: Size = NEIGHBOURS

    uses_features = False
    citation = "Traag, Waltman, van Eck. From Louvain to Leiden: guaranteeing well-connected communities. 2019."
    search_space: ClassVar[dict[str, Any]] = {"n_neighbours": [5, 10, 20]}

    def cluster(self, data: Data, run: Run) -> Answer:
        adjacency = as_edges(data, self.n_neighbours, run.device).to_scipy()
        communities = _communities(sp.triu(adjacency), run.k)
        rank = np.argsort(np.argsort(-np.bincount(communities), kind="stable"))[communities]
        members = sp.csr_array((np.ones(len(rank), dtype=np.float32), (np.arange(len(rank)), rank)))
        ties = (adjacency @ members[:, : run.k]).toarray()  # each node's edge weight into each cluster
        labels = np.where(rank < run.k, rank, (members.T @ ties).argmax(axis=1)[rank])
        return Answer(torch.from_numpy(ties), torch.nn.functional.one_hot(torch.from_numpy(labels), run.k).float())


def _communities(edges: sp.coo_array, k: int) -> np.ndarray:
    import igraph

    n = edges.shape[0]
    graph, weights = igraph.Graph(n, np.column_stack(edges.coords)), edges.data.tolist()
    low, high, tried = -4.0, 4.0, []  # log10 of the resolution
    igraph.set_random_number_generator(random.Random(int(torch.randint(2**31, ()))))
    try:
        for _ in range(SEARCH_STEPS):
            middle = (low + high) / 2
            found = np.array(graph.community_leiden("modularity", weights, resolution=10**middle).membership)
            sizes = np.bincount(found)
            sizeable = sizes >= SMALL * n / k
            tried.append(((abs(sizeable.sum() - k), len(sizes) < k), found))
            if sizeable.sum() == k:
                break
            # Few sizeable communities can also mean that the graph has been shattered.
            too_fine = sizeable.sum() > k or sizes.max() < n / k / 2
            low, high = (low, middle) if too_fine else (middle, high)
    finally:
        igraph.set_random_number_generator(random)
    return min(tried, key=lambda attempt: attempt[0])[1]
