"""DFCN: Deep Fusion Clustering Network (Tu et al.; AAAI 2021).

Z_a, Z_g = the codes of an autoencoder and a graph autoencoder,  R = D^-1 (A + I)
Z_l = R (a ⊙ Z_a + (1 − a) ⊙ Z_g),  Z = Z_l + β softmax(Z_l Z_lᵀ) Z_l,  and both decoders read Z to give X̂ and Ẑ
L = MSE(X̂, X) + MSE(Ẑ, R X) + 0.1 MSE(s(Z_g Z_gᵀ) + s(Ẑ Ẑᵀ), R) + λ mean KL(P‖Q) over the Q of Z, Z_a and Z_g
labels = k-means(Z)

The pretraining is PyDGC's, since the authors load fixed weights. The third term's zeros come from sampled columns.
"""

from collections.abc import Sequence
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from graphclust.losses.contrastive import drawn_rows
from graphclust.losses.dec import DEC, kl_divergence, target_distribution
from graphclust.losses.reconstruction import mean_squared_error
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.models.self_supervised import AS_PUBLISHED, EmbeddingNetwork, SelfSupervised
from graphclust.models.training import Trainer
from graphclust.nn.autoencoder import Autoencoder
from graphclust.nn.graph_autoencoder import GraphLayers, attend
from graphclust.ops.dense import matmul
from graphclust.ops.diffusion import Walk
from graphclust.ops.sparse import edge_dots
from graphclust.parameters import Count, Positive, Size, Weight

PAPER = AS_PUBLISHED | {
    "features": "pca",
    "n_components": 100,
    "widths": (128, 256, 512, 20),
    "graph_widths": (128, 256),
    "keys": None,
    "pretrain_epochs": 30,
    "joint_epochs": 100,
    "epochs": 200,
    "learning_rate": 1e-4,
}
GAIN, SLOPE = 8.0, 0.2


class DFCNNetwork(EmbeddingNetwork):
    def __init__(self, model: DFCN, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, k, code := model.widths[-1])
        widths, gain = [inputs.x.shape[1], *model.graph_widths, code], GAIN if model.identity_start else None
        self.autoencoder = Autoencoder(widths[0], model.widths, gain, SLOPE)
        self.encoder, self.decoder = (
            GraphLayers(widths, True, gain),
            GraphLayers(widths[::-1], False, gain and 1 / gain),
        )
        self.beta, self.dec = nn.Parameter(torch.zeros(())), DEC(k, code)

    def propagation(self, inputs: GraphInputs) -> Walk:
        return inputs.walk.__matmul__

    def codes(self, inputs: GraphInputs) -> dict[str, Any]:
        """`a` and `g` are Z_a and Z_g, `mixed` is their mixture, and `graphs` holds each view's Z_g."""
        a, g = self.autoencoder.encoder(inputs.x), self.encoder(self.propagation(inputs), inputs.x)[-1]
        return {"a": a, "g": g, "mixed": (a + g) / 2, "graphs": [g]}

    def fuse(self, inputs: GraphInputs, mixed: Tensor) -> Tensor:
        local = self.propagation(inputs)(mixed)
        return local + self.beta * attend(local, self.model.keys)

    def embed(self, inputs: GraphInputs) -> Tensor:
        return self.fuse(inputs, self.codes(inputs)["mixed"])

    def graph_errors(self, inputs: GraphInputs, graphs: list[Tensor], decoded: Tensor) -> tuple[Tensor, Tensor]:
        """MSE(Ẑ, R X), and MSE(s(Z_g Z_gᵀ) + s(Ẑ Ẑᵀ), R)."""
        walk, drawn = inputs.walk, drawn_rows(decoded, self.model.negatives)
        parts = [*((z, 1 / len(graphs)) for z in graphs), (decoded, 1.0)]
        anywhere: Any = sum(share * matmul(z, z[drawn].T).sigmoid() for z, share in parts)
        on_edges = sum(share * edge_dots(walk.pattern, z, z).sigmoid() for z, share in parts)
        adjacency = (
            anywhere.square().mean(dtype=torch.float32)
            + (walk.values * (walk.values - 2 * on_edges)).sum() / len(walk) ** 2
        )
        return mean_squared_error(decoded, inputs.once("target", lambda: walk @ inputs.x.to_dense())), adjacency

    def autoencoder_alone(self, inputs: GraphInputs) -> Losses:
        return {"features": self.autoencoder.error(self.autoencoder.encoder(inputs.x), inputs.x)}

    def graph_alone(self, inputs: GraphInputs) -> Losses:
        g = self.encoder(inputs.walk.__matmul__, inputs.x)[-1]
        smoothed, adjacency = self.graph_errors(inputs, [g], self.decoder(inputs.walk.__matmul__, g)[-1])
        return {"smoothed": smoothed, "adjacency": 0.1 * adjacency}

    def jointly(self, inputs: GraphInputs) -> Losses:
        codes = DFCNNetwork.codes(self, inputs)
        terms = self.reconstruction(inputs, codes, self.fuse(inputs, codes["mixed"]))[0]
        weighted = {name: term * (1 if name == "features" else 0.1) for name, term in terms.items()}
        return weighted | {"codes": 0.1 * (codes["a"] - codes["g"]).square().mean()}

    def reconstruction(self, inputs: GraphInputs, codes: dict[str, Any], z: Tensor) -> tuple[Losses, list[Tensor]]:
        """The three errors, and the graph decoder's layers."""
        layers = self.decoder(self.propagation(inputs), z)
        smoothed, adjacency = self.graph_errors(inputs, codes["graphs"], layers[-1])
        return {
            "features": self.autoencoder.error(z, inputs.x),
            "smoothed": smoothed,
            "adjacency": 0.1 * adjacency,
        }, layers

    def start_clusters(self, inputs: GraphInputs) -> None:
        self.dec.start(self.embed(inputs))

    def further(self, inputs: GraphInputs, codes: dict[str, Any], decoded: list[Tensor]) -> Losses:
        """The terms that DCRN adds."""
        return {}

    def loss(self, inputs: GraphInputs) -> Losses:
        z = self.fuse(inputs, (codes := self.codes(inputs))["mixed"])
        terms, decoded = self.reconstruction(inputs, codes, z)
        log_qs = [self.dec(code) for code in (z, codes["a"], codes["g"])]
        log_p = target_distribution(log_qs[0])
        divergence = torch.stack([kl_divergence(log_p, log_q) for log_q in log_qs]).mean()
        return terms | {"kl": self.model.dec_weight * divergence} | self.further(inputs, codes, decoded)


class DFCN(SelfSupervised):
    """DFCN: fuses the embeddings of an autoencoder and a graph autoencoder, and trains both on the DEC loss.

    Parameters
    ----------
    widths
        The widths of the autoencoder's layers. The last is that of the embedding.
    graph_widths
        The widths of the graph autoencoder's hidden layers.
    keys
        The number of sampled nodes that each node attends to in the fusion. None takes all.
    negatives
        The number of sampled nodes that stand for those that a node has no edge to.
    pretrain_epochs
        The number of epochs in which each autoencoder is trained alone.
    joint_epochs
        The number of further epochs in which both are pretrained together.
    """

    epochs: Count = 10
    learning_rate: Positive = 5e-3
    widths: Sequence[Size] = (128, 64)
    graph_widths: Sequence[Size] = (64,)
    keys: Size | None = 256
    negatives: Size = 256
    dec_weight: Weight = 10.0  # λ
    pretrain_epochs: Count = 0
    joint_epochs: Count = 0
    pretrain_learning_rate: Positive = 1e-3

    network: ClassVar[Any] = DFCNNetwork
    citation = (
        "Wenxuan Tu, Sihang Zhou, Xinwang Liu, Xifeng Guo, Zhiping Cai, En Zhu, Jieren Cheng. Deep Fusion Clustering "
        "Network. AAAI 2021."
    )
    presets: ClassVar[Presets] = {"dfcn_paper": PAPER}

    def train(self, network: DFCNNetwork, trainer: Trainer) -> None:
        pretrain = partial(self.stage, trainer, learning_rate=self.pretrain_learning_rate, has_clusters=False)
        pretrain("autoencoder", network.autoencoder_alone, epochs=self.pretrain_epochs)
        pretrain("graph autoencoder", network.graph_alone, epochs=self.pretrain_epochs)
        pretrain("pretrain", network.jointly, epochs=self.joint_epochs)
        trainer.evaluate(network.start_clusters)
        self.stage(trainer, "cluster", network.loss)
