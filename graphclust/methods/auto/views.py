"""The first step of `auto`: k-means on several views of the diffused features, side by side."""

from collections.abc import Sequence

import torch
from torch import Tensor, nn

from graphclust.data import Data
from graphclust.losses.contrastive import nt_xent
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import HypergraphInputs, Inputs
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.nn.centres import Centres
from graphclust.ops.dense import SOME_ROWS, matmul, some_rows, unit_rows
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Positive, Size

EMBEDDING_AXES = 4  # for each cluster, in the answer's embedding


class ViewsNetwork(Network):
    """Each view is the input's leading axes under a linear map of its own, on the unit sphere."""

    replayable = True

    def __init__(self, model: "MultiViewKMeans", n_features: int, k: int) -> None:
        super().__init__()
        self.model, self.fixed_width = model, min(n_features, model.fixed_axes * k)
        widths = sorted({min(n_features, axes * k) for axes in model.learned_axes})
        self.maps = nn.ParameterList(torch.eye(width) for width in widths)
        self.centres = Centres(k, self.fixed_width + sum(widths))

    def views(self, x: Tensor) -> list[Tensor]:
        """The fixed view, and then the learned ones."""
        learned = [matmul(x[:, : len(weight)].contiguous(), weight) for weight in self.maps]
        return [unit_rows(view) for view in (x[:, : self.fixed_width], *learned)]

    def embed(self, x: Tensor) -> Tensor:
        return torch.cat([view.float() for view in self.views(x)], dim=1)

    def loss(self, inputs: Inputs) -> Losses:
        model, views = self.model, self.views(inputs.x.to_dense())[1:]
        around = inputs.surroundings(torch.cat(views, dim=1), model.positive_hops)
        pairs = zip(views, around.split([view.shape[1] for view in views], dim=1), strict=True)
        terms = [nt_xent(view, view, model.temperature, model.negatives, positives) for view, positives in pairs]
        return {"contrastive": torch.stack(terms).mean()}

    def settle(self, inputs: Inputs) -> None:
        self.centres.fit(self.embed(some_rows(inputs.x.to_dense())), restarts=self.model.restarts)

    def answer(self, inputs: Inputs) -> Answer:
        x = inputs.x.to_dense()
        probabilities = torch.cat([self.centres(self.embed(rows)) for rows in x.split(SOME_ROWS)])
        return Answer(x[:, : EMBEDDING_AXES * self.centres.centres.shape[0]], probabilities)


class MultiViewKMeans(DeepClusterer):
    """Views keep few, more or all axes. All but one learn to bring each item close to its surroundings."""

    axes_per_cluster: Size = 16
    fixed_axes: Size = 2
    learned_axes: Sequence[Size] = (2, 6, 16)
    temperature: Positive = 0.5
    positive_hops: Size = 2
    negatives: Size = 512
    restarts: Size = 40
    epochs: Count = 25
    learning_rate: Positive = 8e-3

    def inputs(self, data: Data, run: Run) -> Inputs:
        if not data.groups():
            return super().inputs(data, run)
        return HypergraphInputs(self.prepared_features(data, run), lambda: Sparse.from_scipy(data.links(), run.device))

    def build(self, inputs: Inputs, run: Run) -> ViewsNetwork:
        return ViewsNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: ViewsNetwork, trainer: Trainer) -> None:
        trainer.stage("sharpen", network.loss, self.epochs, self.learning_rate)
