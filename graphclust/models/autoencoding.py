"""DEC's schedule, which AGCN and SDCN follow: pretrain an autoencoder, place the centres, then train on a target."""

from collections.abc import Sequence
from typing import Any

from graphclust.losses.dec import DEC
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import Inputs
from graphclust.models.network import Losses, Network
from graphclust.models.training import Trainer
from graphclust.nn.autoencoder import Autoencoder
from graphclust.ops.dense import by_rows
from graphclust.parameters import Count, Positive, Size

PAPER: dict[str, Any] = {
    "features": "raw",
    "widths": (500, 500, 2000, 10),
    "identity_gain": None,
    "pretrain_epochs": 30,
    "pretrain_batch_size": 256,
    "learning_rate": 1e-3,
}


class AutoencodingNetwork(Network):
    """A method writes `loss` and `answer`."""

    replayable = True

    def __init__(self, model: Autoencoding, n_features: int, k: int, nu: float = 1.0) -> None:
        super().__init__()
        self.autoencoder = Autoencoder(n_features, model.widths, model.identity_gain)
        self.dec = DEC(k, model.widths[-1], nu)

    def reconstruction(self, inputs: Inputs) -> Losses:
        return {"reconstruction": self.autoencoder.error(self.autoencoder.encoder(inputs.x), inputs.x)}

    def start_clusters(self, inputs: Any) -> None:
        self.dec.start(by_rows(self.autoencoder.encoder, inputs.x))


class Autoencoding(DeepClusterer):
    """The base of a method that pretrains an autoencoder, and then trains towards cluster centres.

    Parameters
    ----------
    identity_gain
        The encoder starts as this multiple of its input's leading columns, which keeps their distances. None starts it
        at random.
    pretrain_epochs
        The number of epochs in which the autoencoder is trained alone.
    pretrain_batch_size
        The number of items in a step of pretraining. None is one step for each epoch.
    pretrain_learning_rate
        Adam's learning rate in pretraining. None takes `learning_rate`.
    epochs
        The number of epochs of training on the clustering loss.
    learning_rate
        Adam's learning rate in those epochs.
    """

    widths: Sequence[Size] = (128, 128, 32)
    identity_gain: Positive | None = 6.0
    pretrain_epochs: Count = 20
    pretrain_batch_size: Size | None = None
    pretrain_learning_rate: Positive | None = None
    epochs: Count = 10
    learning_rate: Positive = 1e-3

    def train(self, network: Any, trainer: Trainer) -> None:
        trainer.stage(
            "pretrain",
            network.reconstruction,
            self.pretrain_epochs,
            self.pretrain_learning_rate or self.learning_rate,
            rows_per_step=self.pretrain_batch_size,
            has_clusters=False,
        )
        trainer.evaluate(network.start_clusters)
        trainer.stage("cluster", network.loss, self.epochs, self.learning_rate)
