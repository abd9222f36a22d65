"""Named tensors that a method learns while fitting, and needs again to place new items."""

from collections.abc import Callable

import torch
from torch import Tensor, nn

from graphclust.errors import InputError


class Learned:
    """Filled while fitting, and only read while predicting."""

    def __init__(self, device: torch.device | str = "cpu", tensors: dict[str, Tensor] | None = None) -> None:
        self.device, self.fitting = torch.device(device), tensors is None
        self.tensors = {name: tensor.to(device) for name, tensor in (tensors or {}).items()}

    def recall(self, name: str, compute: Callable[[], Tensor]) -> Tensor:
        """`compute()` when fitting, and what it gave then when predicting. A name can hold only one value."""
        if self.fitting:
            value = compute()
            if self.tensors.setdefault(name, value) is not value and not self.tensors[name].equal(value):
                raise InputError(f"run.learned already holds another value under {name!r}. Give each its own name.")
        elif name not in self.tensors:
            raise InputError("The model was fitted on another kind of data. Give it new items of the same kind.")
        return self.tensors[name]

    def keep(self, name: str, module: nn.Module) -> None:
        """Stores a module's state when fitting, and restores it when predicting."""
        state = {key: self.recall(f"{name}.{key}", value.detach) for key, value in module.state_dict().items()}
        if not self.fitting:
            module.load_state_dict(state)
