"""How badly each item fits its own cluster."""

from typing import Any

import numpy as np
import torch

from graphclust.data import Data
from graphclust.data.validation import like_counts
from graphclust.ops.block_model import preferences
from graphclust.ops.dense import Matrix, to_matrix
from graphclust.ops.device import CPU, seeded
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.linkage import indicator, members_of
from graphclust.ops.reduction import idf, weighted
from graphclust.preprocessing import rules
from graphclust.preprocessing.stage import Stage

PROTOTYPES, ITEMS_FOR_EACH, SAMPLE = 64, 30, 4000
WITNESSES, UNKNOWN = 30, 4.0
OFTEN_EMPTY = 0.2  # a column that so many rows leave empty is not missed


class Outliers(Stage):
    """Scores how badly each item fits its cluster, by `fit_transform(data, labels, counts)`. Higher is stranger.

    An item's features are strange if they lie far from all prototypes of its cluster. Its links are strange if they
    lead to other clusters than its cluster's do. `counts` has each item's number of links into each cluster, or is
    None. Each measure is in robust standard deviations of the fitted items', and the score is the larger.

    Attributes
    ----------
    usual_ : ndarray
        The median of each measure among the fitted items.
    spread_ : ndarray
        Its robust standard deviation.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> from graphclust.preprocessing import Outliers
    >>> digits = load_dataset("digits")
    >>> Outliers().fit_transform(digits.data, digits.labels, None).shape
    (1797,)
    """

    def _fit(self, data: Data, *more: Any) -> np.ndarray:
        labels, counts = more
        self.layout_ = data.feature_layout() if data.has_features else None
        self.preferences_ = None if counts is None else preferences(counts, indicator(labels), by_mix=True)
        distances = None
        if self.layout_:
            with seeded(0, CPU):
                distances = self._fit_prototypes(data, labels)
        measures = self._measures(distances, labels, counts)
        self.usual_, high = np.quantile(measures, [0.5, 0.84], axis=0)
        self.spread_ = np.maximum(high - self.usual_, measures.std(0) / 2 + 1e-6)
        self.needs_links_ = bool(not self.layout_ and counts is not None and np.mean(~counts.any(1)) < OFTEN_EMPTY / 4)
        return self._largest(measures, counts)

    def score(self, data: Data, labels: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
        """Scores other items in the same way, given their clusters and their links into each cluster."""
        distances = self._distances(*self._rows(data), labels) if self.layout_ else None
        return self._largest(self._measures(distances, labels, counts), counts)

    def _largest(self, measures: np.ndarray, counts: Any) -> np.ndarray:
        scores = ((measures - self.usual_) / self.spread_).max(1).astype(np.float32)
        if self.needs_links_:  # nothing at all is known of an item that lacks them
            scores[~counts.any(1)] = UNKNOWN
        return scores

    def _measures(self, distances: np.ndarray | None, labels: np.ndarray, counts: np.ndarray | None) -> np.ndarray:
        measures = []
        if distances is not None:
            # Half of a cluster's width is forgiven. With all of it, a cluster of nonsense would look ordinary.
            measures.append(np.log(distances + self.floor_) - np.take(self.widths_, labels, mode="clip") / 2)
        if counts is not None and self.preferences_ is not None:
            logs = self.preferences_
            logs = logs - (np.exp(logs) * logs).sum(1, keepdims=True)
            variance = (np.exp(logs) * logs**2).sum(1).mean()
            surprise = np.empty(len(labels))
            for cluster, rows in enumerate(members_of(labels)):
                surprise[rows] = -counts[rows] @ logs[min(cluster, len(logs) - 1)].astype(np.float32)
            degrees = counts.sum(1)  # a hub's many links are not so many independent witnesses
            measures.append(surprise / np.sqrt(variance * degrees * (1 + degrees / WITNESSES) + 1e-9))
        return np.column_stack(measures or [np.zeros(len(labels))])

    def _fit_prototypes(self, data: Data, labels: np.ndarray) -> np.ndarray:
        features: Any = data.feature_matrix(self.layout_ or {})
        x = to_matrix(features)
        self.weighting_ = {"idf": idf(x)} if like_counts(features) else {}
        ends = np.cumsum([0, *(column.width for column in data.columns)]).tolist()
        spans = [(a, b) for column, a, b in zip(data.columns, ends, ends[1:], strict=False) if column.kind == "levels"]
        self.spans_ = spans or [(0, features.shape[1])] * bool(self.weighting_)
        # An unseen word or category sets no feature. Such a row lies near every mean, but is as wrong as any can be.
        squares = self._squares(weighted(x, self.weighting_))
        self.penalties_ = 2 * squares.mean(0) * (1 - (squares == 0).mean(0) / OFTEN_EMPTY).clip(min=0)

        x, missed = self._rows(data)
        found = [(cluster, *_prototypes(x, rows)) for cluster, rows in enumerate(members_of(labels)) if len(rows)]
        found = [part for part in found if part[2].sum() >= rules.SMALLEST] or found
        self.prototypes_ = torch.cat([centres for _, centres, _ in found])
        self.owners_ = np.concatenate([np.full(len(sizes), cluster) for cluster, _, sizes in found])
        sizes = torch.cat([sizes for *_, sizes in found]).clamp(min=2)
        distances = self._distances(x, missed, labels, (sizes / (sizes - 1)) ** 2)
        self.floor_ = 0.05 * float(distances.mean()) + 1e-30
        typical = (distances[rows] if len(rows) >= rules.SMALLEST else distances for rows in members_of(labels))
        self.widths_ = np.log([np.median(part) + self.floor_ for part in typical])
        return distances

    def _rows(self, data: Data) -> tuple[Matrix, np.ndarray]:
        """The weighted features, and what each row's empty columns add to its squared distances."""
        x = weighted(to_matrix(data.feature_matrix(self.layout_ or {})), self.weighting_)
        return x, (self._squares(x) == 0) @ self.penalties_

    def _squares(self, x: Matrix) -> np.ndarray:
        """Items x columns of words or categories."""
        if not self.spans_:
            return np.zeros((len(x), 0))
        rows = x.numpy() if isinstance(x, torch.Tensor) else x.to_scipy()
        return np.column_stack([(rows[:, a:b] ** 2).sum(1) for a, b in self.spans_])

    def _distances(self, x: Matrix, missed: np.ndarray, labels: np.ndarray, left_out: Any = None) -> np.ndarray:
        """Squared, to the nearest prototype of the item's cluster or, if that is too small for one, of any.

        `left_out` is what takes a fitted item out of the prototype that it is part of.
        """
        distances = missed.astype(np.float32)
        for cluster, rows in enumerate(members_of(labels)):
            own = torch.from_numpy((self.owners_ == cluster) | (cluster not in self.owners_))
            for block in torch.from_numpy(rows).split(16 * SAMPLE) if len(rows) else ():
                nearest, which = squared_distances(x[block], self.prototypes_[own]).min(1)
                distances[block.numpy()] += (nearest if left_out is None else nearest * left_out[own][which]).numpy()
        return distances


def _prototypes(x: Matrix, rows: np.ndarray) -> tuple[torch.Tensor, torch.Tensor]:
    """Centres within one cluster, and their sizes. Outliers win small ones of their own, so those go."""
    count = max(1, min(len(rows) // ITEMS_FOR_EACH, round(PROTOTYPES * len(rows) / len(x))))
    sample = x[torch.from_numpy(np.random.default_rng(0).permutation(rows)[:SAMPLE])]
    centres = kmeans(sample, count, 1, 10)
    sizes = squared_distances(sample, centres).argmin(1).bincount(minlength=count).float()
    kept = sizes >= sizes.mean() / 3
    return centres[kept], sizes[kept]
