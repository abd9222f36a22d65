"""Dropout that draws far fewer random numbers than it drops entries."""

import torch
from torch import Tensor

from graphclust.ops.dense import Matrix
from graphclust.ops.sparse import Sparse


def keep_mask(count: int, rate: float, like: Tensor) -> Tensor:
    """`count` independent ones and zeros, where a zero has probability `rate`."""
    if not like.is_cpu:
        return torch.empty(count, dtype=like.dtype, device=like.device).bernoulli_(1 - rate)
    # torch's CPU generator is serial and costs more than the layer, so cut each 64-bit draw into four.
    draws = torch.empty((count + 3) // 4, dtype=torch.int64).random_(-(2**63), None).view(torch.int16)
    return draws[:count].ge_(min(round(rate * 2**16), 2**16 - 1) - 2**15).to(like.dtype)


def dropout(x: Matrix, rate: float, training: bool = True) -> Matrix:
    if not training or rate == 0:
        return x
    values = x.values if isinstance(x, Sparse) else x
    kept = values * keep_mask(values.numel(), rate, values).div_(1 - rate).view_as(values)
    return x.with_values(kept) if isinstance(x, Sparse) else kept
