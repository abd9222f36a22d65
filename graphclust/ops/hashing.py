"""Exact 64-bit digests of rows. Whole numbers add up the same in any order, where floats do not."""

from typing import Any

import numpy as np
import scipy.sparse as sp

BLOCK = 4096


def _mixed(keys: np.ndarray) -> np.ndarray:
    """The output function of SplitMix64."""
    keys = keys + np.uint64(0x9E3779B97F4A7C15)
    for shift, factor in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB), (31, 1)):
        keys = (keys ^ (keys >> np.uint64(shift))) * np.uint64(factor)
    return keys


def row_hashes(matrix: Any, columns: np.ndarray | None = None) -> np.ndarray:
    """Of a float32 matrix, dense or CSR. `columns` stands for each column, in place of its position."""
    columns = _mixed(np.arange(matrix.shape[1], dtype=np.uint64) if columns is None else columns)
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
