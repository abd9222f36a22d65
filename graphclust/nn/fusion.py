"""Attention that mixes several signals for each node (Peng et al. 2021), without concatenating them.

[A ‖ B] W is taken as A W_A + B W_B, and (u ⊙ Z) W as u ⊙ (Z W).
"""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.nn.graph_convolution import convolve
from graphclust.ops.dense import log_softmax_rows, matmul
from graphclust.ops.sparse import Sparse

SLOPE = 0.2


def attention(scores: Tensor) -> Tensor:
    """ℓ2(softmax(LeakyReLU(scores))) along rows."""
    shares = log_softmax_rows(F.leaky_relu(scores, SLOPE)).exp()
    return shares * shares.square().sum(1, keepdim=True).rsqrt()


def _products(x: Tensor, *weights: Tensor) -> Sequence[Tensor]:
    """x W for several narrow W, in one pass over x."""
    return matmul(x, torch.cat(weights, dim=1)).split([weight.shape[1] for weight in weights], dim=1)


def fuse_pair(a: Sparse, z: Tensor, h: Tensor, weight: Tensor, gate: Tensor | None) -> tuple[Tensor, Tensor]:
    """Â (m_1 ⊙ Z + m_2 ⊙ H) W, and m = attention([Z ‖ H] `gate`), which is ½ without a gate."""
    # Where the layer narrows a lot, it is cheaper to mix after it than before.
    narrow = [weight] if 4 * weight.shape[1] <= len(weight) else []
    if gate is None:
        return convolve(a, (z + h) / 2, weight), torch.full((len(z), 2), 0.5, device=z.device)
    (*of_z, z_scores), (*of_h, h_scores) = (
        _products(x, *narrow, half) for x, half in zip((z, h), gate.chunk(2), strict=True)
    )
    m = attention(z_scores + h_scores)
    m1, m2 = m.to(z.dtype).split(1, dim=1)
    if narrow:
        return a @ (m1 * of_z[0]).addcmul_(m2, of_h[0]), m
    return convolve(a, (m1 * z).addcmul_(m2, h), weight), m


def fuse_scales(scales: Sequence[Tensor], weight: Tensor, gate: Tensor) -> tuple[Tensor, Tensor]:
    """[u_1 ⊙ Z_1 ‖ … ‖ u_s ⊙ Z_s] W, and u = attention([Z_1 ‖ … ‖ Z_s] `gate`)."""
    widths = [z.shape[1] for z in scales]
    scores, votes = zip(*map(_products, scales, gate.split(widths), weight.split(widths), strict=True), strict=True)
    u = attention(torch.stack(scores).sum(0))
    return (u.T[:, :, None] * torch.stack(votes)).sum(0), u
