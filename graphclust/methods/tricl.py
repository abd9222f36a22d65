"""TriCL: Tri-directional Contrastive Learning on Hypergraphs (Lee, Shin; AAAI 2023).

E = PReLU(B^-1 Hᵀ X W_1 + b_1),  Z = PReLU(D^-1 H E W_2 + b_2)      each node also has a hyperedge of its own
L = L_nodes + w_g L_hyperedges + w_m L_memberships                  on two copies with masked features and memberships
labels = k-means(Z in unit rows)

The first two are symmetric InfoNCE across the copies. The third tells true memberships from shuffled ones.
"""

from functools import partial
from typing import ClassVar

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.losses.contrastive import nt_xent
from graphclust.models.base import Presets
from graphclust.models.hypergraph_model import OnHyperedges
from graphclust.models.inputs import HypergraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import AS_PUBLISHED, EmbeddingNetwork, SelfSupervised
from graphclust.nn.dense import Linear, PReLU
from graphclust.nn.dropout import keep_mask
from graphclust.ops.dense import Matrix, matmul, unit_rows
from graphclust.ops.sparse import Sparse, edge_dots
from graphclust.parameters import Positive, Rate, Size, Weight

PAPER = AS_PUBLISHED | {
    "features": "raw",
    "width": 512,
    "feature_dropout": 0.4,
    "membership_dropout": 0.4,
    "group_weight": 4.0,
    "negatives": None,
    "epochs": 300,
    "learning_rate": 5e-4,
}


class Head(nn.Module):
    def __init__(self, width: int, as_identity: bool) -> None:
        super().__init__()
        self.first, self.second = (Linear(width, width, isometric=as_identity) for _ in range(2))

    def forward(self, x: Tensor) -> Tensor:
        return self.second(F.elu(self.first(x)))


class TriCLNetwork(EmbeddingNetwork):
    def __init__(self, model: TriCL, inputs: HypergraphInputs, k: int) -> None:
        super().__init__(model, k, width := model.width)
        start = model.identity_start
        self.gather, self.spread = Linear(inputs.x.shape[1], width, True, start), Linear(width, width, True, start)
        self.activation = PReLU(start)
        self.node_head, self.group_head = Head(width, start), Head(width, start)
        self.discriminator = Linear(width, width)  # M, and b as its first bias

    def forward(self, x: Matrix, members: Sparse, feature_mask: Tensor | None = None) -> tuple[Tensor, Tensor]:
        """Z and E."""
        weight = self.gather.weight if feature_mask is None else self.gather.weight * feature_mask[:, None]
        projected = matmul(x, weight)
        bias = self.gather.bias.to(projected.dtype)
        groups, own = self.activation(members.T.row_normalised() @ projected + bias), self.activation(projected + bias)
        means = (members @ groups + own) / (members.row_sums() + 1)[:, None].to(own.dtype)
        return self.activation(self.spread(means)), groups

    def embed(self, inputs: HypergraphInputs) -> Tensor:
        return unit_rows(self(inputs.x, inputs.links)[0])

    def view(self, inputs: HypergraphInputs) -> tuple[Tensor, Tensor, Tensor]:
        """The heads' outputs for a random copy, and which of its hyperedges have members."""
        values = inputs.links.values
        members = inputs.links.with_values(values * keep_mask(len(values), self.model.membership_dropout, values))
        z, e = self(inputs.x, members, keep_mask(inputs.x.shape[1], self.model.feature_dropout, values))
        return self.node_head(z), self.group_head(e), members.T.row_sums() > 0

    def contrast(self, first: Tensor, second: Tensor, temperature: float) -> Tensor:
        if len(first) < 2:
            return first.sum() * 0
        loss = partial(nt_xent, temperature=temperature, negatives=self.model.negatives, with_own=True)
        return (loss(first := unit_rows(first), second := unit_rows(second)) + loss(second, first)) / 2

    def memberships(self, inputs: HypergraphInputs, z: Tensor, e: Tensor) -> Tensor:
        def scores(nodes: Tensor, groups: Tensor) -> Tensor:
            dots = edge_dots(inputs.links.pattern, nodes, groups)
            return (dots + self.discriminator.bias[0]).sigmoid() / self.model.membership_temperature

        z = matmul(z, self.discriminator.weight)
        other_z, other_e = (rows.index_select(0, torch.randperm(len(rows), device=z.device)) for rows in (z, e))
        true = scores(z, e)
        return (F.softplus(scores(z, other_e) - true) + F.softplus(scores(other_z, e) - true)).sum() / max(1, len(true))

    def loss(self, inputs: HypergraphInputs) -> Losses:
        model, (z1, e1, filled1), (z2, e2, filled2) = self.model, self.view(inputs), self.view(inputs)
        both = filled1 & filled2
        memberships = (self.memberships(inputs, z1, e2) + self.memberships(inputs, z2, e1)) / 2
        return {
            "nodes": self.contrast(z1, z2, model.temperature),
            "hyperedges": model.group_weight * self.contrast(e1[both], e2[both], model.group_temperature),
            "memberships": model.membership_weight * memberships,
        }


class TriCL(OnHyperedges, SelfSupervised):
    """TriCL: contrasts the nodes, the hyperedges and the memberships of two random views of a hypergraph.

    Parameters
    ----------
    membership_dropout
        The share of the memberships that each view drops.
    temperature
        The temperature of the contrast between nodes.
    group_temperature
        The temperature of the contrast between hyperedges.
    membership_temperature
        The temperature of the contrast between memberships.
    group_weight
        The weight of the hyperedges' loss beside the nodes'.
    membership_weight
        The weight of the memberships' loss beside the nodes'.
    """

    width: Size = 64
    feature_dropout: Rate = 0.2
    membership_dropout: Rate = 0.2
    temperature: Positive = 0.5
    group_temperature: Positive = 0.5
    membership_temperature: Positive = 1.0
    group_weight: Weight = 1.0
    membership_weight: Weight = 1.0
    negatives: Size | None = 256  # None compares all pairs

    network = TriCLNetwork
    citation = (
        "Dongjin Lee, Kijung Shin. I'm Me, We're Us, and I'm Us: Tri-directional Contrastive Learning on Hypergraphs."
        " AAAI 2023."
    )
    presets: ClassVar[Presets] = {"tricl_paper": PAPER}
