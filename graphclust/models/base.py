"""The interface that every method shares."""

import warnings
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import field
from typing import Any, ClassVar, Literal, Self

import numpy as np
import torch
from sklearn.base import ClusterMixin

from graphclust.data import Data
from graphclust.data.convert import distinct_items, in_canonical_order
from graphclust.errors import InputError, NoStructureWarning, TrainingError
from graphclust.io.adapters import as_data
from graphclust.io.schema import schema_of
from graphclust.metrics.supervised import encode_labels
from graphclust.models.fitted import Fitted, link_reading
from graphclust.models.learned import Learned
from graphclust.models.lineage import changes, earlier_clusters, inherited_numbers
from graphclust.models.run import Answer, Callback, Run
from graphclust.ops.device import float32_default, has_bfloat16, pick_device, seeded
from graphclust.ops.linkage import indicator
from graphclust.ops.progress import showing_progress
from graphclust.ops.reuse import reusing
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Count, Size, check_parameters
from graphclust.preprocessing import Placement, Recognition
from graphclust.preprocessing.choose_k import as_before, choose_k
from graphclust.preprocessing.reading import in_words
from graphclust.preprocessing.stage import fitted_state, moved

type Presets = dict[str, dict[str, Any]]


class EmptyClusterWarning(UserWarning):
    """Warns that fewer clusters have members than were asked for."""


class Clusterer(ClusterMixin, Fitted):
    """The interface of every model: a scikit-learn estimator that clusters graphs, hypergraphs and vectors.

    A method subclasses this, declares its parameters as annotated attributes, and writes `cluster`.

    Parameters
    ----------
    n_clusters
        The number of clusters, k. With "auto", it is chosen from the data, without labels.
    random_state
        The seed. On a CPU, one seed gives the same clusters on one machine with one number of threads.
    device
        Where to compute: "cpu", "cuda" or "cuda:N". "auto" takes CUDA if there is one.
    precision
        The type of a network's matrix products. "auto" takes bfloat16 where the hardware has it. Weights, losses and
        preprocessing always stay in float32.
    verbose
        Whether to show progress bars on a terminal.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,)
        Each item's cluster, counted from 0.
    probabilities_ : ndarray of shape (n_items, n_clusters)
        How strongly each item belongs to each cluster. Each row sums to 1.
    embedding_ : ndarray or sparse matrix of shape (n_items, width)
        The vectors that the model made of the items.
    ids_ : ndarray of shape (n_items,)
        The items' ids, in the order of `labels_`.
    n_clusters_ : int
        The number of clusters that was given or chosen.
    k_reason_ : str
        Why that number was chosen. It exists only with `n_clusters="auto"`, and not on `Leiden`.
    k_evidence_ : dict of lists
        The scores of the values of k that were tried. It exists where `k_reason_` does.
    levels_ : ndarray of shape (n_items, n_levels)
        Nested clusterings from coarse to fine. One column is `labels_`.
    outlier_scores_ : ndarray of shape (n_items,)
        How badly each item fits its cluster. Most are below 2, and above 3 is strange.
    history_ : list of dict
        Each training epoch's stage and loss terms.
    stages_ : dict
        The fitted preprocessing stages, by name.
    changes_ : dict of lists
        After a fit with `previous`, how each cluster has changed since that model.

    Examples
    --------
    >>> from graphclust import Clusterer
    >>> from graphclust.preprocessing import Reduction
    >>> class ReducedKMeans(Clusterer):
    ...     def cluster(self, data, run):
    ...         return run.kmeans(run.through("features", Reduction(), data))
    >>> ReducedKMeans(n_clusters=2).fit([[0, 1], [0, 2], [9, 1], [9, 2]]).probabilities_.shape
    (4, 2)
    """

    n_clusters: Size | Literal["auto"] = field(default="auto", kw_only=False)
    random_state: Count | np.random.RandomState | None = None
    device: str = "auto"
    precision: Literal["auto", "float32", "bfloat16"] = "auto"
    verbose: bool = False

    citation: ClassVar[str] = ""
    presets: ClassVar[Presets] = {}  # of a built-in method: what each of its names changes
    # For tuning: a list holds choices, and a (low, high) pair is searched on a log scale.
    search_space: ClassVar[dict[str, list[Any] | tuple[float, float]]] = {}
    # Whether `assign` gives each new item an answer of its own. Otherwise a `Placement` stage does that.
    places_new_items: ClassVar[bool] = False
    # Whether the items are put in an order of our own first. Its `extras` may then have no row for each item.
    ignores_order: ClassVar[bool] = False
    chooses_k: ClassVar[bool] = False  # whether, without a k, `cluster` gets 0 in `run.k` and sets it
    finds_communities: ClassVar[bool] = True  # and not roles, such as hubs
    # Only a semi-supervised model sets this, and only then does `y` reach it.
    uses_labels: ClassVar[bool] = False
    _example = """
        >>> from graphclust import {name}, load_dataset
        >>> data = load_dataset("synthetic", n_nodes=200).data
        >>> {name}(n_clusters=5, random_state=0).fit(data).labels_.shape
        (200,)
    """

    def cluster(self, data: Data, run: Run) -> Answer:
        """The method itself."""
        raise NotImplementedError

    def assign(self, data: Data, run: Run) -> Answer:
        """The fitted method's answer for other data. By default, `cluster` with `run.learned` filled in."""
        return self.cluster(data, run)

    def is_inductive(self, data: Data) -> bool:
        """Whether, once fitted on `data`, `assign` answers for each item from that item alone."""
        return self.places_new_items

    def placement(self) -> Placement:
        """The stage that places new items, unfitted, where the method is not inductive."""
        return Placement()

    def idle_parameters(self) -> dict[str, str]:
        """The parameters that the others' values leave without any effect, each with the reason."""
        return {}

    def start_labels(self, data: Any) -> np.ndarray | None:
        """For a fitted network, the clusters that k-means finds in the network's own input."""
        return None

    def summary(self) -> list[str]:
        """Lines that tell a user what the fitted model chose or found."""
        return [in_words(reading)] if (reading := link_reading(self.stages_)) else []

    def tables(self) -> dict[str, dict[str, Any]]:
        """Further results of the fitted model: each table's name, and its columns by name."""
        return {}

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """An idle parameter is left out, unless it has been set."""
        unset = {name for name in self.idle_parameters() if getattr(self, name) == getattr(type(self), name)}
        return {name: value for name, value in super().get_params(deep).items() if name not in unset}

    def set_params(self, **parameters: Any) -> Self:
        self.__dict__.update({name: parameters.pop(name) for name in self.idle_parameters() if name in parameters})
        return super().set_params(**parameters)

    def check(self) -> None:
        """Refuses a parameter that is out of its range, or that is set and would do nothing."""
        check_parameters(self)
        for name, reason in self.idle_parameters().items():
            if name in self.get_params(deep=False):
                raise InputError(f"{name} has no effect {reason}.")

    def fit(self, X: Any, y: Any = None, *, callbacks: Sequence[Callback] = (), previous: Any = None) -> Self:
        """Clusters the data.

        Parameters
        ----------
        X : Graph, Hypergraph, Interactions, DataFrame, matrix or another library's graph
            The items to cluster.
        y : array of shape (n_items,)
            Ignored, except by a semi-supervised model. That takes -1 or None for unknown labels.
        callbacks : list of functions
            Each is called after every epoch with an `Epoch`, which has the losses and the current clusters.
        previous : Clusterer
            An earlier fitted model. Clusters that continue its clusters keep their numbers.

        Returns
        -------
        Clusterer
            The model itself, fitted.
        """
        self.check()
        data = as_data(X)
        if previous is not None:  # which may be this very model
            earlier = earlier_clusters(previous, data)
            sizes_before = np.bincount(previous.labels_, minlength=previous.probabilities_.shape[1])
        for name in fitted_state(self):
            delattr(self, name)
        if data.n_items < 2:
            raise InputError(f"Clustering needs at least 2 items, but the data has {data.n_items} sample.")
        if self.n_clusters != "auto" and self.n_clusters > data.n_items:
            raise InputError(f"n_clusters is {self.n_clusters}, but there are only {data.n_items} items.")

        with self._running(0) as run:
            ordered, rows = in_canonical_order(data) if self.ignores_order else (data, np.arange(data.n_items))
            run.callbacks, run.earlier = callbacks, None if previous is None else earlier[rows.argsort()]
            extras = self._settle_k(data, y, run)
            answer: Any = self.cluster(ordered, run)
            # Each tensor is freed once it is copied, since large data has no room for both copies at once.
            extras |= answer.extras
            probabilities, embedding = self._checked(answer.probabilities), answer.embedding
            del answer
            embedding = _plain(embedding)
            if self.is_inductive(ordered):
                run.stages["recognition"] = Recognition().fit(ordered)
            else:
                probabilities = _alike_for_copies(probabilities, ordered)
                placement = self.placement().set_params(device=str(run.device))
                found = probabilities.argmax(axis=1)
                run.stages["placement"] = placement.fit(ordered, found, run.k, link_reading(run.stages))
        self.n_clusters_, self.history_, self.ids_, self.schema_ = run.k, run.history, data.ids, schema_of(data)
        self.stages_, self.learned_ = moved(run.stages, "cpu"), moved(run.learned.tensors, "cpu")
        self.embedding_, self.probabilities_ = embedding, probabilities
        if self.ignores_order:
            self.order_ = np.argsort(rows)
        if ordered is not data:
            self.embedding_, self.probabilities_ = self.embedding_[rows], probabilities[rows]
        self._unexamined, labels = ordered, self.probabilities_.argmax(axis=1)
        if previous is not None and not self.uses_labels:  # whose numbers are those of the classes
            self.numbers_ = inherited_numbers(earlier, labels, run.k, len(sizes_before))
            self.probabilities_, labels = self._renumbered(self.probabilities_), self.numbers_[labels]
        self.labels_ = labels
        if previous is not None:
            self.changes_ = changes(earlier, labels, sizes_before)
        for name, value in extras.items():
            setattr(self, f"{name}_", _plain(value))
        if (found := np.count_nonzero(np.bincount(labels))) < run.k:
            warnings.warn(f"Only {found} of {run.k} clusters have members.", EmptyClusterWarning, stacklevel=2)
        return self

    def fit_predict(self, X: Any, y: Any = None, **options: Any) -> np.ndarray:
        """Calls `fit` with the same arguments, and returns `labels_`."""
        return self.fit(X, y, **options).labels_

    @property
    def n_features_in_(self) -> int:
        return (self.schema_["plan"] or {"width": 0})["width"]

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.sparse = True
        return tags

    @contextmanager
    def _running(self, k: int, fitted: bool = False) -> Iterator[Run]:
        """A seeded run that leaves the caller's random state, gradient mode and precision as they were."""
        device, seed = pick_device(self.device), self.random_state
        bfloat16 = has_bfloat16(device) if self.precision == "auto" else self.precision == "bfloat16"
        seed = seed.randint(2**31) if isinstance(seed, np.random.RandomState) else seed
        with (
            seeded(int(np.random.SeedSequence(seed).generate_state(1)[0]), device),
            reusing(),
            showing_progress(self.verbose),
            float32_default(),
            torch.inference_mode(False),
            torch.enable_grad(),
        ):
            if fitted:  # in bfloat16, rounding would depend on the size of the batch
                yield Run(k, Learned(device, self.learned_), stages=moved(self.stages_, str(device)))
            else:
                yield Run(k, Learned(device), bfloat16, self.verbose)

    def _placed(self, data: Data) -> np.ndarray:
        if "placement" in self.stages_:
            return self._checked(self.stages_["placement"].transform(data))
        with self._running(self.n_clusters_, fitted=True) as run:
            return self._checked(self.assign(data, run).probabilities)

    def _checked(self, probabilities: torch.Tensor) -> np.ndarray:
        if not probabilities.sum().isfinite():
            raise TrainingError(f"{type(self).__name__}'s assignments are not finite. Is the data's scale extreme?")
        return _plain(probabilities)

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
        if self.n_clusters == "auto" and self.chooses_k:
            return {}
        if self.n_clusters == "auto":
            choice = choose_k(data, self.get_params(deep=False).get("trust", "auto"), str(run.device))
            choice = choice if run.earlier is None else as_before(choice, run.earlier)
            run.k, run.start = choice.k, choice.labels
            if choice.k == 1:
                warnings.warn(
                    "The data shows no cluster structure, so it is one cluster.", NoStructureWarning, stacklevel=3
                )
            return {"k_evidence": choice.evidence, "k_reason": choice.reason}
        run.k = int(self.n_clusters)
        return {}


def _alike_for_copies(probabilities: np.ndarray, data: Data) -> np.ndarray:
    """Equal vectors get different neighbours among equally near ones, but must share a cluster."""
    if not data.is_vectors or len((position := distinct_items(data))[0]) == data.n_items:
        return probabilities
    members = indicator(position[1])
    return (members.T @ probabilities / members.sum(0)[:, None])[position[1]]


def _plain(value: Any) -> Any:
    """Tensors as NumPy or SciPy copies, which share no memory with the data or with other fits."""
    if isinstance(value, dict):
        return {key: _plain(part) for key, part in value.items()}
    if isinstance(value, torch.Tensor):
        return value.detach().to("cpu", torch.float32 if value.is_floating_point() else None, copy=True).numpy()
    return value.to_scipy() if isinstance(value, Sparse) else value
