"""DGI: Deep Graph Infomax (Veličković et al.; ICLR 2019).

Z = PReLU(GCN(X)), and Z̃ the same for X with shuffled rows;  g = s(mean_i z_i), with s the sigmoid
L = −mean log s(z_iᵀ M g) − mean log s(−z̃_iᵀ M g)
labels = k-means(Z in unit rows)
"""

from collections.abc import Sequence
from typing import ClassVar

from torch import Tensor, nn

from graphclust.losses.contrastive import row_dots
from graphclust.losses.links import logistic
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.dense import Linear, PReLU
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import unit_rows
from graphclust.parameters import Count, Size


class InfomaxEncoder(nn.Module):
    """PReLU(GCN(X)), which Dink-Net uses too."""

    def __init__(self, n_features: int, widths: Sequence[int], as_identity: bool) -> None:
        super().__init__()
        self.gcn, self.activation = GCN([n_features, *widths], as_identity), PReLU(as_identity)

    def forward(self, inputs: GraphInputs) -> Tensor:
        return self.activation(self.gcn(inputs.normalised, inputs.x))

    def real_and_shuffled(self, inputs: GraphInputs) -> list[Tensor]:
        return list(map(self.activation, self.gcn.real_and_shuffled(inputs.normalised, inputs.x)))


class DGINetwork(EmbeddingNetwork):
    def __init__(self, model: DGI, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, width := model.widths[-1])
        self.encoder = InfomaxEncoder(inputs.x.shape[1], model.widths, model.identity_start)
        self.discriminator = Linear(width, width, bias=False).weight  # M

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs))

    def loss(self, inputs: GraphInputs) -> Losses:
        real, shuffled = self.encoder.real_and_shuffled(inputs)
        summary = self.discriminator @ (real.sum(0) / len(real)).sigmoid()
        return {"infomax": logistic(*(row_dots(z, summary.to(z.dtype)) for z in (real, shuffled)))}


class DGI(SelfSupervised):
    """DGI: a GCN that learns to tell the graph from a copy whose features are shuffled."""

    epochs: Count = 60
    widths: Sequence[Size] = (128,)

    network = DGINetwork
    citation = (
        "Petar Veličković, William Fedus, William Hamilton, Pietro Liò, Yoshua Bengio, Devon Hjelm. Deep Graph "
        "Infomax. ICLR 2019."
    )
    presets: ClassVar[Presets] = {"dgi_paper": PYAGC | {"widths": (512,), "epochs": 300, "learning_rate": 1e-3}}
