"""Adam on torch's fused kernel."""

from collections.abc import Iterable

import torch
from torch import Tensor
from torch.optim.adam import adam


class Adam:
    """`torch.optim.Adam` imports the compiler on first use, which takes longer than a small fit."""

    def __init__(self, groups: Iterable[tuple[Iterable[Tensor], float]], weight_decay: float = 0.0) -> None:
        """Each group is some parameters and their learning rate."""
        self.groups = [(list(parameters), rate) for parameters, rate in groups]
        self.weight_decay = weight_decay
        self.state = {
            p: (torch.zeros_like(p), torch.zeros_like(p), p.new_zeros(())) for ps, _ in self.groups for p in ps
        }

    @torch.no_grad()
    def step(self, clear: bool = True) -> None:
        """Applies the gradients, and clears them."""
        for parameters, rate in self.groups:
            used = [p for p in parameters if p.grad is not None]
            means, squares, steps = ([self.state[p][part] for p in used] for part in range(3))
            adam(
                [*used],
                [p.grad for p in used if p.grad is not None],
                means,
                squares,
                [],
                steps,
                fused=True,
                amsgrad=False,
                beta1=0.9,
                beta2=0.999,
                lr=rate,
                weight_decay=self.weight_decay,
                eps=1e-8,
                maximize=False,
            )
            for parameter in used if clear else ():
                parameter.grad = None
