"""Tells which of some items are the fitted ones."""

from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from scipy.spatial import KDTree

from graphclust.data import Data
from graphclust.preprocessing.stage import Stage

SKETCH = 6  # random projections that stand for an item's features
TOLERANCE = 1e-4  # of the sketches' size; it covers rounding


class Names:
    """Finds ids by their text, so that 7 from an array is "7" from a file. Of equal ones, the first counts."""

    def __init__(self, names: np.ndarray) -> None:
        index = pd.Index(list(map(str, names.tolist())), dtype=object)
        self.first = np.append(np.flatnonzero(~index.duplicated()), -1)
        self.index, self.count = index[self.first[:-1]], len(names)

    def locate(self, names: np.ndarray) -> np.ndarray:
        """Each name's position, or -1."""
        return self.first[self.index.get_indexer(list(map(str, names.tolist())))]

    def locate_groups(self, names: np.ndarray, anonymous: bool) -> np.ndarray:
        """Hyperedges without names are, like a bare matrix's columns, the same ones if they are as many."""
        if anonymous or are_row_numbers(names):
            return names if len(names) == self.count and not anonymous else np.full(len(names), -1)
        return self.locate(names)


def are_row_numbers(names: np.ndarray) -> bool:
    return names.dtype.kind == "i" and np.array_equal(names, np.arange(len(names)))


class Recognition(Stage):
    """Gives each item's position among the fitted items, or -1 if it is new.

    An item is a fitted one if it has that one's id, and either its features or only links. Ids are often just row
    numbers, so it also is if a single fitted item has its features, unless it has links and a new id. Without features,
    an item's groups take their place.

    Attributes
    ----------
    ids_ : ndarray of shape (n_items,)
        The fitted items' ids.
    """

    def _fit(self, data: Data, *more: Any) -> np.ndarray:
        self.ids_, self.layout_ = data.ids, data.feature_layout()
        self.groups_ = None if self.layout_["own"] or data.objects else data.groups().get("hyperedge", (0, None))[1]
        self.sketches_ = self._sketches(data)
        self.tolerance_ = TOLERANCE * float(np.linalg.norm(self.sketches_[:: 1 + data.n_items // 10_000].std(0)))
        return np.arange(data.n_items)

    def _transform(self, data: Data) -> np.ndarray:
        sketches, by_id = self._sketches(data), self.names.locate(data.ids)
        linked, blank = np.diff(data.links().indptr) > 0, ~sketches.any(1)
        # Rounding grows with the numbers, however little they vary.
        tolerance = self.tolerance_ + 1e-6 * np.linalg.norm(sketches, axis=1)
        same = np.linalg.norm(sketches - self.sketches_[by_id], axis=1) <= tolerance
        found = np.where(same | (blank & linked), by_id, -1)
        if len(rest := np.flatnonzero((found < 0) & ~blank & ((by_id >= 0) | ~linked))):
            bound = np.nextafter(tolerance[rest].max(), np.inf)
            distances, twins = self._tree.query(sketches[rest], 2, distance_upper_bound=bound)
            alone = (distances[:, 0] <= tolerance[rest]) & (distances[:, 1] > tolerance[rest])
            found[rest[alone]] = twins[alone, 0]
        return found

    @cached_property
    def names(self) -> Names:
        return Names(self.ids_)

    @cached_property
    def _tree(self) -> KDTree:
        return KDTree(self.sketches_, balanced_tree=False)

    def _sketches(self, data: Data) -> np.ndarray:
        if self.layout_["own"] or self.layout_["objects"]:
            features = data.feature_matrix(self.layout_)
            return (features @ _directions(features.shape[1])).astype(np.float32)
        if self.groups_ is None or not data.groups():
            return np.zeros((data.n_items, SKETCH), np.float32)
        incidence, names = data.groups()["hyperedge"]
        known = (
            np.arange(len(names)) if names is self.groups_ else Names(self.groups_).locate_groups(names, data.anonymous)
        )
        return sp.csr_array(incidence).sign() @ (_directions(len(self.groups_))[known] * (known >= 0)[:, None])


def _directions(count: int) -> np.ndarray:
    """NumPy promises never to change this generator's numbers, on which saved models rest."""
    return np.random.RandomState(0).standard_normal((count, SKETCH)).astype(np.float32)
