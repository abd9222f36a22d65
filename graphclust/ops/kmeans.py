"""k-means on any device, with all restarts advanced by the same products."""

import math

import numpy as np
import torch
from torch import Tensor

from graphclust.ops.dense import Matrix, matmul, squared_norms
from graphclust.ops.device import block_rows
from graphclust.ops.linkage import renumbered

SAMPLE, REFINED_ON = 20_000, 300_000  # rows that the restarts compete on, and that the winner is then refined on
SEEDING_ROUNDS = 128  # about; with more centres than this, each round places several
MAX_STEPS, REFINING_STEPS, TOLERANCE = 100, 10, 1e-5


@torch.no_grad()
def kmeans(x: Matrix, k: int, restarts: int = 10, steps: int = MAX_STEPS, squared: bool = True) -> Tensor:
    """The k centres of the best of `restarts` runs, each seeded by greedy k-means++.

    Unless `squared`, seeds and runs are judged by plain distances. The runs themselves are the same.
    """
    with torch.autocast(x.device.type, enabled=False):
        size = max(SAMPLE, 20 * k)
        if len(x) > max(REFINED_ON, size):
            x = x[torch.randperm(len(x), device=x.device)[: max(REFINED_ON, size)]]
        origin = x.float().mean(0) if isinstance(x, Tensor) else 0
        x = x.float() - origin if isinstance(x, Tensor) else x
        sample = x if len(x) <= size else x[torch.randperm(len(x), device=x.device)[:size]]
        centres, inertia = lloyd(sample, _seed_centres(sample, k, restarts, squared), steps)
        if not squared:
            inertia = torch.stack([squared_distances(sample, run).amin(1).sqrt().sum() for run in centres])
        best = centres[inertia.argmin()]
        if sample is not x:
            best = lloyd(x, best[None], REFINING_STEPS)[0][0]
        return best + origin


def kmeans_labels(x: Tensor, k: int, restarts: int, sample: int, steps: int = MAX_STEPS) -> np.ndarray:
    """Each row's cluster, with no number unused. The centres are fitted on about `sample` rows."""
    rows = x[torch.randperm(len(x), device=x.device)[: max(sample, 10 * k)]]
    centres = kmeans(rows, min(k, len(x)), restarts, steps)
    blocks = x.split(block_rows(k, x.device))
    return renumbered(torch.cat([squared_distances(block, centres).argmin(1) for block in blocks]).cpu().numpy())


def cluster_means(x: Tensor, scores: Tensor) -> Tensor:
    """The mean of the rows that score highest in each column. An empty cluster gets its best row."""
    labels, k = scores.argmax(1), scores.shape[1]
    sums, sizes = (
        x.new_zeros(k, x.shape[1], dtype=torch.float32).index_add_(0, labels, x.float()),
        labels.bincount(minlength=k),
    )
    return torch.where(sizes[:, None] > 0, sums / sizes.clamp(min=1)[:, None], x[scores.argmax(0)].float())


def squared_distances(x: Matrix, centres: Tensor) -> Tensor:
    """Rows x centres, in float32, with gradients."""
    with torch.autocast(x.device.type, enabled=False):
        if isinstance(x, Tensor):
            origin = centres.detach().mean(0)  # products lose digits far from the origin
            x, centres = x.float() - origin, centres - origin
        return (squared_norms(x)[:, None] + squared_norms(centres) - 2 * matmul(x, centres.T)).clamp(min=0)


def lloyd(x: Matrix, centres: Tensor, max_steps: int) -> tuple[Tensor, Tensor]:
    """Refines runs x k x width centres. Returns them with each run's inertia."""
    runs, k, width = centres.shape
    step = block_rows(runs * k, x.device)
    blocks = x.split(step) if isinstance(x, Tensor) else [x]
    total = squared_norms(x).sum()
    inertia = torch.full((runs,), math.inf, device=x.device)
    for _ in range(max_steps):
        flat = centres.view(runs * k, width)
        offset = squared_norms(flat)[:, None] / 2
        sums, counts, gain = torch.zeros_like(flat), flat.new_zeros(runs * k, 1), flat.new_zeros(runs)
        for block in blocks:
            # Centres x rows: the comparisons over centres then run along contiguous memory.
            products = matmul(flat, block.T) if isinstance(block, Tensor) else (block @ flat.T).T.contiguous()
            scores = products.sub_(offset).view(runs, k, -1)
            best = scores.amax(1, keepdim=True)
            members = scores.ge_(best).view(runs * k, -1)
            sums += matmul(members, block) if isinstance(block, Tensor) else (block.T @ members.T).T
            counts += members.sum(1, keepdim=True)
            gain += best.sum((1, 2))
        centres = torch.where(counts > 0, sums / counts.clamp(min=1), flat).view(runs, k, width)
        before, inertia = inertia, total - 2 * gain
        if bool((before - inertia <= TOLERANCE * inertia.abs()).all()):
            break
    return centres, inertia


def _seed_centres(x: Matrix, k: int, runs: int, squared: bool) -> Tensor:
    n, trials = len(x), 2 + int(math.log(k))
    norms, run = squared_norms(x), torch.arange(runs, device=x.device)

    def distances_to(rows: Tensor) -> Tensor:
        products = matmul(x, x[rows.flatten()].to_dense().T).T
        squares = (norms[rows].view(-1, 1) + norms).sub_(products, alpha=2).clamp_(min=0).view(*rows.shape, n)
        return squares if squared else squares.sqrt_()

    chosen = [torch.randint(n, (runs, 1), device=x.device)]
    nearest, together = distances_to(chosen[0])[:, 0], -(-k // SEEDING_ROUNDS)
    left = k - 1
    while left:
        count = min(together, 1 + left // 32)  # the last few would land in one cluster
        left -= count
        cumulative = nearest.double().cumsum(1)
        draws = torch.rand(runs, count * trials, device=x.device) * cumulative[:, -1:]
        candidates = torch.searchsorted(cumulative, draws).clamp_(max=n - 1)
        options = torch.minimum(distances_to(candidates), nearest[:, None])
        best = options.sum(2).view(runs, count, trials).argmin(2) + trials * torch.arange(count, device=x.device)
        chosen.append(candidates.gather(1, best))
        nearest = options[run[:, None], best].amin(1)
    return x[torch.cat(chosen, 1).flatten()].to_dense().view(runs, k, -1)
