"""Graph convolution (Kipf, Welling 2017)."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn

from graphclust.nn.dense import glorot
from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.sparse import Sparse


def convolve(adjacency: Sparse, x: Matrix, weight: Tensor) -> Tensor:
    """Â X W for nodes x nodes Â, nodes x inputs X and inputs x outputs W. Â meets the narrower side."""
    if isinstance(x, Tensor) and weight.shape[0] <= weight.shape[1]:
        return matmul(adjacency @ x, weight)
    return adjacency @ matmul(x, weight)


def propagate(adjacency: Sparse, x: Tensor, hops: int) -> Tensor:
    """Â^hops X."""
    for _ in range(hops):
        x = adjacency @ x
    return x


class GCN(nn.Module):
    """Layers Â H W + b of the given widths, with ReLU between them and none after the last."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.weights = nn.ParameterList(glorot(*sizes) for sizes in pairwise(widths))
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])

    def forward(self, adjacency: Sparse, x: Matrix, feature_mask: Tensor | None = None) -> Tensor:
        """`feature_mask` scales X's columns. It is applied to W's rows, which are far fewer numbers."""
        first = self.weights[0] if feature_mask is None else self.weights[0] * feature_mask[:, None]
        h = convolve(adjacency, x, first)
        for bias, weight in zip(self.biases, self.weights[1:], strict=False):
            h = convolve(adjacency, (h + bias.to(h.dtype)).relu_(), weight)
        return h + self.biases[-1].to(h.dtype)
