"""From Louvain to Leiden (Traag, Waltman, van Eck; 2019), at the resolution γ that gives k communities.

maximise Σ_ij (A_ij − γ d_i d_j / 2m) [c_i = c_j]
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar

import numpy as np
import torch

from graphclust.data import Data
from graphclust.data.convert import NEIGHBOURS, as_edges
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.communities import Communities
from graphclust.ops.linkage import by_size, indicator
from graphclust.ops.memory import require_memory
from graphclust.parameters import Positive, Size
from graphclust.preprocessing import Placement

SEARCH_STEPS = 12
SMALL = 0.1  # a community under this share of an even cluster does not count towards k


class Leiden(Clusterer):
    """Leiden: communities of high modularity in the links alone, by igraph.

    Parameters
    ----------
    n_clusters
        With "auto", Leiden's own communities are the answer. With a number, the resolution is searched until that many
        are sizeable, and each smaller one joins the cluster that it has most edges to.
    resolution
        The resolution of modularity, or where its search starts. A higher one gives smaller communities.
    """

    resolution: Positive = 1.0
    n_neighbours: Size = NEIGHBOURS

    ignores_order = chooses_k = True
    citation = (
        "Vincent Traag, Ludo Waltman, Nees Jan van Eck. From Louvain to Leiden: guaranteeing well-connected "
        "communities. Scientific Reports 2019."
    )
    search_space: ClassVar[dict[str, Any]] = {"n_neighbours": [5, 10, 20], "resolution": (0.2, 5.0)}

    def placement(self) -> Placement:
        return Placement(use_features=False)

    def cluster(self, data: Data, run: Run) -> Answer:
        adjacency = as_edges(data, self.n_neighbours, run.device).to_scipy()
        search = partial(Communities(adjacency, always_leiden=True), int(torch.randint(2**31, ())))
        communities = _bisected(search, self.resolution, run.k) if run.k else search(self.resolution)
        run.k = run.k or int(communities.max()) + 1
        require_memory(16 * data.n_items * run.k, f"A table of {data.n_items:,} items by {run.k:,} communities")
        rank = by_size(communities)
        members = indicator(rank)
        ties = (adjacency @ members[:, : run.k]).toarray()  # each node's edge weight into each cluster
        labels = np.where(rank < run.k, rank, (members.T @ ties).argmax(axis=1)[rank])
        return Answer(torch.from_numpy(ties), torch.from_numpy(indicator(labels, run.k).toarray()))


def _bisected(search: Callable[[float], np.ndarray], resolution: float, k: int) -> np.ndarray:
    low, high, tried = -4.0, 4.0, []  # log10 of the resolution's factor
    for _ in range(SEARCH_STEPS):
        middle = (low + high) / 2
        sizes = np.bincount(found := search(resolution * 10**middle))
        sizeable = np.count_nonzero(sizes >= SMALL * len(found) / k)
        tried.append(((abs(sizeable - k), len(sizes) < k), found))
        if sizeable == k:
            break
        # Few sizeable communities can also mean that the graph has been shattered.
        low, high = (low, middle) if sizeable > k or sizes.max() < len(found) / k / 2 else (middle, high)
    return min(tried, key=lambda attempt: attempt[0])[1]
