"""HyperGCN (Yadati et al.; NeurIPS 2019), with hypergraph convolution and attention as other layers."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from graphclust.data import Data, Graph
from graphclust.data.convert import Hyperedges, hyperedges_of
from graphclust.losses.contrastive import nt_xent
from graphclust.losses.dec import DEC, kl_divergence, log_softmax_rows, target_distribution
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import CentredHypergraphInputs, HypergraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.parameters import Chance, Count, Positive, Rate, Size, Weight
from graphclust.models.registry import register
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.models.trust import Trust
from graphclust.nn.dense import MLP, glorot
from graphclust.nn.dropout import dropout
from graphclust.nn.hypergraph import HypergraphOperators, Operator
from graphclust.ops.dense import Matrix, matmul, scale_rows, unit_rows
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


class ClusteringNetwork(Network):
    replayable = True
    scale: Tensor

    def __init__(self, model: "HyperGCN", n_features: int, k: int) -> None:
        super().__init__()
        self.model = model
        self.encoder = HypergraphEncoder(model, [n_features, *model.hidden, model.width])
        if model.identity_start:
            self.encoder.mlp.start_as_identity(min(n_features, model.width, *(w // 2 for w in model.hidden)))
        self.dec = DEC(k, model.width)
        self.register_buffer("scale", torch.ones(()))

    def embed(self, inputs: HypergraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs))

    def contrast(self, inputs: HypergraphInputs, view: Tensor | None = None) -> Losses:
        """Pulls each node towards the mean of the nodes that a short walk from it reaches."""
        view = self.embed(inputs) if view is None else view
        positives = inputs.surroundings(view, self.model.positive_hops)
        return {"contrastive": nt_xent(view, view, self.model.temperature, self.model.negatives, positives)}

    def start_clusters(self, inputs: HypergraphInputs) -> None:
        embedding = self.embed(inputs).float()
        self.scale.copy_(self.model.radius / embedding.var(0).sum().sqrt().clamp(min=1e-3))
        self.dec.start(embedding * self.scale)

    def loss(self, inputs: HypergraphInputs) -> Losses:
        view = self.embed(inputs)
        log_q = self.dec(view * self.scale)
        return self.contrast(inputs, view) | {
            "kl": self.model.dec_weight * kl_divergence(target_distribution(log_q), log_q)
        }

    def answer(self, inputs: HypergraphInputs) -> Answer:
        embedding = self.embed(inputs)
        return Answer(embedding, self.dec(embedding * self.scale).exp())


@register("hypergcn", "HyperGCN, pretrained without labels and then trained on the DEC loss")
@register(
    "hypergcn_paper",
    "HyperGCN with the paper's network on raw features",
    **PAPER,
    width=16,
    identity_start=False,
    pretrain_epochs=150,
    epochs=50,
)
@register("hgnn", "hypergcn with hypergraph convolution layers", layer="convolution")
@register("hypergraph_attention", "hypergcn with hypergraph attention layers", layer="attention")
class HyperGCN(HypergraphModel):
    """HyperGCN as a clusterer. The paper is semi-supervised, so the objective is ours: NT-Xent, then DEC."""

    restart: Chance = 0.08  # the layers diffuse too
    axes_per_cluster: Size = 5
    edge_weight: Positive = 0.6
    width: Size = 64
    identity_start: bool = True
    temperature: Positive = 0.7
    positive_hops: Size = 3
    negatives: Size | None = 256
    radius: Positive = 3.0  # the embedding's spread, as DEC sees it
    dec_weight: Weight = 1.0
    pretrain_epochs: Count = 20
    epochs: Count = 20

    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (3e-4, 1e-2),
        "temperature": (0.2, 2.0),
        "dropout": [0.0, 0.2, 0.5],
        "dec_weight": (0.1, 10.0),
        "restart": (0.02, 0.3),
    }

    def build(self, inputs: HypergraphInputs, run: Run) -> ClusteringNetwork:
        return ClusteringNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: ClusteringNetwork, trainer: Trainer) -> None:
        rate, decay = self.learning_rate, self.weight_decay
        trainer.stage("pretrain", network.contrast, self.pretrain_epochs, rate, weight_decay=decay, has_clusters=False)
        trainer.evaluate(network.start_clusters)
        trainer.stage("cluster", network.loss, self.epochs, rate, weight_decay=decay)


class ClassifyingNetwork(Network):
    replayable = True

    def __init__(self, model: HypergraphModel, n_features: int, run: Run) -> None:
        super().__init__()
        self.encoder, self.known = HypergraphEncoder(model, [n_features, *model.hidden, run.k]), run.known

    def loss(self, inputs: HypergraphInputs) -> Losses:
        assert self.known is not None
        known = self.known[inputs.items]
        total = nn.functional.cross_entropy(self.encoder(inputs).float(), known, ignore_index=-1, reduction="sum")
        return {"cross_entropy": total / (known >= 0).sum().clamp(min=1)}

    def answer(self, inputs: HypergraphInputs) -> Answer:
        logits = self.encoder(inputs)
        return Answer(logits, log_softmax_rows(logits).exp())


@register("hypergcn_semi", "HyperGCN trained on a few known labels")
@register("hypergcn_semi_paper", "hypergcn_semi with the paper's network on raw features", **PAPER)
class SemiSupervisedHyperGCN(HypergraphModel):
    """The paper's own mode. `fit(data, y)` takes -1 for unknown labels; `classes_[labels_]` are the classes."""

    trust: Trust = "both"  # the labels say what matters
    epochs: Count = 200
    dropout: Rate = 0.5
    learning_rate: Positive = 0.01
    weight_decay: Weight = 5e-3
    restart: Chance = 0.15
    hidden: Sequence[Size] = (32,)

    uses_labels = True

    def build(self, inputs: HypergraphInputs, run: Run) -> ClassifyingNetwork:
        return ClassifyingNetwork(self, inputs.x.shape[1], run)

    def train(self, network: ClassifyingNetwork, trainer: Trainer) -> None:
        trainer.stage("classify", network.loss, self.epochs, self.learning_rate, weight_decay=self.weight_decay)
