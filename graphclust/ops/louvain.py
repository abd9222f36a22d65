"""Louvain's method in whole-array steps, refined on the way back down (Rotta and Noack, 2011).

On a large graph it reaches about Leiden's modularity in a third of the time, and it lets other threads run.
It maximises Σ_ij (A_ij − w_i w_j) [c_i = c_j] for node weights w.
"""

import numpy as np
import scipy.sparse as sp

from graphclust.ops.linkage import renumbered

ROUNDS_UP, ROUNDS_DOWN, ROUNDS_IF_SMALL = 3, 8, 20
SMALL, SETTLED = 5000, 0.005  # nodes; the share of them that still move
TURN_ENTRIES = 2**21


def louvain(adjacency: sp.csr_array, weights: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Each node's community."""
    labels = moved(adjacency, weights, np.arange(len(weights)), rng, ROUNDS_UP)
    if labels.max() + 1 == len(weights):
        return labels
    above = louvain(between(adjacency, labels), np.bincount(labels, weights), rng)
    return moved(adjacency, weights, above[labels], rng, ROUNDS_DOWN)


def moved(
    adjacency: sp.csr_array, weights: np.ndarray, labels: np.ndarray, rng: np.random.Generator, rounds: int
) -> np.ndarray:
    """Moves nodes to the neighbouring community that gains most. They take turns, or pairs would swap for ever."""
    n, labels = len(labels), labels.astype(np.int32)
    totals, waiting = np.bincount(labels, weights), np.diff(adjacency.indptr) > 0
    turns = max(16 if n < SMALL else 4, min(255, adjacency.nnz // TURN_ENTRIES))
    for _ in range(ROUNDS_IF_SMALL if n < SMALL else rounds):
        turn, count = rng.integers(turns, size=n, dtype=np.uint8), 0
        for number in range(turns):
            if not len(rows := np.flatnonzero(waiting & (turn == number))):
                continue
            links, before = adjacency[rows], labels[rows]
            labels[rows] = after = _best(links, labels, before, weights[rows], totals, rng)
            np.add.at(totals, after, weights[rows])
            np.subtract.at(totals, before, weights[rows])
            waiting[rows] = False
            waiting[links.indices[np.repeat(after != before, np.diff(links.indptr))]] = True
            count += int(np.count_nonzero(after != before))
        if count <= SETTLED * n:
            break
    return renumbered(labels)


def _best(
    links: sp.csr_array,
    labels: np.ndarray,
    own: np.ndarray,
    weights: np.ndarray,
    totals: np.ndarray,
    rng: np.random.Generator,
) -> np.ndarray:
    ties = sp.csr_array((links.data.copy(), labels.take(links.indices), links.indptr.copy()), links.shape)
    ties.sum_duplicates()
    row = np.repeat(np.arange(len(own), dtype=np.int32), np.diff(ties.indptr))
    gains = ties.data - weights.take(row) * totals.take(ties.indices)
    staying, home = -weights * (totals[own] - weights), np.flatnonzero(ties.indices == own.take(row))
    staying[row[home]] += ties.data[home]
    gains[home] = -np.inf
    best = np.maximum.reduceat(gains, ties.indptr[:-1])
    best[best <= staying + 1e-6 * abs(staying)] = np.inf
    chosen, winners = own.copy(), rng.permutation(np.flatnonzero(gains == best.take(row)))
    chosen[row[winners]] = ties.indices[winners]  # of equals, the last stays
    return chosen


def between(adjacency: sp.csr_array, labels: np.ndarray) -> sp.csr_array:
    """The graph of the communities, without self-loops."""
    n, k, labels = len(labels), int(labels.max()) + 1, labels.astype(np.int32)
    members = sp.csc_array((np.ones(n, np.float32), labels, np.arange(n + 1, dtype=np.int32)), (k, n)).tocsr()
    joined = members @ sp.csr_array((adjacency.data, labels.take(adjacency.indices), adjacency.indptr), (n, k))
    joined.data[joined.indices == np.repeat(np.arange(k, dtype=np.int32), np.diff(joined.indptr))] = 0
    joined.eliminate_zeros()
    return joined
