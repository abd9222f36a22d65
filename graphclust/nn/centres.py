"""k-means as a network's last layer."""

import torch
from torch import Tensor, nn

from graphclust.ops.dense import Matrix, matmul, some_rows
from graphclust.ops.device import full_precision
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.sparse import inverse

MARGIN = 20.0  # the mean lead of the nearest centre's logit


class Centres(nn.Module):
    """Calling it gives soft assignments, which fall off with squared distance in units of the clusters' spread."""

    centres: Tensor
    spread: Tensor

    def __init__(self, k: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(k, width))
        self.register_buffer("spread", torch.ones(()))

    @torch.no_grad()
    def fit(self, embedding: Matrix, restarts: int = 10) -> None:
        self.centres.copy_(kmeans(embedding, len(self.centres), restarts))
        self.spread.copy_(self.distances(embedding).amin(1).mean().clamp(min=1e-30))

    def distances(self, embedding: Matrix) -> Tensor:
        return squared_distances(embedding, self.centres)

    def forward(self, embedding: Matrix) -> Tensor:
        distances = self.distances(embedding)
        return ((distances.amin(1, keepdim=True) - distances) * (2 / self.spread)).softmax(1)


def nearest_centre_weights(x: Tensor, centres: Tensor) -> Tensor:
    """The W, without a bias, for which softmax(x W) comes closest to choosing each row's nearest centre."""
    with full_precision(x):
        x = some_rows(x).float()
        distances = squared_distances(x, centres)
        nearest = distances.topk(min(2, len(centres)), largest=False).values
        logits = (
            (distances.mean(1, keepdim=True) - distances) * MARGIN * inverse((nearest[:, -1] - nearest[:, 0]).mean())
        )
        gram = matmul(x.T, x).double()
        gram.diagonal().add_(1e-5 * gram.diagonal().mean() + 1e-30)
        return torch.linalg.solve(gram, matmul(x.T, logits).double()).float()
