"""GCC-LDA: contrastive clustering with learnable augmentation (Yang et al.; arXiv 2212.03559, ACM MM 2024).

F_1 = f(Â^t X),  F_2 = f(Aug_S^t Aug_X)     one linear encoder f, in unit rows; Aug_S and Aug_X are learned
Aug_S ← Aug_S ⊙ S                           second stage, with S = F_1 F_2ᵀ scaled to [0, 1]
Aug_S_ij ← 0                                second stage, where confident pseudo-labels differ
L = NT-Xent(F_1, F_2) − α (MSE(A, Aug_S) + MSE(X, Aug_X))
labels = k-means((F_1 + F_2) / 2)
"""

from collections.abc import Callable
from functools import partial
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from graphclust.losses.adversarial import adversarial
from graphclust.losses.contrastive import nt_xent
from graphclust.models.base import Presets
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import GraphInputs
from graphclust.models.linked import EdgeWeight
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.teacher import consensus_target
from graphclust.models.training import Trainer
from graphclust.nn import augmenters
from graphclust.nn.centres import Centres
from graphclust.nn.dense import Linear
from graphclust.nn.graph_convolution import propagate
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.kmeans import cluster_means
from graphclust.ops.sparse import Sparse, edge_dots
from graphclust.parameters import Chance, Count, Positive, Share, Size, Weight

PAPER: dict[str, Any] = {
    "features": "pca",
    "n_components": 500,
    "edge_weight": 1.0,
    "hops": 4,
    "width": 500,
    "attribute_width": 1000,
    "structure_width": 128,
    "bias": True,
    "weighted_attention": False,
    "identity_start": False,
    "temperature": 1.0,
    "positive_hops": 0,
    "consensus": False,
    "negatives": None,
    "confident_share": 0.5,
    "epochs": 400,
    "learning_rate": 1e-4,
    "attribute_learning_rate": 1e-4,
    "structure_learning_rate": 1e-5,
    "batch_size": None,
}


class GCCLDANetwork(Network):
    replayable = True
    target: Tensor | None = None  # the second stage's pseudo-labels as log-probabilities, if they are a consensus
    confident_within: Tensor  # the squared distance from its centre up to which a pseudo-label is trusted

    def __init__(self, model: GCCLDA, n_nodes: int, n_features: int, k: int) -> None:
        super().__init__()
        self.model, self.refining = model, False
        structures: dict[str, Callable[[int], nn.Module]] = {
            "attention": partial(augmenters.AttentionStructure, n_features, model.weighted_attention),
            "mlp": partial(augmenters.MLPStructure, n_nodes),
            "gcn": partial(augmenters.GCNStructure, n_features),
        }
        self.structure = structures[model.structure_augmenter](model.structure_width)
        attributes = {"mlp": augmenters.MLPAttributes, "attention": augmenters.AttentionAttributes}
        self.attributes = attributes[model.attribute_augmenter](n_features, model.attribute_width, model.identity_start)
        self.encoder = Linear(n_features, model.width, model.bias)
        if model.identity_start:
            nn.init.orthogonal_(self.encoder.weight)
        self.pseudo_centres, self.centres = Centres(k, model.width), Centres(k, model.width)
        self.register_buffer("confident_within", torch.tensor(-1.0))

    def forward(self, inputs: GraphInputs) -> tuple[Tensor, Tensor, Sparse, Sparse, Tensor]:
        """F_1, F_2, the structure that F_2 was propagated over, Aug_S before refinement, and Aug_X."""
        hops = self.model.hops
        first = self._biased(inputs.smoothed(self.encoder.weight, hops))
        structure, attributes = self.structure(inputs), self.attributes(inputs)
        encoded = matmul(attributes, self.encoder.weight)
        used = structure
        if self.refining:
            with torch.no_grad():
                kept = self._refinement(structure, first, self._biased(propagate(structure, encoded, hops)))
            used = structure.with_values(structure.values * kept)
        return first, self._biased(propagate(used, encoded, hops)), used, structure, attributes

    def _biased(self, view: Tensor) -> Tensor:
        """The encoder's weights commute with propagation, but its bias must come after it."""
        return unit_rows(view if self.encoder.bias is None else view + self.encoder.bias.to(view.dtype))

    def _refinement(self, graph: Sparse, first: Tensor, second: Tensor) -> Tensor:
        """A factor in [0, 1] for each entry of the structure."""
        kept = torch.ones_like(graph.values)
        if self.model.similarity_refinement:
            kept = ((edge_dots(graph.pattern, first, second) + 1) / 2).clamp(0, 1)
        if self.model.pseudo_label_refinement:
            distances, labels = self.pseudo_centres.distances((first + second) / 2).min(1)
            labels = labels.where(distances <= self.confident_within, -1)
            own, other = labels[graph.rows], labels[graph.columns]
            kept = kept * ((own == other) | (own < 0) | (other < 0))
        return kept

    def embed(self, inputs: GraphInputs) -> tuple[Tensor, Sparse]:
        first, second, structure, *_ = self(inputs)
        return (first + second).float() / 2, structure

    def refresh_pseudo_labels(self, inputs: GraphInputs) -> None:
        embedding, _ = self.embed(inputs)
        if self.model.consensus:
            self.target = consensus_target([inputs.x.to_dense(), embedding], inputs, len(self.centres.centres))
            self.pseudo_centres.place(embedding, cluster_means(embedding, self.target))
        else:
            self.pseudo_centres.fit(embedding, restarts=3)
        distances = self.pseudo_centres.distances(embedding).amin(1).sort().values
        if count := round(self.model.confident_share * len(distances)):
            self.confident_within.copy_(distances[count - 1])

    def loss(self, inputs: GraphInputs) -> Losses:
        model = self.model
        first, second, _, structure, attributes = self(inputs)
        positives = inputs.positives(second, model.positive_hops, model.agreeing_share)
        if self.target is not None:  # in the second stage, a node is drawn to its pseudo-label's mean too
            members = self.target[inputs.items].exp()
            means = unit_rows(matmul(members.T, second.detach()))
            positives = positives.lerp(matmul(members, means).to(positives.dtype), model.pseudo_label_share)
        return {
            "contrastive": nt_xent(first, second, model.temperature, model.negatives, positives),
            "adversarial": model.adversarial_weight * adversarial(inputs.looped, structure, inputs.x, attributes),
        }

    def settle(self, inputs: GraphInputs) -> None:
        embedding, _ = self.embed(inputs)
        if self.target is None:
            return self.centres.fit(embedding, restarts=20)
        return self.centres.place(embedding, cluster_means(embedding, self.target))

    def answer(self, inputs: GraphInputs) -> Answer:
        embedding, structure = self.embed(inputs)
        return Answer(embedding, self.centres(embedding), {"structure": structure})


class GCCLDA(DeepClusterer):
    """GCC-LDA: contrasts the smoothed graph with a second view of it, whose edges and features are learned.

    A second stage of training refines the learned edges by the current clusters, which are called pseudo-labels.

    Parameters
    ----------
    structure_augmenter
        The network that learns the second view's edge weights.
    attribute_augmenter
        The network that learns the second view's features.
    weighted_attention
        Whether the "attention" structure augmenter heeds the given edges' weights.
    hops
        How many times each view is averaged over the neighbours.
    attribute_width
        The hidden width of the attribute augmenter.
    structure_width
        The hidden width of the structure augmenter.
    bias
        Whether the encoder has a bias, as in the authors' program. It lets the views show a node's degree.
    identity_start
        Whether both views start by keeping the input's distances, and not as random maps of it.
    positive_hops
        A node is drawn towards the ends of walks of this many steps, in the other view. With 0, it is drawn only
        towards itself, as in the paper.
    consensus
        Whether the pseudo-labels are a consensus of many cheap clusterings. If not, they come from k-means.
    adversarial_weight
        The weight of the loss that keeps the learned view different from the given one.
    epochs
        The number of training epochs, in both stages together.
    second_stage_share
        The share of the epochs that belong to the second stage.
    similarity_refinement
        Whether the second stage scales each learned edge by how similar its ends are across the views.
    pseudo_label_refinement
        Whether the second stage cuts the edges between confident nodes of different clusters.
    pseudo_label_share
        With `consensus`, how far the second stage draws a node towards its cluster's mean in place of its surroundings.
    confident_share
        The share of the nodes, nearest to their centres, whose pseudo-labels are trusted.
    refresh_every
        The number of epochs after which the pseudo-labels are made again.
    learning_rate
        Adam's learning rate for the encoder.
    attribute_learning_rate
        Adam's learning rate for the attribute augmenter.
    structure_learning_rate
        Adam's learning rate for the structure augmenter.

    Attributes
    ----------
    structure_ : sparse matrix of shape (n_items, n_items)
        The learned weight of each edge and self-loop.
    """

    structure_augmenter: Literal["attention", "mlp", "gcn"] = "attention"
    attribute_augmenter: Literal["mlp", "attention"] = "mlp"
    weighted_attention: bool = True
    hops: Count = 1
    edge_weight: EdgeWeight = "auto"
    width: Size = 64
    attribute_width: Size = 256
    structure_width: Size = 32
    bias: bool = False
    identity_start: bool = True
    temperature: Positive = 0.8
    positive_hops: Count = 1
    agreeing_share: Chance = 0.25  # of the walks' ends, which are the positives; 1 takes all
    consensus: bool = True
    negatives: Size | None = 512  # None compares all pairs
    adversarial_weight: Weight = 0.5
    epochs: Count = 20
    second_stage_share: Share = 0.5
    similarity_refinement: bool = True
    pseudo_label_refinement: bool = True
    pseudo_label_share: Share = 0.5
    confident_share: Share = 0.7
    refresh_every: Size = 20
    learning_rate: Positive = 3e-3
    attribute_learning_rate: Positive = 3e-4
    structure_learning_rate: Positive = 1e-3

    citation = "Xihong Yang et al. GraphLearner: Graph Node Clustering with Fully Learnable Augmentation. ACM MM 2024."
    presets: ClassVar[Presets] = {"gcc_lda_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (3e-4, 1e-2),
        "temperature": (0.2, 2.0),
        "hops": [1, 2, 4],
        "positive_hops": [0, 1, 2, 4],
        "restart": (0.02, 0.3),
    }

    def build(self, inputs: GraphInputs, run: Run) -> GCCLDANetwork:
        network = GCCLDANetwork(self, len(inputs), inputs.x.shape[1], run.k)
        network.refining = not run.learned.fitting and self._second_stage_epochs() > 0
        return network

    def train(self, network: GCCLDANetwork, trainer: Trainer) -> None:
        later = self._second_stage_epochs()
        stage = partial(
            trainer.stage,
            loss=network.loss,
            learning_rate=self.learning_rate,
            own_rates={
                network.structure: self.structure_learning_rate,
                network.attributes: self.attribute_learning_rate,
            },
        )
        stage("contrast", epochs=self.epochs - later)
        network.refining = later > 0
        refresh = (self.refresh_every, network.refresh_pseudo_labels) if self.pseudo_label_refinement else None
        stage("refine", epochs=later, every=refresh)

    def _second_stage_epochs(self) -> int:
        return round(self.epochs * self.second_stage_share)
