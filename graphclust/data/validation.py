"""Turns SciPy, NumPy and torch matrices into the checked, canonical forms that containers hold."""

import mmap
import sys
from itertools import accumulate
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.errors import InputError

type Features = np.ndarray | sp.csr_array

# Storage follows content, so that the dense and the sparse copy of a matrix give one result.
SPARSE_BELOW = 0.2
WIDEST_SCALE = 1e15


def _numbers(matrix: Any, name: str) -> tuple[Any, float]:
    """A finite float32 matrix, dense or CSR, and its largest absolute value. What cannot change is not copied."""
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(matrix, torch.Tensor):
        matrix = matrix.detach().cpu().float()
        if matrix.layout != torch.strided:
            coo = matrix.to_sparse_coo().coalesce()
            matrix = sp.coo_array((coo.values().numpy(), tuple(coo.indices().numpy())), shape=coo.shape)
        else:
            matrix = matrix.numpy()
    try:
        matrix = matrix if sp.issparse(matrix) else np.asarray(matrix)
        if np.iscomplexobj(matrix):
            raise ValueError("Complex data not supported")
        with np.errstate(over="ignore"):
            if sp.issparse(matrix):
                # Converting the type first would sort a COO matrix, which takes several times as long.
                matrix = sp.csr_array(matrix, copy=True).astype(np.float32, copy=False)
            else:
                matrix = np.array(matrix, dtype=np.float32, order="C", copy=None if _is_frozen(matrix) else True)
                matrix.setflags(write=False)
    except (TypeError, ValueError) as error:
        raise InputError(f"{name} must be a matrix of numbers: {error}") from None
    if matrix.ndim != 2:
        raise InputError(f"{name} must have two dimensions, but its shape is {matrix.shape}. Reshape your data.")
    values = matrix.data if sp.issparse(matrix) else matrix
    if not np.isfinite(largest := np.maximum(-values.min(initial=0), values.max(initial=0))):
        entries = sp.coo_array(matrix)
        first = np.flatnonzero(~np.isfinite(entries.data))[0]
        raise InputError(
            f"{name} must be finite in float32, with no NaN or inf, but row {entries.row[first]}, "
            f"column {entries.col[first]} is {entries.data[first]}."
        )
    return matrix, float(largest)


def _is_frozen(array: Any) -> bool:
    """Whether the array and those that it is a view of are read-only, as a file mapped for reading is."""
    if isinstance(array, np.ndarray):
        return not array.flags.writeable and _is_frozen(array.base)
    return array is None or isinstance(array, mmap.mmap)


def canonical(matrix: Any) -> sp.csr_array:
    """Float32 CSR with sorted indices, no repeats and no stored zeros. May reuse the argument's memory."""
    matrix = sp.csr_array(matrix, dtype=np.float32)
    matrix.sum_duplicates()
    matrix.eliminate_zeros()
    if max(matrix.nnz, *matrix.shape) < 2**31:
        matrix.indices = matrix.indices.astype(np.int32, copy=False)
        matrix.indptr = matrix.indptr.astype(np.int32, copy=False)
    return matrix


def undirected(links: Any) -> sp.csr_array:
    """An edge weighs the larger of its two directions."""
    return canonical(links.maximum(links.T))


def check_weights(matrix: Any, name: str, signed: bool = False) -> sp.csr_array:
    """A sparse matrix of weights, which are not negative unless `signed`."""
    matrix = canonical(_numbers(matrix, name)[0])
    if not signed and matrix.nnz and matrix.data.min() < 0:
        row, column = divmod(int(matrix.argmin()), matrix.shape[1])
        raise InputError(f"{name} cannot be negative, but row {row}, column {column} is {matrix.data.min()}.")
    return matrix


def _check_range(given: Any, largest: float, name: str) -> None:
    """Refuses values whose squares, or whose differences, float32 cannot hold."""
    if largest and not 1 / WIDEST_SCALE < largest < WIDEST_SCALE:
        raise InputError(f"{name} reaches {largest:.0e}. Scale it to within {WIDEST_SCALE:.0e} times of 1.")
    if isinstance(given, np.ndarray) and given.dtype.kind in "if" and given.itemsize > 4 and len(given):
        spreads = np.ptp(np.asarray(given), axis=0)
        if 0 < spreads.max(initial=0) < 1e-6 * largest:
            raise InputError(f"{name} varies by {spreads.max():g} around {largest:g}, which float32 loses. Centre it.")


def is_mostly_zeros(matrix: Any) -> bool:
    least = SPARSE_BELOW * matrix.shape[0] * matrix.shape[1]
    if sp.issparse(matrix):
        return bool(matrix.count_nonzero() < least)
    return all(filled < least for filled in accumulate(map(np.count_nonzero, np.array_split(matrix, 4))))


def check_features(matrix: Any, n_rows: int | None, name: str = "features") -> Features | None:
    """A feature matrix with `n_rows` rows, or None if there are no columns."""
    if matrix is None:
        return None
    given, (matrix, largest) = matrix, _numbers(matrix, name)
    _check_range(given, largest, name)
    if n_rows is not None and matrix.shape[0] != n_rows:
        raise InputError(f"{name} has {matrix.shape[0]} rows, but {n_rows} were expected: one for each item.")
    if matrix.shape[1] == 0:
        return None
    if is_mostly_zeros(matrix):
        return canonical(matrix)
    return matrix.toarray() if sp.issparse(matrix) else matrix


def check_names(names: Any, count: int, name: str) -> np.ndarray:
    """One name for each row or column; their numbers by default."""
    if names is None:
        return np.arange(count)
    names = names.copy() if isinstance(names, np.ndarray) else np.fromiter(names, dtype=object)
    if names.shape != (count,):
        raise InputError(f"{name} has {len(names)} entries, but {count} were expected.")
    return names


def like_counts(features: Features) -> bool:
    """Whether features are flags, or sparse and non-negative like word counts."""
    if isinstance(features, np.ndarray):
        return all(((rows == 0) | (rows == 1)).all() for rows in (features[:100], features))
    return bool((features.data >= 0).all())
