"""Ridge regression on a sparse matrix."""

import torch
from torch import Tensor

from graphclust.ops.sparse import Sparse, inverse

STEPS, SOLVED_AT, CLOSE_AT = 20, 1e-12, 1e-4
EARLY_FROM = 100_000  # rows, from which close is enough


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
        if len(x) > EARLY_FROM and (progress <= CLOSE_AT / SOLVED_AT * solved).all():
            break
    return weights
