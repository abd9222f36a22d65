"""Coarser and finer clusterings, nested around a given one. Each cuts a tree where its merges jump most."""

from collections.abc import Callable

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import cut_tree, fcluster, linkage
from scipy.spatial.distance import pdist, squareform

from graphclust.ops.communities import settled_noise
from graphclust.ops.dense import matmul, to_matrix
from graphclust.ops.linkage import flow_between, indicator, members_of, renumbered
from graphclust.ops.svd import principal_axes
from graphclust.preprocessing import rules

ROWS, AXES = 300, 64  # of each cluster's tree
MOST_PARTS = 12
APART = 1.5  # the least ratio between two levels' numbers of clusters
CLEAR_JUMP = 1.8  # from one merge's height to the next. Within one Gaussian it is less


def levels_in_space(embedding: np.ndarray | sp.csr_array, labels: np.ndarray) -> np.ndarray:
    """Items x levels, coarse to fine, with `labels` among them."""
    if sp.issparse(embedding) or embedding.shape[1] > AXES:
        x = to_matrix(embedding)
        embedding = matmul(x, principal_axes(x, AXES)[1]).numpy()
    members = indicator(renumbered(labels))
    return _levels(labels, pdist(members.T @ embedding / members.sum(0)[:, None]), lambda _: np.asarray(embedding))


def levels_by_links(adjacency: sp.csr_array, labels: np.ndarray) -> np.ndarray:
    """The same for a graph, where clusters are close if many edges join them."""
    flow = flow_between(renumbered(labels), adjacency)
    volumes = flow.sum(1) + 1e-30
    affinity = flow / np.outer(volumes, volumes) * volumes.sum()
    return _levels(
        labels,
        squareform((affinity + 1e-4) ** -0.5, checks=False),
        lambda parts: settled_noise(adjacency, parts).numpy(),
    )


def _levels(labels: np.ndarray, distances: np.ndarray, points: Callable[[np.ndarray], np.ndarray]) -> np.ndarray:
    own, levels = renumbered(labels), [labels]
    if (k := own.max() + 1) > 2:
        tree = linkage(distances, "ward")
        counts: list[int] = []
        for count in (2 + np.argsort(-_jumps(tree), kind="stable")).tolist():
            if all(max(count, other) >= APART * min(count, other) for other in (k, *counts)):
                counts.append(count)
        levels = [*cut_tree(tree, sorted(counts[:2]))[own].T, labels]
    for growth in (1, APART):
        finer, clear = _split(points(own), own, growth)
        if finer.max() > own.max():
            levels.append(own := finer)
        if not clear:
            break
    return np.column_stack(levels)


def _jumps(tree: np.ndarray) -> np.ndarray:
    """For 2, 3 and more parts, how much higher the next merge is than the last."""
    heights = tree[::-1, 2] + 1e-3 * tree[-1, 2] + 1e-30
    return heights[:-1] / heights[1:]


def _split(x: np.ndarray, labels: np.ndarray, growth: float) -> tuple[np.ndarray, bool]:
    """Splits the clusters that have clear parts, or all if that gives too little `growth`. It also says which."""
    parts, jumps = np.zeros(len(labels), int), np.zeros(labels.max() + 1)
    for cluster, rows in enumerate(members_of(labels)):
        if len(rows) < 2 * rules.SMALLEST:
            continue
        sample = x[np.random.default_rng(0).permutation(rows)[:ROWS]]
        tree = linkage(sample, "ward")
        found = _jumps(tree)[: min(MOST_PARTS, len(sample) // rules.SMALLEST) - 1]
        members = indicator(renumbered(fcluster(tree, 2 + found.argmax(), "maxclust")))
        centres = members.T @ sample / members.sum(0)[:, None]
        parts[rows] = (x[rows] @ centres.T - np.square(centres).sum(1) / 2).argmax(1)
        jumps[cluster] = found.max()
    clear = renumbered(labels * MOST_PARTS + parts * (jumps > CLEAR_JUMP)[labels])
    enough = bool(clear.max() + 1 > growth * len(jumps))
    return clear if enough else renumbered(labels * MOST_PARTS + parts), enough
