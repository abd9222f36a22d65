"""The farthest pair in each hyperedge."""

import torch
from torch import Tensor

from graphclust.ops.dense import squared_norms
from graphclust.ops.device import block_rows, full_precision
from graphclust.ops.segment import segment_argmax
from graphclust.ops.sparse import Sparse

PADDED_SIZES = (4, 8, 16, 32)
EXACT_UP_TO = PADDED_SIZES[-1]


class FarthestPairs:
    """Finds two entries in each row of `members` (hyperedges x nodes) that has two or more.

    The pair is exact up to `EXACT_UP_TO` members. Above that it comes from three linear sweeps, each to
    the member farthest from the last, and is at least half as far apart as the exact one.
    """

    def __init__(self, members: Sparse) -> None:
        self.members = members
        starts, sizes = members.pattern.offsets[:-1], members.pattern.offsets.diff()
        places = torch.arange(EXACT_UP_TO, device=members.device)
        self.pairs = (starts[sizes == 2, None] + places[:2]).flatten()
        # Hyperedges of similar size share a table of entries, padded by repeating members.
        self.tables = []
        for above, size in zip((2, *PADDED_SIZES), PADDED_SIZES, strict=False):
            chosen = (sizes > above) & (sizes <= size)
            if chosen.any():
                self.tables.append(starts[chosen, None] + places[:size] % sizes[chosen, None])
        large = (sizes > EXACT_UP_TO).nonzero()[:, 0]
        self.large = members[large]
        self.large_shift = starts[large] - self.large.pattern.offsets[:-1]

    @torch.no_grad()
    def __call__(self, signal: Tensor) -> Tensor:
        """1 at each entry of `members` that is an end of its hyperedge's pair in `signal`, and 0 elsewhere."""
        with full_precision(signal):
            signal, found = signal.float(), [self.pairs]
            for table in self.tables:
                step = block_rows(table.shape[1] * max(table.shape[1], signal.shape[1]), signal.device)
                found += [self._exact(signal, block) for block in table.split(step)]
            if len(self.large):
                found.append(self._swept(signal))
        return torch.zeros_like(self.members.values).index_fill_(0, torch.cat(found), 1)

    def _exact(self, signal: Tensor, entries: Tensor) -> Tensor:
        size = entries.shape[1]
        points = signal.index_select(0, self.members.columns[entries].flatten()).view(*entries.shape, -1)
        points = points - points[:, :1]
        products = points @ points.transpose(1, 2)
        norms = products.diagonal(dim1=1, dim2=2)
        best = (norms[:, :, None] + norms[:, None, :]).sub_(products, alpha=2).flatten(1).max(1).indices
        ends = entries.gather(1, torch.stack([best // size, best % size], dim=1))
        # Where all members coincide, any two will do.
        return ends.where(ends[:, :1] != ends[:, 1:], entries[:, :2]).flatten()

    def _swept(self, signal: Tensor) -> Tensor:
        pattern, norms = self.large.pattern, squared_norms(signal)[self.large.columns]
        ends = [pattern.offsets[:-1]]
        for _ in range(3):
            distances = norms - 2 * pattern.dots(signal[pattern.columns[ends[-1]]], signal)
            ends.append(segment_argmax(distances.index_fill_(0, ends[-1], -torch.inf), pattern))
        return torch.cat([ends[-2] + self.large_shift, ends[-1] + self.large_shift])
