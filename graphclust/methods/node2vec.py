"""node2vec: Scalable Feature Learning for Networks (Grover, Leskovec; KDD 2016), with p = q = 1.

L = −mean log s(z_i · z_j) − mean log s(−z_i · z_n)     j on a uniform walk from i, n any node, s the sigmoid
labels = k-means(Z in unit rows)
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from graphclust.losses.links import logistic, table_dots
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.dense import orthogonal
from graphclust.ops.dense import matmul, unit_rows
from graphclust.parameters import Count, Size

PAPER = PYAGC | {"patience": 20, "walk_length": 10, "starts_per_step": 128, "epochs": 100, "learning_rate": 0.01}


class Node2VecNetwork(EmbeddingNetwork):
    def __init__(self, model: Node2Vec, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.width)
        self.vectors = nn.Parameter(torch.randn(len(inputs), model.width))
        if model.identity_start:
            rotation = orthogonal(inputs.x.shape[1], model.width).detach().to(inputs.x.device)
            self.vectors = nn.Parameter(matmul(inputs.x, rotation))

    def embed(self, inputs: GraphInputs) -> Tensor:
        return unit_rows(self.vectors)

    def loss(self, inputs: GraphInputs) -> Losses:
        """The walks leave the batch, since a node's vector needs no neighbours to compute."""
        visited = inputs.whole.walks(inputs.items, self.model.walks, self.model.walk_length - 1)
        table = torch.stack([visited, torch.randint_like(visited, len(self.vectors))], dim=1)
        real, fake = table_dots(self.vectors.index_select(0, inputs.items), table, self.vectors).unbind(1)
        return {"links": logistic(real.flatten(), fake.flatten())}

    def bytes_per_item(self, inputs: GraphInputs) -> float:
        return 16 * self.model.width + 100 * self.model.walks * self.model.walk_length


class Node2Vec(SelfSupervised):
    """node2vec: a free vector for each node, trained to tell the nodes on its random walks from random ones.

    The features only give the vectors' start, and only with `identity_start`.

    Parameters
    ----------
    starts_per_step
        The number of nodes whose walks make one training step. None is one step for each epoch.
    """

    epochs: Count = 60
    width: Size = 128
    walks: Size = 10
    walk_length: Size = 4  # in nodes, with the start
    starts_per_step: Size | None = None

    network = Node2VecNetwork
    citation = "Aditya Grover, Jure Leskovec. node2vec: Scalable Feature Learning for Networks. KDD 2016."
    presets: ClassVar[Presets] = {"node2vec_paper": PAPER}

    def train(self, network: Node2VecNetwork, trainer: Trainer) -> None:
        self.stage(trainer, "train", network.loss, rows_per_step=self.starts_per_step)
