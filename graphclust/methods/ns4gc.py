"""NS4GC: Reliable Node Similarity Matrix Guided Contrastive Graph Clustering (Liu et al.; TKDE 2024).

Z_1, Z_2 = GCN on two copies with masked features and dropped edges, in unit rows;  S = Z_1 Z_2ᵀ
L = −mean S_ii − mean_{edges} S_ij + mean_{non-edges} sigmoid((S_ij − threshold) / T)
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from torch import Tensor

from graphclust.losses.contrastive import mean_sigmoid, row_dots
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.prepared import Input
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.nn.centres import Centres
from graphclust.nn.dropout import keep_mask
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import unit_rows
from graphclust.ops.sparse import edge_dots
from graphclust.parameters import Count, Positive, Rate, Share, Size


class NS4GCNetwork(Network):
    replayable = True

    def __init__(self, model: "NS4GC", n_features: int, k: int) -> None:
        super().__init__()
        self.model = model
        self.encoder, self.centres = GCN([n_features, *model.widths]), Centres(k, model.widths[-1])

    def view(self, inputs: GraphInputs) -> Tensor:
        """The embedding with some features masked and some edges dropped."""
        graph = inputs.looped
        kept = keep_mask(len(graph.values), self.model.edge_dropout, graph.values)
        kept.index_fill_(0, graph.pattern.offsets[1:] - 1, 1)  # the self-loops stay
        columns = keep_mask(inputs.x.shape[1], self.model.feature_dropout, graph.values)
        dropped = graph.with_values(graph.values * kept).symmetric_normalised()
        return unit_rows(self.encoder(dropped, inputs.x, columns))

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

    def settle(self, inputs: GraphInputs) -> None:
        self.centres.fit(unit_rows(self.encoder(inputs.normalised, inputs.x).float()))

    def answer(self, inputs: GraphInputs) -> Answer:
        embedding = unit_rows(self.encoder(inputs.normalised, inputs.x).float())
        return Answer(embedding, self.centres(embedding))


class NS4GC(DeepClusterer):
    """Aligns two random views on nodes and edges, and keeps other pairs' similarity under a threshold."""

    features: Input = "raw"
    widths: Sequence[Size] = (64, 64)
    feature_dropout: Rate = 0.2
    edge_dropout: Rate = 0.3
    threshold: Share = 0.6
    temperature: Positive = 0.1
    negatives: Size | None = 1024  # None compares all pairs
    epochs: Count = 200
    learning_rate: Positive = 1e-3

    citation = "Liu et al. Reliable Node Similarity Matrix Guided Contrastive Graph Clustering. TKDE 2024."
    search_space: ClassVar[dict[str, Any]] = {"learning_rate": (3e-4, 1e-2), "threshold": (0.3, 0.8)}

    def build(self, inputs: GraphInputs, run: Run) -> NS4GCNetwork:
        return NS4GCNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: NS4GCNetwork, trainer: Trainer) -> None:
        trainer.stage("contrast", network.loss, self.epochs, self.learning_rate)
