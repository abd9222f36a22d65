"""AGCN: Attention-driven Graph Clustering Network (Peng, Liu, Jia, Hou; ACM MM 2021).

H_1 … H_4 = the autoencoder's layers on X,  Z_1 = σ(Â X W_0)
Z_{i+1} = σ(Â (m_1 ⊙ Z_i + m_2 ⊙ H_i) W_i)      m = ℓ2(softmax(σ([Z_i ‖ H_i] W_i^a))), heterogeneity-wise
Z = softmax(Â [u_1 ⊙ Z_1 ‖ … ‖ u_5 ⊙ Z_5] W)    u = ℓ2(softmax(σ([Z_1 ‖ … ‖ Z_5] W^s))), Z_5 = H_4, scale-wise
L = MSE(X, X̂) + λ_1 KL(P‖Q) + λ_2 KL(P‖Z)       Q and P are DEC's, on H_4
labels = argmax Z
"""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any, ClassVar, Literal

from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.errors import InputError
from graphclust.losses.dec import kl_divergence, target_distribution
from graphclust.models import autoencoding
from graphclust.models.autoencoding import Autoencoding, AutoencodingNetwork
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.linked import EdgeWeight
from graphclust.models.network import Losses
from graphclust.models.run import Answer, Run
from graphclust.models.teacher import consensus_target
from graphclust.nn.dense import Linear, glorot
from graphclust.nn.fusion import SLOPE, fuse_pair, fuse_scales
from graphclust.nn.graph_convolution import convolve
from graphclust.ops.dense import log_softmax_rows
from graphclust.parameters import Count, Positive, Size, Weight

PAPER: dict[str, Any] = autoencoding.PAPER | {
    "n_neighbours": 3,
    "edge_weight": 1.0,
    "epochs": 200,
    "lambda1": 0.1,
    "lambda2": 0.01,
    "consensus": False,
    "normalisation": "rows",
    "batch_size": None,
}


class AGCNNetwork(AutoencodingNetwork):
    target: Tensor | None = None  # log P of every node in the data, if it is a consensus

    def __init__(self, model: AGCN, n_features: int, k: int) -> None:
        super().__init__(model, n_features, k, model.nu)
        self.model, widths = model, list(model.widths)
        self.scales = sorted({scale - 1 for scale in model.scales or range(1, len(widths) + 2)})
        if self.scales[-1] > len(widths):
            raise InputError(f"scales go from 1 to {len(widths) + 1}, but {self.scales[-1] + 1} was given.")
        joined = sum([*widths, widths[-1]][scale] for scale in self.scales) if model.scale_fusion else widths[-1]
        self.layers = nn.ParameterList(glorot(*sizes) for sizes in pairwise([n_features, *widths]))  # W_i
        self.gates = nn.ParameterList(Linear(2 * width, 2).weight for width in widths[:-1])  # W_i^a
        self.scale_gate = Linear(joined, len(self.scales)).weight  # W^s
        self.output = glorot(joined, k)  # W

    def forward(self, inputs: GraphInputs) -> tuple[Tensor, Tensor, dict[str, Tensor]]:
        """The code H, log Z, and the fusion weights."""
        a = inputs.walk if self.model.normalisation == "rows" else inputs.normalised
        slope = self.model.slope
        hs = self.autoencoder.encoder.activations(inputs.x)
        zs, fusion = [F.leaky_relu_(convolve(a, inputs.x, self.layers[0]), slope)], {}
        for i, (h, layer, gate) in enumerate(zip(hs, self.layers[1:], self.gates, strict=False), start=1):
            z, fusion[f"layer_{i}"] = fuse_pair(a, zs[-1], h, layer, gate if self.model.heterogeneity_fusion else None)
            zs.append(F.leaky_relu_(z, slope))
        if not self.model.scale_fusion:
            return hs[-1], log_softmax_rows(fuse_pair(a, zs[-1], hs[-1], self.output, None)[0]), fusion
        fused, fusion["scales"] = fuse_scales([[*zs, hs[-1]][s] for s in self.scales], self.output, self.scale_gate)
        return hs[-1], log_softmax_rows(a @ fused), fusion

    def start_clusters(self, inputs: GraphInputs) -> None:
        if not self.model.consensus:
            return super().start_clusters(inputs)
        code = self.autoencoder.encoder(inputs.x)
        self.target = consensus_target([inputs.x.to_dense(), code], inputs, len(self.dec.centres))
        return self.dec.start_at(code, self.target)

    def loss(self, inputs: GraphInputs) -> Losses:
        code, log_z, _ = self(inputs)
        log_q = self.dec(code)
        log_p = target_distribution(log_q) if self.target is None else self.target[inputs.items]
        return {
            "reconstruction": self.autoencoder.error(code, inputs.x),
            "kl_q": self.model.lambda1 * kl_divergence(log_p, log_q),
            "kl_z": self.model.lambda2 * kl_divergence(log_p, log_z),
        }

    def answer(self, inputs: GraphInputs) -> Answer:
        code, log_z, fusion = self(inputs)
        return Answer(code, log_z.exp(), {"fusion_weights": fusion})


class AGCN(Autoencoding):
    """AGCN: an autoencoder and a graph convolutional network (GCN), fused by attention.

    Each layer of the GCN mixes in the autoencoder's layer, and a second attention mixes the outputs of all layers,
    which are called scales. Both networks are trained towards one target clustering, P.

    Parameters
    ----------
    lambda1
        The weight of the loss that draws the autoencoder's assignments Q towards the target, KL(P‖Q).
    lambda2
        The weight of the loss that draws the GCN's assignments Z towards the target, KL(P‖Z).
    slope
        The slope of the GCN's LeakyReLU for negative values. 0 makes it a ReLU.
    heterogeneity_fusion
        Whether attention weighs the GCN against the autoencoder in each layer. If not, each counts half.
    scale_fusion
        Whether attention mixes all scales. If not, only the last layers are used, in equal parts.
    scales
        The scales to mix, counted from 1: the GCN's layers, and then the autoencoder's embedding. None is all.
    normalisation
        How the adjacency is normalised: "symmetric" as in the paper, or by "rows" as in the authors' program.

    Attributes
    ----------
    fusion_weights_ : dict of ndarray
        Each node's attention weights. "layer_1", "layer_2" and so on have a column for the GCN and one for the
        autoencoder, and "scales" has a column for each scale.
    """

    edge_weight: EdgeWeight = "auto"
    widths: Sequence[Size] = (80, 80, 80, 40)
    identity_gain: Positive | None = 16.0
    pretrain_epochs: Count = 5
    pretrain_learning_rate: Positive | None = 1e-3
    epochs: Count = 40
    learning_rate: Positive = 1e-2
    lambda1: Weight = 0.1
    lambda2: Weight = 0.1
    consensus: bool = True  # P is a consensus of clusterings of the input and the code, and not DEC's
    nu: Positive = 1.0  # the Student kernel's degrees of freedom
    slope: Weight = SLOPE
    heterogeneity_fusion: bool = True
    scale_fusion: bool = True
    scales: Sequence[Size] | None = None
    normalisation: Literal["symmetric", "rows"] = "symmetric"

    citation = "Zhihao Peng, Hui Liu, Yuheng Jia, Junhui Hou. Attention-driven Graph Clustering Network. ACM MM 2021."
    presets: ClassVar[Presets] = {"agcn_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (3e-4, 1e-2),
        "lambda1": (0.01, 10.0),
        "lambda2": (0.01, 10.0),
        "restart": (0.02, 0.3),
        "axes_per_cluster": [2, 4, 8],
    }

    def build(self, inputs: GraphInputs, run: Run) -> AGCNNetwork:
        return AGCNNetwork(self, inputs.x.shape[1], run.k)
