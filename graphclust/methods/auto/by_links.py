"""`auto` on data without features."""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_walk
from graphclust.methods.auto.views import spectral_view
from graphclust.models.run import Run
from graphclust.ops.diffusion import Walk
from graphclust.ops.linkage import by_size, indicator
from graphclust.preprocessing import Preparation, rules
from graphclust.preprocessing.candidates import (
    joined_three_ways,
    kmeans_candidates,
    link_candidates,
    walk_ends,
    with_earlier,
)
from graphclust.preprocessing.consensus import consensus, support
from graphclust.preprocessing.separation import clear_clusters, clear_communities, communities, cores_of, with_strays

DOUBT = 0.95  # the share of the probability that is spread evenly where the data gives no reason for a cluster


def by_links(data: Data, run: Run) -> tuple[Tensor, Tensor]:
    """The embedding and the probabilities."""
    k, edges, walk = run.k, data.edges(), as_walk(data, run.device)
    if (labels := clear_clusters(data, k) if run.start is None else run.start) is not None:
        votes = with_neighbours(labels, k, walk, run.device)
        return walk(votes), votes

    component, core = cores_of(data)
    rows = np.flatnonzero(core | (core.sum() < 2 * k))
    walks = walk_ends(among := edges if len(rows) == data.n_items else edges[rows][:, rows])
    found = list(link_candidates(communities(data), rows, k, walks, among)) * rules.LEIDEN_ALONE
    blocks: Any = clear_communities(data)
    if clear := blocks is not None and blocks.max() + 1 >= rules.K_KEPT * k and blocks[rows].min() >= 0:
        found += list(joined_three_ways(by_size(blocks[rows]), k, walks, among)) * rules.LEIDEN_ALONE * rules.BLOCKS
    view = None
    # Beside a large graph's clear communities, eigenvectors take most of the time, and only blur them.
    if data.n_items <= rules.VIEWS_UP_TO and not (clear and communities(data).large):
        view = spectral_view(data, walk, k, run.device)
        diffused = Preparation(n_clusters=k, separate=False, trust="both", device=str(run.device)).fit_transform(data)
        found += [found for x in (view, diffused) for found in kmeans_candidates(x[torch.from_numpy(rows)], k, walks)]
    found = with_earlier(found, None if run.earlier is None else run.earlier[rows])
    shares = support(found, consensus(found, k, run.device).argmax(1), k).cpu().numpy()
    labels = np.full(data.n_items, -1)
    labels[rows] = shares.argmax(1)
    probabilities = indicator(with_strays(labels, edges), k).toarray() * (1 - DOUBT) + DOUBT / k
    probabilities[rows] = shares
    # Nothing says where to cut a small component, while others have to share a cluster.
    sizes = np.bincount(component)
    small = (sizes[component] <= data.n_items / k) & (len(sizes) >= k)
    probabilities[small] = (indicator(component).T @ probabilities / sizes[:, None])[component[small]]
    members = torch.from_numpy(probabilities)
    return walk(members.to(run.device)) if view is None else view, members


def with_neighbours(labels: np.ndarray, k: int, walk: Walk, device: torch.device) -> Tensor:
    """Probabilities that are just over half an item's own cluster, and for the rest its neighbours'."""
    members = torch.from_numpy(indicator(labels, k).toarray()).to(device)
    return members.lerp(walk(members), 0.45)
