"""MinCutPool: Spectral Clustering with Graph Neural Networks for Graph Pooling (Bianchi et al.; ICML 2020).

C = softmax(GCN(X) W)
L = −tr(Cᵀ A C) / tr(Cᵀ D C) + |CᵀC / |CᵀC| − I / √k|², in Frobenius norms
"""

from typing import ClassVar

import torch

from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.pooling import PAPER, Pooling, PoolingNetwork
from graphclust.ops.device import full_precision


class MinCutNetwork(PoolingNetwork):
    def loss(self, inputs: GraphInputs) -> Losses:
        c, within, degrees = self.parts(inputs)
        with full_precision(c):
            volume, overlaps, k = degrees @ c.square().sum(1), c.T @ c, c.shape[1]
        unevenness = overlaps / overlaps.norm() - torch.eye(k, device=c.device) / k**0.5
        return {"cut": -within / volume.clamp(min=1e-12), "orthogonality": unevenness.square().sum()}


class MinCutPool(Pooling):
    """MinCutPool: a GCN whose soft assignments are trained to cut few edges and to give clusters of one size."""

    network = MinCutNetwork
    citation = (
        "Filippo Maria Bianchi, Daniele Grattarola, Cesare Alippi. Spectral Clustering with Graph Neural Networks for"
        " Graph Pooling. ICML 2020."
    )
    presets: ClassVar[Presets] = {"mincut_paper": PAPER}
