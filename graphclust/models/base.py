"""The interface that every method shares."""

import os
import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, ClassVar, Literal, Self, TypeAlias, dataclass_transform

import numpy as np
import torch
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data
from graphclust.errors import InputError, TrainingError
from graphclust.io.adapters import as_data
from graphclust.io.schema import schema_of
from graphclust.metrics.supervised import encode_labels
from graphclust.models.run import Answer, Callback, Run
from graphclust.ops.device import has_bfloat16, pick_device, seeded
from graphclust.ops.learned import Learned
from graphclust.ops.reuse import reusing
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Size, check_parameters

Presets: TypeAlias = dict[str, dict[str, Any]]


class EmptyClusterWarning(UserWarning):
    """Fewer clusters came out than were asked for."""


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class _Estimator(ClusterMixin, BaseEstimator):
    """Makes a subclass's annotated attributes its parameters, so that each default is written once."""

    def __init_subclass__(cls, **options: Any) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False, init="__init__" not in vars(cls))
        super().__init_subclass__(**options)


class Clusterer(_Estimator):
    """A scikit-learn estimator that clusters a `Graph`, a `Hypergraph`, `Interactions` or plain vectors.

    A method subclasses this, declares its parameters as annotated attributes, and writes `cluster`.
    After `fit` there are `labels_`, `probabilities_`, `embedding_`, `history_` and `n_clusters_`.
    """

    n_clusters: Size | Literal["auto"] = field(default="auto", kw_only=False)
    random_state: Count | None = None
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    verbose: bool = False

    citation: ClassVar[str] = ""
    presets: ClassVar[Presets] = {}  # of a built-in method: what each of its names changes
    # For tuning: a list holds choices, and a (low, high) pair is searched on a log scale.
    search_space: ClassVar[dict[str, list[Any] | tuple[float, float]]] = {}
    # Whether `cluster` takes all that it learns from `run.learned`, so that it can run again on new data.
    places_new_items: ClassVar[bool] = False
    # Only a semi-supervised model sets this, and only then does `y` reach it.
    uses_labels: ClassVar[bool] = False

    def cluster(self, data: Data, run: Run) -> Answer:
        """The method itself."""
        raise NotImplementedError

    def start_labels(self, data: Any) -> np.ndarray | None:
        """For a fitted network, the clusters that k-means finds in the network's own input."""
        return None

    def summary(self) -> list[str]:
        """Lines that tell a user what the fitted model chose or found."""
        return []

    def tables(self) -> dict[str, dict[str, Any]]:
        """Further results of the fitted model: each table's name, and its columns by name."""
        return {}

    def fit(self, data: Any, y: Any = None, *, callbacks: Sequence[Callback] = ()) -> Self:
        """Clusters `data`. `y` is ignored unless the model `uses_labels`. Callbacks see each epoch."""
        check_parameters(self)
        data = as_data(data)
        for name in [name for name in vars(self) if name.endswith("_")]:
            delattr(self, name)
        if data.n_items < 2:
            raise InputError(f"Clustering needs at least 2 items, but there are {data.n_items}.")
        if self.n_clusters != "auto" and self.n_clusters > data.n_items:
            raise InputError(f"n_clusters is {self.n_clusters}, but there are only {data.n_items} items.")

        with self._running(0, None) as run:
            run.callbacks = callbacks
            extras = self._settle_k(data, y, run)
            answer = self._checked(data, run)
        self.n_clusters_, self.history_ = run.k, run.history
        self.ids_, self.schema_ = data.ids.copy(), schema_of(data)
        self.learned_ = {name: tensor.detach().cpu() for name, tensor in run.learned.tensors.items()}
        self.embedding_, self.probabilities_ = _plain(answer.embedding), _plain(answer.probabilities)
        self.labels_ = self.probabilities_.argmax(axis=1)
        for name, value in (extras | answer.extras).items():
            setattr(self, f"{name}_", _plain(value))
        if (found := len(np.unique(self.labels_))) < run.k:
            warnings.warn(f"Only {found} of {run.k} clusters have members.", EmptyClusterWarning, stacklevel=2)
        return self

    def fit_predict(self, data: Any, y: Any = None, **options: Any) -> np.ndarray:
        return self.fit(data, y, **options).labels_

    def predict_proba(self, data: Any) -> np.ndarray:
        """Soft assignments of new items, which have the columns that the model was fitted on."""
        check_is_fitted(self, "labels_")
        if not self.places_new_items:
            raise InputError(f"{type(self).__name__} cannot place new items. Fit it on old and new together.")
        with self._running(self.n_clusters_, self.learned_) as run:
            return _plain(self._checked(as_data(data, self.schema_), run).probabilities)

    def predict(self, data: Any) -> np.ndarray:
        """The clusters of new items."""
        return self.predict_proba(data).argmax(axis=1)

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes the fitted model as one file, which `graphclust.load_model` reads."""
        from graphclust.models.saving import save_model

        save_model(self, path)

    @contextmanager
    def _running(self, k: int, learned: dict[str, torch.Tensor] | None) -> Iterator[Run]:
        """A seeded run that leaves the caller's random state, gradient mode and precision as they were."""
        device = pick_device(self.device)
        bfloat16 = has_bfloat16(device) if self.precision == "auto" else self.precision == "bfloat16"
        seed = int(np.random.SeedSequence(self.random_state).generate_state(1)[0])
        with (
            seeded(seed, device),
            reusing(),
            torch.inference_mode(False),
            torch.enable_grad(),
            torch.autocast(device.type, enabled=False),
        ):
            yield Run(k, Learned(device, learned), bfloat16, self.verbose)

    def _settle_k(self, data: Data, y: Any, run: Run) -> dict[str, Any]:
        """Sets `run.k`, and the known labels if the model takes any. Returns fitted attributes."""
        if self.uses_labels:
            known, classes = encode_labels(np.full(data.n_items, -1) if y is None else y)
            if len(known) != data.n_items or len(classes) < 2:
                raise InputError(
                    f"{type(self).__name__} needs y: one label for each of the {data.n_items} items, "
                    "-1 where unknown, with at least two classes known."
                )
            run.k, run.known = len(classes), torch.tensor(known, device=run.device)
            return {"classes": classes}
        if self.n_clusters == "auto":
            from graphclust.models.choose_k import choose_k

            run.k, evidence = choose_k(data, run.device)
            return {"k_evidence": evidence}
        run.k = int(self.n_clusters)
        return {}

    def _checked(self, data: Data, run: Run) -> Answer:
        answer = self.cluster(data, run)
        if not answer.probabilities.isfinite().all():
            raise TrainingError(f"{type(self).__name__}'s assignments are not finite. Is the data's scale extreme?")
        return answer


def _plain(value: Any) -> Any:
    """Tensors as NumPy or SciPy copies, which share no memory with the data or with other fits."""
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", torch.float32 if value.is_floating_point() else None, copy=True).numpy()
    return value.to_scipy() if isinstance(value, Sparse) else value
