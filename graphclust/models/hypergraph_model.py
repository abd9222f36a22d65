"""The base of every method that takes a hypergraph."""

from collections.abc import Sequence
from functools import partial

from graphclust.data import Data
from graphclust.data.convert import Hyperedges, hyperedges_of
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import CentredHypergraphInputs, HypergraphInputs
from graphclust.models.linked import LinkedClusterer
from graphclust.models.run import Run
from graphclust.nn.hypergraph_encoder import HypergraphEncoder, Layer
from graphclust.ops.dense import Matrix, shares
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Positive, Rate, Size, Weight


class OnHyperedges(LinkedClusterer):
    """The base of a method that takes hyperedges.

    Parameters
    ----------
    hyperedges
        Where the hyperedges come from. "neighbourhoods" joins each item with those that it links to, and "knn" with its
        nearest in the features. "attributes" joins the items that have a feature. "auto" keeps the data's own
        hyperedges, and otherwise takes its neighbourhoods, or "knn" if it has no links.
    """

    hyperedges: Hyperedges = "auto"

    def inputs(self, data: Data, run: Run) -> HypergraphInputs:
        def links() -> Sparse:
            incidence = hyperedges_of(data, self.hyperedges, partial(self.similar, data, run))
            return self.weighed(Sparse.from_scipy(incidence, run.device), run)

        centred = not data.groups() if self.hyperedges == "auto" else self.hyperedges != "attributes"
        return (CentredHypergraphInputs if centred else HypergraphInputs)(self.prepared_features(data, run), links)

    def idle_parameters(self) -> dict[str, str]:
        return {name: reason for name, reason in super().idle_parameters().items() if name != "n_components"}


class HypergraphModel(OnHyperedges, DeepClusterer):
    """The base of a method whose network is made of hypergraph layers.

    Parameters
    ----------
    layer
        The kind of layer: HyperGCN's, HGNN's convolution, or hypergraph attention.
    mediators
        Whether a hyperedge's other members are linked to its two most distant ones. False is the paper's 1-HyperGCN.
    fast
        Whether those two members are chosen once, from the features, and not in every layer and step. True is the
        paper's FastHyperGCN.
    hidden
        The widths of the hidden layers.
    dropout
        The share of the values that are dropped in training.
    """

    layer: Layer = "hypergcn"
    mediators: bool = True
    fast: bool = False
    hidden: Sequence[Size] = (128,)
    dropout: Rate = 0.1
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 0.0

    def encoder(self, n_features: int, width: int) -> HypergraphEncoder:
        return HypergraphEncoder([n_features, *self.hidden, width], self.layer, self.mediators, self.fast, self.dropout)

    def idle_parameters(self) -> dict[str, str]:
        of_hypergcn = ("mediators", "fast") * (self.layer != "hypergcn")
        return super().idle_parameters() | dict.fromkeys(of_hypergcn, f"with layer={self.layer}")

    def prepared_features(self, data: Data, run: Run) -> Matrix:
        x = super().prepared_features(data, run)
        return shares(x) if self.features == "raw" else x
