"""HSAN: Hard Sample Aware Network for Contrastive Deep Graph Clustering (Liu et al.; AAAI 2023).

Z_v = unit(Â^t X W_v + b_v),  E_v = unit(A U_v + c_v),  with the views v = 1, 2 stacked to 2N rows
S = a Z Zᵀ + (1 − a) E Eᵀ, with a learned
L = −mean_i log[exp(w_ii' S_ii') / Σ_{j≠i} exp(w_ij S_ij)], where i' is i in the other view
w_ij = |[same cluster] − minmax(S)_ij|^β among confident nodes, from the last k-means run, and otherwise 1
labels = k-means((Z_1 + Z_2) / 2)

The sum over j is estimated from `negatives` rows, since S and w would be 2N x 2N.
"""

from typing import ClassVar

import torch
from torch import Tensor, nn

from graphclust.losses.contrastive import drawn_rows, row_dots
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import CHECKED_EVERY
from graphclust.models.siamese import PAPER, Siamese, SiameseNetwork
from graphclust.models.training import Trainer
from graphclust.nn.dense import Linear
from graphclust.ops.dense import matmul, unit_rows
from graphclust.parameters import Count, Positive, Share, Size


class HSANNetwork(SiameseNetwork):
    # Of every node in the data, at the last refresh: its cluster or -1, and both views, whose products give S.
    labels: Tensor | None = None
    earlier: Tensor
    lowest: Tensor

    def __init__(self, model: HSAN, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, inputs, k)
        self.structure = Linear(len(inputs), 2 * model.structure_width)  # U and c
        self.share = nn.Parameter(torch.tensor(0.99999))  # a

    def maps(self, inputs: GraphInputs) -> list[Tensor]:
        return [view.sigmoid() if self.model.sigmoid else view for view in super().maps(inputs)]

    def stacked(self, inputs: GraphInputs) -> tuple[Tensor, Tensor]:
        """Z and E."""
        e = inputs.links @ self.structure.weight.index_select(0, inputs.items)
        return torch.cat(self.views(inputs)), unit_rows(
            torch.cat((e + self.structure.bias.to(e.dtype)).chunk(2, dim=1))
        )

    def refresh(self, inputs: GraphInputs) -> None:
        self.centres.fit(embedding := self.embed(inputs).float(), restarts=1)
        doubts, labels = self.centres.distances(embedding).softmax(1).min(1)
        limit = doubts.kthvalue(max(1, round(self.model.confident_share * len(labels)))).values
        self.labels, (z, e), share = labels.where(doubts <= limit, -1), self.stacked(inputs), self.share.clamp(0, 1)
        self.earlier = torch.cat([z * share.sqrt(), e * (1 - share).sqrt()], dim=1)
        some = self.earlier[drawn_rows(z, self.model.negatives)]
        self.lowest = matmul(some, some.T).min().float().clamp(max=0.99)  # the highest is a row's own 1

    def hardness(self, similarities: Tensor, own: Tensor, other: Tensor) -> Tensor:
        """w, from the earlier similarities and both sides' clusters."""
        gaps = ((similarities - self.lowest) / (1 - self.lowest)).sub_((own == other).to(similarities.dtype)).abs_()
        return gaps.pow_(self.model.focus).masked_fill_((own < 0) | (other < 0), 1)

    def loss(self, inputs: GraphInputs) -> Losses:
        (z, e), n, a = self.stacked(inputs), len(inputs), self.share
        drawn = drawn_rows(z, self.model.negatives)
        pairs = matmul(z, a * z[drawn].T) + matmul(e, (1 - a) * e[drawn].T)
        partners = (a * row_dots(z[:n], z[n:]) + (1 - a) * row_dots(e[:n], e[n:])).repeat(2)
        if self.labels is not None:
            labels = self.labels[inputs.items].repeat(2)
            earlier = self.earlier[torch.cat([inputs.items, inputs.items + len(self.labels)])]
            pairs = pairs * self.hardness(matmul(earlier, earlier[drawn].T), labels[:, None], labels[drawn])
            partners = partners * self.hardness(row_dots(earlier[:n], earlier[n:]).repeat(2), labels, labels)
        powers = pairs.exp()
        own = powers[drawn, torch.arange(len(drawn), device=z.device)].float()
        sums = powers.sum(1, dtype=torch.float32).index_add(0, drawn, own, alpha=-1) * (2 * n / len(drawn))
        return {"contrastive": (sums.log() - partners).mean()}

    def bytes_per_item(self, inputs: GraphInputs) -> float:
        return super().bytes_per_item(inputs) + 40 * self.model.negatives


class HSAN(Siamese):
    """HSAN: contrasts two views, with more weight on the pairs whose similarity disagrees with their clusters.

    Parameters
    ----------
    structure_width
        The width of the embedding of each node's row of the adjacency.
    sigmoid
        Whether the views pass through a sigmoid before their rows are scaled to length 1.
    confident_share
        The share of the nodes, with the surest clusters, whose pairs are weighted.
    focus
        The exponent of those weights. A larger one stresses the hardest pairs more.
    """

    epochs: Count = 10
    structure_width: Size = 32
    sigmoid: bool = False
    confident_share: Share = 0.9
    focus: Positive = 1.0
    negatives: Size = 256

    network = HSANNetwork
    citation = "Yue Liu et al. Hard Sample Aware Network for Contrastive Deep Graph Clustering. AAAI 2023."
    presets: ClassVar[Presets] = {
        "hsan_paper": PAPER
        | {"features": "pca", "n_components": 500, "hops": 2, "width": 1500, "structure_width": 1500}
        | {"negatives": 512, "learning_rate": 1e-3}
    }

    def train(self, network: HSANNetwork, trainer: Trainer) -> None:
        self.stage(trainer, "train", network.loss, every=(CHECKED_EVERY, network.refresh))
