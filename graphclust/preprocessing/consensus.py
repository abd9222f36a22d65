"""One clustering from many (after Huang, Wang, Lai 2018). No items x items matrix is held."""

from collections import Counter
from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.ops.dense import unit_rows
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.linkage import indicator, joined, merges, renumbered
from graphclust.ops.sparse import Sparse
from graphclust.preprocessing import rules
from graphclust.preprocessing.candidates import ROWS

MOST_AXES = 192


def consensus(found: Sequence[np.ndarray], k: int, device: torch.device) -> Tensor:
    """Items x k: how the candidates vote for each cluster of their consensus."""
    members, counts = _members(found)
    sample = members[torch.randperm(members.shape[0])[: max(ROWS, 10 * k)].numpy()]
    # A cluster counts for as much as the other candidates leave it whole.
    shared = sp.csr_array(sample.T @ sample)
    shares = shared.data / np.repeat(shared.diagonal(), np.diff(shared.indptr))
    entropy = (
        sp.csr_array((-shares * np.log2(shares), shared.indices, shared.indptr), shared.shape) @ counts / len(found)
    )
    weights = counts * np.exp(-(entropy - entropy.min()) / rules.ENTROPY_SCALE)

    roots = sp.diags_array(np.sqrt(weights))
    gram, weighted = (Sparse.from_scipy(matrix, device) for matrix in (roots @ shared @ roots, members @ roots))
    count = max(k, min(rules.PIECES * (k + 1), members.shape[0] // 2))
    axes = torch.randn(len(gram), min(count, MOST_AXES, len(gram)), device=device)
    for _ in range(3):
        axes = torch.linalg.qr(gram @ axes).Q
    points = unit_rows(weighted @ axes)

    # Average linkage, unlike k-means, lets the sizes be uneven.
    pieces = kmeans_labels(points, count, 1, ROWS)
    sums = indicator(pieces).T @ points.cpu().numpy()
    labels = _without_slivers(sums @ sums.T, np.bincount(pieces), k)[pieces]
    means = unit_rows(torch.from_numpy(indicator(labels, k).T @ points.cpu().numpy())).to(device)
    labels = (points @ means.T).argmax(1).cpu().numpy()

    held = (members.T @ indicator(labels, k)).toarray()
    votes = members @ (held * (weights / held.sum(1))[:, None]).astype(np.float32)
    votes = votes / votes.sum(1, keepdims=True) + indicator(labels, k) * rules.OWN_VOTE
    return torch.from_numpy(votes / votes.sum(1, keepdims=True)).float().to(device)


def support(found: Sequence[np.ndarray], clusters: Tensor, k: int) -> Tensor:
    """Items x k: the share of the candidates that put an item with each of these clusters' items.

    Unweighted, this is close to the chance of being right. The weighted votes are far too sure.
    """
    members, counts = _members(found)
    held = (members.T @ indicator(clusters.cpu().numpy(), k)).toarray()
    shares = members @ (held * (counts / held.sum(1).clip(min=1) / len(found))[:, None]).astype(np.float32)
    return led_by(torch.from_numpy(shares).float().to(clusters.device), clusters)


def led_by(shares: Tensor, clusters: Tensor) -> Tensor:
    """Probabilities in which each item's cluster is the likeliest, if only just."""
    shares = shares.scatter(1, clusters[:, None], 1.001 * shares.amax(1, keepdim=True) + 1e-6)
    return shares.div_(shares.sum(1, keepdim=True))


def _members(found: Sequence[np.ndarray]) -> tuple[sp.csr_array, np.ndarray]:
    """Items x all the candidates' clusters, and how often each is listed. It is held once."""
    candidates, times = list({id(labels): labels for labels in found}.values()), Counter(map(id, found))
    widths = [labels.max() + 1 for labels in candidates]
    columns = np.empty((len(found[0]), len(candidates)), np.int32)
    for place, (labels, first) in enumerate(zip(candidates, np.cumsum([0, *widths]), strict=False)):
        columns[:, place] = labels + first
    entries = np.ones(columns.size, np.float32), columns.ravel(), np.arange(len(columns) + 1) * len(candidates)
    return sp.csr_array(entries, (len(columns), sum(widths))), np.repeat(list(times.values()), widths).astype(
        np.float32
    )


def _without_slivers(similarity: np.ndarray, sizes: np.ndarray, k: int) -> np.ndarray:
    """Each piece's cluster, at the coarsest level with k clusters of some size. Outliers would use clusters up."""
    least, owners, best = rules.SLIVER * sizes.sum() / k, np.arange(len(sizes)), None
    for kept, absorbed in merges(similarity.astype(float), sizes):
        if np.count_nonzero(np.bincount(owners, sizes) > least) == k:
            best = owners.copy()
        owners[owners == absorbed] = kept
    if best is None:
        return joined(similarity, k, sizes)
    large = np.flatnonzero(np.bincount(best, sizes) > least)
    closeness = similarity @ (best[:, None] == large) / np.bincount(best, sizes)[large]
    return renumbered(np.where(np.isin(best, large), best, large[closeness.argmax(1)]))
