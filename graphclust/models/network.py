"""What the training loop needs from a method's network."""

from typing import Any, ClassVar

from torch import Tensor, nn

from graphclust.models.run import Answer

type Losses = dict[str, Tensor]  # weighted terms by name; their sum is minimised


class Network(nn.Module):
    """A method's layers and losses, as a torch module.

    A subclass writes `answer`, and one or more losses. A loss takes `Inputs` and gives a dict of weighted terms by
    name. Their sum is minimised, and each is recorded.

    Attributes
    ----------
    replayable : bool
        Set it in the class if no loss reads a tensor's value into Python or makes a shape depend on one. A GPU then
        records one step and replays it.

    Examples
    --------
    >>> from graphclust.losses.dec import DEC, kl_divergence, target_distribution
    >>> from graphclust.models.network import Network
    >>> from graphclust.models.run import Answer
    >>> class Centres(Network):
    ...     def __init__(self, n_features, k):
    ...         super().__init__()
    ...         self.dec = DEC(k, n_features)
    ...     def loss(self, inputs):
    ...         log_q = self.dec(inputs.dense_x)
    ...         return {"kl": kl_divergence(target_distribution(log_q), log_q)}
    ...     def answer(self, inputs):
    ...         return Answer(inputs.dense_x, self.dec(inputs.dense_x).exp())
    """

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
