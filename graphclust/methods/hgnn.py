"""HGNN (Feng et al.; AAAI 2019) and hypergraph attention (Bai, Zhang, Torr; Pattern Recognition 2021).

HGNN        X' = σ(D^-1/2 H W B^-1 Hᵀ D^-1/2 X P)
attention   H's ones become a softmax, over a node's hyperedges, of LeakyReLU(aᵀ[x_i P ‖ x_e P])

Both papers classify, so these layers are trained on the objective of `hypergcn`.
"""

from typing import ClassVar

from graphclust.methods.hypergcn import CLUSTERING_PAPER, HyperGCN
from graphclust.models.base import Presets
from graphclust.nn.hypergraph_encoder import Layer
from graphclust.parameters import Count


class HGNN(HyperGCN):
    """HGNN: hypergraph convolution, trained without labels in the same way as `HyperGCN`."""

    epochs: Count = 30
    layer: Layer = "convolution"

    citation = "Yifan Feng, Haoxuan You, Zizhao Zhang, Rongrong Ji, Yue Gao. Hypergraph Neural Networks. AAAI 2019."
    presets: ClassVar[Presets] = {"hgnn_paper": CLUSTERING_PAPER}


class HypergraphAttention(HyperGCN):
    """Hypergraph attention, trained without labels in the same way as `HyperGCN`."""

    epochs: Count = 10
    layer: Layer = "attention"

    citation = (
        "Song Bai, Feihu Zhang, Philip Torr. Hypergraph Convolution and Hypergraph Attention. Pattern Recognition 2021."
    )
    presets: ClassVar[Presets] = {
        "hypergraph_attention_paper": CLUSTERING_PAPER | {"hidden": (64,), "dropout": 0.6, "learning_rate": 5e-3}
    }
