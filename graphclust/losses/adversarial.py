"""The loss that keeps a learned view away from the original one."""

from torch import Tensor

from graphclust.losses.reconstruction import mean_squared_error
from graphclust.ops.dense import Matrix
from graphclust.ops.sparse import Sparse


def adversarial(adjacency: Sparse, structure: Sparse, x: Matrix, attributes: Tensor) -> Tensor:
    """−MSE(A, Aug_S) − MSE(X, Aug_X). The two structures have the same entries, and are zero elsewhere."""
    structure_error = (adjacency.values - structure.values).square().sum() / len(adjacency) ** 2
    return -structure_error - mean_squared_error(attributes, x)
