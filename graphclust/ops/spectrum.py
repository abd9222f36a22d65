"""The leading eigenvectors of a graph."""

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.linalg import eigsh
from torch import Tensor

from graphclust.ops.sparse import Sparse, inverse

DENSE_UP_TO = 300  # nodes
FEWER_FROM = 50_000  # nodes, from which ARPACK's spare vectors cost more than they save


def leading_eigenvectors(
    adjacency: Sparse, count: int, regularisation: float = 1.0, tolerance: float = 1e-3, both_ends: bool = False
) -> tuple[Tensor, Tensor]:
    """The `count` largest eigenvalues of (D + τ)^-1/2 A (D + τ)^-1/2, largest first, and their vectors.

    With `both_ends`, half of them are the smallest.
    τ is `regularisation` times the mean degree. The result depends on no seed.
    """
    n, degrees = len(adjacency), adjacency.with_values(adjacency.values.abs()).row_sums()
    scale = inverse(degrees + regularisation * degrees.mean()).sqrt()
    matrix = adjacency.scaled(scale, scale)
    if n <= max(DENSE_UP_TO, 2 * count):
        values, vectors = torch.linalg.eigh(matrix.to_dense())
        count = n if both_ends else count
    else:
        # The shift keeps ARPACK away from a zero operator, and its relative tolerance meaningful near zero.
        shifted = (matrix.to_scipy() + sp.eye_array(n, dtype=np.float32)).astype(np.float32, copy=False)
        start = np.random.default_rng(0).standard_normal(n).astype(np.float32)
        found = eigsh(
            shifted,
            count,
            which="BE" if both_ends else "LA",
            v0=start,
            tol=tolerance,
            ncv=min(n, max(2 * count + 1, 40 if n <= FEWER_FROM else 20)),
        )
        values, vectors = (torch.tensor(part, dtype=torch.float32, device=adjacency.device) for part in found)
        values -= 1
    return values.flip(0)[:count], vectors.flip(1)[:, :count]
