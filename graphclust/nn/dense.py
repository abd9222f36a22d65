"""Dense layers on the fast products. They also take sparse input."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn
from torch.nn import functional as F

from graphclust.ops.dense import Matrix, matmul


def glorot(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))


def orthogonal(inputs: int, outputs: int) -> nn.Parameter:
    """A random rotation. With at least as many outputs as inputs, it keeps all distances."""
    return nn.Parameter(nn.init.orthogonal_(torch.empty(inputs, outputs)))


class PReLU(nn.Module):
    """max(0, x) + a min(0, x), with one learned a. If it starts `linear`, it changes nothing at first."""

    def __init__(self, linear: bool = False) -> None:
        super().__init__()
        self.slope = nn.Parameter(torch.full((1,), 1.0 if linear else 0.25))

    def forward(self, x: Tensor) -> Tensor:
        slope = self.slope.to(x.dtype)  # the backward pass of torch's own prelu takes several times as long
        return (x.relu() * (1 - slope)).addcmul_(x, slope)


class Linear(nn.Module):
    """x W + b, with W stored as inputs x outputs and initialised as `torch.nn.Linear`'s, or as a rotation."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True, isometric: bool = False) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-bound, bound))
        self.bias: Any = nn.Parameter(torch.empty(outputs).uniform_(-bound, bound)) if bias else None
        if isometric:
            self.weight, self.bias = orthogonal(inputs, outputs), nn.Parameter(torch.zeros(outputs)) if bias else None

    def forward(self, x: Matrix) -> Tensor:
        return matmul(x, self.weight, self.bias)


class MLP(nn.Module):
    """Linear layers of the given widths with ReLU (leaky, with a `slope`) between them, and none after the last."""

    def __init__(self, widths: Sequence[int], slope: float = 0.0) -> None:
        super().__init__()
        self.slope = slope
        self.layers: Any = nn.ModuleList(Linear(*sizes) for sizes in pairwise(widths))

    @torch.no_grad()
    def start_as_identity(self, carried: int, gain: float = 1.0) -> None:
        """Makes the first `carried` outputs `gain` times the first inputs, and the other outputs zero.

        A value passes each ReLU as a pair of units, since x = ReLU(x) − ReLU(−x). The other hidden units
        stay random, and come into use as training needs them.
        """
        eye = torch.eye(carried) * gain ** (1 / len(self.layers))
        for layer in self.layers:
            block = eye if layer is self.layers[0] else torch.cat([eye, -eye]) / (1 + self.slope)
            block = block if layer is self.layers[-1] else torch.cat([block, -block], dim=1)
            cleared = slice(None if layer is self.layers[-1] else 2 * carried)
            layer.weight[:, cleared] = layer.bias[cleared] = 0
            layer.weight[: len(block), : block.shape[1]] = block

    def activations(self, x: Matrix) -> list[Tensor]:
        """Every layer's output."""
        outputs = [self.layers[0](x)]
        for layer in self.layers[1:]:
            outputs.append(layer(F.leaky_relu_(outputs[-1], self.slope) if self.slope else outputs[-1].relu_()))
        return outputs

    def forward(self, x: Matrix) -> Tensor:
        return self.activations(x)[-1]
