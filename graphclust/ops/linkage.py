"""Joins pieces of a clustering, two at a time, by what flows between them."""

from collections.abc import Iterator
from typing import Literal

import numpy as np
import scipy.sparse as sp

type Linkage = Literal["average", "cut", "modularity"]


def flow_between(labels: np.ndarray, graph: sp.coo_array | sp.csr_array) -> np.ndarray:
    """The symmetric pieces x pieces sums of `graph`'s entries."""
    count = int(labels.max()) + 1
    if isinstance(graph, sp.coo_array):
        cells = labels[graph.row] * count + labels[graph.col]
    else:
        narrow = labels.astype(np.min_scalar_type(count))  # so that looking them up stays in the cache
        cells = np.repeat(labels * np.int64(count), np.diff(graph.indptr))
        cells += narrow.take(graph.indices)
    flow = np.bincount(cells, graph.data, count**2).reshape(count, count)
    return (flow + flow.T) / 2


def merges(flow: np.ndarray, sizes: np.ndarray | None = None, by: Linkage = "average") -> Iterator[tuple[int, int]]:
    """Each (kept, absorbed) pair in turn, until one piece is left. `flow` is updated after each is handed out.

    Average linkage joins the pair with the most flow for its `sizes`, which are the pieces' volumes by default.
    The others join the pair that most lowers the normalised cut, or that is best for the modularity.
    Among pieces without flow, small ones go first.
    """
    sizes = (flow.sum(1) if sizes is None else sizes) + 1e-9
    alive, pieces, total = np.ones(len(flow), bool), np.arange(len(flow)), sizes.sum()

    def scores(rows: np.ndarray) -> np.ndarray:
        own, inside = sizes[rows, None], flow.diagonal()
        found = (flow[rows] + 1e-12) / (own * sizes)
        if by == "modularity":
            found = flow[rows] - own * sizes / total
        if by == "cut":
            staying = inside / sizes
            found = (inside[rows, None] + inside + 2 * flow[rows]) / (own + sizes) - staying[rows, None] - staying
        return np.where(alive & (rows[:, None] != pieces), found, -np.inf)

    best, partner, stale = np.empty(len(flow)), pieces.copy(), pieces
    for _ in pieces[1:]:
        fresh = scores(stale)
        best[stale], partner[stale] = fresh.max(1), fresh.argmax(1)
        kept = int(best.argmax())
        absorbed = int(partner[kept])
        yield kept, absorbed
        flow[kept] += flow[absorbed]
        flow[:, kept] += flow[:, absorbed]
        sizes[kept] += sizes[absorbed]
        alive[absorbed], best[absorbed] = False, -np.inf
        stale = np.flatnonzero(alive & ((partner == kept) | (partner == absorbed)))


def joined(flow: np.ndarray, k: int, sizes: np.ndarray | None = None, by: Linkage = "average") -> np.ndarray:
    """Each piece's cluster, once `merges` has left k of them."""
    owners = np.arange(len(flow))
    for _, (kept, absorbed) in zip(range(len(flow) - k), merges(flow.astype(float), sizes, by), strict=False):
        owners[owners == absorbed] = kept
    return renumbered(owners)


def renumbered(labels: np.ndarray) -> np.ndarray:
    """Labels from 0, without gaps."""
    return (np.bincount(labels) > 0).cumsum()[labels] - 1


def by_size(labels: np.ndarray) -> np.ndarray:
    """Labels from 0, for the largest cluster."""
    return np.argsort(np.argsort(-np.bincount(labels), kind="stable"))[labels]


def indicator(labels: np.ndarray, k: int | None = None) -> sp.csr_array:
    """Items x clusters."""
    n = len(labels)
    return sp.csr_array(
        (np.ones(n, np.float32), labels.astype(np.int32), np.arange(n + 1, dtype=np.int32)),
        shape=(n, k or labels.max() + 1),
    )


def members_of(labels: np.ndarray) -> list[np.ndarray]:
    """Each cluster's rows."""
    return np.split(labels.argsort(kind="stable"), np.bincount(labels).cumsum()[:-1])


def edges_within(adjacency: sp.csr_array, labels: np.ndarray) -> sp.csr_array:
    """Only those between two items of one cluster."""
    labels, inside = labels.astype(np.int32), adjacency.copy()
    inside.data *= np.repeat(labels, np.diff(adjacency.indptr)) == labels.take(adjacency.indices)
    inside.eliminate_zeros()
    return inside
