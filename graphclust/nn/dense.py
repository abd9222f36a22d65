"""Dense layers on the fast products. They also take sparse input."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import torch
from torch import Tensor, nn

from graphclust.ops.dense import Matrix, matmul


def glorot(inputs: int, outputs: int) -> nn.Parameter:
    return nn.Parameter(nn.init.xavier_uniform_(torch.empty(inputs, outputs)))


class Linear(nn.Module):
    """x W + b, with W stored as inputs x outputs and initialised as `torch.nn.Linear`'s."""

    def __init__(self, inputs: int, outputs: int, bias: bool = True) -> None:
        super().__init__()
        bound = inputs**-0.5
        self.weight = nn.Parameter(torch.empty(inputs, outputs).uniform_(-bound, bound))
        self.bias: Any = nn.Parameter(torch.empty(outputs).uniform_(-bound, bound)) if bias else None

    def forward(self, x: Matrix) -> Tensor:
        return matmul(x, self.weight, self.bias)


class MLP(nn.Module):
    """Linear layers of the given widths with ReLU between them, and none after the last."""

    def __init__(self, widths: Sequence[int]) -> None:
        super().__init__()
        self.layers: Any = nn.ModuleList(Linear(*sizes) for sizes in pairwise(widths))

    @torch.no_grad()
    def start_as_identity(self, carried: int, gain: float = 1.0) -> None:
        """Makes the first `carried` outputs `gain` times the first inputs, and the other outputs zero.

        A value passes each ReLU as a pair of units, since x = ReLU(x) − ReLU(−x). The other hidden units
        stay random, and come into use as training needs them.
        """
        eye = torch.eye(carried) * gain ** (1 / len(self.layers))
        for layer in self.layers:
            block = eye if layer is self.layers[0] else torch.cat([eye, -eye])
            block = block if layer is self.layers[-1] else torch.cat([block, -block], dim=1)
            cleared = slice(None if layer is self.layers[-1] else 2 * carried)
            layer.weight[:, cleared] = layer.bias[cleared] = 0
            layer.weight[: len(block), : block.shape[1]] = block

    def activations(self, x: Matrix) -> list[Tensor]:
        """Every layer's output."""
        outputs = [self.layers[0](x)]
        for layer in self.layers[1:]:
            outputs.append(layer(outputs[-1].relu_()))
        return outputs

    def forward(self, x: Matrix) -> Tensor:
        return self.activations(x)[-1]
