"""The three kinds of data. Each copies and checks its input, and none holds labels."""

from collections.abc import Mapping
from typing import Any, TypeAlias

import numpy as np
import scipy.sparse as sp

from graphclust.data.validation import (
    Features,
    canonical,
    check_columns,
    check_features,
    check_names,
    check_weights,
)
from graphclust.errors import InputError


def _width(features: Features | None) -> int:
    return 0 if features is None else features.shape[1]


class _FromCells:
    # Set where the features were encoded from a user's columns: a `tabular.encoding.Encoded`.
    encoded: Any = None


class Graph(_FromCells):
    """An undirected graph whose nodes are clustered. Either argument may be None.

    `adjacency` is nodes x nodes. An edge weighs the larger of its two directions, and self-loops are
    dropped, since every model adds its own. Features with no adjacency are plain vectors, which get a
    nearest-neighbour graph when a model needs one.
    """

    def __init__(
        self, adjacency: Any = None, features: Any = None, *, ids: Any = None, feature_names: Any = None
    ) -> None:
        self.adjacency: sp.csr_array | None = None
        n_nodes = None
        if adjacency is not None:
            weights = check_weights(adjacency, "adjacency")
            n_nodes = weights.shape[0]
            if weights.shape[1] != n_nodes:
                raise InputError(f"adjacency must be square, but its shape is {weights.shape}.")
            self.adjacency = canonical(weights.maximum(weights.T) - sp.diags_array(weights.diagonal()))
        self.features = check_features(features, n_nodes)
        if n_nodes is None:
            if self.features is None:
                raise InputError("A Graph needs an adjacency, features, or both.")
            n_nodes = self.features.shape[0]
        self.n_items: int = n_nodes
        self.ids = check_names(ids, n_nodes, "ids")
        self.feature_names = check_columns(feature_names, self.features)

    def __repr__(self) -> str:
        edges = 0 if self.adjacency is None else self.adjacency.nnz // 2
        return f"Graph({self.n_items:,} nodes, {edges:,} edges, {_width(self.features):,} features)"


class Hypergraph(_FromCells):
    """A hypergraph whose nodes are clustered.

    `incidence` is nodes x hyperedges, and any positive entry is a membership. `weights` has one
    non-negative number for each hyperedge.
    """

    def __init__(
        self,
        incidence: Any,
        features: Any = None,
        *,
        weights: Any = None,
        ids: Any = None,
        feature_names: Any = None,
        hyperedge_names: Any = None,
    ) -> None:
        self.incidence: sp.csr_array = check_weights(incidence, "incidence").sign()
        self.n_items, n_hyperedges = self.incidence.shape
        self.weights = np.ones(n_hyperedges, dtype=np.float32)
        if weights is not None:
            self.weights = check_weights(np.reshape(np.asarray(weights), (-1, 1)), "weights").toarray()[:, 0]
            if len(self.weights) != n_hyperedges:
                raise InputError(f"weights has {len(self.weights)} entries for {n_hyperedges} hyperedges.")
        self.features = check_features(features, self.n_items)
        self.ids = check_names(ids, self.n_items, "ids")
        self.feature_names = check_columns(feature_names, self.features)
        self.hyperedge_names = check_names(hyperedge_names, n_hyperedges, "hyperedge_names")

    def __repr__(self) -> str:
        sizes = f"{self.n_items:,} nodes, {len(self.weights):,} hyperedges"
        return f"Hypergraph({sizes}, {_width(self.features):,} features)"


class Objects(_FromCells):
    """The objects of one type (users, shops) that take part in interactions.

    `incidence` is interactions x objects, and `features` is objects x attributes.
    """

    def __init__(self, incidence: Any, features: Any = None, *, ids: Any = None, feature_names: Any = None) -> None:
        self.incidence: sp.csr_array = check_weights(incidence, "incidence").sign()
        self.features = check_features(features, self.incidence.shape[1])
        self.ids = check_names(ids, self.incidence.shape[1], "ids")
        self.feature_names = check_columns(feature_names, self.features)


class Interactions(_FromCells):
    """Interactions, which are what is clustered: each joins typed objects and has a context of its own.

    `objects` maps a type's name to its `Objects`, or to just their incidence. `features` is the
    context, interactions x attributes.
    """

    def __init__(
        self, objects: Mapping[str, Any], features: Any = None, *, ids: Any = None, feature_names: Any = None
    ) -> None:
        self.objects = {
            str(kind): group if isinstance(group, Objects) else Objects(group) for kind, group in objects.items()
        }
        counts = {kind: group.incidence.shape[0] for kind, group in self.objects.items()}
        if len(set(counts.values())) != 1:
            raise InputError(f"Interactions need object types with one row per interaction, but got {counts}.")
        self.n_items: int = next(iter(counts.values()))
        self.features = check_features(features, self.n_items)
        self.ids = check_names(ids, self.n_items, "ids")
        self.feature_names = check_columns(feature_names, self.features)

    def __repr__(self) -> str:
        objects = ", ".join(f"{len(group.ids):,} {kind}" for kind, group in self.objects.items())
        return f"Interactions({self.n_items:,} interactions, {objects}, {_width(self.features):,} features)"


Data: TypeAlias = Graph | Hypergraph | Interactions


def is_vectors(data: Data) -> bool:
    """Whether the data has features only."""
    return isinstance(data, Graph) and data.adjacency is None
