"""Random walks, and diffusion along them."""

from collections.abc import Callable

import numpy as np
import torch
from torch import Tensor

from graphclust.ops.progress import progress
from graphclust.ops.sparse import Sparse, inverse

type Walk = Callable[[Tensor], Tensor]  # x → P x, where P's rows sum to 1

PROBES, FEW_PROBES_FROM = 16, 200_000
WATCHED_ROWS, SETTLED = 500, 0.001
LENGTH, LONG = 1.3, 50  # a walk's steps, times its chance to restart; steps


def graph_walk(adjacency: Sparse) -> Walk:
    """D^-1 (A + I), where a self-loop weighs as much as an average edge, so that the unit does not matter."""
    unit = adjacency.values.mean().nan_to_num(1.0)
    scale = inverse(adjacency.row_sums() + unit)[:, None]
    # Scaling the product, and not the matrix, leaves a large graph uncopied.
    return lambda x: (y := adjacency @ x).addcmul_(x.to(y.dtype), unit.to(y.dtype)).mul_(scale.to(y.dtype))


def hypergraph_walk(incidence: Sparse, members: Sparse | None = None) -> Walk:
    """To one of a node's hyperedges by weight, then to any of its members. An isolated node stays.

    `members` is the transposed incidence with entries of 1, if that is at hand.
    """
    members = incidence.with_values(torch.ones_like(incidence.values)).T if members is None else members
    to_member, to_hyperedge = (inverse(matrix.row_sums())[:, None] for matrix in (members, incidence))
    isolated = (to_hyperedge[:, 0] == 0).to(to_member.dtype)[:, None]

    def walk(x: Tensor) -> Tensor:
        y = incidence @ (means := members @ x).mul_(to_member.to(means.dtype))
        return y.mul_(to_hyperedge.to(y.dtype)).addcmul_(x.to(y.dtype), isolated.to(y.dtype))

    return walk


def neighbour_walk(adjacency: Sparse) -> Walk:
    """D^-1 A. An isolated node stays."""
    sums = adjacency.row_sums()
    if (sums == 0).any():
        adjacency = adjacency.with_self_loops(sums == 0)
    return adjacency.row_normalised().__matmul__


def blend(make_first: Callable[[], Walk], make_second: Callable[[], Walk], share: float) -> Walk:
    """A step of the second walk with probability `share`, else of the first. An unused walk is never made."""
    if share in (0, 1):
        return make_second() if share else make_first()
    first, second = make_first(), make_second()
    return lambda x: first(x).lerp_(second(x), share)


def diffuse(walk: Walk, x: Tensor, restart: float, reversible: bool = False) -> Tensor:
    """Personalised PageRank: H ← (1 − restart) P H + restart X, for as long as most walks last.

    Where walks mix quickly, H settles long before that, and the steps end there. A long `reversible` walk has
    real eigenvalues, so Chebyshev's polynomials give the same with about a third of the steps.
    """
    if reversible and (steps := int(LENGTH / restart)) > LONG:
        return _by_chebyshev(walk, x, np.append(np.full(steps, restart), 1) * (1 - restart) ** np.arange(steps + 1))
    h, watched = x, slice(None, None, max(1, len(x) // WATCHED_ROWS))
    for _ in progress(range(int(LENGTH / restart)), "diffusing"):
        before, h = h[watched].clone(), walk(h).lerp_(x, restart)
        if (h[watched] - before).norm() <= SETTLED * before.std(0, correction=0).norm() * len(before) ** 0.5:
            break
    return h


def _by_chebyshev(walk: Walk, x: Tensor, powers: np.ndarray) -> Tensor:
    """Σ_t powers[t] P^t x, by Clenshaw's recurrence."""
    terms = np.polynomial.chebyshev.poly2cheb(powers).astype(float)
    terms = terms[: np.count_nonzero(np.abs(terms[::-1]).cumsum() > 2 * SETTLED)]
    last, before = x * terms[-1], torch.zeros_like(x)
    for term in progress(terms[-2:0:-1], "diffusing"):
        last, before = before.neg_().add_(walk(last), alpha=2).add_(x, alpha=term), last
    return walk(last).sub_(before).add_(x, alpha=terms[0])


def strandedness(walk: Walk, n: int, device: torch.device) -> Tensor:
    """The variance that diffusion leaves in white noise: about the mean of 1 / (items within reach).

    It is 1 without edges, and near 0 on a large connected graph.
    """
    noise = torch.randn(
        n, PROBES if n < FEW_PROBES_FROM else PROBES // 8, generator=torch.Generator().manual_seed(0)
    ).to(device)
    return diffuse(walk, noise, restart=0.035).square().mean()
