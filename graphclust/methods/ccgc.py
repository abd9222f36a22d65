"""CCGC: Cluster-guided Contrastive Graph Clustering Network (Yang et al.; AAAI 2023).

Z_v = unit(Â^t X W_v + b_v) for v = 1, 2
at first    L = MSE(Z_1 Z_2ᵀ, I)
then        L = (1/k) Σ_pairs |z_1i − z_2j|² + λ MSE(offdiag(C_1 C_2ᵀ), 0)
labels = k-means((Z_1 + Z_2) / 2)

Pairs are drawn within each cluster among the nodes nearest their centres, and C_v holds those nodes' unit means.
"""

from typing import ClassVar

import torch
from torch import Tensor

from graphclust.losses.contrastive import row_dots
from graphclust.losses.links import product_error
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import CHECKED_EVERY
from graphclust.models.siamese import PAPER, Siamese, SiameseNetwork
from graphclust.models.training import Trainer
from graphclust.ops.dense import unit_rows
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Share, Weight

PAIRED_SHARE = 0.8


class CCGCNetwork(SiameseNetwork):
    labels: Tensor  # of every node in the data, and -1 for those that are not confident

    def warm_up(self, inputs: GraphInputs) -> Losses:
        first, second = self.views(inputs)
        return {"alignment": product_error(first, second, row_dots(first, second))}

    def refresh(self, inputs: GraphInputs) -> None:
        self.centres.fit(embedding := self.embed(inputs).float(), restarts=1)
        distances, labels = self.centres.distances(embedding).min(1)
        limit = distances.kthvalue(max(1, round(self.model.confident_share * len(labels)))).values
        self.labels = labels.where(distances <= limit, -1)

    def loss(self, inputs: GraphInputs) -> Losses:
        views, k = self.views(inputs), len(self.centres.centres)
        nodes = (self.labels[inputs.items] >= 0).nonzero()[:, 0]
        labels = self.labels[inputs.items][nodes]
        # In both orders each cluster is one run of the same length, so equal positions make pairs within it.
        orders = [nodes[(labels + torch.rand_like(labels, dtype=torch.float64)).argsort()] for _ in views]
        sizes, ordered = labels.bincount(minlength=k), labels.sort().values
        position = torch.arange(len(nodes), device=nodes.device) - (sizes.cumsum(0) - sizes)[ordered]
        paired = position < (PAIRED_SHARE * sizes[ordered]).floor()
        first, second = (view.index_select(0, order[paired]) for view, order in zip(views, orders, strict=True))
        members = Sparse.from_entries(labels, nodes, torch.ones_like(nodes, dtype=torch.float32), (k, len(inputs)))
        cosines = (unit_rows(members @ views[0]) @ unit_rows(members @ views[1]).T).float()
        apart = (cosines.square().sum() - cosines.diagonal().square().sum()) / k**2
        return {
            "pairs": row_dots(first - second, first - second).sum() / k,
            "centres": self.model.centre_weight * apart,
        }


class CCGC(Siamese):
    """CCGC: draws the confident nodes of each cluster together across two views, and pushes the clusters apart.

    Parameters
    ----------
    warm_up_epochs
        How many of the `epochs` only align the two views, before clusters are used.
    centre_weight
        The weight of the loss that pushes the clusters' means apart.
    """

    warm_up_epochs: Count = 0
    confident_share: Share = 0.5
    centre_weight: Weight = 0.5

    network = CCGCNetwork
    citation = "Xihong Yang et al. Cluster-guided Contrastive Graph Clustering Network. AAAI 2023."
    presets: ClassVar[Presets] = {"ccgc_paper": PAPER | {"hops": 4, "warm_up_epochs": 50, "learning_rate": 1e-4}}

    def train(self, network: CCGCNetwork, trainer: Trainer) -> None:
        first = min(self.warm_up_epochs, self.epochs)
        self.stage(trainer, "warm up", network.warm_up, epochs=first)
        self.stage(trainer, "cluster", network.loss, epochs=self.epochs - first, every=(CHECKED_EVERY, network.refresh))
