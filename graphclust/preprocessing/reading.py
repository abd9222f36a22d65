"""Decides without labels how to read directed edges, and edges of several kinds. docs/auto.md gives the reasons."""

from collections.abc import Iterator
from dataclasses import replace
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from torch import Tensor

from graphclust.data import Data, Graph
from graphclust.data.convert import as_edges
from graphclust.data.validation import undirected
from graphclust.errors import InputError
from graphclust.ops.block_model import as_counts, information
from graphclust.ops.dense import unit_rows
from graphclust.ops.device import CPU, seeded
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.linkage import indicator
from graphclust.ops.reuse import reused
from graphclust.ops.sparse import Sparse
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.preprocessing import rules
from graphclust.preprocessing.stage import Estimator
from graphclust.preprocessing.structure import link_structure

FIRST_AXES, DECIDING_AXES, MOST_AXES, POWER_STEPS = 12, 24, 96, 15
NEGLIGIBLE = 0.05  # a learned weight below this is 0


class Reading(Estimator):
    """How edges are read. It is an estimator so that a model can save it."""

    by_neighbours: bool  # whether nodes are alike by whom they link to and from, and not by linking to each other
    weights: dict[str, float]  # of each kind. With a negative one, its links join opposites
    directed: list[str]  # the kinds whose direction counts

    @property
    def is_plain(self) -> bool:
        """Whether there is one kind of edge, which joins the members of a cluster."""
        return not self.by_neighbours and len(self.weights) < 2


def choose_reading(graph: Data) -> Reading:
    def choose() -> Reading:
        weights = {kind: graph.type_weights.get(kind, 1.0) for kind in graph.relations}
        directed = [kind for kind, links in graph.relations.items() if weights[kind] and _has_direction(graph, links)]
        if len(weights) < 2 and not directed:
            return Reading(by_neighbours=False, weights=weights, directed=[])
        with seeded(0, CPU):
            return _weighed(graph, Reading(by_neighbours=True, weights=weights, directed=directed))

    return reused(("reading", graph), choose)


def as_read(graph: Data, reading: Reading, with_features: bool = True) -> Data:
    """An ordinary graph: of the weighted kinds, or of nodes with like neighbours. Those alone are plain vectors."""

    def read() -> Data:
        kept = graph if with_features or not graph.has_features else graph.without_features()
        if reading.weights and not graph.relations:  # it has been read already
            return kept
        if reading.by_neighbours:
            profiles = Graph(None, link_profiles(graph, reading), ids=graph.ids)
            if not kept.has_features:
                return profiles
            kept = kept.replace(adjacency=as_edges(profiles).to_scipy())
        elif len(graph.relations) > 1:
            parts = (max(0, reading.weights.get(kind, 1)) * links for kind, links in graph.relations.items())
            kept = kept.replace(adjacency=undirected(sum(parts)))
        return kept.replace(relations={}) if kept.relations else kept

    return reused(("as read", graph, repr(vars(reading)), with_features and graph.has_features), read)


def kinds_of(graph: Data, reading: Reading) -> Iterator[tuple[str, sp.csr_array]]:
    """Each kind that counts, as numbers of edges. One that the graph lacks is empty."""
    relations = graph.relations or {"": graph.links()}
    if len(relations) == 1 >= len(reading.weights):  # a single kind's name does not matter
        relations = {next(iter(reading.weights), ""): next(iter(relations.values()))}
    if not relations.keys() & (reading.weights or [""]) and any(links.nnz for links in relations.values()):
        raise InputError(
            f"The model was fitted on edges of the kinds {', '.join(reading.weights)}, and these are of none. "
            "Give them a column `type`, or name their file's kind, as in dataset.edges.KIND=new.csv."
        )
    for kind, weight in (reading.weights or {"": 1.0}).items():
        if weight:
            links = relations.get(kind, sp.csr_array((graph.n_items,) * 2))
            yield kind, _damped(links if kind in reading.directed else undirected(links))


def _damped(links: sp.csr_array) -> sp.csr_array:
    """Amounts such as payments span orders of magnitude, and the few largest would be all that is seen."""
    weights = np.log1p(links.data / np.median(links.data[:: 1 + links.nnz // 10_000])) if links.nnz else links.data
    return as_counts(sp.csr_array((weights, links.indices, links.indptr), links.shape))


def both_ways(graph: Data, reading: Reading) -> list[sp.csr_array]:
    """The kinds as `ops.block_model` takes them."""
    kinds = kinds_of(graph, reading)
    return [way for kind, links in kinds for way in (links, links.T.tocsr())[: 1 + (kind in reading.directed)]]


def link_profiles(graph: Data, reading: Reading, most: int = MOST_AXES) -> Tensor:
    """Nodes x axes, on which nodes are close if they link to the same and are linked from the same, in each kind."""

    def embed() -> Tensor:
        if (
            most > DECIDING_AXES
            and (first := link_profiles(graph, reading, DECIDING_AXES)).shape[1] < 2 * DECIDING_AXES
        ):
            return first  # no kind had more to tell
        given = {kind: abs(graph.type_weights.get(kind, 1)) for kind in reading.weights}
        parts = [
            _singular_axes(links, most, kind in reading.directed) * given.get(kind, 1)
            for kind, links in kinds_of(graph, reading)
        ]
        if len(parts) > 1 or reading.directed:  # kinds that are too sparse alone may tell something together
            signed = (undirected(links) * graph.type_weights.get(kind, 1) for kind, links in kinds_of(graph, reading))
            parts.append(_singular_axes(sum(signed), most))
        return unit_rows(torch.cat([*parts, torch.full((graph.n_items, 1), 1e-6)], dim=1))

    return reused(("profiles", graph, most, *(kind for kind, weight in reading.weights.items() if weight)), embed)


def _singular_axes(links: sp.csr_array, most: int, directed: bool = False) -> Tensor:
    """The singular vectors that stand out from a rewired copy's, each as long as it stands out."""

    def spectrum(matrix: sp.csr_array, count: int) -> tuple[Tensor, Tensor]:
        doubled = Sparse.from_scipy(sp.block_array([[None, matrix], [matrix.T, None]], format="csr"))
        return leading_eigenvectors(doubled, min(count, links.shape[0]), tolerance=0.005)

    shuffled = np.random.default_rng(0).permutation(links.indices)
    chance = spectrum(sp.csr_array((links.data, shuffled, links.indptr), links.shape), 2)[0][-1]
    count, least = FIRST_AXES, chance * (1.02 + 2 / links.shape[0] ** (2 / 3))  # as the largest of chance varies
    while (found := spectrum(links, count))[0][-1] > least and count < most:
        count *= 2
    values, vectors = (part[..., : max(1, int((found[0] > least).sum()))] for part in found)
    lengths = (values**2 - chance**2).clamp(min=0).sqrt()
    # The first holds the degrees. Alone, it only tells those who send from those who receive.
    lengths[0] = lengths[1] if len(values) > 1 else chance / 3 * directed
    return torch.cat((vectors * lengths)[:, lengths > 0].chunk(2), dim=1)


def _has_direction(graph: Data, links: sp.csr_array) -> bool:
    """Whether edges point somewhere, and were not just written down once."""
    if graph.directed is not None:
        return graph.directed
    component = connected_components(links, connection="strong")[1]
    if np.mean(np.bincount(component)[component] > 1) < rules.IN_CYCLES:
        # Listing each edge from its earlier node also gives no cycles. But its paths are long, unlike those of layers.
        if not 1 < (steps := _longest_path(links)) <= rules.LAYERS:
            return False
        # Each step between layers gives one axis. Any more are communities, which run through the layers.
        lengths = _singular_axes(_damped(links), DECIDING_AXES, directed=True).norm(dim=0)
        return int((lengths > lengths.max() / 2).sum()) <= 2 * steps or link_structure(graph)[0] < rules.STRUCTURED
    one_way = sp.triu(links.sign() - links.sign().T, format="csr")
    scale = sp.diags_array(1 / np.sqrt((degrees := graph.degrees()) + degrees.mean() + 1e-9))
    one_way = (scale @ one_way @ scale).astype(np.float32)
    flipped = one_way.copy()
    flipped.data *= np.random.default_rng(0).choice([-1, 1], one_way.nnz)
    return _largest_flow(one_way) > rules.STRUCTURED * _largest_flow(flipped)


def _longest_path(links: sp.csr_array) -> int:
    """In edges, counted to one past `rules.LAYERS`."""
    reached = np.ones(links.shape[0], np.float32)
    for length in range(rules.LAYERS + 1):
        if not (reached := np.sign(links @ reached)).any():
            return length
    return rules.LAYERS + 1


def _largest_flow(upper: sp.csr_array) -> float:
    """About the largest singular value of the antisymmetric matrix with this upper triangle."""
    x = np.random.default_rng(0).standard_normal(upper.shape[0], np.float32)
    for _ in range(2 * POWER_STEPS):
        x /= np.linalg.norm(x) + 1e-30
        x = upper @ x - upper.T @ x
    return float(np.linalg.norm(x))


def _weighed(graph: Data, reading: Reading) -> Reading:
    """Cuts the nodes into pieces by all that the links tell, and sees how much of that is mere linking within."""
    profiles = link_profiles(graph, reading, DECIDING_AXES)
    if profiles.shape[1] == 1:
        return replace(reading, by_neighbours=False, directed=[])
    members = indicator(kmeans_labels(profiles, min(profiles.shape[1] // 2 + 1, rules.READING_PIECES), 3, 5000))
    flows: dict[str, Any] = {kind: (members.T @ links @ members).toarray() for kind, links in kinds_of(graph, reading)}
    volumes = np.sum([flow.sum(0) + flow.sum(1) for flow in flows.values()], axis=0)
    inward, told, communal = {}, 0.0, 0.0
    for kind, flow in flows.items():
        mutual = (flow + flow.T) / 2
        inward[kind] = (mutual.trace() - mutual.sum(0) @ volumes / volumes.sum()) / (mutual.sum() + 1e-30)
        count = 1 if kind in reading.directed else 0.5  # an undirected edge stands in its matrix twice
        told += information(flow * count)
        communal += information(mutual * count) * (inward[kind] > 0 and reading.weights[kind] > 0)
    strongest = max((abs(inward[kind]) for kind in inward.keys() - graph.type_weights), default=1) + 1e-30
    learned = {
        kind: round(float(value / strongest), 2) if abs(value) > NEGLIGIBLE * strongest else 0.0
        for kind, value in inward.items()
    }
    telling = told - communal > max((1 - rules.COMMUNAL) * told, rules.LEAST_TOLD * graph.n_items)
    if by_neighbours := bool(telling or graph.directed):  # each kind then counts for what it tells
        learned = {kind: -1.0 if value < 0 else 1.0 for kind, value in learned.items()}
    weights = (learned if len(learned) > 1 and (by_neighbours or max(learned.values()) > 0) else {}) | dict(
        graph.type_weights
    )
    return Reading(
        by_neighbours=by_neighbours, weights=reading.weights | weights, directed=reading.directed * by_neighbours
    )


def in_words(reading: Reading) -> str:
    said = "nodes are alike if they link to each other, whichever way"
    if reading.by_neighbours:
        said = "nodes are alike if they link to the same nodes" + " and are linked from the same" * bool(
            reading.directed
        )
    if len(reading.weights) > 1:
        each = (f"{kind or 'untyped'} {weight:g}" for kind, weight in reading.weights.items())
        said += f"; weights of the kinds: {', '.join(each)}"
    return f"links: {said}"
