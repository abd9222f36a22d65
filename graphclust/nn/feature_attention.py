"""CIAH's feature-aware attention (Yang et al. 2022), and its integrated gradients."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from graphclust.nn.dense import Linear, glorot
from graphclust.ops.sparse import Sparse, inverse

Part = tuple[Sparse, Tensor]  # owners x rows multiplicities, and the rows' vectors


class BatchNorm(nn.Module):
    """Batch normalisation that evaluates with the statistics of its last training pass."""

    mean: Tensor
    spread: Tensor

    def __init__(self, width: int) -> None:
        super().__init__()
        self.gain, self.shift = nn.Parameter(torch.ones(width)), nn.Parameter(torch.zeros(width))
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("spread", torch.ones(width))

    def forward(self, x: Tensor) -> Tensor:
        if not self.training or not len(x):
            return self.frozen(x)
        mean = x.mean(0)
        centred = x - mean
        spread = (centred.square().mean(0) + 1e-5).sqrt()
        self.mean.copy_(mean.detach())
        self.spread.copy_(spread.detach())
        return torch.addcmul(self.shift, centred, self.gain / spread)

    def frozen(self, x: Tensor) -> Tensor:
        return torch.addcmul(self.shift, x - self.mean, self.gain / self.spread)


class FeatureAttention(nn.Module):
    """a_ej = softmax_j(qᵀ tanh(W m_j + b)) and h_e = Σ_j a_ej m_j, over the rows m_j of each owner e.

    A score depends on its row alone. So with w = exp(score), h = B (w ⊙ M) / B w, where B says which
    rows each owner has: one sparse product, and no padding.
    """

    def __init__(self, width: int, hidden: int) -> None:
        super().__init__()
        self.hidden, self.query, self.norm = Linear(width, hidden), glorot(hidden, 1), BatchNorm(width)

    def scores(self, rows: Tensor) -> Tensor:
        return self.hidden(rows).tanh() @ self.query

    def forward(self, *parts: Part) -> Tensor:
        """Each owner's vector, batch-normalised, from its rows in all `parts`."""
        return self.norm(pool([(owned, rows, self.scores(rows)) for owned, rows in parts])[0])

    def integrated_gradients(
        self, owned: Sparse, rows: Tensor, slope: Callable[[Tensor], Tensor], steps: int
    ) -> Tensor:
        """m_j · ∫₀¹ ∂f(t M_e)/∂m_j dt for each entry (e, j) of `owned`, by the midpoint rule.

        `slope(h)` is ∂f/∂h_e at each owner's vector before normalisation. With g that slope and s' the
        score's derivative in t, the integrand is a_ej [g·m_j (1 + t s'_j) − (g·h_e) s'_j].
        """
        with torch.no_grad():
            total = torch.zeros_like(owned.values)
            lifted = rows @ self.hidden.weight
            for t in ((step + 0.5) / steps for step in range(steps)):
                squashed = torch.add(self.hidden.bias, lifted, alpha=t).tanh_()
                scores, rise = squashed @ self.query, ((1 - squashed.square()) * lifted) @ self.query
                h, sums = pool([(owned, t * rows, scores)])
                g = slope(h)
                # Both brackets are one dot product of an owner's vector and a row's.
                of_owner = torch.cat([g, -(g * h).sum(1, keepdim=True)], dim=1) * inverse(sums)
                of_row = torch.cat([rows * (1 + t * rise), rise], dim=1) * scores.exp()
                total += owned.pattern.dots(of_owner, of_row)
            return total * owned.values / steps


def pool(parts: list[tuple[Sparse, Tensor, Tensor]]) -> tuple[Tensor, Tensor]:
    """Each owner's softmax-weighted mean of (owned, rows, scores), and the softmax's denominator."""
    totals = []
    for owned, rows, scores in parts:
        weights = scores.exp()  # bounded, since scores pass through tanh
        totals.append(owned @ torch.cat([rows * weights, weights], dim=1))
    weighted, sums = sum(totals[1:], totals[0]).tensor_split([-1], dim=1)
    return weighted * inverse(sums), sums
