"""HyperGCN: A New Method for Training Graph Convolutional Networks on Hypergraphs (Yadati et al.; NeurIPS 2019).

    H^(l) = ReLU(Â_S H^(l−1) Θ + b)         Â_S joins each hyperedge's farthest pair in S = H^(l−1) Θ

The loss is ours. With Z the last layer in unit rows:

    pretraining     L = NT-Xent(Z, Z averaged over the nodes around each that are most like it)
    clustering      L + λ KL(P‖Q), with DEC's Q on Z
"""

from typing import Any, ClassVar

import torch
from torch import Tensor

from graphclust.losses.contrastive import nt_xent
from graphclust.losses.dec import DEC, kl_divergence, target_distribution
from graphclust.models.base import Presets
from graphclust.models.hypergraph_model import HypergraphModel
from graphclust.models.inputs import HypergraphInputs
from graphclust.models.linked import EdgeWeight
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.teacher import consensus_target
from graphclust.models.training import Trainer
from graphclust.ops.dense import unit_rows
from graphclust.parameters import Chance, Count, Positive, Size, Weight

PAPER: dict[str, Any] = {
    "features": "raw",
    "edge_weight": 1.0,
    "hidden": (16,),
    "dropout": 0.5,
    "learning_rate": 0.01,
    "weight_decay": 5e-4,
    "batch_size": None,
}
CLUSTERING_PAPER = PAPER | {
    "width": 16,
    "identity_start": False,
    "consensus": False,
    "agreeing_share": 1.0,
    "positive_hops": 3,
    "pretrain_epochs": 150,
    "epochs": 50,
}
CITATION = (
    "Naganand Yadati et al. HyperGCN: A New Method for Training Graph Convolutional Networks on Hypergraphs. "
    "NeurIPS 2019."
)


class ClusteringNetwork(Network):
    replayable = True
    scale: Tensor
    target: Tensor | None = None  # log P of every node in the data, if it is a consensus

    def __init__(self, model: HyperGCN, n_features: int, k: int) -> None:
        super().__init__()
        self.model = model
        self.encoder = model.encoder(n_features, model.width)
        if model.identity_start:
            self.encoder.mlp.start_as_identity(min(n_features, model.width, *(w // 2 for w in model.hidden)))
        self.dec = DEC(k, model.width)
        self.register_buffer("scale", torch.ones(()))

    def embed(self, inputs: HypergraphInputs) -> Tensor:
        return unit_rows(self.encoder(inputs))

    def contrast(self, inputs: HypergraphInputs, view: Tensor | None = None) -> Losses:
        """Pulls each node towards the mean of some nodes that a short walk from it reaches."""
        view = self.embed(inputs) if view is None else view
        positives = inputs.positives(view, self.model.positive_hops, self.model.agreeing_share)
        return {"contrastive": nt_xent(view, view, self.model.temperature, self.model.negatives, positives)}

    def start_clusters(self, inputs: HypergraphInputs) -> None:
        embedding = self.embed(inputs).float()
        self.scale.copy_(self.model.radius / embedding.var(0).sum().sqrt().clamp(min=1e-3))
        if not self.model.consensus:
            return self.dec.start(embedding * self.scale)
        self.target = consensus_target([inputs.x.to_dense(), embedding], inputs, len(self.dec.centres))
        return self.dec.start_at(embedding * self.scale, self.target)

    def loss(self, inputs: HypergraphInputs) -> Losses:
        view = self.embed(inputs)
        log_q = self.dec(view * self.scale)
        log_p = target_distribution(log_q) if self.target is None else self.target[inputs.items]
        return self.contrast(inputs, view) | {"kl": self.model.dec_weight * kl_divergence(log_p, log_q)}

    def answer(self, inputs: HypergraphInputs) -> Answer:
        embedding = self.embed(inputs)
        return Answer(embedding, self.dec(embedding * self.scale).exp())


class HyperGCN(HypergraphModel):
    """HyperGCN as a clusterer: a hypergraph network, trained without labels.

    It is pretrained to embed each node near its surroundings. Then it is also drawn towards a target clustering.

    Parameters
    ----------
    positive_hops
        A node is drawn towards the ends of walks of this many steps.
    radius
        The spread to which the embedding is scaled for the clustering loss. A larger one makes assignments surer.
    pretrain_epochs
        The number of epochs on the contrastive loss alone.
    epochs
        The number of epochs on both losses.
    """

    edge_weight: EdgeWeight = "auto"
    width: Size = 64
    identity_start: bool = True
    temperature: Positive = 0.7
    positive_hops: Size = 2
    agreeing_share: Chance = 0.25  # of the walks' ends, which are the positives; 1 takes all
    consensus: bool = True  # P is a consensus of clusterings of the input and of Z, and not DEC's
    negatives: Size | None = 256
    radius: Positive = 3.0
    dec_weight: Weight = 1.0
    pretrain_epochs: Count = 20
    epochs: Count = 20

    citation = CITATION
    presets: ClassVar[Presets] = {"hypergcn_paper": CLUSTERING_PAPER}
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (3e-4, 1e-2),
        "temperature": (0.2, 2.0),
        "dropout": [0.0, 0.2, 0.5],
        "dec_weight": (0.1, 10.0),
        "restart": (0.02, 0.3),
    }

    def build(self, inputs: HypergraphInputs, run: Run) -> ClusteringNetwork:
        return ClusteringNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: ClusteringNetwork, trainer: Trainer) -> None:
        rate, decay = self.learning_rate, self.weight_decay
        trainer.stage("pretrain", network.contrast, self.pretrain_epochs, rate, weight_decay=decay, has_clusters=False)
        trainer.evaluate(network.start_clusters)
        trainer.stage("cluster", network.loss, self.epochs, rate, weight_decay=decay)
