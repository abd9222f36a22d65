"""S3GC: Scalable Self-Supervised Graph Clustering (Devvrit et al.; NeurIPS 2022), in PyAGC's version.

Z = unit(Â X W_1 + S X W_2 + b + E)     S = Σ_{t=0..K} 0.2 · 0.8^t Â^t, and E is a free vector for each node
L = −mean p / (p + n)                   per walk from i, p = Σ_j exp(z_i · z_j), and n the same over random nodes
labels = k-means(Z)
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from graphclust.losses.links import table_dots
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.dense import Linear
from graphclust.ops.dense import matmul, unit_rows
from graphclust.parameters import Count, Size

PAPER = PYAGC | {"patience": 20, "width": 256, "hops": 3, "epochs": 200, "learning_rate": 0.01}
RESTART = 0.2


class S3GCNetwork(EmbeddingNetwork):
    def __init__(self, model: S3GC, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.width)
        self.near = Linear(inputs.x.shape[1], model.width, isometric=model.identity_start)
        self.far = Linear(inputs.x.shape[1], model.width, bias=False).weight
        self.free = nn.Parameter(torch.randn(len(inputs), model.width))
        if model.identity_start:
            nn.init.zeros_(self.far)
            nn.init.zeros_(self.free)

    def embed(self, inputs: GraphInputs) -> Tensor:
        weights = torch.cat([self.near.weight, RESTART * self.far], dim=1)
        near, far = matmul(inputs.x, weights).chunk(2, dim=1)
        # By Horner's rule, Â X W_1 joins the last step of S X W_2.
        diffused = far
        for _ in range(self.model.hops - 1):
            diffused = far.add(inputs.normalised @ diffused, alpha=1 - RESTART)
        z = far + inputs.normalised @ near.add(diffused, alpha=1 - RESTART)
        return unit_rows(z + self.near.bias + self.free.index_select(0, inputs.items))

    def loss(self, inputs: GraphInputs) -> Losses:
        z = self.embed(inputs)
        visited = inputs.walks(torch.arange(len(z), device=z.device), self.model.walks, self.model.walk_length - 1)
        table = torch.stack([visited, torch.randint_like(visited, len(z))], dim=1)
        near, far = table_dots(z, table, z).exp().sum(3).unbind(1)
        return {"contrastive": -(near / (near + far)).mean()}


class S3GC(SelfSupervised):
    """S3GC: one layer and a free vector for each node, trained to tell short random walks from random nodes.

    Parameters
    ----------
    hops
        The number of steps over which the features are diffused.
    """

    epochs: Count = 10
    width: Size = 128
    hops: Size = 2
    walks: Size = 10
    walk_length: Size = 3  # in nodes, with the start

    network = S3GCNetwork
    citation = (
        "Devvrit, Aditya Sinha, Inderjit Dhillon, Prateek Jain. S3GC: Scalable Self-Supervised Graph Clustering. "
        "NeurIPS 2022."
    )
    presets: ClassVar[Presets] = {"s3gc_paper": PAPER}
