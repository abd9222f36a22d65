"""HyperGCN as its paper has it (Yadati et al.; NeurIPS 2019): a classifier trained on a few known labels.

L = −mean_{i known} log softmax(H^(2))_{i, y_i}         with HyperGCN's layers
"""

from collections.abc import Sequence
from typing import ClassVar

from torch import nn

from graphclust.methods.hypergcn import CITATION, PAPER
from graphclust.models.base import Presets
from graphclust.models.hypergraph_model import HypergraphModel
from graphclust.models.inputs import HypergraphInputs
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.ops.dense import log_softmax_rows
from graphclust.parameters import Chance, Count, Positive, Rate, Size, Weight
from graphclust.preprocessing.trust import Trust


class ClassifyingNetwork(Network):
    replayable = True

    def __init__(self, model: HypergraphModel, n_features: int, run: Run) -> None:
        super().__init__()
        self.encoder, self.known = model.encoder(n_features, run.k), run.known

    def loss(self, inputs: HypergraphInputs) -> Losses:
        assert self.known is not None
        known = self.known[inputs.items]
        total = nn.functional.cross_entropy(self.encoder(inputs).float(), known, ignore_index=-1, reduction="sum")
        return {"cross_entropy": total / (known >= 0).sum().clamp(min=1)}

    def answer(self, inputs: HypergraphInputs) -> Answer:
        logits = self.encoder(inputs)
        return Answer(logits, log_softmax_rows(logits).exp())


class SemiSupervisedHyperGCN(HypergraphModel):
    """HyperGCN as its paper has it: a classifier that is trained on a few known labels.

    Parameters
    ----------
    n_clusters
        It is not used, since the known labels give the classes.

    Attributes
    ----------
    classes_ : ndarray
        The class that each number stands for, so `classes_[labels_]` is the answer.

    Examples
    --------
    >>> import numpy as np
    >>> from graphclust import SemiSupervisedHyperGCN, load_dataset
    >>> planted = load_dataset("synthetic", n_nodes=200, kind="hypergraph")
    >>> known = np.where(np.arange(200) < 40, planted.labels, -1)
    >>> model = SemiSupervisedHyperGCN(epochs=20, random_state=0).fit(planted.data, known)
    >>> model.classes_[model.labels_].shape
    (200,)
    """

    trust: Trust = "both"  # the labels say what matters
    epochs: Count = 200
    dropout: Rate = 0.5
    learning_rate: Positive = 0.01
    weight_decay: Weight = 5e-3
    restart: Chance = 0.15
    hidden: Sequence[Size] = (32,)

    citation = CITATION
    presets: ClassVar[Presets] = {"hypergcn_semi_paper": PAPER}
    uses_labels = True

    def build(self, inputs: HypergraphInputs, run: Run) -> ClassifyingNetwork:
        return ClassifyingNetwork(self, inputs.x.shape[1], run)

    def train(self, network: ClassifyingNetwork, trainer: Trainer) -> None:
        trainer.stage("classify", network.loss, self.epochs, self.learning_rate, weight_decay=self.weight_decay)
