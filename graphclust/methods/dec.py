"""DEC: Unsupervised Deep Embedding for Clustering Analysis (Xie, Girshick, Farhadi; ICML 2016).

pretraining     L = MSE(X, decoder(H)), with H = encoder(X)
clustering      q_ij ∝ (1 + |h_i − μ_j|²)^−1,  p_ij ∝ q_ij² / Σ_i q_ij,  L = KL(P‖Q)
"""

from typing import Any, ClassVar

from graphclust.losses.dec import kl_divergence, target_distribution
from graphclust.models.autoencoding import PAPER, Autoencoding, AutoencodingNetwork
from graphclust.models.base import Presets
from graphclust.models.inputs import Inputs
from graphclust.models.network import Losses
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import by_rows


class DECNetwork(AutoencodingNetwork):
    def loss(self, inputs: Inputs) -> Losses:
        log_q = self.dec(self.autoencoder.encoder(inputs.x))
        return {"kl": kl_divergence(target_distribution(log_q), log_q)}

    def answer(self, inputs: Inputs) -> Answer:
        code = by_rows(self.autoencoder.encoder, inputs.x)
        return Answer(code, by_rows(lambda rows: self.dec(rows).exp(), code))


class DeepEmbeddedClustering(Autoencoding):
    """DEC: pretrains an autoencoder, then draws its embedding towards cluster centres.

    Parameters
    ----------
    edge_weight
        It has no effect, since this network takes no links.
    """

    places_new_items = True
    citation = (
        "Junyuan Xie, Ross Girshick, Ali Farhadi. Unsupervised Deep Embedding for Clustering Analysis. ICML 2016."
    )
    presets: ClassVar[Presets] = {"dec_paper": PAPER | {"epochs": 100}}
    search_space: ClassVar[dict[str, Any]] = {"learning_rate": (1e-4, 1e-2), "identity_gain": (1.0, 10.0)}

    def idle_parameters(self) -> dict[str, str]:
        return PreparedClusterer.idle_parameters(self) | {"edge_weight": "on DEC, whose network takes no links"}

    def build(self, inputs: Inputs, run: Run) -> DECNetwork:
        return DECNetwork(self, inputs.x.shape[1], run.k)
