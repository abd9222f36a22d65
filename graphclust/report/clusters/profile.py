"""Where the clusters lie, who is typical of them, and how they relate to each other and to classes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE
from sklearn.metrics import pairwise_distances

from graphclust.data import Data
from graphclust.data.convert import as_graph
from graphclust.report.clusters.traits import membership

TYPICAL = 6
MAP_POINTS, MAP_COMPONENTS, TSNE_FROM = 1500, 30, 30


def typical_members(embedding: Any, labels: np.ndarray, k: int) -> list[np.ndarray]:
    """For each cluster, the members nearest to its mean in the embedding."""
    typical = []
    for members in (np.flatnonzero(labels == cluster) for cluster in range(k)):
        if len(members):
            points = embedding[members]
            distances = pairwise_distances(points, np.asarray(points.mean(axis=0)).reshape(1, -1))[:, 0]
            members = members[np.argsort(distances, kind="stable")[:TYPICAL]]
        typical.append(members)
    return typical


def cluster_map(embedding: Any, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """A sample that leaves out no cluster, and its places in the unit square."""
    order = np.random.default_rng(0).permutation(len(labels))
    sample = np.union1d(order[:MAP_POINTS], order[np.unique(labels[order], return_index=True)[1]])
    points = embedding[sample].toarray() if sp.issparse(embedding) else embedding[sample]
    places = np.zeros((len(sample), 2))
    if np.ptp(points, axis=0).any():
        points = PCA(min(MAP_COMPONENTS, *points.shape), random_state=0).fit_transform(points)
        if len(points) >= TSNE_FROM and points.shape[1] > 2:
            points = TSNE(perplexity=min(30, len(points) / 4), max_iter=500, random_state=0).fit_transform(points)
        places[:, : points.shape[1]] = points[:, :2]
    places -= (places.min(axis=0) + places.max(axis=0)) / 2
    return sample, 0.5 + places / np.maximum(np.ptp(places, axis=0), 1e-30)


def link_shares(data: Data, labels: np.ndarray, k: int) -> np.ndarray:
    """Clusters x clusters: the share of each row's link weight that ends in each column."""
    members = membership(labels, k)
    weights = (members @ as_graph(data).adjacency @ members.T).toarray()
    return weights / np.maximum(weights.sum(axis=1, keepdims=True), 1e-30)


def confusion(classes: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes that occur, and classes x clusters counts."""
    found, rows = np.unique(classes[classes >= 0], return_inverse=True)
    counts = np.bincount(rows * k + labels[classes >= 0], minlength=len(found) * k)
    return found, counts.reshape(len(found), k)
