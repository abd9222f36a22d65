"""The contract that every model keeps. A method's author can run it: `check_model("my_method")`."""

import warnings
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.base import clone
from torch.overrides import TorchFunctionMode

from graphclust.data import Data, Graph, Hypergraph, Interactions
from graphclust.datasets import Dataset, load_dataset
from graphclust.metrics import score
from graphclust.models.base import Clusterer, EmptyClusterWarning
from graphclust.models.registry import create_model
from graphclust.models.saving import load_model

ITEMS, FITTED, CLUSTERS, FEATURES = 120, 100, 3, 16


@cache
def _planted(kind: str = "graph") -> Dataset:
    return load_dataset(
        "synthetic", n_nodes=ITEMS, n_clusters=CLUSTERS, n_features=FEATURES, signal=5.0, homophily=0.95, kind=kind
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
    if not model.finds_communities:
        roles = np.arange(ITEMS) % CLUSTERS
        activity = np.array([0.03, 0.2, 1.0])[roles]
        graph = Graph(np.triu(np.random.default_rng(0).random((ITEMS, ITEMS)) < np.outer(activity, activity) * 3))
        _require(score(roles, _fitted(model, graph, roles).labels_)["acc"] > 0.85, "it finds levels of activity")
        return
    for kind in ("graph", "hypergraph", "interactions"):
        planted = _planted(kind)
        fitted = _fitted(model, planted.data, planted.labels)
        _check_answer(fitted, ITEMS)
        _require(score(planted.labels, fitted.labels_)["acc"] > 0.85, f"it finds the clusters in an easy {kind}")


@cache
def _awkward() -> tuple[Any, ...]:
    planted = _planted()
    assert isinstance(planted.data, Graph) and planted.data.adjacency is not None
    adjacency, features = planted.data.adjacency, np.asarray(planted.data.features)
    linked = sp.diags_array((np.arange(ITEMS) >= 10).astype(float))
    # Isolated nodes, and singleton, empty, repeated and all-in hyperedges.
    groups = linked @ sp.hstack([adjacency[:, :40], sp.eye_array(ITEMS, 15), adjacency[:, :3], np.ones((ITEMS, 1))])
    return (
        features,
        Graph(adjacency),
        Graph(linked @ adjacency @ linked * 1e4, linked @ (features > 1.5)),
        Graph(sp.csr_array((ITEMS, ITEMS)), np.column_stack([features, np.ones(ITEMS)])),
        Hypergraph(groups, weights=np.arange(groups.shape[1]) % 3),
        Interactions({"user": groups, "shop": adjacency[:, 40:50]}),
    )


def check_takes_awkward_data(model: Clusterer) -> None:
    for data in _awkward():
        _check_answer(_fitted(model, data, _planted().labels), ITEMS)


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


@cache
def _kinds() -> list[tuple[str, Dataset, Data]]:
    """For each kind of data: its name, all of it, and its first `FITTED` items."""
    graph, hypergraph = _planted(), _planted("hypergraph")
    kinds = {
        "vectors": replace(graph, data=graph.data.without_links()),
        "a graph": graph,
        "a graph without features": replace(graph, data=graph.data.with_features(None)),
        "a hypergraph": hypergraph,
        "a hypergraph without features": replace(hypergraph, data=hypergraph.data.with_features(None)),
        "interactions": _planted("interactions"),
    }
    return [(kind, planted, planted.data.take(np.arange(FITTED))) for kind, planted in kinds.items()]


def _fitted_on_most(model: Clusterer) -> Iterator[tuple[str, Dataset, Clusterer]]:
    """`_kinds`, with the model of those items, saved and loaded."""
    for kind, planted, most in _kinds():
        with TemporaryDirectory() as folder:
            labels: Any = planted.labels
            fitted = _fitted(model, most, labels[:FITTED])
            fitted.save(file := Path(folder, "model.safetensors"))
            yield kind, planted, load_model(file)


def check_predicts_each_item_alone(model: Clusterer) -> None:
    for kind, planted, fitted in _fitted_on_most(model):
        data, labels, some = planted.data, np.asarray(planted.labels), np.arange(FITTED)[::-7]
        again = fitted.predict(data.take(some))
        _require(np.mean(again == fitted.labels_[some]) >= 0.97, f"fitted items of {kind} get their labels_ back")
        together = fitted.predict_proba(data)
        for item in range(FITTED, ITEMS, 4):
            # In a graph, an item comes with the fitted ones that it links to.
            linked = data.links()[[item]].indices if data.link_kind == "edges" else np.arange(0)
            alone = fitted.predict_proba(data.take(np.concatenate([[item], linked[linked < FITTED]])))[0]
            _require(
                np.allclose(alone, together[item], atol=1e-3), f"a new item of {kind} does not depend on its batch"
            )
        # A weak model may be wrong about the fitted items too, so new ones are only compared with those.
        usual = np.array([np.bincount(fitted.labels_[labels[:FITTED] == c]).argmax() for c in range(CLUSTERS)])
        agrees = together.argmax(1) == usual[labels]
        _require(agrees[FITTED:].mean() > agrees[:FITTED].mean() - 0.3, f"new items of {kind} join their like")


class _Work(TorchFunctionMode):
    """Counts the numbers that torch's functions give."""

    numbers = 0

    def __torch_function__(self, function: Any, types: Any, args: Any = (), kwargs: Any = None) -> Any:
        result = function(*args, **(kwargs or {}))
        self.numbers += result.numel() if isinstance(result, torch.Tensor) and result._base is None else 0
        return result


def check_predicts_in_linear_time(model: Clusterer) -> None:
    """Counts work, since a clock would make the check fail now and then."""
    planted, work = _planted(), []
    fitted = _fitted(model, planted.data.without_links(), planted.labels)
    for count in (500, 10_000):
        with _Work() as counter:
            fitted.predict(np.random.default_rng(0).standard_normal((count, FEATURES)))
        work.append(counter.numbers)
    _require(work[1] <= 2 * 20 * work[0], "the work grows in step with the number of new items")


CHECKS: tuple[Callable[[Clusterer], None], ...] = (
    check_finds_planted_clusters,
    check_takes_awkward_data,
    check_is_repeatable_and_leaves_no_trace,
    check_predicts_each_item_alone,
    check_predicts_in_linear_time,
)


def check_model(name: str, checks: tuple[Callable[[Clusterer], None], ...] = CHECKS, **parameters: Any) -> None:
    """Checks that a model keeps the contract of every built-in one, or raises an `AssertionError` that says how not.

    Parameters
    ----------
    name : str
        The name under which the model is registered.
    checks : tuple of functions
        The checks to run. By default, all of them.
    **parameters
        Values that replace the preset's, such as fewer epochs to save time.

    Examples
    --------
    >>> from graphclust.testing import check_model
    >>> check_model("kmeans")
    """
    with warnings.catch_warnings(action="ignore", category=EmptyClusterWarning):
        for check in checks:
            check(create_model(name, **{"n_clusters": CLUSTERS, "random_state": 0, **parameters}))
