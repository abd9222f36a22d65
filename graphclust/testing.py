"""The contract that every model keeps. A method's author can run it: `check_model("my_method")`."""

import warnings
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import clone

from graphclust.data import Graph, Hypergraph, Interactions
from graphclust.datasets import Dataset, load_dataset
from graphclust.errors import InputError
from graphclust.metrics import score
from graphclust.models.base import Clusterer, EmptyClusterWarning
from graphclust.models.registry import create_model
from graphclust.models.saving import load_model

ITEMS, CLUSTERS = 120, 3


def _planted(kind: str = "graph") -> Dataset:
    return load_dataset(
        "synthetic", n_nodes=ITEMS, n_clusters=CLUSTERS, n_features=16, signal=5.0, homophily=0.95, kind=kind
    )


def _fitted(model: Clusterer, data: Any, labels: Any, **options: Any) -> Clusterer:
    """A fitted copy. Only a semi-supervised model is given labels, and only every fourth."""
    known = np.where(np.arange(len(labels)) % 4 == 0, labels, -1) if model.uses_labels else None
    return clone(model).fit(data, known, **options)


def _require(holds: Any, promise: str) -> None:
    if not holds:
        raise AssertionError(f"Broken promise: {promise}.")


def _check_answer(model: Clusterer, n_items: int) -> None:
    probabilities = model.probabilities_
    _require(probabilities.shape == (n_items, CLUSTERS), "probabilities_ is items x clusters")
    _require(probabilities.min() >= 0 and np.allclose(probabilities.sum(1), 1, atol=1e-3), "they sum to 1")
    _require(model.embedding_.shape[0] == n_items, "embedding_ has a row for each item")
    _require(np.isfinite(model.embedding_.sum()), "embedding_ is finite")


def check_finds_planted_clusters(model: Clusterer) -> None:
    for kind in ("graph", "hypergraph", "interactions"):
        planted = _planted(kind)
        fitted = _fitted(model, planted.data, planted.labels)
        _check_answer(fitted, ITEMS)
        _require(score(planted.labels, fitted.labels_)["acc"] > 0.85, f"it finds the clusters in an easy {kind}")


def check_takes_awkward_data(model: Clusterer) -> None:
    planted = _planted()
    assert isinstance(planted.data, Graph) and planted.data.adjacency is not None
    adjacency, features = planted.data.adjacency, np.asarray(planted.data.features)
    linked = sp.diags_array((np.arange(ITEMS) >= 10).astype(float))
    # Isolated nodes, and singleton, empty, repeated and all-in hyperedges.
    groups = linked @ sp.hstack([adjacency[:, :40], sp.eye_array(ITEMS, 15), adjacency[:, :3], np.ones((ITEMS, 1))])
    for data in (
        features,
        Graph(adjacency),
        Graph(linked @ adjacency @ linked * 1e4, linked @ (features > 1.5)),
        Graph(sp.csr_array((ITEMS, ITEMS)), np.column_stack([features, np.ones(ITEMS)])),
        Hypergraph(groups, weights=np.arange(groups.shape[1]) % 3),
        Interactions({"user": groups, "shop": adjacency[:, 40:50]}),
    ):
        _check_answer(_fitted(model, data, planted.labels), ITEMS)


def check_is_repeatable_and_leaves_no_trace(model: Clusterer) -> None:
    planted = _planted()
    before, random_state = np.array(planted.data.features), torch.get_rng_state()
    first = _fitted(model, planted.data, planted.labels)
    _require(torch.equal(random_state, torch.get_rng_state()), "torch's global random state is left alone")
    _require(np.array_equal(before, np.asarray(planted.data.features)), "the data is left alone")
    _require(first.get_params() == model.get_params(), "fit changes no parameter")
    watched = _fitted(model, planted.data, planted.labels, callbacks=[lambda e: e.labels and e.labels()])
    _require(np.array_equal(first.labels_, watched.labels_), "one seed gives one answer, watched or not")
    if not model.uses_labels:
        told = clone(model).fit(planted.data, np.zeros(ITEMS))
        _require(np.array_equal(first.labels_, told.labels_), "y is ignored")


def check_predicts_or_says_so(model: Clusterer) -> None:
    planted = _planted()
    with TemporaryDirectory() as folder:
        _fitted(model, planted.data, planted.labels).save(file := Path(folder, "model.safetensors"))
        fitted = load_model(file)
    try:
        predicted = fitted.predict(planted.data)
    except InputError:
        _require(not model.places_new_items, "a model that places new items can predict")
    else:
        _require(np.array_equal(predicted, fitted.labels_), "once saved and loaded, it predicts labels_")


CHECKS: tuple[Callable[[Clusterer], None], ...] = (
    check_finds_planted_clusters,
    check_takes_awkward_data,
    check_is_repeatable_and_leaves_no_trace,
    check_predicts_or_says_so,
)


def check_model(name: str, checks: tuple[Callable[[Clusterer], None], ...] = CHECKS, **parameters: Any) -> None:
    """Raises `AssertionError`, naming the promise, if the model registered as `name` breaks the contract."""
    with warnings.catch_warnings(action="ignore", category=EmptyClusterWarning):
        for check in checks:
            check(create_model(name, **{"n_clusters": CLUSTERS, "random_state": 0, **parameters}))
