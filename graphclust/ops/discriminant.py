"""Linear discriminant analysis, and the weighing of several kinds of evidence."""

import torch
from torch import Tensor

from graphclust.ops.dense import matmul

NEWTON_STEPS = 20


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


def evidence_weights(evidence: Tensor, labels: Tensor, penalty: float = 1.0) -> Tensor:
    """The w for which softmax(evidence · w) best predicts `labels`, from items x classes x kinds of evidence.

    This is a conditional logit with a ridge, solved by Newton's method.
    """
    x = (evidence - evidence.gather(1, labels.view(-1, 1, 1).expand(-1, 1, evidence.shape[2]))).double()
    weights, ridge = x.new_zeros(x.shape[2]), penalty * torch.eye(x.shape[2], dtype=x.dtype)

    def loss(weights: Tensor) -> Tensor:
        return (x @ weights).logsumexp(1).sum() + weights @ ridge @ weights / 2

    for _ in range(NEWTON_STEPS):
        weighted = x * (x @ weights).softmax(1)[:, :, None]
        means = weighted.sum(1)
        gradient = means.sum(0) + ridge @ weights
        step = torch.linalg.solve(weighted.flatten(0, 1).T @ x.flatten(0, 1) - means.T @ means + ridge, gradient)
        if step @ gradient < 0.1:
            break
        before = loss(weights)
        while loss(weights - step) > before:
            step /= 2
        weights -= step
    return weights.float()
