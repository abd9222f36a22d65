"""Graph convolution (Kipf, Welling 2017)."""

from torch import Tensor

from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.sparse import Sparse


def convolve(adjacency: Sparse, x: Matrix, weight: Tensor) -> Tensor:
    """Â X W for nodes x nodes Â, nodes x inputs X and inputs x outputs W. Â meets the narrower side."""
    if isinstance(x, Tensor) and weight.shape[0] <= weight.shape[1]:
        return matmul(adjacency @ x, weight)
    return adjacency @ matmul(x, weight)
