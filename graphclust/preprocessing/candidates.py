"""Cheap clusterings into k clusters, whose faults differ."""

from collections.abc import Iterator, Sequence

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.ops.communities import Communities
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.linkage import by_size, flow_between, indicator, joined, renumbered
from graphclust.ops.louvain import between
from graphclust.ops.reduction import leading_axes
from graphclust.preprocessing import rules

ROWS = 3000  # on which centres and weights are fitted
WALKS, STEPS = 200_000, 30


def walk_ends(steps: sp.csr_array, count: int = WALKS) -> sp.coo_array:
    """The two ends of `count` random walks of two steps, with their middles spread evenly over the items."""
    rng = np.random.default_rng(int(torch.randint(2**31, ())))
    middles = rng.permutation(np.flatnonzero(np.diff(steps.indptr)))[:count]
    rows = steps[middles]
    totals = np.append(0, rows.data.cumsum(dtype=float))
    low, high = (np.resize(totals[ends], count * bool(len(middles))) for ends in (rows.indptr[:-1], rows.indptr[1:]))
    draws = np.searchsorted(totals, low + rng.random((2, len(low))) * (high - low), side="right") - 1
    return sp.coo_array((np.ones(len(low)), rows.indices[draws.clip(max=rows.nnz - 1)]), steps.shape)


def kmeans_candidates(view: Tensor, k: int, walks: sp.coo_array) -> Iterator[np.ndarray]:
    """k-means with k centres, and with more, whose pieces are joined to k by the walks between them."""
    # With its first k axes at one size, a small cluster's axis counts as a large one's.
    first = leading_axes(view, k)[0]
    for x in (view, leading_axes(first / first.std(0).clamp(min=1e-6), k)[0])[: 1 + rules.WHITENED]:
        for multiple, by_cut in rules.CUTS[: -(-len(rules.CUTS) * rules.ALL_CUTS_UP_TO // k)]:
            count = k if multiple == 1 else max(k, min(int(multiple * k) + 1, len(x) // 2))
            yield _joined(
                kmeans_labels(x, count, 4 if multiple == 1 and k <= 2 * rules.ALL_CUTS_UP_TO else 1, ROWS, STEPS),
                k,
                walks,
                by_cut,
            )


def leiden_candidates(search: Communities, rows: np.ndarray, k: int, walks: sp.coo_array) -> Iterator[np.ndarray]:
    """Communities of the items at `rows`, joined to k by the walks between them."""
    for pieces in _communities(search, rows, k, rules.RESOLUTIONS):
        yield from (_joined(_lumped(pieces, k), k, walks, by_cut) for by_cut in (False, True))


def link_candidates(
    search: Communities, rows: np.ndarray, k: int, walks: sp.coo_array, edges: sp.csr_array
) -> Iterator[np.ndarray]:
    """The same for data with nothing but `edges`."""
    for pieces in _communities(search, rows, k, rules.RESOLUTIONS_ALONE):
        yield from joined_three_ways(pieces, k, walks, edges)


def joined_three_ways(pieces: np.ndarray, k: int, walks: sp.coo_array, edges: sp.csr_array) -> Iterator[np.ndarray]:
    """`pieces` are numbered by size. Walks keep small, tight ones apart and join large ones.

    So the k largest also take in the others, and the pieces are also joined for the best modularity.
    """
    yield _joined(_lumped(pieces, k), k, walks, False)
    yield np.where(pieces < k, pieces, between(edges, pieces)[:, :k].argmax(1)[pieces])
    pieces = np.minimum(pieces, 10 * k + 200)
    yield joined(flow_between(pieces, edges), k, by="modularity")[pieces]


def _communities(search: Communities, rows: np.ndarray, k: int, resolutions: Sequence[float]) -> list[np.ndarray]:
    seeds = enumerate(resolutions, int(torch.randint(2**30, ())))
    return search.each(lambda choice: by_size(search(choice[0], choice[1] * max(1, k / 10))[rows]), seeds)


def _lumped(pieces: np.ndarray, k: int) -> np.ndarray:
    """Walks say too little of the least communities, so they are one remainder."""
    count = np.count_nonzero(np.bincount(pieces) >= max(3, len(pieces) / k / 30))
    return np.minimum(pieces, np.clip(count, k, 10 * k + 100))


def _joined(pieces: np.ndarray, k: int, walks: sp.coo_array, by_cut: bool) -> np.ndarray:
    return (
        pieces
        if pieces.max() < k
        else joined(flow_between(pieces, walks), k, by="cut" if by_cut else "average")[pieces]
    )


def with_earlier(found: list[np.ndarray], earlier: np.ndarray | None) -> list[np.ndarray]:
    """Adds the previous run's clusters, so that they change only where the other candidates agree against them."""
    if earlier is None or earlier.max() < 0:
        return found
    known, copies = earlier >= 0, []
    for labels in found[:: round(1 / rules.EARLIER)]:
        # A new item goes with the old ones that this candidate puts it with, unless those are a minority.
        held = (indicator(labels[known], labels.max() + 1).T @ indicator(earlier[known])).toarray()
        fresh = 2 * held.sum(1) < np.bincount(labels)
        placed = np.where(fresh, held.shape[1] + np.arange(len(held)), held.argmax(1))
        copies.append(renumbered(np.where(known, earlier, placed[labels])))
    return found + copies
