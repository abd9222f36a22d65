"""DMoN: Graph Clustering with Graph Neural Networks (Tsitsulin, Palowitch, Perozzi, Müller; JMLR 2023).

C = softmax(GCN(X) W)
L = −tr(Cᵀ(A − d dᵀ/2m) C)/2m + λ ((√k/n) |Σ_i C_i|₂ − 1)
"""

from typing import Any, ClassVar

from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.pooling import PAPER, Pooling, PoolingNetwork
from graphclust.ops.device import full_precision
from graphclust.parameters import Weight


class DMoNNetwork(PoolingNetwork):
    replayable = True

    def loss(self, inputs: GraphInputs) -> Losses:
        c, within, degrees = self.parts(inputs)
        total = degrees.sum().clamp(min=1e-12)
        with full_precision(c):
            modularity = within / total - (degrees @ c / total).square().sum()
        collapse = c.sum(0).norm() * c.shape[1] ** 0.5 / len(c) - 1
        return {"modularity": -modularity, "collapse": self.model.collapse_weight * collapse}


class DMoN(Pooling):
    """DMoN: a GCN whose soft assignments are trained to maximise modularity.

    Parameters
    ----------
    collapse_weight
        The weight of the loss that keeps the nodes from all joining one cluster.
    """

    collapse_weight: Weight = 1.0

    network = DMoNNetwork
    citation = (
        "Anton Tsitsulin, John Palowitch, Bryan Perozzi, Emmanuel Müller. Graph Clustering with Graph Neural "
        "Networks. JMLR 2023."
    )
    presets: ClassVar[Presets] = {"dmon_paper": PAPER | {"widths": (64,)}}
    search_space: ClassVar[dict[str, Any]] = Pooling.search_space | {"collapse_weight": (0.1, 3.0)}
