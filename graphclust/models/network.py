"""What the training loop needs from a method's network."""

from typing import Any, ClassVar, TypeAlias

from torch import Tensor, nn

from graphclust.models.run import Answer

Losses: TypeAlias = dict[str, Tensor]  # weighted terms by name; their sum is minimised


class Network(nn.Module):
    """A method's layers and losses. Each loss is a method that takes `Inputs` and gives `Losses`."""

    # Set this if no loss reads a tensor's value into Python or makes a shape depend on one.
    # A GPU then records one step and replays it.
    replayable: ClassVar[bool] = False

    def answer(self, inputs: Any) -> Answer:
        """The clusters of `inputs`, which may be new items."""
        raise NotImplementedError

    def settle(self, inputs: Any) -> None:
        """Fits what `answer` needs and training does not learn, such as k-means centres."""

    def bytes_per_item(self, inputs: Any) -> float:
        """Roughly what one item's activations and their gradients take in a training step."""
        return 16 * sum(parameter.shape[1] for parameter in self.parameters() if parameter.ndim == 2)
