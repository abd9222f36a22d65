"""HyperGCN (Yadati et al.; NeurIPS 2019), with hypergraph convolution and attention as other layers."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn

from graphclust.data import Data, Graph
from graphclust.data.convert import Hyperedges, hyperedges_of
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import CentredHypergraphInputs, HypergraphInputs
from graphclust.models.parameters import Positive, Rate, Size, Weight
from graphclust.models.run import Run
from graphclust.nn.dense import MLP, glorot
from graphclust.nn.dropout import dropout
from graphclust.nn.hypergraph import HypergraphOperators, Operator
from graphclust.ops.dense import Matrix, matmul, scale_rows
from graphclust.ops.sparse import Sparse, inverse

PAPER: dict[str, Any] = {
    "features": "raw",
    "edge_weight": 1.0,
    "hidden": (16,),
    "dropout": 0.5,
    "learning_rate": 0.01,
    "weight_decay": 5e-4,
    "batch_size": None,
}
# FastHyperGCN compares wide features in a random projection of this width.
PROJECTED_WIDTH = 256


class HypergraphEncoder(nn.Module):
    """H^(l) = ReLU(Â_S H^(l−1) Θ + b), with no ReLU after the last layer."""

    def __init__(self, model: "HypergraphModel", widths: Sequence[int]) -> None:
        super().__init__()
        self.model, self.mlp = model, MLP(widths)
        if model.layer == "attention":
            self.attention = nn.ParameterList(glorot(width, 2) for width in widths[1:])

    def forward(self, inputs: HypergraphInputs) -> Tensor:
        h: Any = inputs.x
        for depth, layer in enumerate(self.mlp.layers):
            h = dropout(h.relu() if depth else h, self.model.dropout, self.training)
            signal = matmul(h, layer.weight)
            h = self._operator(inputs, signal, depth)(signal) + layer.bias.to(signal.dtype)
        return h

    def _operator(self, inputs: HypergraphInputs, signal: Tensor, depth: int) -> Operator:
        operators, model = inputs.once("operators", lambda: HypergraphOperators(inputs.links)), self.model
        if model.layer == "convolution":
            return operators.convolution
        if model.layer == "attention":
            return operators.attention(signal, self.attention[depth], isinstance(inputs, CentredHypergraphInputs))
        if model.fast:
            return inputs.once("fast", lambda: operators.laplacian(_comparable(inputs.x), model.mediators))
        return operators.laplacian(signal, model.mediators)


def _comparable(x: Matrix) -> Tensor:
    """Dense rows with the distances of `x`'s: exactly, unless it is both sparse and too large to fill in."""
    if isinstance(x, Tensor) or len(x) * x.shape[1] <= 2**25:
        return x.to_dense()
    return x @ torch.randn(x.shape[1], PROJECTED_WIDTH, generator=torch.Generator().manual_seed(0)).to(x.device)


class HypergraphModel(DeepClusterer):
    """What the unsupervised and the semi-supervised HyperGCN share.

    `mediators=False` is 1-HyperGCN, and `fast=True` is FastHyperGCN, whose pairs come from the features.
    """

    layer: Literal["hypergcn", "convolution", "attention"] = "hypergcn"
    mediators: bool = True
    fast: bool = False
    hyperedges: Hyperedges = "auto"
    hidden: Sequence[Size] = (128,)
    dropout: Rate = 0.1
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 0.0

    citation = "Yadati et al. HyperGCN: A New Method for Training Graph Convolutional Networks on Hypergraphs. 2019."

    def prepared_features(self, data: Data, run: Run) -> Matrix:
        x = super().prepared_features(data, run)
        if self.features != "raw":
            return x
        return scale_rows(
            x, inverse(x.with_values(x.values.abs()).row_sums() if isinstance(x, Sparse) else x.abs().sum(1))
        )

    def inputs(self, data: Data, run: Run) -> HypergraphInputs:
        def links() -> Sparse:
            incidence = hyperedges_of(data, run.learned, self.hyperedges, self.n_neighbours)
            return self.weighed(Sparse.from_scipy(incidence, run.device))

        centred = isinstance(data, Graph) if self.hyperedges == "auto" else self.hyperedges != "attributes"
        return (CentredHypergraphInputs if centred else HypergraphInputs)(self.prepared_features(data, run), links)
