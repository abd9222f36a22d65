"""SCGC: Simple Contrastive Graph Clustering (Liu et al.; TNNLS 2023).

Z_v = unit(Â^t X W_v + b_v) for v = 1, 2
L = MSE(Z_1 (Z_2 + ε)ᵀ, A + I), with normal noise ε
labels = k-means((Z_1 + Z_2) / 2)
"""

from typing import ClassVar

import torch

from graphclust.losses.links import product_error
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.siamese import PAPER, Siamese, SiameseNetwork
from graphclust.ops.sparse import edge_dots
from graphclust.parameters import Count, Weight


class SCGCNetwork(SiameseNetwork):
    def loss(self, inputs: GraphInputs) -> Losses:
        first, second = self.views(inputs)
        second = second.add(torch.randn_like(second), alpha=self.model.noise)
        return {"structure": product_error(first, second, edge_dots(inputs.looped.pattern, first, second))}


class SCGC(Siamese):
    """SCGC: two linear views of the smoothed features, whose products are fitted to the adjacency.

    Parameters
    ----------
    noise
        The standard deviation of the noise that is added to the second view.
    """

    epochs: Count = 10
    noise: Weight = 0.01

    network = SCGCNetwork
    citation = (
        "Yue Liu, Xihong Yang, Sihang Zhou, Xinwang Liu, Siwei Wang, Ke Liang, Wenxuan Tu, Liang Li. Simple "
        "Contrastive Graph Clustering. IEEE TNNLS 2023."
    )
    presets: ClassVar[Presets] = {"scgc_paper": PAPER | {"hops": 3, "learning_rate": 1e-3}}
