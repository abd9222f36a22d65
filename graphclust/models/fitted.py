"""What a fitted model answers: about new items, and about levels and outliers."""

import os
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.models.storage import write_model
from graphclust.ops.device import float32_default
from graphclust.preprocessing import Outliers, Placement, Recognition
from graphclust.preprocessing.levels import levels_by_links, levels_in_space
from graphclust.preprocessing.reading import Reading, as_read
from graphclust.preprocessing.stage import Estimator, moved


class NotKept(InputError, AttributeError):
    """An earlier release saved the model without this."""


class Fitted(Estimator):
    """The half of `Clusterer` that comes after `fit`.

    Levels and outliers are worked out when they are first asked for, so that a benchmark does not pay for them.
    Until then, `_unexamined` holds the data, in the order in which the stages saw it.
    """

    if TYPE_CHECKING:

        def __getattr__(self, name: str) -> Any: ...

    def predict_proba(self, X: Any) -> np.ndarray:
        """Gives each item's probability of each cluster.

        A fitted item keeps its `probabilities_`. A new item's rest on its own features and its links to fitted items,
        and never on the other new items.

        Parameters
        ----------
        X : anything that `fit` takes
            New or fitted items, with the features that the model was fitted on.

        Returns
        -------
        ndarray of shape (n_items, n_clusters)
            The probabilities. Each row sums to 1.
        """
        check_is_fitted(self, "labels_")
        data = as_data(X, self.schema_)
        if not data.n_items:
            return self.probabilities_[:0]
        return self._keeping_fitted(self._renumbered(self._placed(data)), self.probabilities_, data)

    def predict(self, X: Any) -> np.ndarray:
        """Gives each new or fitted item's cluster, which is the most probable one by `predict_proba`."""
        return self.predict_proba(X).argmax(axis=1)

    def score_outliers(self, X: Any) -> np.ndarray:
        """Gives new or fitted items their outlier scores, on the scale of `outlier_scores_`."""
        fitted, data = self.outlier_scores_, as_data(X, self.schema_)
        if not data.n_items:
            return fitted[:0]
        outliers = self.stages_["outliers"]
        counts = None if outliers.preferences_ is None else self.stages_["placement"].link_counts(data)
        with float32_default():
            return self._keeping_fitted(outliers.score(data, self._placed(data).argmax(1), counts), fitted, data)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fitted model as one file, which `graphclust.load_model` reads."""
        check_is_fitted(self, "labels_")
        write_model(self._examined(), Path(path).expanduser())

    @cached_property
    def levels_(self) -> np.ndarray:
        """Items x levels: nested clusterings from coarse to fine, one of which is `labels_`."""
        data, order = self._data()
        reading, signal = link_reading(self.stages_), signal_of(self.stages_)
        by_links = not data.has_features or not getattr(self.stages_.get("placement"), "use_features", True)
        by_links |= bool(signal and signal.choices_["trust"] == "structure")
        with float32_default():
            if by_links and not data.is_vectors and not (reading and reading.by_neighbours):
                levels = levels_by_links((as_read(data, reading) if reading else data).edges(), self.labels_[order])
            else:
                levels = levels_in_space(self.embedding_[order], self.labels_[order])
        return _unordered(levels, order)

    @cached_property
    def outlier_scores_(self) -> np.ndarray:
        """How badly each item's features or links fit its cluster. Most are below 2, and above 3 is strange."""
        data, order = self._data()
        placement, labels = self.stages_.get("placement"), self.labels_[order]
        if "numbers_" in vars(self):  # the stages know the clusters by the numbers that the method gave them
            labels = self.numbers_.argsort()[np.searchsorted(np.sort(self.numbers_), labels)]
        linked = isinstance(placement, Placement) and not data.is_vectors
        stage = Outliers()
        scores = stage.fit_transform(data, labels, placement.link_counts(data, fitted=True) if linked else None)
        self.stages_["outliers"] = moved(stage, "cpu")
        return _unordered(scores, order)

    @property
    def recognition(self) -> Recognition | None:
        """The fitted stage that knows the fitted items again. A model saved in format 1 has none."""
        stages = vars(self).get("stages_", {})
        return getattr(stages.get("placement"), "recognition_", stages.get("recognition"))

    def fitted_rows(self, data: Data) -> np.ndarray:
        """Each item's row in `labels_`, or -1 if it is new."""
        found = self.recognition.transform(data) if self.recognition else np.full(data.n_items, -1)
        return np.where(found < 0, -1, self.order_[found]) if "order_" in vars(self) else found

    def shown(self, data: Data) -> None:
        """Gives a model that was saved without levels and outliers its data again, to work them out from."""
        self._unexamined = data.take(self.order_) if "order_" in vars(self) else data

    def __getstate__(self) -> dict[str, Any]:
        return super(Fitted, self._examined()).__getstate__()

    def _examined(self) -> Fitted:
        """The model, holding all its answers in place of its data."""
        if "_unexamined" in vars(self) and "labels_" in vars(self):
            _ = self.levels_, self.outlier_scores_
        self.__dict__.pop("_unexamined", None)
        return self

    def _data(self) -> tuple[Data, Any]:
        check_is_fitted(self, "labels_")
        if "_unexamined" not in vars(self):
            raise NotKept("This model was saved by a release without levels and outliers. Fit it again.")
        order = vars(self).get("order_")
        return self._unexamined, slice(None) if order is None or (np.diff(order) == 1).all() else order

    def _keeping_fitted(self, answers: np.ndarray, fitted: np.ndarray, data: Data) -> np.ndarray:
        known = (rows := self.fitted_rows(data)) >= 0
        answers[known] = fitted[rows[known]]
        return answers

    def _renumbered(self, probabilities: np.ndarray) -> np.ndarray:
        """With a column for each inherited number. Those of clusters that are gone hold zeros."""
        if "numbers_" not in vars(self):
            return probabilities
        spread = np.zeros((len(probabilities), self.numbers_.max() + 1), probabilities.dtype)
        spread[:, self.numbers_] = probabilities
        return spread


def _unordered(rows: np.ndarray, order: Any) -> np.ndarray:
    return rows if isinstance(order, slice) else rows[order.argsort()]


def signal_of(stages: dict[str, Any]) -> Any:
    """The fitted `SignalChoice` among a model's stages, or None."""
    return stages.get("signal") or getattr(stages.get("features"), "signal_", None)


def link_reading(stages: dict[str, Any]) -> Reading | None:
    """How a model with these stages read its edges, if there was anything to decide."""
    reading = signal.reading_ if (signal := signal_of(stages)) and signal.choices_["trust"] != "features" else None
    return reading if reading and (reading.weights or reading.by_neighbours) else None
