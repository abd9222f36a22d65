"""Carries cluster numbers over from an earlier model, and says what became of its clusters."""

from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data
from graphclust.errors import InputError
from graphclust.io.schema import conform
from graphclust.preprocessing.recognition import Names, are_row_numbers

HEIR = 0.25  # of each of two clusters' old items, the least share that they must have in common
STEADY = 0.1  # a smaller change of size is none


def earlier_clusters(previous: Any, data: Data) -> np.ndarray:
    """Each item's cluster in the `previous` model, or -1 if it is new."""
    if not hasattr(previous, "fit"):
        raise InputError("previous must be a fitted model. graphclust.load_model reads a run's model.safetensors.")
    check_is_fitted(previous, "labels_")
    found = Names(previous.ids_).locate(data.ids)
    if previous.recognition and are_row_numbers(previous.ids_) and are_row_numbers(data.ids):
        with suppress(InputError):  # rows may have moved, and are then known by their features
            by_features = previous.fitted_rows(conform(data, previous.schema_))
            found = by_features if 2 * np.sum(by_features >= 0) > np.sum(found >= 0) else found
    if found.max() < 0:
        raise InputError(
            f"The previous run has none of these items. Its ids are like {previous.ids_[0]!s}, "
            f"and these are like {data.ids[0]!s}."
        )
    return np.where(found < 0, -1, previous.labels_[found])


def inherited_numbers(earlier: np.ndarray, labels: np.ndarray, k: int, k_before: int) -> np.ndarray:
    """Each cluster's number: that of the earlier one that it continues, or else one that was never used."""
    shared = _shared(earlier, labels, k_before, k)
    least = HEIR * np.maximum(shared.sum(1, keepdims=True), shared.sum(0))
    before, now = linear_sum_assignment(shared := shared * (shared >= least), maximize=True)
    numbers = np.full(k, -1)
    numbers[now] = np.where(shared[before, now] > 0, before, -1)
    numbers[numbers < 0] = k_before + np.arange(np.sum(numbers < 0))
    return numbers


def changes(earlier: np.ndarray, labels: np.ndarray, sizes_before: np.ndarray) -> dict[str, list[Any]]:
    """A table with a row for each cluster of then or now. Both have their inherited numbers."""
    k = max(labels.max() + 1, len(sizes_before))
    shared, sizes = _shared(earlier, labels, k, k), np.bincount(labels, minlength=k)
    before = np.pad(sizes_before, (0, k - len(sizes_before)))
    heir = np.where(2 * shared.max(1) > before, shared.argmax(1), -1) * (sizes == 0) - (sizes > 0)
    parent = np.where((2 * shared.max(0) > sizes) & (before == 0), shared.argmax(0), -1)

    def change(cluster: int) -> str:
        if not sizes[cluster]:
            return "gone" if heir[cluster] < 0 else f"merged into {heir[cluster]}"
        if not before[cluster]:
            return "new" if parent[cluster] < 0 else f"split from {parent[cluster]}"
        related = {"merged with": heir == cluster, "split off": parent == cluster}
        said = [f"{how} {', '.join(map(str, np.flatnonzero(who)))}" for how, who in related.items() if who.any()]
        growth = sizes[cluster] / before[cluster] - 1
        return "; ".join(said) or ("steady" if abs(growth) < STEADY else "grew" if growth > 0 else "shrank")

    rows = np.flatnonzero(sizes + before)
    table = {"cluster": rows, "size_before": before[rows], "size": sizes[rows], "stayed": shared.diagonal()[rows]}
    return pd.DataFrame(table).assign(change=list(map(change, rows.tolist()))).to_dict("list")


def _shared(earlier: np.ndarray, labels: np.ndarray, k_before: int, k: int) -> np.ndarray:
    return np.bincount((earlier * k + labels)[earlier >= 0], minlength=k_before * k).reshape(k_before, k)
