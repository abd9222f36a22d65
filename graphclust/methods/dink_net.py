"""Dink-Net: Neural Clustering on Large Graphs (Liu et al.; ICML 2023), in PyAGC's version.

L_d = BCE of Σ head(z_i), real against shuffled features, on DGI's encoder
L = mean_{i,c} |unit(z_i) − μ_c|² − mean_{c≠c'} |μ_c − μ_c'|² + α L_d      shrinking and dilation, after L_d alone
labels = the nearest centre
"""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor

from graphclust.losses.contrastive import row_dots
from graphclust.losses.dec import DEC
from graphclust.losses.links import logistic
from graphclust.methods.dgi import InfomaxEncoder
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer
from graphclust.models.self_supervised import PYAGC, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.dense import Linear
from graphclust.ops.dense import unit_rows
from graphclust.ops.kmeans import squared_distances
from graphclust.parameters import Count, Positive, Size, Weight

PAPER = PYAGC | {
    "widths": (512,),
    "pretrain_epochs": 200,
    "pretrain_learning_rate": 0.01,
    "epochs": 50,
    "learning_rate": 1e-3,
    "discrimination_weight": 10.0,
}


class DinkNetwork(Network):
    def __init__(self, model: DinkNet, inputs: GraphInputs, k: int) -> None:
        super().__init__()
        self.model, width = model, model.widths[-1]
        self.encoder = InfomaxEncoder(inputs.x.shape[1], model.widths, model.identity_start)
        self.head, self.dec = Linear(width, width), DEC(k, width)  # of DEC, only the centres are used

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs).float())

    def discrimination(self, inputs: GraphInputs, views: list[Tensor] | None = None) -> Losses:
        # The sum of the head's outputs is one product with the sum of its columns.
        weight, bias = self.head.weight.sum(1), self.head.bias.sum()
        real, shuffled = (
            row_dots(view, weight.to(view.dtype)) + bias for view in views or self.encoder.real_and_shuffled(inputs)
        )
        return {"discrimination": logistic(real, shuffled) / 2}

    def loss(self, inputs: GraphInputs) -> Losses:
        views, centres = self.encoder.real_and_shuffled(inputs), self.dec.centres
        k = len(centres)
        return {
            "shrinking": squared_distances(unit_rows(views[0]), centres).mean(),
            "dilation": -squared_distances(centres, centres).sum() / max(1, k * (k - 1)),
            "discrimination": self.model.discrimination_weight * self.discrimination(inputs, views)["discrimination"],
        }

    def answer(self, inputs: GraphInputs) -> Answer:
        distances = squared_distances(embedding := self.embed(inputs), self.dec.centres)
        return Answer(embedding, (-2 * distances / distances.amin(1).mean().clamp(min=1e-6)).softmax(1))


class DinkNet(SelfSupervised):
    """Dink-Net: pretrains as DGI does, then pushes the centres apart and draws the nodes towards them.

    Parameters
    ----------
    discrimination_weight
        The weight that the pretraining loss keeps afterwards.
    """

    epochs: Count = 10
    widths: Sequence[Size] = (128,)
    pretrain_epochs: Count = 10
    pretrain_learning_rate: Positive = 1e-3
    discrimination_weight: Weight = 1.0

    network = DinkNetwork
    citation = (
        "Yue Liu, Ke Liang, Jun Xia, Sihang Zhou, Xihong Yang, Xinwang Liu, Stan Li. Dink-Net: Neural Clustering on "
        "Large Graphs. ICML 2023."
    )
    presets: ClassVar[Presets] = {"dink_net_paper": PAPER}

    def train(self, network: DinkNetwork, trainer: Trainer) -> None:
        schedule = {"epochs": self.pretrain_epochs, "learning_rate": self.pretrain_learning_rate}
        self.stage(trainer, "pretrain", network.discrimination, **schedule, has_clusters=False)
        trainer.evaluate(lambda inputs: network.dec.start(network.embed(inputs), 10, self.squared_distances))
        self.stage(trainer, "cluster", network.loss)
