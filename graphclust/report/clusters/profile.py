"""Where the clusters lie, and how they relate to each other and to classes."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from sklearn.decomposition import PCA
from sklearn.manifold import TSNE

from graphclust.data import Data
from graphclust.data.convert import as_graph
from graphclust.models.base import Clusterer
from graphclust.models.fitted import link_reading, signal_of
from graphclust.ops.linkage import flow_between, indicator
from graphclust.preprocessing.reading import as_read, kinds_of

MAP_POINTS, MAP_COMPONENTS, TSNE_FROM = 1500, 30, 30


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


def link_flow(data: Data, model: Clusterer) -> tuple[np.ndarray, str]:
    """Clusters x clusters: the weight of the links between them, as the model read those, and what they are."""
    trust = (signal := signal_of(model.stages_)) and signal.choices_["trust"]
    reading, tie = link_reading(model.stages_), "links" if data.link_kind == "edges" else "shared memberships"
    if data.is_vectors or trust == "features":
        data, tie = data.without_links(), "ties between an item and its nearest neighbours"
    elif reading:
        data = as_read(data, reading)
        tie = "ties between nodes that link to the same others" if reading.by_neighbours else tie
    return flow_between(model.labels_, as_graph(data).links()), tie


def own_flow(data: Data, model: Clusterer) -> np.ndarray | None:
    """Where clusters are of nodes with like links: the weight of the edges from each to each, but for opposing ones."""
    if not ((reading := link_reading(model.stages_)) and reading.by_neighbours):
        return None
    kinds, members = dict(kinds_of(data, reading)), indicator(model.labels_)
    friendly = [links for kind, links in kinds.items() if reading.weights.get(kind, 1) > 0] or list(kinds.values())
    return (members.T @ sum(friendly) @ members).toarray()


def confusion(classes: np.ndarray, labels: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The classes that occur, and classes x clusters counts."""
    found, rows = np.unique(classes[classes >= 0], return_inverse=True)
    counts = np.bincount(rows * k + labels[classes >= 0], minlength=len(found) * k)
    return found, counts.reshape(len(found), k)
