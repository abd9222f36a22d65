"""GCC-LDA's learnable augmenters. All but the attribute MLP live on the entries of A + I."""

from typing import Protocol

import torch
from torch import Tensor, nn

from graphclust.nn.dense import MLP, Linear, glorot
from graphclust.nn.graph_convolution import convolve, edge_attention
from graphclust.ops.dense import Matrix, matmul, unit_rows
from graphclust.ops.segment import segment_softmax
from graphclust.ops.sparse import Sparse, edge_dots


class GraphView(Protocol):
    x: Matrix  # nodes x features
    items: Tensor  # the nodes' positions in the whole graph

    @property
    def looped(self) -> Sparse: ...  # A + I

    @property
    def normalised(self) -> Sparse: ...  # Â


def _by_cosine(graph: Sparse, embedding: Tensor) -> Sparse:
    """Cosines on the graph's entries, moved into [0, 1], in rows that sum to 1 so that powers stay bounded."""
    unit = unit_rows(embedding)
    return graph.with_values((edge_dots(graph.pattern, unit, unit) + 1).clamp(min=0) / 2).row_normalised()


class AttentionStructure(nn.Module):
    """Aug_S_ij = softmax over j ∈ N(i) ∪ {i} of LeakyReLU_0.1(aᵀ[W x_i ‖ W x_j]).

    If `weighted`, an edge of weight w counts as w edges.
    """

    def __init__(self, n_features: int, weighted: bool, width: int) -> None:
        super().__init__()
        self.weighted = weighted
        self.weight, self.attention = glorot(n_features, width), glorot(width, 2)

    def forward(self, view: GraphView) -> Sparse:
        return edge_attention(view.looped, matmul(view.x, self.weight @ self.attention), 0.1, self.weighted)


class MLPStructure(nn.Module):
    """Cosines between the rows of MLP(Â). Its first layer has a row of weights for each node."""

    def __init__(self, n_nodes: int, width: int) -> None:
        super().__init__()
        self.first, self.second = nn.Parameter(torch.randn(n_nodes, width)), Linear(width, width)

    def forward(self, view: GraphView) -> Sparse:
        hidden = view.normalised @ self.first.index_select(0, view.items)
        return _by_cosine(view.normalised, self.second(hidden.relu()))


class GCNStructure(nn.Module):
    """Cosines between the rows of tanh(Â X W)."""

    def __init__(self, n_features: int, width: int) -> None:
        super().__init__()
        self.weight = glorot(n_features, width)

    def forward(self, view: GraphView) -> Sparse:
        return _by_cosine(view.normalised, convolve(view.normalised, view.x, self.weight).tanh())


class MLPAttributes(nn.Module):
    """Aug_X = MLP(X), in unit rows."""

    def __init__(self, n_features: int, width: int, as_identity: bool) -> None:
        super().__init__()
        self.mlp = MLP([n_features, width, n_features])
        if as_identity:
            self.mlp.start_as_identity(min(n_features, width // 2))

    def forward(self, view: GraphView) -> Tensor:
        return unit_rows(self.mlp(view.x))


class AttentionAttributes(nn.Module):
    """Aug_X = softmax(Q Kᵀ / √D) V over each node's neighbours and itself, in unit rows."""

    def __init__(self, n_features: int, width: int, as_identity: bool) -> None:
        super().__init__()
        self.query, self.key = glorot(n_features, width), glorot(n_features, width)
        self.value = nn.Parameter(torch.eye(n_features)) if as_identity else glorot(n_features, n_features)

    def forward(self, view: GraphView) -> Tensor:
        graph = view.normalised
        scores = edge_dots(graph.pattern, matmul(view.x, self.query), matmul(view.x, self.key))
        weights = segment_softmax(scores / self.query.shape[1] ** 0.5, graph.pattern)
        return unit_rows(convolve(graph.with_values(weights), view.x, self.value))
