"""The autoencoder under DEC, SDCN, AGCN and DFCN."""

from collections.abc import Sequence

from torch import Tensor, nn

from graphclust.losses.reconstruction import mean_squared_error
from graphclust.nn.dense import MLP
from graphclust.ops.dense import Matrix


class Autoencoder(nn.Module):
    """features → widths[0] → … → widths[-1] and its mirror. The code and the output are linear.

    With `identity_gain`, it starts as the exact autoencoder of its leading features, scaled by that gain
    in the code. A random start bends their geometry, and k-means on the code then finds worse centres.
    """

    def __init__(
        self, n_features: int, widths: Sequence[int], identity_gain: float | None = None, slope: float = 0.0
    ) -> None:
        super().__init__()
        self.encoder = MLP([n_features, *widths], slope)
        self.decoder = MLP([*reversed(widths), n_features], slope)
        if identity_gain is not None:
            carried = min(n_features, widths[-1], *(width // 2 for width in widths[:-1]))
            self.encoder.start_as_identity(carried, identity_gain)
            self.decoder.start_as_identity(carried, 1 / identity_gain)

    def error(self, code: Tensor, x: Matrix) -> Tensor:
        return mean_squared_error(self.decoder(code), x)
