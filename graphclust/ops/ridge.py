"""Ridge regression on a sparse matrix."""

import torch
from torch import Tensor

from graphclust.ops.sparse import Sparse, inverse

STEPS, SOLVED_AT = 20, 1e-12


def ridge(x: Sparse, targets: Tensor, penalty: Tensor | float) -> Tensor:
    """The W that minimises |x W − targets|² + penalty |W|², by preconditioned conjugate gradients."""
    scale = 1 / (x.T.with_values(x.T.values.square()).row_sums()[:, None] + penalty)
    residual = x.T @ targets
    weights, direction = torch.zeros_like(residual), residual * scale
    progress = (residual * direction).sum(0)
    solved = SOLVED_AT * progress
    for _ in range(STEPS):
        # A solved column stops, or its ever smaller numbers would overflow when inverted.
        direction *= progress > solved
        image = (x.T @ (x @ direction)).addcmul_(direction, torch.as_tensor(penalty, device=x.device))
        step = progress * inverse((direction * image).sum(0))
        weights.addcmul_(direction, step)
        residual.addcmul_(image, step, value=-1)
        scaled = torch.mul(residual, scale, out=image)
        before, progress = progress, (residual * scaled).sum(0)
        direction.mul_(progress * inverse(before)).add_(scaled)
    return weights
