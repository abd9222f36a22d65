"""A block model of several kinds of links, in which any cluster may prefer any other.

Each kind is a square matrix from sources to targets. A directed kind is given twice, once transposed.
"""

from collections.abc import Sequence

import numpy as np
import scipy.sparse as sp
from scipy.special import softmax, xlogy

SMOOTHING, ROUNDS = 0.5, 8


def as_counts(links: sp.csr_array) -> sp.csr_array:
    """Weights as numbers of edges. Uneven ones are worth fewer edges than there are, and heavy ones are damped."""
    weights = np.sqrt(links.data, dtype=np.float32)
    weights *= weights.sum(dtype=float) / (links.data.sum(dtype=float) + 1e-300)
    return sp.csr_array((weights, links.indices, links.indptr), links.shape)


def ties(kinds: Sequence[sp.csr_array], members: np.ndarray | sp.csr_array) -> np.ndarray:
    """Items x (kinds · clusters): each item's links of each kind into each cluster."""
    parts = [links @ members for links in kinds]
    return np.hstack([part.toarray() if sp.issparse(part) else part for part in parts])


def preferences(counts: np.ndarray, members: np.ndarray | sp.csr_array, by_mix: bool) -> np.ndarray:
    """Clusters x columns of `ties`: the log of the share of a cluster's links that each takes.

    The shares are of that kind's links or, `by_mix`, of all, so that it also counts which kinds an item has.
    """
    flow = members.T @ counts
    flow += SMOOTHING * flow.shape[1] * (flow.sum(0) + 1) / (flow.sum() + flow.shape[1])
    parts = flow.reshape(len(flow), -1, flow.shape[1] if by_mix else len(flow))
    return np.log(parts / parts.sum(2, keepdims=True)).reshape(flow.shape)


def refined(kinds: Sequence[sp.csr_array], members: np.ndarray, by_mix: bool = True, held: bool = False) -> np.ndarray:
    """Items x clusters: the probabilities after some rounds of mean-field inference from `members`.

    If they are `held`, they rest on other evidence too, and so are the prior.
    """
    prior = np.log(members + 1e-3) if held else None
    for _ in range(ROUNDS):
        counts = ties(kinds, members)
        scores = counts @ preferences(counts, members, by_mix).T + (
            np.log(members.mean(0) + 1e-9) if prior is None else prior
        )
        members = (members + softmax(scores, 1)) / 2  # half a step, since all items move at once
    return members


def information(flow: np.ndarray) -> float:
    """The nats that the links' sources' clusters tell of their targets', over all links, beyond what chance gives."""
    flow = flow.astype(float)
    expected = np.outer(flow.sum(1), flow.sum(0)) / (flow.sum() + 1e-300)
    chance = np.minimum(expected, 0.5).sum()
    return max(0.0, float(xlogy(flow, flow / (expected + 1e-300)).sum() - chance))
