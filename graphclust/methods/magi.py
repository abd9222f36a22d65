"""MAGI: Revisiting Modularity Maximization for Graph Clustering (Liu et al.; KDD 2024), in PyAGC's version.

j is a positive of i if its share of the visits of walks from i exceeds 1 / N
Z = unit(the rows of LeakyReLU_0.5(GCN(X)), each scaled to [0, 1])
L = −mean_{positives} log[exp(z_i · z_j / T) / Σ_{l≠i} exp(z_i · z_l / T)]
labels = k-means(Z)
"""

from collections.abc import Sequence
from functools import partial
from typing import ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.losses.contrastive import nt_xent
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import PYAGC, EmbeddingNetwork, SelfSupervised
from graphclust.nn.graph_convolution import GCN
from graphclust.ops.dense import unit_rows
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Positive, Size

PAPER = PYAGC | {
    "patience": 20,
    "widths": (512,),
    "walks": 100,
    "negatives": None,
    "epochs": 400,
    "learning_rate": 5e-4,
    "weight_decay": 1e-3,
}
_activation = partial(F.leaky_relu, negative_slope=0.5)


def positives(inputs: GraphInputs, walks: int, steps: int) -> Sparse:
    """Ones where a node's walks visit another more often than chance."""
    n, nodes = len(inputs), torch.arange(len(inputs), device=inputs.x.device)
    pairs, visits = (nodes[:, None, None] * n + inputs.walks(nodes, walks, steps)).unique(return_counts=True)
    pairs = pairs[(visits * n > walks * steps) & (pairs // n != pairs % n)]
    return Sparse.from_entries(pairs // n, pairs % n, torch.ones_like(pairs, dtype=torch.float32), (n, n))


class MAGINetwork(EmbeddingNetwork):
    def __init__(self, model: MAGI, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.widths[-1])
        self.encoder = GCN([inputs.x.shape[1], *model.widths], model.identity_start, _activation)

    def embed(self, inputs: GraphInputs) -> Tensor:
        z = _activation(self.encoder(inputs.normalised, inputs.x))
        return unit_rows(z - z.amin(1, keepdim=True))  # the scale's upper end cancels in unit rows

    def loss(self, inputs: GraphInputs) -> Losses:
        model, z = self.model, self.embed(inputs)
        chosen = inputs.once("positives", partial(positives, inputs, model.walks, model.walk_steps))
        means = inputs.once("means", chosen.row_normalised) @ z
        weights = chosen.pattern.offsets.diff() * (len(z) / max(1, len(chosen.values)))
        return {"contrastive": nt_xent(z, z, model.temperature, model.negatives, means, weights=weights)}

    def bytes_per_item(self, inputs: GraphInputs) -> float:
        return super().bytes_per_item(inputs) + 50 * self.model.walks * self.model.walk_steps


class MAGI(SelfSupervised):
    """MAGI: a GCN that draws each node towards those that its random walks often visit, and away from all others."""

    epochs: Count = 60
    learning_rate: Positive = 5e-3
    widths: Sequence[Size] = (128,)
    walks: Size = 20
    walk_steps: Size = 2
    temperature: Positive = 0.3
    negatives: Size | None = 512  # None compares all pairs

    network = MAGINetwork
    citation = (
        "Yunfei Liu et al. Revisiting Modularity Maximization for Graph Clustering: A Contrastive Learning "
        "Perspective. KDD 2024."
    )
    presets: ClassVar[Presets] = {"magi_paper": PAPER}
