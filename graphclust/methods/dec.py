"""DEC: Unsupervised Deep Embedding for Clustering Analysis (Xie, Girshick, Farhadi; ICML 2016).

pretraining     L = MSE(X, decoder(H)), with H = encoder(X)
clustering      q_ij ∝ (1 + |h_i − μ_j|²)^−1,  p_ij ∝ q_ij² / Σ_i q_ij,  L = KL(P‖Q)
"""

from collections.abc import Sequence
from typing import Any, ClassVar

from graphclust.losses.dec import DEC, kl_divergence, target_distribution
from graphclust.models.base import Presets
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import Inputs
from graphclust.models.network import Losses, Network
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.nn.autoencoder import Autoencoder
from graphclust.parameters import Count, Positive, Size

PAPER: dict[str, Any] = {
    "features": "raw",
    "widths": (500, 500, 2000, 10),
    "identity_gain": None,
    "pretrain_epochs": 30,
    "pretrain_batch_size": 256,
    "epochs": 100,
    "learning_rate": 1e-3,
}


class DECNetwork(Network):
    replayable = True

    def __init__(self, model: "DeepEmbeddedClustering", n_features: int, k: int) -> None:
        super().__init__()
        self.autoencoder = Autoencoder(n_features, model.widths, model.identity_gain)
        self.dec = DEC(k, model.widths[-1])

    def reconstruction(self, inputs: Inputs) -> Losses:
        return {"reconstruction": self.autoencoder.error(self.autoencoder.encoder(inputs.x), inputs.x)}

    def loss(self, inputs: Inputs) -> Losses:
        log_q = self.dec(self.autoencoder.encoder(inputs.x))
        return {"kl": kl_divergence(target_distribution(log_q), log_q)}

    def answer(self, inputs: Inputs) -> Answer:
        code = self.autoencoder.encoder(inputs.x)
        return Answer(code, self.dec(code).exp())


class DeepEmbeddedClustering(DeepClusterer):
    """Pretrains an autoencoder, then trains its encoder alone on the DEC loss. Its network takes no links."""

    widths: Sequence[Size] = (128, 128, 32)
    identity_gain: Positive | None = 6.0
    pretrain_epochs: Count = 20
    pretrain_batch_size: Size | None = None
    epochs: Count = 10
    learning_rate: Positive = 1e-3

    places_new_items = True
    citation = "Xie, Girshick, Farhadi. Unsupervised Deep Embedding for Clustering Analysis. ICML 2016."
    presets: ClassVar[Presets] = {"dec_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {"learning_rate": (1e-4, 1e-2), "identity_gain": (1.0, 10.0)}

    def idle_parameters(self) -> dict[str, str]:
        return PreparedClusterer.idle_parameters(self) | {"edge_weight": "on DEC, whose network takes no links"}

    def build(self, inputs: Inputs, run: Run) -> DECNetwork:
        return DECNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: DECNetwork, trainer: Trainer) -> None:
        trainer.stage(
            "pretrain",
            network.reconstruction,
            self.pretrain_epochs,
            self.learning_rate,
            rows_per_step=self.pretrain_batch_size,
            has_clusters=False,
        )
        trainer.evaluate(lambda inputs: network.dec.start(network.autoencoder.encoder(inputs.x)))
        trainer.stage("cluster", network.loss, self.epochs, self.learning_rate)
