"""DAEGC: Deep Attentional Embedded Graph Clustering (Wang et al.; IJCAI 2019), in PyAGC's version.

z_i = Σ_j α_ij W x_j + b,  α_i = softmax over j ∈ N(i) ∪ {i} of LeakyReLU_0.2(aᵀ[W x_i ‖ W x_j]),  ELU between layers
L = GAE's link loss, and after pretraining + λ KL(P‖Q), with DEC's Q and P on Z
labels = argmax Q
"""

from collections.abc import Sequence
from functools import partial
from itertools import pairwise
from typing import Any, ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.losses.dec import DEC, kl_divergence, target_distribution
from graphclust.losses.links import link_loss, strangers
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer
from graphclust.models.self_supervised import PYAGC, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.dense import glorot, orthogonal
from graphclust.nn.graph_convolution import edge_attention
from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Positive, Size, Weight

PAPER = PYAGC | {
    "widths": (64, 64),
    "pretrain_epochs": 200,
    "pretrain_learning_rate": 0.01,
    "epochs": 100,
    "learning_rate": 1e-3,
}
GAIN = 4.0  # of an identity start, so that DEC's kernel tells clusters in unit rows apart


class Attention(nn.Module):
    def __init__(self, inputs: int, outputs: int, as_identity: bool) -> None:
        super().__init__()
        self.weight = (orthogonal if as_identity else glorot)(inputs, outputs)
        self.attention = nn.Parameter(torch.zeros(outputs, 2)) if as_identity else glorot(outputs, 2)
        self.bias = nn.Parameter(torch.zeros(outputs))

    def forward(self, graph: Sparse, x: Matrix) -> Tensor:
        h = matmul(x, self.weight)
        return edge_attention(graph, h @ self.attention, 0.2) @ h + self.bias.to(h.dtype)


class DAEGCNetwork(Network):
    log_p: Tensor  # of every node in the data, at the last refresh

    def __init__(self, model: DAEGC, inputs: GraphInputs, k: int) -> None:
        super().__init__()
        sizes = pairwise([inputs.x.shape[1], *model.widths])
        layers = [Attention(*size, model.identity_start) for size in sizes]
        layers[-1].weight.data *= GAIN if model.identity_start else 1
        self.layers: Any = nn.ModuleList(layers)
        self.model, self.dec = model, DEC(k, model.widths[-1])

    def embed(self, inputs: GraphInputs) -> Tensor:
        z = self.layers[0](inputs.looped, inputs.x)
        for layer in self.layers[1:]:
            z = layer(inputs.looped, F.elu(z))
        return z

    def reconstruction(self, inputs: GraphInputs, z: Tensor | None = None) -> Losses:
        pairs = inputs.once("strangers", partial(strangers, inputs.links))
        return {"links": link_loss(self.embed(inputs) if z is None else z, inputs.links, pairs)}

    def refresh(self, inputs: GraphInputs) -> None:
        self.log_p = target_distribution(self.dec(self.embed(inputs)))

    def loss(self, inputs: GraphInputs) -> Losses:
        divergence = kl_divergence(self.log_p[inputs.items], self.dec(z := self.embed(inputs)))
        return self.reconstruction(inputs, z) | {"kl": self.model.dec_weight * divergence}

    def answer(self, inputs: GraphInputs) -> Answer:
        return Answer(z := self.embed(inputs), self.dec(z).exp())


class DAEGC(SelfSupervised):
    """DAEGC: a graph attention autoencoder, pretrained on the edges and then trained on the DEC loss too."""

    widths: Sequence[Size] = (128,)
    pretrain_epochs: Count = 10
    pretrain_learning_rate: Positive = 1e-3
    dec_weight: Weight = 10.0  # λ
    refresh_every: Size = 5

    network = DAEGCNetwork
    citation = (
        "Chun Wang, Shirui Pan, Ruiqi Hu, Guodong Long, Jing Jiang, Chengqi Zhang. Attributed Graph Clustering: A "
        "Deep Attentional Embedding Approach. IJCAI 2019."
    )
    presets: ClassVar[Presets] = {"daegc_paper": PAPER}

    def train(self, network: DAEGCNetwork, trainer: Trainer) -> None:
        schedule = {"epochs": self.pretrain_epochs, "learning_rate": self.pretrain_learning_rate}
        self.stage(trainer, "pretrain", network.reconstruction, **schedule, has_clusters=False)
        trainer.evaluate(lambda inputs: network.dec.start(network.embed(inputs), 10, self.squared_distances))
        self.stage(trainer, "cluster", network.loss, every=(self.refresh_every, network.refresh))
