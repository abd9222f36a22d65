"""Layers that propagate over a hypergraph."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, Literal, Protocol

import torch
from torch import Tensor, nn

from graphclust.nn.dense import MLP, glorot
from graphclust.nn.dropout import dropout
from graphclust.nn.hypergraph import HypergraphOperators, Operator
from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.sparse import Sparse

type Layer = Literal["hypergcn", "convolution", "attention"]
PROJECTED_WIDTH = 256  # FastHyperGCN compares wide features in a random projection of this width


class HypergraphView(Protocol):
    x: Matrix  # nodes x features
    centred: bool  # whether hyperedge i is made of node i and those around it

    @property
    def links(self) -> Sparse: ...  # nodes x hyperedges

    def once(self, key: Hashable, compute: Callable[[], Any]) -> Any: ...


class HypergraphEncoder(nn.Module):
    """H^(l) = ReLU(Â_S H^(l−1) Θ + b), with no ReLU after the last layer. `HypergraphOperators` has each Â_S."""

    def __init__(self, widths: Sequence[int], layer: Layer, mediators: bool, fast: bool, dropout: float) -> None:
        super().__init__()
        self.mlp, self.layer, self.mediators, self.fast, self.dropout = MLP(widths), layer, mediators, fast, dropout
        if layer == "attention":
            self.attention = nn.ParameterList(glorot(width, 2) for width in widths[1:])

    def forward(self, view: HypergraphView) -> Tensor:
        h: Any = view.x
        for depth, layer in enumerate(self.mlp.layers):
            h = dropout(h.relu() if depth else h, self.dropout, self.training)
            signal = matmul(h, layer.weight)
            h = self._operator(view, signal, depth)(signal) + layer.bias.to(signal.dtype)
        return h

    def _operator(self, view: HypergraphView, signal: Tensor, depth: int) -> Operator:
        operators = view.once("operators", lambda: HypergraphOperators(view.links))
        if self.layer == "convolution":
            return operators.convolution
        if self.layer == "attention":
            return operators.attention(signal, self.attention[depth], view.centred)
        if self.fast:
            return view.once("fast", lambda: operators.laplacian(_comparable(view.x), self.mediators))
        return operators.laplacian(signal, self.mediators)


def _comparable(x: Matrix) -> Tensor:
    """Dense rows with the distances of `x`'s: exactly, unless it is both sparse and too large to fill in."""
    if isinstance(x, Tensor) or len(x) * x.shape[1] <= 2**25:
        return x.to_dense()
    return x @ torch.randn(x.shape[1], PROJECTED_WIDTH, generator=torch.Generator().manual_seed(0)).to(x.device)
