"""Scores that need no labels."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphclust.data import Data
from graphclust.docstrings import sharing
from graphclust.errors import InputError
from graphclust.metrics.supervised import as_labels

SILHOUETTE_SAMPLE, ENTRIES_AT_ONCE = 3000, 2**17


def _codes(clusters: Any, n_items: int) -> np.ndarray:
    codes = pd.factorize(as_labels(clusters, "clusters"), use_na_sentinel=False)[0]
    if len(codes) != n_items:
        raise InputError(f"There are {n_items} items but {len(codes)} cluster assignments.")
    return codes


def _inside_and_volume(graph: Any, clusters: Any) -> tuple[np.ndarray, np.ndarray]:
    """For each cluster, the weight of its nodes' edges that stay in it, and of all of them."""
    adjacency = sp.csr_array(graph.edges() if isinstance(graph, Data) else graph)
    codes = _codes(clusters, adjacency.shape[0])
    # A narrow type keeps the look-up in the cache.
    narrow = codes.astype(np.min_scalar_type(codes.max()))
    inside, volume = np.zeros((2, len(codes)))
    step = max(1, ENTRIES_AT_ONCE * len(codes) // max(1, adjacency.nnz))
    for rows in (slice(first, first + step) for first in range(0, len(codes), step)):
        starts = adjacency.indptr[rows.start : rows.stop + 1]
        weights, others = adjacency.data[starts[0] : starts[-1]], adjacency.indices[starts[0] : starts[-1]]
        same = np.repeat(narrow[rows], np.diff(starts)) == narrow.take(others)
        inside[rows], volume[rows] = (_row_sums(part, starts - starts[0]) for part in (weights * same, weights))
    return np.bincount(codes, inside), np.bincount(codes, volume)


def _row_sums(entries: np.ndarray, starts: np.ndarray) -> np.ndarray:
    sums, filled = np.zeros(len(starts) - 1), starts[1:] > starts[:-1]
    sums[filled] = np.add.reduceat(entries, starts[:-1][filled])
    return sums


def modularity(graph: Any, clusters: Any) -> float:
    """Gives Newman's modularity: the share of the edges that stay within a cluster, less what chance would give.

    Parameters
    ----------
    graph : container, or symmetric matrix of shape (n_items, n_items)
        The edges and their weights.
    clusters : array of shape (n_items,)
        Each item's cluster.

    Returns
    -------
    float
        Higher is better. It is NaN if there are no edges.

    Examples
    --------
    >>> from graphclust.metrics import modularity
    >>> modularity([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]], [0, 0, 1, 1])
    0.5
    """
    inside, volume = _inside_and_volume(graph, clusters)
    total = volume.sum()
    return float(inside.sum() / total - np.square(volume / total).sum()) if total else np.nan


@sharing(modularity.__doc__)
def conductance(graph: Any, clusters: Any) -> float:
    """Gives the share of a cluster's edges that leave it, as a mean over the clusters.

    A cluster with over half of all edges is measured against the edges of the rest.

    Returns
    -------
    float
        Lower is better. It is NaN if no cluster has a border.

    Examples
    --------
    >>> from graphclust.metrics import conductance
    >>> conductance([[0, 1, 0, 0], [1, 0, 0, 0], [0, 0, 0, 1], [0, 0, 1, 0]], [0, 0, 1, 1])
    0.0
    """
    inside, volume = _inside_and_volume(graph, clusters)
    smaller = np.minimum(volume, volume.sum() - volume)
    defined = smaller > 0
    return float(np.mean((volume - inside)[defined] / smaller[defined])) if defined.any() else np.nan


@sharing(modularity.__doc__)
def silhouette(points: Any, clusters: Any) -> float:
    """Gives how much nearer items are to their own cluster than to the next, on a fixed sample of 3,000.

    Parameters
    ----------
    points : matrix of shape (n_items, n_features)
        The items' positions. Distances are Euclidean.

    Returns
    -------
    float
        From -1 to 1, and higher is better. It is NaN for one cluster.

    Examples
    --------
    >>> from graphclust.metrics import silhouette
    >>> round(silhouette([[0], [1], [10], [11]], [0, 0, 1, 1]), 2)
    0.9
    """
    import torch

    from graphclust.ops.kmeans import squared_distances

    points = sp.csr_array(points) if sp.issparse(points) else np.asarray(points)
    codes = _codes(clusters, points.shape[0])
    sample = np.random.default_rng(0).permutation(len(codes))[:SILHOUETTE_SAMPLE]
    own = torch.from_numpy(pd.factorize(codes[sample])[0])[:, None]
    if own.max() == 0:
        return np.nan
    x = torch.tensor(points[sample].toarray() if sp.issparse(points) else points[sample], dtype=torch.float32)
    members = torch.nn.functional.one_hot(own[:, 0]).float()
    sums = torch.cat([squared_distances(block, x).sqrt_() @ members for block in x.split(256)])
    sizes = members.sum(0)
    within = sums.gather(1, own) / (sizes[own] - 1)
    between = (sums / sizes).scatter(1, own, torch.inf).amin(1, keepdim=True)
    widths = (between - within) / torch.maximum(within, between)
    return float(widths.where(sizes[own] > 1, 0).nan_to_num().mean())


@sharing(modularity.__doc__)
def score_without_labels(data: Data, clusters: Any) -> dict[str, float]:
    """Scores clusters by modularity, conductance and silhouette, which need no labels.

    Every model is measured on the same things: the data as a graph, and its reduced features. A model's own embedding
    would reward it for collapsing that embedding.

    Parameters
    ----------
    data : Graph, Hypergraph or Interactions
        The items that were clustered.

    Returns
    -------
    dict
        The three scores by name, without any that is undefined.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> from graphclust.metrics import score_without_labels
    >>> planted = load_dataset("synthetic", n_nodes=200)
    >>> list(score_without_labels(planted.data, planted.labels))
    ['modularity', 'conductance', 'silhouette']
    """
    from graphclust.data.convert import as_graph, as_points

    graph = as_graph(data)
    scores = {
        "modularity": modularity(graph, clusters),
        "conductance": conductance(graph, clusters),
        "silhouette": silhouette(as_points(data)[0].numpy(), clusters),
    }
    return {name: value for name, value in scores.items() if not np.isnan(value)}
