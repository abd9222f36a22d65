"""SDCN: Structural Deep Clustering Network (Bo et al.; WWW 2020). AGCN was made from it by adding attention.

Z_1 = ReLU(R X W_0),  Z_{i+1} = ReLU(R ½ (Z_i + H_i) W_i)       H_i are the autoencoder's layers
L = MSE(X, X̂) + λ_1 KL(P‖Q) + λ_2 KL(P‖Z_5)                     Z_5 has k columns, and a softmax in place of ReLU
labels = argmax Z_5
"""

from typing import ClassVar

from graphclust.methods.agcn import AGCN, PAPER
from graphclust.models.base import Presets
from graphclust.parameters import Count, Positive, Weight


class SDCN(AGCN):
    """SDCN: an autoencoder whose layers feed a graph convolutional network (GCN) in equal parts.

    It is AGCN without the attention.
    """

    epochs: Count = 60
    learning_rate: Positive = 5e-3
    slope: Weight = 0.0
    consensus: bool = False
    heterogeneity_fusion: bool = False
    scale_fusion: bool = False

    citation = (
        "Deyu Bo, Xiao Wang, Chuan Shi, Meiqi Zhu, Emiao Lu, Peng Cui. Structural Deep Clustering Network. WWW 2020."
    )
    presets: ClassVar[Presets] = {"sdcn_paper": PAPER}
