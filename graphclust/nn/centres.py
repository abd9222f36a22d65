"""k-means as a network's last layer."""

import torch
from torch import Tensor, nn

from graphclust.ops.dense import Matrix, by_rows, some_rows
from graphclust.ops.kmeans import kmeans, squared_distances


class Centres(nn.Module):
    """Calling it gives soft assignments, which fall off with squared distance in units of the clusters' spread."""

    centres: Tensor
    spread: Tensor

    def __init__(self, k: int, width: int) -> None:
        super().__init__()
        self.register_buffer("centres", torch.zeros(k, width))
        self.register_buffer("spread", torch.ones(()))

    @torch.no_grad()
    def fit(self, embedding: Matrix, restarts: int = 10, squared: bool = True) -> None:
        self.place(embedding, kmeans(embedding, len(self.centres), restarts, squared=squared))

    @torch.no_grad()
    def place(self, embedding: Matrix, centres: Tensor) -> None:
        self.centres.copy_(centres)
        self.spread.copy_(self.distances(some_rows(embedding)).amin(1).mean().clamp(min=1e-30))

    def distances(self, embedding: Matrix) -> Tensor:
        return squared_distances(embedding, self.centres)

    def forward(self, embedding: Matrix) -> Tensor:
        def assigned(rows: Matrix) -> Tensor:
            distances = self.distances(rows)
            return ((distances.amin(1, keepdim=True) - distances) * (2 / self.spread)).softmax(1)

        return by_rows(assigned, embedding)
