"""The graph autoencoder and the fusion that DFCN and DCRN share."""

from collections.abc import Sequence
from itertools import pairwise

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.nn.dense import glorot
from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.diffusion import Walk


class GraphLayers(nn.Module):
    """Layers R tanh(Z W), for a propagation R. With `gain`, they start near that multiple of the identity."""

    def __init__(self, widths: Sequence[int], linear_code: bool, gain: float | None = None) -> None:
        super().__init__()
        self.linear_code = linear_code
        self.weights = nn.ParameterList(glorot(*sizes) for sizes in pairwise(widths))
        for depth, weight in enumerate(self.weights if gain else ()):
            # The gain stands next to the code, so that tanh only sees the input's own small values.
            at_code = depth == (len(self.weights) - 1 if linear_code else 0)
            nn.init.eye_(weight).data.mul_((gain or 1) if at_code else 1)

    def forward(self, propagate: Walk, z: Matrix) -> list[Tensor]:
        """Every layer's output."""
        outputs: list[Tensor] = []
        for weight in self.weights:
            h = matmul(outputs[-1] if outputs else z, weight)
            outputs.append(propagate(h if self.linear_code and weight is self.weights[-1] else h.tanh()))
        return outputs


def attend(z: Tensor, keys: int | None) -> Tensor:
    """softmax(Z Zᵀ) Z in blocks, over all rows or over about `keys` evenly spaced ones."""
    others = z[:: 1 if keys is None else max(1, len(z) // keys)].contiguous()[None, None]
    with torch.autocast(z.device.type, enabled=False):
        return F.scaled_dot_product_attention(z[None, None].float(), others.float(), others.float(), scale=1.0)[0, 0]
