"""Graph convolution (Kipf, Welling 2017)."""

from collections.abc import Callable, Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.nn.dense import glorot, orthogonal
from graphclust.nn.dropout import dropout
from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.segment import segment_softmax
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


def edge_attention(graph: Sparse, terms: Tensor, slope: float, weighted: bool = True) -> Sparse:
    """Each row's softmax of LeakyReLU(terms[i, 0] + terms[j, 1]). If `weighted`, a weight w counts as w edges."""
    own, other = terms.float().unbind(1)
    scores = F.leaky_relu(own.index_select(0, graph.rows) + other.index_select(0, graph.columns), slope)
    return graph.with_values(segment_softmax(scores + weighted * graph.values.clamp(min=1e-30).log(), graph.pattern))


class GCN(nn.Module):
    """Layers Â H W + b of the given widths. Between them stand batch norm, `activation` and dropout, in that order.

    With `isometric`, each W starts orthogonal, so that a single layer keeps its input's distances.
    """

    def __init__(
        self,
        widths: Sequence[int],
        isometric: bool = False,
        activation: Callable[[Tensor], Tensor] = torch.relu_,
        dropout: float = 0.0,
        batch_norm: bool = False,
    ) -> None:
        super().__init__()
        self.activation, self.dropout = activation, dropout
        self.weights = nn.ParameterList((orthogonal if isometric else glorot)(*sizes) for sizes in pairwise(widths))
        self.biases = nn.ParameterList(torch.zeros(width) for width in widths[1:])
        self.norms = nn.ModuleList(nn.BatchNorm1d(width) if batch_norm else nn.Identity() for width in widths[1:-1])

    def forward(self, adjacency: Sparse, x: Matrix, feature_mask: Tensor | None = None) -> Tensor:
        """`feature_mask` scales X's columns. It is applied to W's rows, which are far fewer numbers."""
        first = self.weights[0] if feature_mask is None else self.weights[0] * feature_mask[:, None]
        return self._after_first(adjacency, convolve(adjacency, x, first))

    def real_and_shuffled(self, adjacency: Sparse, x: Matrix) -> tuple[Tensor, Tensor]:
        """The outputs for X, and for X with its rows shuffled. X W serves both."""
        real = matmul(x, self.weights[0])
        shuffled = real.index_select(0, torch.randperm(len(real), device=real.device))
        return self._after_first(adjacency, adjacency @ real), self._after_first(adjacency, adjacency @ shuffled)

    def _after_first(self, adjacency: Sparse, h: Tensor) -> Tensor:
        for bias, norm, weight in zip(self.biases, self.norms, list(self.weights)[1:], strict=False):
            hidden = dropout(self.activation(norm(h + bias.to(h.dtype))), self.dropout, self.training)
            h = convolve(adjacency, hidden, weight)
        return h + self.biases[-1].to(h.dtype)
