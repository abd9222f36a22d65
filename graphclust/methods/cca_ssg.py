"""CCA-SSG: From Canonical Correlation Analysis to Self-supervised Graph Neural Networks (Zhang et al.; NeurIPS 2021).

Z_1, Z_2 = GCN on two copies with masked features and dropped edges, in standardised columns
L = −tr(Z_1ᵀ Z_2) / N + λ Σ_v |offdiag(Z_vᵀ Z_v / N)|²
labels = k-means(GCN(X) in unit rows)
"""

from collections.abc import Sequence
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.losses.contrastive import row_dots
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import matmul, unit_rows
from graphclust.parameters import Count, Rate, Size, Weight

PAPER = PYAGC | {"widths": (512, 512), "feature_dropout": 0.1, "edge_dropout": 0.4, "epochs": 50, "learning_rate": 1e-3}


class CCANetwork(EmbeddingNetwork):
    def __init__(self, model: CCASSG, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.widths[-1])
        self.encoder = GCN([inputs.x.shape[1], *model.widths], model.identity_start)

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs.normalised, inputs.x))

    def view(self, inputs: GraphInputs) -> Tensor:
        z = self.encoder(*inputs.view(self.model.edge_dropout, self.model.feature_dropout))
        return F.batch_norm(z, None, None, training=True, eps=1e-12) if len(z) > 1 else z

    def loss(self, inputs: GraphInputs) -> Losses:
        views = self.view(inputs), self.view(inputs)
        correlations = [matmul(z.T, z).float() / len(z) for z in views]
        redundancy = torch.stack([c.square().sum() - c.diagonal().square().sum() for c in correlations]).sum()
        return {"invariance": -row_dots(*views).mean(), "decorrelation": self.model.decorrelation_weight * redundancy}


class CCASSG(SelfSupervised):
    """CCA-SSG: a GCN whose two random views of the graph agree in each column, while the columns stay unrelated.

    Parameters
    ----------
    decorrelation_weight
        The weight of the loss on correlations between columns.
    """

    epochs: Count = 60
    widths: Sequence[Size] = (128,)
    feature_dropout: Rate = 0.2
    edge_dropout: Rate = 0.2
    decorrelation_weight: Weight = 1e-3

    network = CCANetwork
    citation = (
        "Hengrui Zhang, Qitian Wu, Junchi Yan, David Wipf, Philip Yu. From Canonical Correlation Analysis to "
        "Self-supervised Graph Neural Networks. NeurIPS 2021."
    )
    presets: ClassVar[Presets] = {"cca_ssg_paper": PAPER}
