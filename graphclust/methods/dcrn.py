"""DCRN: Deep Graph Clustering via Dual Correlation Reduction (Liu et al.; AAAI 2022).

DFCN on two views, each with X times N(1, 0.1²) noise. One propagates over G = 0.2 (I − 0.8 Â)^-1, as do the fusion
and the decoder. The other uses R without each node's edges to the tenth of all nodes that are least like it.

c(Z) = mean (S_ii − 1)² + mean_{i≠j} S_ij², for the cosines S across the views
L = DFCN's + λ_a c(Z_a) + λ_g c(Z_g) + λ_p Σ_layers KL(u ‖ (u + v) / 2)     v = softmax(H), u = softmax(G H)
labels = k-means(Z)
"""

import math
from functools import partial
from typing import Any, ClassVar

import torch
from torch import Tensor, nn

from graphclust.losses.contrastive import row_dots
from graphclust.losses.links import squared_products
from graphclust.methods.dfcn import DFCN, PAPER, DFCNNetwork
from graphclust.models.base import Presets
from graphclust.models.inputs import GraphInputs
from graphclust.models.network import Losses
from graphclust.ops.dense import unit_rows
from graphclust.ops.device import compute_dtype
from graphclust.ops.diffusion import Walk
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Positive, Size, Weight

RESTART, NOISE, LEAST_ALIKE = 0.2, 0.1, 0.1


def correlation(first: Tensor, second: Tensor) -> Tensor:
    first, second, n = unit_rows(first), unit_rows(second), len(first)
    own = row_dots(first, second)
    return (own - 1).square().mean() + (squared_products(first, second) - own.square().sum()) / max(1, n * (n - 1))


class DCRNNetwork(DFCNNetwork):
    pretrained: Tensor | None = None  # every node's Z_g after pretraining. Until then the network is DFCN

    def __init__(self, model: DCRN, inputs: GraphInputs, k: int) -> None:
        super().__init__(model, inputs, k)
        self.mixture = nn.Parameter(torch.full((len(inputs), 2, model.widths[-1]), 0.5))

    def propagation(self, inputs: GraphInputs) -> Walk:
        def diffuse(x: Tensor) -> Tensor:
            h = x = x.to(compute_dtype(x))
            for _ in range(self.model.diffusion_steps):
                h = (inputs.normalised @ h).lerp(x, RESTART)
            return h

        return super().propagation(inputs) if self.pretrained is None else diffuse

    def pruned(self, inputs: GraphInputs) -> Sparse:
        assert self.pretrained is not None
        z, graph = self.pretrained[inputs.items], inputs.looped
        others = z[:: max(1, len(z) // self.model.negatives)]
        rank = max(1, round(LEAST_ALIKE * len(others)))
        limits = torch.cat([(block @ others.T).kthvalue(rank).values for block in z.split(2**14)])
        kept = (graph.pattern.dots(z, z) > limits[graph.rows]) | (graph.rows == graph.columns)
        return graph.with_values(graph.values * kept).row_normalised()

    def start_clusters(self, inputs: GraphInputs) -> None:
        self.pretrained = super().codes(inputs)["g"].float()
        super().start_clusters(inputs)

    def codes(self, inputs: GraphInputs) -> dict[str, Any]:
        x = inputs.once("dense", inputs.x.to_dense)
        noisy = [x * (1 + NOISE * torch.randn_like(x)) if self.training else x for _ in range(2)]
        walks = self.propagation(inputs), inputs.once("pruned", partial(self.pruned, inputs)).__matmul__
        plain, layers = list(map(self.autoencoder.encoder, noisy)), list(map(self.encoder, walks, noisy, strict=True))
        means = [(first + second) / 2 for first, second in zip(*layers, strict=True)]
        a, (of_a, of_g) = (plain[0] + plain[1]) / 2, self.mixture.index_select(0, inputs.items).unbind(1)
        codes = {"a": a, "g": means[-1], "mixed": of_a * a + of_g * means[-1], "graphs": [view[-1] for view in layers]}
        return codes | {"plain": plain, "layers": means}

    def further(self, inputs: GraphInputs, codes: dict[str, Any], decoded: list[Tensor]) -> Losses:
        model, divergences = self.model, []
        for h in (*codes["layers"], *decoded):
            log_v, log_u = h.float().log_softmax(1), self.propagation(inputs)(h).float().log_softmax(1)
            divergences.append((log_u.exp() * (log_u - log_u.logaddexp(log_v) + math.log(2))).mean())
        return {
            "correlation": model.code_weight * correlation(*codes["plain"])
            + model.graph_code_weight * correlation(*codes["graphs"]),
            "propagation": model.propagation_weight * torch.stack(divergences).sum(),
        }


class DCRN(DFCN):
    """DCRN: DFCN on two distorted views of the graph, in which each node should match itself and no other.

    Parameters
    ----------
    diffusion_steps
        The number of iterations of the diffusion in the first view.
    code_weight
        The weight of the loss on correlations between the views of the autoencoder's embedding.
    graph_code_weight
        The same weight for the graph autoencoder's embedding.
    propagation_weight
        The weight of the loss that keeps each layer like its own diffusion.
    """

    epochs: Count = 30
    learning_rate: Positive = 1e-3
    diffusion_steps: Size = 2
    code_weight: Weight = 0.1
    graph_code_weight: Weight = 5.0
    propagation_weight: Weight = 1000.0

    network = DCRNNetwork
    citation = (
        "Yue Liu, Wenxuan Tu, Sihang Zhou, Xinwang Liu, Linxuan Song, Xihong Yang, En Zhu. Deep Graph Clustering via "
        "Dual Correlation Reduction. AAAI 2022."
    )
    presets: ClassVar[Presets] = {"dcrn_paper": PAPER | {"diffusion_steps": 10, "epochs": 400}}
