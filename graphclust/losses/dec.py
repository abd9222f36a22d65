"""Deep embedded clustering (Xie, Girshick, Farhadi 2016), in log space and float32."""

import torch
from torch import Tensor, nn

from graphclust.ops.dense import log_softmax_rows
from graphclust.ops.kmeans import cluster_means, kmeans, squared_distances


def soft_assignment(embedding: Tensor, centres: Tensor, nu: float = 1.0) -> Tensor:
    """log Q, with q_ij ∝ (1 + |h_i − μ_j|² / ν)^(−(ν+1)/2)."""
    return log_softmax_rows((squared_distances(embedding, centres) / nu).log1p() * (-(nu + 1) / 2))


def target_distribution(log_q: Tensor) -> Tensor:
    """log P, with p_ij ∝ q_ij² / Σ_i q_ij. It carries no gradient."""
    log_q = log_q.detach()
    return log_softmax_rows(2 * log_q - log_q.logsumexp(0))


def kl_divergence(log_p: Tensor, log_q: Tensor) -> Tensor:
    """KL(P‖Q), the mean over rows."""
    return (log_p.exp() * (log_p - log_q)).sum() / len(log_p)


class DEC(nn.Module):
    """Learned cluster centres. Calling it gives log Q for an items x width embedding."""

    def __init__(self, k: int, width: int, nu: float = 1.0) -> None:
        super().__init__()
        self.nu = nu
        self.centres = nn.Parameter(nn.init.xavier_normal_(torch.empty(k, width)))

    @torch.no_grad()
    def start(self, embedding: Tensor, restarts: int = 20, squared: bool = True) -> None:
        """Puts the centres where k-means does."""
        self.centres.copy_(kmeans(embedding, len(self.centres), restarts, squared=squared))

    @torch.no_grad()
    def start_at(self, embedding: Tensor, log_p: Tensor) -> None:
        """Puts each centre at the mean of its cluster in a target."""
        self.centres.copy_(cluster_means(embedding, log_p))

    def forward(self, embedding: Tensor) -> Tensor:
        return soft_assignment(embedding, self.centres, self.nu)
