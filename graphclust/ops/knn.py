"""Nearest neighbours: exact in blocks, and approximate for many rows on a CPU."""

import math

import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import pad

from graphclust.ops.dense import Matrix, matmul, squared_norms
from graphclust.ops.device import block_rows
from graphclust.ops.kmeans import lloyd
from graphclust.ops.progress import progress
from graphclust.ops.reuse import reused
from graphclust.ops.sparse import Pattern, Sparse, offsets_of

EXACT_UP_TO = 40_000  # rows, on a CPU
CELL, PROBED_CELLS, TRAINED_ON = 512, 6, 24  # rows; cells searched for each row; rows for each cell's centre
_GROUP, _LANES = 16, 16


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
    """Inverted lists: k-means cuts the rows into cells, and each row searches the few cells nearest to it."""
    n, start = len(x), torch.Generator().manual_seed(0)
    sample = x[torch.randperm(n, generator=start)[: n // CELL * TRAINED_ON]]
    centres = lloyd(sample, sample[None, : max(PROBED_CELLS, n // CELL)], 6)[0][0]
    probed = nearest_rows(centres, x, PROBED_CELLS)[0].int()
    members = probed[:, 0].argsort().split(probed[:, 0].bincount(minlength=len(centres)).tolist())
    found, distances = torch.arange(n)[:, None].repeat(1, count), torch.full((n, count), math.inf)
    for cell in members:  # first each row's own cell, which mostly holds its nearest
        if len(cell) > 1:
            near, apart = nearest_rows(x[cell], x[cell], some := min(count, len(cell) - 1), torch.arange(len(cell)))
            found[cell, :some], distances[cell, :some] = cell[near], apart
    others = probed[:, 1:].flatten()
    visitors = (others.argsort() // (PROBED_CELLS - 1)).split(others.bincount(minlength=len(centres)).tolist())
    for cell, all_rows in progress(zip(members, visitors, strict=True), "finding neighbours", len(members)):
        for part in cell.split(_LANES * 256) if len(cell) else ():
            _visit(x, part, all_rows, found, distances)
    return found, distances


def _visit(x: Tensor, cell: Tensor, visitors: Tensor, found: Tensor, distances: Tensor) -> None:
    """Updates the visitors' nearest by the rows of one cell.

    topk is slow, so only the best of each of a few lanes competes. Its place rides in the last 8 bits of its score.
    """
    spare, origin = -len(cell) % _LANES, x[cell].mean(0)
    points, cell = pad(x[cell] - origin, (0, 0, 0, spare)), pad(cell, (0, spare))
    offsets = pad(squared_norms(points[: len(cell) - spare]) / -2, (0, spare), value=-1e37)
    places = torch.arange(len(cell) // _LANES, dtype=torch.int32)[:, None]
    for rows in visitors.split(max(1, 2**20 // len(cell))) if len(visitors) else ():
        queries, before = x.index_select(0, rows) - origin, distances.index_select(0, rows)
        bits = matmul(queries, points.T, offsets).view(torch.int32).view(len(rows), -1, _LANES)
        best = bits.bitwise_and_(-256).bitwise_or_(places).view(torch.float32).amax(1)
        apart = (squared_norms(queries)[:, None] - 2 * best).clamp_(min=0).masked_fill_(best < -1e36, math.inf)
        better = (apart.amin(1) < before[:, -1]).nonzero()[:, 0]
        rows, near = rows[better], (best[better].view(torch.int32) & 255) * _LANES + torch.arange(_LANES)
        distances[rows], kept = torch.cat([before[better], apart[better]], 1).topk(found.shape[1], largest=False)
        found[rows] = torch.cat([found[rows], cell.take(near)], dim=1).gather(1, kept)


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

    def count_votes() -> Sparse:
        links = chosen.to_scipy()  # SciPy transposes by counting, several times as fast as torch sorts
        return Sparse.from_scipy(links + links.T, chosen.device)

    votes = reused(("votes", chosen), count_votes)
    return votes.with_values(torch.where(votes.values > 1, 1.0, one_sided))
