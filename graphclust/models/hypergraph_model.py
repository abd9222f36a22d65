"""The base of every method whose network takes a hypergraph."""

from collections.abc import Sequence
from functools import partial

from graphclust.data import Data
from graphclust.data.convert import Hyperedges, hyperedges_of
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import CentredHypergraphInputs, HypergraphInputs
from graphclust.models.run import Run
from graphclust.nn.hypergraph_encoder import HypergraphEncoder, Layer
from graphclust.ops.dense import Matrix, scale_rows
from graphclust.ops.sparse import Sparse, inverse
from graphclust.parameters import Positive, Rate, Size, Weight


class HypergraphModel(DeepClusterer):
    """`mediators=False` is 1-HyperGCN, and `fast=True` is FastHyperGCN, whose pairs come from the features."""

    layer: Layer = "hypergcn"
    mediators: bool = True
    fast: bool = False
    hyperedges: Hyperedges = "auto"
    hidden: Sequence[Size] = (128,)
    dropout: Rate = 0.1
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 0.0

    def encoder(self, n_features: int, width: int) -> HypergraphEncoder:
        return HypergraphEncoder([n_features, *self.hidden, width], self.layer, self.mediators, self.fast, self.dropout)

    def idle_parameters(self) -> dict[str, str]:
        idle = {name: reason for name, reason in super().idle_parameters().items() if name != "n_components"}
        return idle | dict.fromkeys(("mediators", "fast") * (self.layer != "hypergcn"), f"with layer={self.layer}")

    def prepared_features(self, data: Data, run: Run) -> Matrix:
        x = super().prepared_features(data, run)
        if self.features != "raw":
            return x
        return scale_rows(
            x, inverse(x.with_values(x.values.abs()).row_sums() if isinstance(x, Sparse) else x.abs().sum(1))
        )

    def inputs(self, data: Data, run: Run) -> HypergraphInputs:
        def links() -> Sparse:
            incidence = hyperedges_of(data, self.hyperedges, partial(self.similar, data, run))
            return self.weighed(Sparse.from_scipy(incidence, run.device))

        centred = not data.groups() if self.hyperedges == "auto" else self.hyperedges != "attributes"
        return (CentredHypergraphInputs if centred else HypergraphInputs)(self.prepared_features(data, run), links)
