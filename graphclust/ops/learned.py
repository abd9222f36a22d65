"""What a fit learns, kept so that the same code can later place new items."""

from collections.abc import Callable, Hashable
from typing import TypeVar

import torch
from torch import Tensor, nn

from graphclust.errors import InputError
from graphclust.ops.reuse import reused

T = TypeVar("T")


class Learned:
    """Named tensors on one device: filled while fitting, and only read while predicting."""

    def __init__(self, device: torch.device | str = "cpu", tensors: dict[str, Tensor] | None = None) -> None:
        self.device, self.fitting = torch.device(device), tensors is None
        self.tensors = {name: tensor.to(device) for name, tensor in (tensors or {}).items()}

    def recall(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        """`compute()` when fitting, and what it gave then when predicting."""
        if self.fitting:
            self.tensors[name] = compute()
        elif name not in self.tensors:
            raise InputError("The model was fitted on another kind of data. Give it new items of the same kind.")
        return self.tensors[name]

    def keep(self, name: str, module: nn.Module) -> None:
        """Stores a module's state when fitting, and restores it when predicting."""
        state = module.state_dict()
        if self.fitting:
            self.tensors |= {f"{name}.{key}": tensor for key, tensor in state.items()}
        else:
            module.load_state_dict({key: self.tensors[f"{name}.{key}"] for key in state})

    def shared(self, key: Hashable, step: Callable[["Learned"], T]) -> T:
        """Runs a seed-independent `step`, which the jobs of a sweep may share under `key`."""
        if not self.fitting:
            return step(self)

        def run() -> tuple[T, dict[str, Tensor]]:
            own = Learned(self.device)
            return step(own), own.tensors

        result, tensors = reused((key, self.device), run)
        self.tensors |= tensors
        return result
