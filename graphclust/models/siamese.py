"""What SCGC, CCGC and HSAN share: two linear views of smoothed features, and k-means on their mean."""

from typing import Any

import torch
from torch import Tensor

from graphclust.models.inputs import GraphInputs
from graphclust.models.self_supervised import AS_PUBLISHED, EmbeddingNetwork, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.dense import Linear
from graphclust.ops.dense import unit_rows
from graphclust.parameters import Count, Size

PAPER: dict[str, Any] = AS_PUBLISHED | {"features": "raw", "width": 500, "epochs": 400, "sum_gradients": True}


class SiameseNetwork(EmbeddingNetwork):
    def __init__(self, model: Siamese, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, model.width)
        self.first, self.second = (Linear(inputs.x.shape[1], model.width, True, model.identity_start) for _ in range(2))
        if model.identity_start:
            self.second.load_state_dict(self.first.state_dict())

    def maps(self, inputs: GraphInputs) -> list[Tensor]:
        """Â^t X W_v + b_v for both views, from one product."""
        both = inputs.smoothed(torch.cat([self.first.weight, self.second.weight], dim=1), self.model.hops)
        return list((both + torch.cat([self.first.bias, self.second.bias]).to(both.dtype)).chunk(2, dim=1))

    def views(self, inputs: GraphInputs) -> list[Tensor]:
        return [unit_rows(view) for view in self.maps(inputs)]

    def embed(self, inputs: GraphInputs) -> Tensor:
        first, second = self.views(inputs)
        return (first + second) / 2


class Siamese(SelfSupervised):
    """The base of a method that compares two linear views of smoothed features.

    Parameters
    ----------
    hops
        How many times the features are averaged over the neighbours before they are mapped.
    width
        The width of each view.
    sum_gradients
        Whether Adam gets the running sum of all gradients, as it does in the authors' programs.
    """

    hops: Count = 1
    width: Size = 128
    sum_gradients: bool = False

    def stage(self, trainer: Trainer, name: str, loss: Any, **changed: Any) -> None:
        super().stage(trainer, name, loss, sum_gradients=self.sum_gradients, **changed)
