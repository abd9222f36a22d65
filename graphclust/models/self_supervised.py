"""The skeleton that most baselines share: train an encoder on a loss of its own, then run k-means on its output."""

from collections.abc import Callable
from typing import Any, ClassVar

from torch import Tensor

from graphclust.models.deep import DeepClusterer
from graphclust.models.linked import EdgeWeight
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.nn.centres import Centres
from graphclust.parameters import Count, Positive, Size, Weight

# What every `_paper` preset changes, and what PyAGC's versions of the methods have in common.
AS_PUBLISHED: dict[str, Any] = {"edge_weight": 1.0, "identity_start": False}
PYAGC: dict[str, Any] = AS_PUBLISHED | {"features": "shares", "patience": 50, "squared_distances": False}
CHECKED_EVERY = 10  # epochs between the k-means runs that a callback may ask for


class EmbeddingNetwork(Network):
    """A method writes `embed`, which gives what k-means clusters, and `loss`."""

    def __init__(self, model: Any, k: int, width: int) -> None:
        super().__init__()
        self.model, self.centres = model, Centres(k, width)

    def embed(self, inputs: Any) -> Tensor:
        raise NotImplementedError

    def settle(self, inputs: Any) -> None:
        self.centres.fit(self.embed(inputs).float(), squared=self.model.squared_distances)

    def answer(self, inputs: Any) -> Answer:
        embedding = self.embed(inputs).float()
        return Answer(embedding, self.centres(embedding))


class SelfSupervised(DeepClusterer):
    """The base of a method that trains an encoder on one loss, and then usually runs k-means on its output.

    A subclass names its `network`, which is built from the model, the inputs and k, and has a `loss`.

    Parameters
    ----------
    patience
        A stage of training ends after this many epochs without a lower loss. None never ends it early.

    Examples
    --------
    >>> from graphclust.methods.cca_ssg import CCANetwork
    >>> from graphclust.models.self_supervised import SelfSupervised
    >>> class Mine(SelfSupervised):
    ...     network = CCANetwork
    """

    edge_weight: EdgeWeight = "auto"
    identity_start: bool = True
    epochs: Count = 30
    learning_rate: Positive = 1e-3
    weight_decay: Weight = 0.0
    patience: Size | None = None
    squared_distances: bool = True  # by which k-means picks its seeds and its best restart. PyAGC's does not square

    network: ClassVar[Callable[..., Network]]
    search_space: ClassVar[dict[str, Any]] = {"learning_rate": (1e-4, 2e-2), "epochs": [10, 30, 100]}

    def build(self, inputs: Any, run: Run) -> Network:
        return type(self).network(self, inputs, run.k)

    def train(self, network: Any, trainer: Trainer) -> None:
        self.stage(trainer, "train", network.loss)

    def stage(self, trainer: Trainer, name: str, loss: Callable[[Any], Losses], **changed: Any) -> None:
        """`trainer.stage` with the model's schedule, but for what is `changed`."""
        schedule = {key: getattr(self, key) for key in ("epochs", "learning_rate", "weight_decay", "patience")}
        schedule["has_clusters"] = CHECKED_EVERY if isinstance(trainer.network, EmbeddingNetwork) else True
        trainer.stage(name, loss, **schedule | changed)
