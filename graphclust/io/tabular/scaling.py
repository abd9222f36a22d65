"""Brings numbers of any scale to one, so that no column wins by its unit."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data.validation import SPARSE_BELOW, is_mostly_zeros

# Two items then differ by as much in a number, on average, as in a category of two values.
DEVIATION = 0.5**0.5
# Beyond this many typical deviations from the median, a value grows only logarithmically.
LINEAR_RANGE = 3
# Many columns of like size are one measurement (words, pixels, an embedding), which scaling would distort.
ONE_SCALE_COLUMNS = 16
MOST_ROWS = 50_000
DENSE_RATIO, SPARSE_RATIO = 5, 15  # of the largest size to the median; those of rare counts vary more


def sizes(matrix: Any) -> np.ndarray:
    """For each column, the root mean square distance from its usual value, over the cells that differ."""
    with np.errstate(over="ignore"):
        if sp.issparse(matrix):
            squares = np.bincount(matrix.indices, np.square(matrix.data, dtype=float), matrix.shape[1])
            counts = np.bincount(matrix.indices, minlength=matrix.shape[1])
        else:
            distances = matrix[:: 1 + len(matrix) // MOST_ROWS] - np.median(matrix[:: 1 + len(matrix) // 2000], axis=0)
            squares = np.einsum("ij,ij->j", distances, distances, dtype=float)
            counts = np.count_nonzero(distances, axis=0)
    return np.sqrt(squares / np.maximum(counts, 1))


def on_one_scale(matrix: Any) -> bool:
    if matrix.shape[1] < ONE_SCALE_COLUMNS:
        return False
    found = sizes(matrix)
    ratio = SPARSE_RATIO if is_mostly_zeros(matrix) else DENSE_RATIO
    return bool(not found.any() or found.max() <= ratio * np.median(found[found > 0]) < np.inf)


def is_presence(values: np.ndarray) -> bool:
    """Whether the numbers are flags or rare counts, for which zero means absent."""
    return bool(values.min() >= 0 and (np.mean(values > 0) < SPARSE_BELOW or ((values == 0) | (values == 1)).all()))


def _median(values: np.ndarray) -> float:
    """NumPy sorts faster than its median selects."""
    values = np.sort(values)
    return float(values[(len(values) - 1) // 2 : len(values) // 2 + 1].mean())


def fit_scaling(values: np.ndarray) -> dict[str, float]:
    """For finite values that are not all equal."""
    median = _median(values)
    distances = np.abs(values - median)
    scaling = {"median": median, "spread": _median(distances[distances > 0]), "deviation": 1.0}
    return scaling | {"deviation": float(scaled(values, scaling).std()) / DEVIATION}


def scaled(values: np.ndarray, scaling: dict[str, Any]) -> np.ndarray:
    return np.arcsinh((values - scaling["median"]) / scaling["spread"] / LINEAR_RANGE) / scaling["deviation"]
