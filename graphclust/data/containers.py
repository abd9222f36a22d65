"""The three kinds of data. Each copies and checks its input, never changes, and holds no labels."""

from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, Self

import numpy as np
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.data.relations import relations_of
from graphclust.data.validation import (
    Features,
    canonical,
    check_features,
    check_names,
    check_weights,
    like_counts,
    undirected,
)
from graphclust.docstrings import sharing
from graphclust.errors import InputError
from graphclust.ops.expansion import clique_expansion
from graphclust.ops.hashing import row_hashes
from graphclust.ops.reuse import reused


@sharing(Described.__doc__)
class Objects(Described):
    """The objects of one type, such as users or shops, that take part in `Interactions`.

    Here the objects are the items that `features` and `ids` describe.

    Parameters
    ----------
    incidence : NumPy, SciPy or torch matrix of shape (n_interactions, n_objects)
        A positive entry says that the object takes part in the interaction.

    Examples
    --------
    >>> from graphclust import Objects
    >>> Objects([[1, 0], [0, 1], [0, 1]], ids=["Forno", "Green Bowl"]).ids.tolist()
    ['Forno', 'Green Bowl']
    """

    incidence: sp.csr_array

    def __init__(self, incidence: Any, features: Any = None, *, ids: Any = None, feature_names: Any = None) -> None:
        self._set(incidence=check_weights(incidence, "incidence").sign())
        count = self.incidence.shape[1]
        self._describe(count, check_features(features, count), ids, feature_names)

    def mean(self, values: Any) -> Any:
        """For each interaction, the mean of `values`, which has a row for each object."""
        return sp.diags_array(1 / np.maximum(self.incidence.sum(1), 1)) @ self.incidence @ values


class Data(Described):
    """The base of `Graph`, `Hypergraph` and `Interactions`: checked items to cluster, which cannot be changed.

    Attributes
    ----------
    n_items : int
        The number of items.

    Examples
    --------
    >>> from graphclust import Graph
    >>> Graph([[0, 1], [1, 0]], [[0.5], [1.5]]).without_links()
    Graph(2 nodes, 0 edges, 1 features)
    """

    n_items: int
    objects: Mapping[str, Objects] = MappingProxyType({})  # only interactions have any
    # Only a graph has these, and only if they say more than its adjacency: its edges by kind, each from its source.
    relations: Mapping[str, sp.csr_array] = MappingProxyType({})
    type_weights: Mapping[str, float] = MappingProxyType({})  # those that were given
    directed: bool | None = None
    # New items may link to fitted ones that are not among them. This then has those too, after the items.
    linked: Data | None = None
    anonymous = False  # whether the groups' names were made up by a reader, and so match no others

    @property
    def link_kind(self) -> Literal["edges", "hyperedges", "objects"] | None:
        """None for plain vectors."""
        raise NotImplementedError

    @property
    def is_vectors(self) -> bool:
        return self.link_kind is None

    @property
    def has_features(self) -> bool:
        """Whether items are described by anything but their links to each other. Objects count."""
        return bool(self.objects) or self.feature_layout()["own"]

    def groups(self) -> dict[str, tuple[sp.csr_array, np.ndarray]]:
        """By type, the weighted items x groups incidence, and the groups' names. A graph has no groups."""
        return {}

    def links(self) -> sp.csr_array:
        """What a random walk follows: the adjacency, or the weighted incidence of all groups."""
        return sp.hstack([incidence for incidence, _ in self.groups().values()], format="csr")

    def edges(self) -> sp.csr_array:
        """The links as an adjacency."""
        return reused(("edges", self), lambda: canonical(clique_expansion(self.links())))

    def degrees(self) -> np.ndarray:
        """How many others each item is joined to."""
        members = self.links().sign()
        return members @ (members.sum(0) - 1)

    def rewired(self, rng: np.random.Generator) -> Data:
        """Random links, in which every item keeps its degree and every group its size."""
        parts = [incidence for incidence, _ in self.groups().values()]
        shuffled = [sp.csr_array((part.data, rng.permutation(part.indices), part.indptr), part.shape) for part in parts]
        return Hypergraph(sp.hstack(shuffled), weights=self.links().max(0).toarray())

    def take(self, rows: np.ndarray) -> Self:
        """Gives the items in these rows, with the edges among them and all groups."""
        features = None if self.features is None else self.features[rows]
        return self.replace(n_items=len(rows), ids=self.ids[rows], features=features, **self._links_of(rows))

    def _links_of(self, rows: np.ndarray) -> dict[str, Any]:
        return {
            "objects": {kind: group.replace(incidence=group.incidence[rows]) for kind, group in self.objects.items()}
        }

    def canonical_order(self) -> np.ndarray:
        """An order of the items that follows from their features and links, and from their ids where those tie."""
        features = self.own_features()
        keys = np.zeros(self.n_items, np.uint64) if features is None else row_hashes(features)
        for _ in range(3):
            if _has_ties(keys) and not self.is_vectors:
                links = self.links()
                around = row_hashes(links.T.tocsr(), keys) if self.groups() else keys
                keys = keys * np.uint64(3) + row_hashes(links, around)
        return np.lexsort((self.ids.astype(str), keys)) if _has_ties(keys) else keys.argsort()

    def without_features(self) -> Data:
        """Gives a copy that has only the links."""
        return self.with_features(None).replace(objects={k: g.with_features(None) for k, g in self.objects.items()})

    def own_features(self) -> Features | None:
        """The items' features. An interaction also has the mean features of its objects of each type."""
        blocks = [] if self.features is None else [self.features]
        blocks += [group.mean(group.features) for group in self.objects.values() if group.features is not None]
        if len(blocks) < 2:
            return blocks[0] if blocks else None
        return sp.hstack(blocks, format="csr") if any(map(sp.issparse, blocks)) else np.hstack(blocks)

    def without_links(self) -> Data:
        """Gives a copy that has only the features, as plain vectors."""
        columns = self.columns + tuple(column for group in self.objects.values() for column in group.columns)
        return self if self.is_vectors else Graph(None, self.own_features()).replace(columns=columns)

    def feature_layout(self) -> dict[str, Any]:
        """What `feature_matrix` is made of: the `own` features, the `links`, or both."""
        return reused(("layout", self), self._layout)

    def _layout(self) -> dict[str, Any]:
        features = self.own_features()
        # Features that are the same for every item are placeholders.
        own = features is not None and (self.is_vectors or any(map(_varies, (features[:100], features))))
        # Who takes part is one more word in an interaction's bag, but does not mix with measurements.
        links = not own or (bool(self.objects) and like_counts(features))
        return {"own": own, "links": links, "objects": [len(group.ids) for group in self.objects.values()]}

    def feature_matrix(self, layout: dict[str, Any]) -> Features:
        """The features that a model sees. `layout` may be that of the data that it was fitted on."""
        own = self.own_features() if layout["own"] else None
        if not layout["links"]:
            return own
        return sp.hstack([*([] if own is None else [sp.csr_array(own)]), self._links_as_features(layout)], format="csr")

    def _links_as_features(self, layout: dict[str, Any]) -> sp.csr_array:
        return self.links().sign()

    def _summary(self, links: str) -> str:
        return f"{type(self).__name__}({self.n_items:,} {links}, {len(self.feature_names):,} features)"


@sharing(Data.__doc__, Described.__doc__)
class Graph(Data):
    """A graph whose nodes are clustered, or plain vectors if it has no adjacency.

    It needs an adjacency, features, or both. Plain vectors get a graph of nearest neighbours when a model needs one.

    Parameters
    ----------
    adjacency : NumPy, SciPy or torch matrix of shape (n_items, n_items), or dict of these
        The edges' weights, where row i holds the edges from node i. Negative entries join opposites. A dict has a
        matrix for each kind of edge. Self-loops are dropped, since every model adds its own.
    type_weights : dict
        A weight for some kinds of edge, which is negative for a kind that joins opposites. Models learn the others.
    directed : bool
        Whether the edges' directions count. With None, models decide from the data.

    Attributes
    ----------
    adjacency : sparse matrix or None
        The undirected view of all kinds that are not negative. An edge weighs the larger of its two directions.

    Examples
    --------
    >>> from graphclust import Graph
    >>> Graph([[0, 1, 1], [1, 0, 0], [1, 0, 0]], [[0.2], [0.1], [0.9]], ids=["ann", "bo", "cy"])
    Graph(3 nodes, 2 edges, 1 features)
    """

    adjacency: sp.csr_array | None

    def __init__(
        self,
        adjacency: Any = None,
        features: Any = None,
        *,
        ids: Any = None,
        feature_names: Any = None,
        type_weights: Mapping[Any, float] | None = None,
        directed: bool | None = None,
    ) -> None:
        if adjacency is not None:
            relations, given = relations_of(adjacency, type_weights or {})
            first, *others = (
                links * max(0, given[kind]) if kind in given else links for kind, links in relations.items()
            )
            adjacency = undirected(joined := sum(others, first))
            if any(relations) or (directed is not False and (adjacency.nnz > joined.nnz or (adjacency != joined).nnz)):
                self._set(relations=relations, type_weights=given, directed=directed)
        features = check_features(features, None if adjacency is None else adjacency.shape[0])
        if adjacency is None and features is None:
            raise InputError("A Graph needs an adjacency, features, or both.")
        self._set(
            adjacency=adjacency, features=features, n_items=(features if adjacency is None else adjacency).shape[0]
        )
        self._describe(self.n_items, features, ids, feature_names)

    @property
    def link_kind(self) -> Literal["edges"] | None:
        return None if self.adjacency is None else "edges"

    def links(self) -> sp.csr_array:
        return sp.csr_array((self.n_items,) * 2, dtype=np.float32) if self.adjacency is None else self.adjacency

    edges = links

    def degrees(self) -> np.ndarray:
        return np.diff(self.links().indptr)

    def rewired(self, rng: np.random.Generator) -> Graph:
        edges = sp.triu(self.links())
        ends = rng.permutation(np.concatenate(edges.coords)).reshape(2, -1)
        return Graph(sp.coo_array((edges.data, ends), shape=edges.shape), directed=False)

    def _links_of(self, rows: np.ndarray) -> dict[str, Any]:
        adjacency = None if self.adjacency is None else canonical(self.adjacency[rows][:, rows])
        relations = {kind: canonical(links[rows][:, rows]) for kind, links in self.relations.items()}
        return {"adjacency": adjacency} | ({"relations": relations} if relations else {})

    def _links_as_features(self, layout: dict[str, Any]) -> sp.csr_array:
        return self.links() + sp.eye_array(self.n_items)

    def __repr__(self) -> str:
        return self._summary(f"nodes, {self.links().nnz // 2:,} edges")


@sharing(Data.__doc__, Described.__doc__)
class Hypergraph(Data):
    """A hypergraph whose nodes are clustered. A hyperedge joins any number of nodes.

    Parameters
    ----------
    incidence : NumPy, SciPy or torch matrix of shape (n_items, n_hyperedges)
        A positive entry says that the node is a member of the hyperedge.
    weights : sequence of float
        A weight for each hyperedge, which may not be negative. By default, each weighs 1.
    hyperedge_names : sequence
        A name for each hyperedge.

    Examples
    --------
    >>> from graphclust import Hypergraph
    >>> Hypergraph([[1, 0], [1, 1], [1, 1], [0, 1]])
    Hypergraph(4 nodes, 2 hyperedges, 0 features)
    """

    link_kind = "hyperedges"
    incidence: sp.csr_array
    weights: np.ndarray
    hyperedge_names: np.ndarray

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
        incidence = check_weights(incidence, "incidence").sign()
        n_items, count = incidence.shape
        weights = np.ones(count) if weights is None else np.asarray(weights)
        weights = check_weights(weights.reshape(-1, 1), "weights").toarray()[:, 0]
        if len(weights) != count:
            raise InputError(f"weights has {len(weights)} entries for {count} hyperedges.")
        self._set(incidence=incidence, n_items=n_items, weights=weights)
        self._describe(n_items, check_features(features, n_items), ids, feature_names)
        self._set(hyperedge_names=check_names(hyperedge_names, count, "hyperedge_names"))

    def groups(self) -> dict[str, tuple[sp.csr_array, np.ndarray]]:
        return {"hyperedge": (self.incidence @ sp.diags_array(self.weights), self.hyperedge_names)}

    def _links_of(self, rows: np.ndarray) -> dict[str, Any]:
        return {"incidence": self.incidence[rows]}

    def __repr__(self) -> str:
        return self._summary(f"nodes, {len(self.weights):,} hyperedges")


@sharing(Data.__doc__, Described.__doc__)
class Interactions(Data):
    """Interactions to cluster, such as orders. Each joins objects of several types, such as a user and a shop.

    Their `features` are their own context, such as the time of day.

    Parameters
    ----------
    objects : dict
        For each type of object, its `Objects`, or just their incidence.

    Examples
    --------
    >>> from graphclust import Interactions
    >>> Interactions({"user": [[1, 0], [1, 0], [0, 1]], "shop": [[1], [1], [1]]})
    Interactions(3 interactions, 2 user, 1 shop, 0 features)
    """

    link_kind = "objects"

    def __init__(
        self, objects: Mapping[str, Any], features: Any = None, *, ids: Any = None, feature_names: Any = None
    ) -> None:
        groups = {str(kind): group if isinstance(group, Objects) else Objects(group) for kind, group in objects.items()}
        counts = {kind: group.incidence.shape[0] for kind, group in groups.items()}
        if len(set(counts.values())) != 1:
            raise InputError(f"Interactions need object types with one row per interaction, but got {counts}.")
        self._set(objects=groups, n_items=next(iter(counts.values())))
        self._describe(self.n_items, check_features(features, self.n_items), ids, feature_names)

    def groups(self) -> dict[str, tuple[sp.csr_array, np.ndarray]]:
        return {kind: (group.incidence, group.ids) for kind, group in self.objects.items()}

    def _links_as_features(self, layout: dict[str, Any]) -> sp.csr_array:
        """Objects that are new come after the layout's, and are left out."""
        known = zip(self.objects.values(), layout["objects"], strict=True)
        return sp.hstack([group.incidence[:, :count] for group, count in known], format="csr")

    def __repr__(self) -> str:
        objects = ", ".join(f"{len(group.ids):,} {kind}" for kind, group in self.objects.items())
        return self._summary(f"interactions, {objects}")


def _has_ties(keys: np.ndarray) -> bool:
    return bool((np.diff(np.sort(keys)) == 0).any())


def _varies(rows: Features) -> bool:
    """Whether any row differs from the one before it."""
    return bool((rows[1:] != rows[:-1]).sum())
