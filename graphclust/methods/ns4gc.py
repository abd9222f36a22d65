"""NS4GC: Reliable Node Similarity Matrix Guided Contrastive Graph Clustering (Liu et al.; TKDE 2024).

Z_1, Z_2 = GCN on two copies with masked features and dropped edges, in unit rows;  S = Z_1 Z_2ᵀ
L = −mean S_ii − mean_{edges} S_ij + mean_{non-edges} sigmoid((S_ij − threshold) / T)
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from graphclust.losses.contrastive import mean_sigmoid, row_dots
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import unit_rows
from graphclust.ops.sparse import edge_dots
from graphclust.parameters import Count, Positive, Rate, Share, Size

PAPER = PYAGC | {"widths": (64, 64), "negatives": None, "epochs": 200, "learning_rate": 1e-3, "weight_decay": 1e-5}


class NS4GCNetwork(EmbeddingNetwork):
    replayable = True

    def __init__(self, model: NS4GC, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.widths[-1])
        self.encoder = GCN([inputs.x.shape[1], *model.widths], model.identity_start)

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs.normalised, inputs.x).float())

    def view(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.encoder(*inputs.view(self.model.edge_dropout, self.model.feature_dropout)))

    def loss(self, inputs: GraphInputs) -> Losses:
        model, first, second = self.model, self.view(inputs), self.view(inputs)
        on_edges = edge_dots(inputs.links.pattern, first, second)
        pairs, edges = len(inputs) * (len(inputs) - 1), len(on_edges)
        # The sum over non-edges is that over all pairs, less that over the edges.
        everywhere = pairs * mean_sigmoid(first, second, model.threshold, model.temperature, model.negatives)
        apart = everywhere - ((on_edges - model.threshold) / model.temperature).sigmoid().sum()
        return {
            "alignment": -row_dots(first, second).mean(),
            "neighbours": -on_edges.sum() / max(1, edges),
            "sparsity": apart / max(1, pairs - edges),
        }


class NS4GC(SelfSupervised):
    """NS4GC: a GCN whose two random views agree on nodes and edges, while other pairs of nodes stay dissimilar.

    Parameters
    ----------
    threshold
        The similarity under which two nodes without an edge should stay.
    temperature
        How softly that threshold applies.
    """

    epochs: Count = 10
    widths: Sequence[Size] = (128,)
    feature_dropout: Rate = 0.2
    edge_dropout: Rate = 0.3
    threshold: Share = 0.6
    temperature: Positive = 0.1
    negatives: Size | None = 512  # None compares all pairs

    network = NS4GCNetwork
    citation = "Yunhui Liu et al. Reliable Node Similarity Matrix Guided Contrastive Graph Clustering. TKDE 2024."
    presets: ClassVar[Presets] = {"ns4gc_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = SelfSupervised.search_space | {"threshold": (0.3, 0.8)}
