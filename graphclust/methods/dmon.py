"""DMoN: Graph Clustering with Graph Neural Networks (Tsitsulin, Palowitch, Perozzi, Müller; JMLR 2023).

C = softmax(GCN(X) W)
L = −tr(Cᵀ(A − d dᵀ/2m) C)/2m + λ ((√k/n) |Σ_i C_i|₂ − 1)
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.prepared import Input
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.nn.dense import Linear
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import log_softmax_rows
from graphclust.ops.device import full_precision
from graphclust.parameters import Count, Positive, Size, Weight


class DMoNNetwork(Network):
    replayable = True

    def __init__(self, model: "DMoN", n_features: int, k: int) -> None:
        super().__init__()
        self.collapse_weight = model.collapse_weight
        self.encoder, self.head = GCN([n_features, *model.widths]), Linear(model.widths[-1], k)

    def answer(self, inputs: GraphInputs) -> Answer:
        embedding = self.encoder(inputs.normalised, inputs.x)
        return Answer(embedding, log_softmax_rows(self.head(embedding)).exp())

    def loss(self, inputs: GraphInputs) -> Losses:
        c: Tensor = self.answer(inputs).probabilities
        degrees = inputs.once("degrees", inputs.links.row_sums)
        total = degrees.sum().clamp(min=1e-12)
        with full_precision(c):
            modularity = (c * (inputs.links @ c)).sum() / total - (degrees @ c / total).square().sum()
        collapse = c.sum(0).norm() * c.shape[1] ** 0.5 / len(c) - 1
        return {"modularity": -modularity, "collapse": self.collapse_weight * collapse}


class DMoN(DeepClusterer):
    """Soft assignments from a GCN, trained on modularity and a term against collapse."""

    features: Input = "raw"
    widths: Sequence[Size] = (64,)
    collapse_weight: Weight = 1.0
    epochs: Count = 200
    learning_rate: Positive = 1e-3

    citation = "Tsitsulin, Palowitch, Perozzi, Müller. Graph Clustering with Graph Neural Networks. JMLR 2023."
    search_space: ClassVar[dict[str, Any]] = {"learning_rate": (3e-4, 1e-2), "collapse_weight": (0.1, 3.0)}

    def build(self, inputs: GraphInputs, run: Run) -> DMoNNetwork:
        return DMoNNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: DMoNNetwork, trainer: Trainer) -> None:
        trainer.stage("modularity", network.loss, self.epochs, self.learning_rate)
