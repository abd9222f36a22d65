"""What a method is handed for one fit or prediction, and what it hands back."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.models.learned import Learned
from graphclust.nn.centres import Centres
from graphclust.ops.dense import Matrix
from graphclust.preprocessing import Stage


@dataclass(frozen=True)
class Epoch:
    """One finished epoch, as a callback of `fit` sees it.

    Parameters
    ----------
    stage : str
        The name of the stage of training, such as "pretrain".
    index : int
        The epoch's number, which counts through all stages.
    losses : dict
        The total "loss", and each of its terms.
    labels : function or None
        Computes the clusters as they stand, without disturbing training. It is None while there are none yet.

    Examples
    --------
    >>> from graphclust import AGCN, load_dataset
    >>> model, stages = AGCN(n_clusters=5, pretrain_epochs=1, epochs=2), []
    >>> _ = model.fit(load_dataset("synthetic", n_nodes=200).data, callbacks=[lambda epoch: stages.append(epoch.stage)])
    >>> stages
    ['pretrain', 'cluster', 'cluster']
    """

    stage: str
    index: int
    losses: dict[str, float]
    # Computes the clusters as they stand, without disturbing training. None while there are none yet.
    labels: Callable[[], np.ndarray] | None


type Callback = Callable[[Epoch], None]


@dataclass
class Answer:
    """A method's result. Each item's label is its most probable cluster.

    Parameters
    ----------
    embedding : Tensor of shape (n_items, width)
        The items' vectors.
    probabilities : Tensor of shape (n_items, k)
        The soft assignments.
    extras : dict
        Further results: tensors, arrays or JSON values. Each becomes a fitted attribute, with "_" after its name.

    Examples
    --------
    >>> import torch
    >>> from graphclust.models.run import Answer
    >>> answer = Answer(torch.randn(3, 8), torch.eye(3), {"steps": 12})
    """

    embedding: Matrix
    probabilities: Tensor
    # Each becomes a fitted attribute, with `_` appended: a tensor, `Sparse`, array or JSON value.
    extras: dict[str, Any] = field(default_factory=dict)


@dataclass
class Run:
    k: int
    learned: Learned
    bfloat16: bool = False
    verbose: bool = False
    callbacks: Sequence[Callback] = ()
    known: Tensor | None = None  # only for models with `uses_labels`: class numbers, -1 where unknown
    start: np.ndarray | None = None  # the clusters that the choice of k rested on, if it found them whole
    earlier: np.ndarray | None = None  # each item's cluster in the previous model, or -1
    history: list[dict[str, Any]] = field(default_factory=list)
    stages: dict[str, Any] = field(default_factory=dict)  # the fitted ones, which the model keeps
    _kmeans_calls: int = 0

    @property
    def device(self) -> torch.device:
        return self.learned.device

    def through(self, name: str, stage: Stage, data: Data) -> Any:
        """`data` after the model's stage of this name. If the model has none yet, `stage` is fitted to be it."""
        if name not in self.stages:
            self.stages[name] = stage.set_params(device=str(self.device)).fit(data)
        return self.stages[name].transform(data)

    def mixed_precision(self) -> torch.autocast:
        # The cast cache would hand stale weights to later steps, and cannot be captured in a CUDA graph.
        return torch.autocast(self.device.type, torch.bfloat16, enabled=self.bfloat16, cache_enabled=False)

    def kmeans(self, embedding: Matrix, restarts: int = 10, squared: bool = True) -> Answer:
        """The answer that k-means on `embedding` gives."""
        centres = Centres(self.k, embedding.shape[1]).to(self.device)
        if self.learned.fitting:
            centres.fit(embedding, restarts, squared)
        self.learned.keep(f"kmeans{self._kmeans_calls or ''}", centres)
        self._kmeans_calls += 1
        return Answer(embedding, centres(embedding))
