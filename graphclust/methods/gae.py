"""GAE and VGAE: Variational Graph Auto-Encoders (Kipf, Welling; NeurIPS workshop 2016).

GAE     Z = GCN(X),  L = −mean log s(z_i · z_j) − mean log s(−z_i · z_n)    on the edges, and as many random pairs
VGAE    Z = μ + σ ⊙ ε with [μ ‖ log σ] = GCN(X),  L + mean_i KL(N(μ_i, σ_i²) ‖ N(0, I)) / N
labels = k-means(Z, or μ, in unit rows)
"""

import math
from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.losses.links import link_loss, strangers
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.dense import orthogonal
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import unit_rows
from graphclust.parameters import Count, Size

PAPER = PYAGC | {"widths": (32, 32), "epochs": 200, "learning_rate": 0.01}


class GAENetwork(EmbeddingNetwork):
    def __init__(self, model: GAE, inputs: GraphInputs, k: int, outputs: int = 1) -> None:
        super().__init__(model, k, model.widths[-1])
        self.encoder = GCN([inputs.x.shape[1], *model.widths[:-1], outputs * model.widths[-1]], model.identity_start)

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs.normalised, inputs.x)[:, : self.model.widths[-1]])

    def reconstruction(self, inputs: GraphInputs, z: Tensor) -> Losses:
        return {"links": link_loss(z, inputs.links, inputs.once("strangers", partial(strangers, inputs.links)))}

    def loss(self, inputs: GraphInputs) -> Losses:
        return self.reconstruction(inputs, self.encoder(inputs.normalised, inputs.x))


class VGAENetwork(GAENetwork):
    def __init__(self, model: VGAE, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, inputs, k, outputs=2)  # the two last layers, side by side
        if model.identity_start:  # the noise starts small beside the input, and alike for all nodes
            width = model.widths[-1]
            self.encoder.weights[-1].data[:] = F.pad(
                orthogonal(len(self.encoder.weights[-1]), width), (0, width)
            ).detach()
            self.encoder.biases[-1].data[width:] = -math.log(width)

    def loss(self, inputs: GraphInputs) -> Losses:
        mean, log_deviation = self.encoder(inputs.normalised, inputs.x).float().chunk(2, dim=1)
        deviation = (log_deviation := log_deviation.clamp(max=10)).exp()
        divergence = ((mean.square() + deviation.square() - 1) / 2 - log_deviation).sum() / len(mean)
        z = mean + deviation * torch.randn_like(mean)
        return self.reconstruction(inputs, z) | {"prior": divergence / len(inputs.whole)}


class GAE(SelfSupervised):
    """GAE: a GCN whose embeddings' products tell edges from random pairs of nodes."""

    epochs: Count = 60
    widths: Sequence[Size] = (128,)

    network: ClassVar[Any] = GAENetwork
    citation = (
        "Thomas Kipf, Max Welling. Variational Graph Auto-Encoders. NeurIPS Workshop on Bayesian Deep Learning 2016."
    )
    presets: ClassVar[Presets] = {"gae_paper": PAPER}


class VGAE(GAE):
    """VGAE: GAE with a normal distribution for each node in place of a point."""

    network = VGAENetwork
    presets: ClassVar[Presets] = {"vgae_paper": PAPER | {"features": "raw", "widths": (32, 16), "patience": None}}
