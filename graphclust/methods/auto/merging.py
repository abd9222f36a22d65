"""Moves the borders between clusters from where there is no gap to where there is one."""

import torch
from torch import Tensor
from torch.nn.functional import one_hot

from graphclust.ops.diffusion import Walk
from graphclust.ops.kmeans import kmeans, squared_distances

NO_WORSE, CLEARLY_BETTER = 1.1, 0.6
# Chances of leaving: below the first there is nothing to mend, and above the second no gaps to go by.
SEALED, NO_GAPS = 0.002, 0.2


def split_and_merge(x: Tensor, labels: Tensor, k: int, walk: Walk) -> tuple[Tensor, Tensor]:
    """Each item's piece, and each piece's cluster.

    k-means halves a large cluster sooner than it parts two small ones, and cannot follow a curved one.
    So this cuts `x` into more than k pieces, and joins those that `walk` passes between most. A few more
    pieces are preferred to `labels` unless walks leave the result more often; many must be clearly better.
    """
    best, leaving = (labels, torch.arange(k, device=x.device)), _leaving(_flow(labels, k, walk))
    for count, allowed in (
        (k + 1 + k // 4, NO_WORSE),
        (2 * k + 2, CLEARLY_BETTER),
        (3 * k + 10, CLEARLY_BETTER),
    ):
        if count > len(x) // 10 or leaving < SEALED:
            break
        pieces = squared_distances(x, kmeans(x, count)).argmin(1)
        flow, owners = _join(_flow(pieces, count, walk), k)
        if _leaving(flow) < min(allowed * leaving, NO_GAPS):
            best, leaving = (pieces, owners.to(x.device)), _leaving(flow)
    return best


def staying_share(labels: Tensor, k: int, walk: Walk) -> Tensor:
    """The share of single steps that end in the cluster where they began."""
    return walk(one_hot(labels, k).float()).gather(1, labels[:, None]).mean()


def _flow(labels: Tensor, k: int, walk: Walk) -> Tensor:
    """How many two-step walks, one from each item, go between each pair of clusters."""
    members = one_hot(labels, k).float()
    flow = (members.T @ walk(walk(members))).cpu()
    return (flow + flow.T) / 2


def _leaving(flow: Tensor) -> float:
    """The mean over clusters of the chance that a walk leaves. An empty cluster counts as left."""
    return float(1 - (flow.diagonal() / flow.sum(1)).nan_to_num().mean())


def _join(flow: Tensor, k: int) -> tuple[Tensor, Tensor]:
    """Average-linkage down to k clusters: the flow between those, and each piece's cluster."""
    owners = torch.arange(len(flow))
    while len(flow) > k:
        sizes = flow.sum(1) + 1e-9
        density = ((flow + 1e-12) / sizes.outer(sizes)).fill_diagonal_(-1)
        kept, absorbed = sorted(divmod(int(density.argmax()), len(flow)))
        renamed = torch.arange(len(flow)) - (torch.arange(len(flow)) > absorbed).long()
        renamed[absorbed] = kept
        join = one_hot(renamed).float()
        flow, owners = join.T @ flow @ join, renamed[owners]
    return flow, owners
