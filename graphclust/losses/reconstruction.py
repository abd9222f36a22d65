"""Squared error against a dense or sparse target."""

from typing import Any

import torch
from torch import Tensor

from graphclust.ops.dense import Matrix
from graphclust.ops.sparse import Sparse


def mean_squared_error(output: Tensor, target: Matrix) -> Tensor:
    """The mean of (output − target)² in float32, without making a sparse target dense."""
    return _SquaredError.apply(output, target)


class _SquaredError(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, output: Tensor, target: Matrix) -> Tensor:
        if isinstance(target, Sparse):
            residual = output.clone(memory_format=torch.contiguous_format)
            entries = target.rows * target.shape[1] + target.columns
            residual.view(-1).index_add_(0, entries, target.values.to(output.dtype), alpha=-1)
        else:
            residual = output - target.to(output.dtype)
        ctx.save_for_backward(residual)
        # Row by row first: one long bfloat16 sum would lose its small terms.
        return torch.linalg.vector_norm(residual, dim=1).float().square().sum() / residual.numel()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        (residual,) = ctx.saved_tensors
        return residual * (2 * grad / residual.numel()), None
