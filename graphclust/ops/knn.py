"""Nearest neighbours: exact in blocks, and approximate for many rows on a CPU."""

import math

import numpy as np
import torch
from torch import Tensor

from graphclust.ops.dense import Matrix, matmul, squared_norms
from graphclust.ops.device import block_rows
from graphclust.ops.sparse import Pattern, Sparse, offsets_of

EXACT_UP_TO = 40_000  # rows, on a CPU
PROBED_CELLS = 4
_GROUP = 16


def nearest_neighbours(x: Matrix, count: int) -> tuple[Tensor, Tensor]:
    """Each row's `count` nearest other rows and their squared Euclidean distances, nearest first."""
    count = min(count, len(x) - 1)
    if isinstance(x, Tensor):
        x = x - x.mean(0)  # distances come from products, which lose digits far from the origin
        if x.is_cpu and len(x) > EXACT_UP_TO:
            return _approximate(x, count)
    return nearest_rows(x, x, count, torch.arange(len(x), device=x.device))


def nearest_rows(x: Matrix, queries: Matrix, count: int, own: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """For each query, the exact `count` nearest rows of `x` but its `own`, and their squared distances."""
    halves, found, closeness = squared_norms(x)[:, None] / 2, [], []
    for rows in torch.arange(len(queries), device=x.device).split(max(256, block_rows(len(x), x.device))):
        # Items x queries: reductions over items then run along contiguous memory.
        scores = matmul(x, queries[rows].to_dense().T).sub_(halves)
        if own is not None:
            scores[own[rows], torch.arange(len(rows), device=x.device)] = -math.inf
        values, index = _largest_in_columns(scores, count)
        found.append(index)
        closeness.append(values)
    return torch.cat(found), (squared_norms(queries)[:, None] - 2 * torch.cat(closeness)).clamp_(min=0)


def _largest_in_columns(scores: Tensor, count: int) -> tuple[Tensor, Tensor]:
    """topk of each column, as rows. Only the groups with the largest maxima can hold the winners."""
    n, queries = scores.shape
    group = max(_GROUP, math.isqrt(n // max(1, count)) // 2)
    whole = n // group * group
    if whole < 4 * group * count:
        return scores.T.topk(count)
    best = scores[:whole].view(-1, group, queries).amax(1).T.contiguous().topk(count, sorted=False).indices
    members = (best[:, :, None] * group + torch.arange(group, device=scores.device)).flatten(1)
    members = torch.cat([members, torch.arange(whole, n, device=scores.device).expand(queries, -1)], 1)
    values, position = scores.T.gather(1, members).topk(count)
    return values, members.gather(1, position)


def _approximate(x: Tensor, count: int) -> tuple[Tensor, Tensor]:
    import faiss

    points, cells = x.numpy(), math.isqrt(len(x))
    faiss.omp_set_num_threads(torch.get_num_threads())
    index = faiss.index_factory(x.shape[1], f"IVF{cells},Flat")
    inverted = faiss.extract_index_ivf(index)
    inverted.nprobe, inverted.cp.max_points_per_centroid = PROBED_CELLS, 40
    index.train(points)
    index.add(points)
    distances, found = (torch.from_numpy(part) for part in index.search(points, count + 1))
    own = torch.arange(len(x))[:, None]
    # A row may not find itself among its duplicates, and -1 marks a search that came up short.
    unusable = (found == own) | (found < 0)
    distances, position = distances.masked_fill_(unusable, math.inf).topk(count, largest=False)
    return found.where(~unusable, own).gather(1, position), distances


def choices(found: Tensor, kept: Tensor) -> Sparse:
    """The directed graph from each row i to `found[i]`, where `kept`."""
    offsets, columns = offsets_of(kept.sum(1)), found[kept]
    return Sparse(Pattern(offsets, columns, len(found)), torch.ones(len(columns), device=found.device))


def choices_of_copies(found: Tensor, kept: Tensor, position: np.ndarray) -> Sparse:
    """`choices` for items that are copies of the distinct rows at `position`.

    The nth copy of a row chooses the nth of each neighbour, counting round, and the copies before and after itself.
    """
    row = torch.from_numpy(position).to(found.device)
    counts, items = row.bincount(), row.argsort(stable=True)
    starts = offsets_of(counts)
    nth = items.argsort() - starts[row]
    chosen, own = torch.cat([found[row], row[:, None].expand(-1, 2)], dim=1), counts[row, None]
    nths = nth[:, None] + torch.tensor([0] * found.shape[1] + [1, -1], device=row.device)
    return choices(items[starts[chosen] + nths % counts[chosen]], torch.cat([kept[row], own > 1, own > 2], dim=1))


def undirected(chosen: Sparse, one_sided: float = 1.0) -> Sparse:
    """A pair who chose each other weighs 1, and any other pair `one_sided`."""
    n, rows, columns = len(chosen), chosen.rows, chosen.columns
    pairs, votes = torch.cat([rows * n + columns, columns * n + rows]).unique(return_counts=True)
    return Sparse.from_entries(pairs // n, pairs % n, torch.where(votes > 1, 1.0, one_sided), (n, n))
