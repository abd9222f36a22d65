"""What MinCutPool and DMoN share: soft assignments C = softmax(GCN(X) W), whose argmax is the label."""

from collections.abc import Sequence
from typing import Any, Literal

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Network
from graphclust.models.run import Answer
from graphclust.models.self_supervised import PYAGC, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.centres import Centres
from graphclust.nn.dense import Linear, glorot
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import log_softmax_rows
from graphclust.ops.device import full_precision
from graphclust.parameters import Count, Rate, Size

PAPER: dict[str, Any] = PYAGC | {
    "widths": (128, 128),
    "activation": "selu",
    "dropout": 0.5,
    "epochs": 1000,
    "learning_rate": 1e-3,
    "weight_decay": 1e-5,
}


class PoolingNetwork(Network):
    def __init__(self, model: Any, inputs: GraphInputs, k: int) -> None:
        super().__init__()
        widths, activation = [inputs.x.shape[1], *model.widths], getattr(F, model.activation)
        self.encoder = GCN(widths, model.identity_start, activation, model.dropout, model.batch_norm)
        self.model, self.head = model, Linear(widths[-1], k)
        # With a smaller start, weight decay can outweigh the faint signal of features that sum to 1.
        self.head.weight, self.head.bias = glorot(widths[-1], k), nn.Parameter(torch.zeros(k))

    def start_as_kmeans(self, inputs: GraphInputs) -> None:
        """The nearest centre is the argmax of a linear map, so the head can start as k-means' own answer."""
        centres = Centres(*reversed(self.head.weight.shape)).to(inputs.x.device)
        centres.fit(self.answer(inputs).embedding, squared=self.model.squared_distances)
        sharpness = 2 / centres.spread.clamp(min=0.02)
        self.head.weight.copy_(2 * sharpness * centres.centres.T)
        self.head.bias.copy_(-sharpness * centres.centres.square().sum(1))

    def answer(self, inputs: GraphInputs) -> Answer:
        embedding = self.encoder(inputs.normalised, inputs.x)
        return Answer(embedding, log_softmax_rows(self.head(embedding)).exp())

    def parts(self, inputs: GraphInputs) -> tuple[Tensor, Tensor, Tensor]:
        """C, tr(Cᵀ A C), and the degrees."""
        c = self.answer(inputs).probabilities
        with full_precision(c):
            return c, (c * (inputs.links @ c)).sum(), inputs.once("degrees", inputs.links.row_sums)


class Pooling(SelfSupervised):
    """The base of a method whose GCN gives the soft assignments directly.

    Parameters
    ----------
    activation
        The function between two layers.
    dropout
        The share of the values that are dropped between two layers in training.
    batch_norm
        Whether batch normalisation stands between two layers.
    """

    epochs: Count = 10
    widths: Sequence[Size] = (128,)
    activation: Literal["relu", "selu"] = "relu"
    dropout: Rate = 0.0
    batch_norm: bool = False

    def train(self, network: Any, trainer: Trainer) -> None:
        if self.identity_start:
            trainer.evaluate(network.start_as_kmeans)
        self.stage(trainer, "train", network.loss, restore=False)
