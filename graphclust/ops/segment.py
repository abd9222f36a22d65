"""Reductions over the entries of each row of a sparse pattern."""

from importlib import import_module
from importlib.util import find_spec
from typing import Literal

import torch
from torch import Tensor

from graphclust.ops.sparse import Pattern

# PyG takes seconds to import, which is only worth it when it brings torch-scatter's kernels.
_pyg = import_module("torch_geometric.utils") if find_spec("torch_scatter") else None


def segment(values: Tensor, pattern: Pattern, reduce: Literal["sum", "max", "min"]) -> Tensor:
    """One value for each row. What an empty row gets is undefined, except for a sum."""
    if _pyg:
        return _pyg.segment(values, pattern.offsets, reduce)
    return torch.segment_reduce(values, reduce, offsets=pattern.offsets, unsafe=True)


def segment_softmax(scores: Tensor, pattern: Pattern) -> Tensor:
    """Softmax over each row's entries, in float32."""
    scores = scores.float()
    powers = (scores - segment(scores.detach(), pattern, "max").index_select(0, pattern.rows)).exp()
    return powers / segment(powers, pattern, "sum").index_select(0, pattern.rows)


def segment_argmax(scores: Tensor, pattern: Pattern) -> Tensor:
    """The position among all entries of each row's first largest score. No row may be empty."""
    is_best = scores == segment(scores, pattern, "max").index_select(0, pattern.rows)
    positions = torch.arange(len(scores), device=scores.device).where(is_best, len(scores) - 1)
    return positions.new_full(pattern.shape[:1], len(scores)).scatter_reduce_(0, pattern.rows, positions, "amin")
