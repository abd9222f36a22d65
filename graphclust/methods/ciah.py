"""CIAH: Co-clustering Interactions via Attentive Hypergraph neural network (Yang et al.; SIGIR 2022)."""

from typing import Any, ClassVar, Literal, cast

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data, Interactions
from graphclust.data.attributes import attributes_of
from graphclust.data.convert import as_interactions
from graphclust.data.reduction import incidence_of
from graphclust.methods.ciah_network import CIAHNetwork
from graphclust.models.base import Presets
from graphclust.models.deep import DeepClusterer, require_same_links
from graphclust.models.inputs import Inputs
from graphclust.models.interaction_inputs import InteractionInputs
from graphclust.models.parameters import Chance, Count, Positive, Share, Size, Weight
from graphclust.models.run import Run
from graphclust.models.training import Trainer
from graphclust.ops.sparse import Sparse

PAPER: dict[str, Any] = {
    "features": "raw",
    "width": 16,
    "max_neighbours": 3,
    "epochs": 200,
    "learning_rate": 5e-3,
    "saliency_weight": 10.0,
    "size_weight": 0.1,
    "n_init": 5,
    "batch_size": None,
}
SHOWN, LISTED = 5, 20  # attributes of each cluster in the summary, and in the table


class CIAH(DeepClusterer):
    """Co-clusters interactions' embeddings and their attribute selections.

    With `features="raw"`, embeddings and centres start at random. Otherwise the attributes' embeddings
    start fitted to the prepared features. `attention_` (the attribute selection) and `attributions_`
    (integrated gradients) are sparse, interactions x `attribute_names_`.
    """

    restart: Chance = 0.05
    axes_per_cluster: Size = 11
    whitening: Share = 0.4  # how far the start's axes are brought to one size
    width: Size = 32
    attention_width: Size = 8
    layers: Size = 1
    max_neighbours: Size | None = None  # the interactions that an object attends to
    co_clustering: Literal["swapped", "own", "embeddings"] = "swapped"
    reconstruction_weight: Weight = 1.0
    saliency_weight: Weight = 1.0
    size_weight: Weight = 0.0
    saliency_steps: Size = 4
    negatives: Size = 64
    nu: Positive = 1.0
    ridge: Positive = 0.3
    radius: Positive = 2.0  # the length of the embeddings at the start
    epochs: Count = 20
    learning_rate: Positive = 1e-3
    clip: Positive = 5.0
    n_init: Size = 1

    citation = "Yang et al. Co-clustering Interactions via Attentive Hypergraph Neural Network. SIGIR 2022."
    presets: ClassVar[Presets] = {"ciah_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (5e-4, 2e-2),
        "reconstruction_weight": (0.1, 10.0),
        "saliency_weight": (0.1, 10.0),
        "ridge": (0.1, 30.0),
        "restart": (0.02, 0.3),
    }

    def inputs(self, data: Data, run: Run) -> InteractionInputs:
        interactions = as_interactions(data, run.learned)
        attributes, incidence = attributes_of(interactions, run.learned), incidence_of(interactions)
        counts = torch.tensor([len(group.ids) for group in interactions.objects.values()], device=run.device)
        inputs = InteractionInputs(
            Sparse.from_scipy(attributes.context + incidence @ attributes.of_objects, run.device),
            Sparse.from_scipy(incidence, run.device),
            lambda: Sparse.from_scipy(attributes.context, run.device),
            Sparse.from_scipy(attributes.of_objects, run.device),
            torch.repeat_interleave(counts),
        )
        inputs.names, inputs.n_types = attributes.names, len(counts)
        if not isinstance(data, Interactions):
            require_same_links(inputs.links, run.learned, "CIAH can place new interactions, but")
        if self.features != "raw":
            inputs.start = lambda: self.prepared_features(data, run)
        return inputs

    def build(self, inputs: InteractionInputs, run: Run) -> CIAHNetwork:
        run.bfloat16 = False  # nothing here is wide enough to gain from it
        return CIAHNetwork(self, inputs.x.shape[1], inputs.n_types, run.k)

    def train(self, network: CIAHNetwork, trainer: Trainer) -> None:
        inputs: Any = trainer.inputs
        if inputs.start is not None:
            network.start_from(inputs, inputs.start())
        trainer.stage("cluster", network.loss, self.epochs, self.learning_rate, clip=self.clip)

    def trained(self, inputs: Inputs, run: Run) -> Trainer:
        """The best of `n_init` networks by their distance ratio, which needs no labels."""
        restarts = (DeepClusterer.trained(self, inputs, run) for _ in range(self.n_init))
        return min(restarts, key=lambda trainer: trainer.evaluate(cast(CIAHNetwork, trainer.network).distance_ratio))

    def explain_clusters(self, top: int = 10) -> list[list[tuple[str, float]]]:
        """For each cluster, the attributes that did most to put its members there, with their mean attribution."""
        check_is_fitted(self, "labels_")
        n, sizes = len(self.labels_), np.bincount(self.labels_)
        means = sp.csr_array((1 / sizes[self.labels_], (self.labels_, np.arange(n))), shape=(self.n_clusters_, n))
        importance = means @ self.attributions_
        return [self._ranked(importance, cluster, top) for cluster in range(self.n_clusters_)]

    def explain(self, item: int, top: int = 10) -> list[tuple[str, float]]:
        """The attributes that did most to put the interaction in row `item` in its cluster."""
        check_is_fitted(self, "labels_")
        return self._ranked(self.attributions_, item, top)

    def _ranked(self, matrix: sp.csr_array, row: int, top: int) -> list[tuple[str, float]]:
        entries = matrix[[row]]
        best = [at for at in np.argsort(-entries.data, kind="stable")[:top] if entries.data[at] > 0]
        return [(self.attribute_names_[entries.indices[at]], float(entries.data[at])) for at in best]

    def summary(self) -> list[str]:
        ranked = self.explain_clusters(SHOWN)
        return [f"cluster {cluster}: {', '.join(name for name, _ in keys)}" for cluster, keys in enumerate(ranked)]

    def tables(self) -> dict[str, dict[str, Any]]:
        rows = [
            (cluster, rank, name, importance)
            for cluster, keys in enumerate(self.explain_clusters(LISTED))
            for rank, (name, importance) in enumerate(keys, start=1)
        ]
        columns = ("cluster", "rank", "attribute", "importance")
        return {"explanations": {name: [row[at] for row in rows] for at, name in enumerate(columns)}}
