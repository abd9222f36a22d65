"""Linear discriminant analysis, to redraw the borders between clusters."""

import torch
from torch import Tensor

from graphclust.ops.dense import matmul

ROUNDS, SETTLED = 4, 0.06


def redrawn(x: Tensor, labels: Tensor, k: int, shrinkage: float) -> Tensor:
    """`discriminant`, refitted to its own answer for as long as that moves many items.

    Once few move, further rounds only drift towards what is linearly separable.
    """
    for _ in range(ROUNDS):
        weights = discriminant(x, labels, k, shrinkage)
        before, labels = labels, matmul(x, weights[:-1], weights[-1]).argmax(1)
        if (labels != before).float().mean() < SETTLED:
            break
    return weights


def discriminant(x: Tensor, labels: Tensor, k: int, shrinkage: float) -> Tensor:
    """Weights W, with the biases as a last row, such that [x ‖ 1] W are the classes' log-likelihoods.

    The classes share one covariance, to which `shrinkage` times its mean variance is added. A class with
    no members gets a very low bias.
    """
    members = torch.nn.functional.one_hot(labels, k).float()
    sizes, origin = members.sum(0), x.mean(0)
    means = matmul(members.T, x) / sizes.clamp(min=1)[:, None]
    residuals = x - means[labels]
    covariance = matmul(residuals.T, residuals).double() / len(x)
    covariance.diagonal().add_(shrinkage * covariance.diagonal().mean() + 1e-6)
    weights = torch.linalg.solve(covariance, (means - origin).T.double()).float()
    biases = -((means + origin).T * weights).sum(0) / 2
    return torch.cat([weights, biases.where(sizes > 0, -1e30)[None]])
