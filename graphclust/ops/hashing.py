"""Exact 64-bit digests of rows. Whole numbers add up the same in any order, where floats do not."""

from typing import Any

import numpy as np
import scipy.sparse as sp
from pandas.util import hash_array

BLOCK = 4096


def row_hashes(matrix: Any, columns: np.ndarray | None = None) -> np.ndarray:
    """Of a float32 matrix, dense or CSR. `columns` stands for each column, in place of its position."""
    columns = hash_array(np.arange(1, matrix.shape[1] + 1) if columns is None else columns + np.uint64(1))
    if sp.issparse(matrix):
        bits = matrix.data.astype(np.float32, copy=False).view(np.uint32).astype(np.uint64)
        return sp.csr_array((bits, matrix.indices, matrix.indptr), matrix.shape) @ columns
    # Adding 0 turns −0 into 0.
    return np.concatenate(
        [(matrix[at : at + BLOCK] + 0).view(np.uint32) @ columns for at in range(0, len(matrix), BLOCK)]
    )


def copies(matrix: Any) -> tuple[np.ndarray, np.ndarray]:
    """The first of each set of equal rows, and each row's position among those."""
    _, first, position = np.unique(row_hashes(matrix), return_index=True, return_inverse=True)
    order = first.argsort()
    return first[order], order.argsort()[position]
