"""Finds clusters that are beyond doubt, whatever their sizes, shapes and number.

k-means halves a large cluster sooner than it parts two small ones, and modularity does the same. So the items
are cut into small pieces, which are joined again, most tightly linked first, except across a real border.
"""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from scipy.sparse.csgraph import connected_components
from scipy.special import xlogy
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_edges, as_points, compared, distinct_items
from graphclust.data.validation import like_counts
from graphclust.metrics.supervised import score
from graphclust.ops.block_model import as_counts
from graphclust.ops.communities import Communities
from graphclust.ops.dense import matmul
from graphclust.ops.device import CPU, seeded
from graphclust.ops.discriminant import discriminant
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.linkage import flow_between, members_of, merges, renumbered
from graphclust.ops.louvain import moved
from graphclust.ops.reuse import reused
from graphclust.preprocessing import rules
from graphclust.preprocessing.structure import has_feature_structure
from graphclust.preprocessing.trust import TESTED_AXES, neighbour_agreement

BANDS = 8  # between two clusters' means, in which the density is counted
SPARE_PIECES = 20
MOST_PIECES = 5000  # their flows are a dense matrix


def communities(data: Data) -> Communities:
    return reused(("communities", data), lambda: Communities(as_edges(data).to_scipy()))


def cores(adjacency: sp.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each node's connected component, and whether that is large enough to be a cluster."""
    component = connected_components(adjacency, connection="strong")[1]  # which spares transposing it
    return component, np.bincount(component)[component] >= rules.SMALLEST


def cores_of(data: Data) -> tuple[np.ndarray, np.ndarray]:
    return reused(("cores", data), lambda: cores(data.edges()))


def clear_communities(data: Data) -> np.ndarray | None:
    """The blocks of the links, if two searches find the same. Nodes of tiny components get -1."""

    def search() -> np.ndarray | None:
        adjacency = data.edges()
        core = cores_of(data)[1]
        if not core.any():
            return None
        graph, search = adjacency if core.all() else adjacency[core][:, core], communities(data)

        def blocks_from(seed: int) -> np.ndarray | None:
            labels = search(seed)
            for _ in range(2 if search.large else 1):  # its pieces are rougher
                if (pieces := renumbered(search.pieces(labels, seed)[core])).max() >= MOST_PIECES:
                    return None
                labels = np.zeros(data.n_items, int)
                labels[core] = 1 + settled(blocks(pieces, graph), graph)
            return labels[core] - 1

        found: list[Any] = search.each(blocks_from, range(2))
        if any(labels is None for labels in found):
            return None
        labels = np.full(data.n_items, -1)
        labels[core] = found[0]
        return labels if found[0].max() and score(*found)["ari"] > rules.REPRODUCED else None

    return reused(("clear communities", data), search)


def clear_clusters(data: Data, k: int | None, x: Tensor | None = None, device: torch.device = CPU) -> np.ndarray | None:
    """Each item's cluster, if exactly `k` (or, for None, at least two) are beyond doubt.

    Plain vectors are judged by their density, and other data by its links. `x` is an embedding of the latter.
    """
    with seeded(0, device):
        if data.is_vectors:
            x = compared(data, *as_points(data, device=device))
            graph = as_edges(data, device=device).to_scipy().tocoo()
            labels = _clear_modes(data, k, x, graph)
        elif data.has_features:
            labels = _clear_blocks(data, k, x, device) if data.n_items <= rules.SAMPLE else None
        else:
            labels = clear_communities(data)
    if labels is None or labels.max() + 1 != (k or max(2, labels.max() + 1)):
        return None
    if not data.is_vectors:
        labels = with_strays(labels, data.edges())
    if x is not None and data.has_features:
        graph = graph if data.is_vectors else data.edges().tocoo()
        # Neither pieces nor links end exactly at the borders, so a discriminant places the items that lie there.
        weights = discriminant(x, torch.from_numpy(labels).to(device), int(labels.max()) + 1, 0.01)
        near = graph.data >= 1 if data.is_vectors else True  # among vectors, mutual neighbours
        border = np.unique(graph.row[near & (labels[graph.row] != labels[graph.col])])
        placed = labels.copy()
        placed[border] = matmul(x[torch.from_numpy(border)], weights[:-1], weights[-1]).argmax(1).cpu().numpy()
        # Beside links, features that would move many items know less of the borders than the links do.
        sound = data.is_vectors or np.mean(placed != labels) < rules.MISPLACED
        labels = placed if sound and len(np.unique(placed)) > labels.max() else labels
    return labels


def _pieces(x: Tensor, k: int) -> np.ndarray:
    return kmeans_labels(x, 2 * k + SPARE_PIECES, 1, 1000, 10)


def _clear_modes(data: Data, k: int | None, x: Tensor, graph: sp.coo_array) -> np.ndarray | None:
    pieces = communities(data)(0, 2.0) if k is None else _pieces(x, k)
    # A piece may reach across a narrow gap, and must not part equal rows.
    inside = pieces[graph.row] == pieces[graph.col]
    pieces = cores(sp.csr_array((graph.data[inside], (graph.row[inside], graph.col[inside])), graph.shape))[0]
    first, position = distinct_items(data)
    if (pieces := renumbered(pieces[first][position])).max() >= MOST_PIECES:
        return None
    sizes = np.bincount(labels := modes(pieces, graph, x.cpu().numpy()))
    if len(sizes) != (k or len(sizes)) or len(sizes) < 2:
        return None
    if like_counts(data.own_features()) and sizes.max() > sizes.sum() / 2 and k is None:
        return None  # islands of near-copies among texts
    if k is None and any(c.kind == "levels" for c in data.columns) and sizes.max() > rules.UNEVEN_LEVELS * sizes.min():
        return None  # each combination of categories is an island
    # Gaps are all that there is to go by in a plane. In more dimensions, a part may hold clusters that touch.
    largest = (data.take(np.flatnonzero(labels == part)) for part in np.argsort(-sizes)[:3])
    return labels if len(data.feature_names) <= 2 or not any(map(has_feature_structure, largest)) else None


def _clear_blocks(data: Data, k: int | None, x: Tensor | None, device: torch.device) -> np.ndarray | None:
    """Beside features, links only decide alone if they reach nearly every item, and most stay in their block."""

    def sealed(labels: np.ndarray) -> bool:
        return bool(graph.data @ (labels[graph.row] != labels[graph.col]) < rules.LEAKY * graph.data.sum())

    if np.mean(np.diff(data.links().indptr) == 0) > rules.STRAYS:
        return None
    graph = data.edges().tocoo()
    if k and x is not None:  # real links tell nearly all of k-means' pieces apart, which spares the search
        rough = blocks(_pieces(x, k), data.edges())
        if rough.max() > k + 1 or not sealed(rough):
            return None
    labels = clear_communities(data)
    if labels is None or np.mean(labels < 0) > rules.STRAYS or not sealed(labels):
        return None
    # Sparse links may look like one block where, together with the features, they show several.
    largest = data.take(np.flatnonzero(labels == np.bincount(labels[labels >= 0]).argmax()))
    tested = largest.feature_layout()["own"] and largest.n_items > TESTED_AXES
    return None if tested and neighbour_agreement(largest, device)["alike"] > 2 * rules.SIGNIFICANT else labels


def blocks(pieces: np.ndarray, graph: sp.csr_array) -> np.ndarray:
    """Parts stay apart if a degree-corrected block model of their links saves more nats than naming them costs."""
    flow, sizes = flow_between(pieces, as_counts(graph)) / 2, np.bincount(pieces)
    volumes = flow.sum(1)

    def stay_apart(parts: list[list[int]]) -> bool:
        members = np.concatenate(parts)
        starts = np.cumsum([0, *map(len, parts[:-1])])
        among = np.add.reduceat(np.add.reduceat(flow[np.ix_(members, members)], starts), starts, axis=1)
        counts, shares = (np.add.reduceat(values[members], starts) for values in (sizes, volumes))
        if among.trace() >= among.sum() * (1 - 1e-9):
            return True
        chance = np.square(shares / shares.sum()) + 1e-300
        seen, chance = np.append(among.diagonal(), among.sum() - among.trace()), np.append(chance, 1 - chance.sum())
        saved = xlogy(seen, seen / (among.sum() * chance.clip(1e-300))).sum()
        return bool(saved > -xlogy(counts, counts / counts.sum()).sum() + len(parts) * np.log(counts.sum()) / 2)

    tree = {piece: [[piece]] for piece in range(len(flow))}
    for kept, absorbed in merges(flow.copy()):
        parts = tree[kept] + tree.pop(absorbed)
        tree[kept] = parts if stay_apart(parts) else [[piece for part in parts for piece in part]]
    owners = np.empty(len(flow), int)
    for number, part in enumerate(tree.popitem()[1]):
        owners[part] = number
    return owners[pieces]


def modes(pieces: np.ndarray, graph: sp.coo_array, x: np.ndarray) -> np.ndarray:
    """Parts stay apart if few nearest neighbours join them, and a gap lies between them."""
    flow, owners = flow_between(pieces, graph), np.arange(pieces.max() + 1)
    rows = members_of(pieces)
    sizes, volumes = np.bincount(pieces), flow.sum(1) + 1e-9
    untested = flow / np.outer(volumes, volumes) * (1 - np.eye(len(flow)))
    bounds = untested.max(1)  # each pair is at most the bound of one of its rows
    while bounds[a := int(bounds.argmax())] > 0:
        if untested[a, b := int(untested[a].argmax())] < bounds[a]:
            bounds[a] = untested[a, b]
            continue
        a, b = pair = sorted([a, b])
        untested[a, b] = untested[b, a] = 0
        sound = sizes[pair].min() >= rules.SMALLEST and (flow[pair, pair] >= (1 - rules.LEAKY) * volumes[pair]).all()
        if sound and _has_gap(x[rows[a]], x[rows[b]], flow[a, b] < rules.BRIDGE):
            continue
        rows[a], owners[owners == b] = np.append(rows[a], rows[b]), a
        for totals in (flow, flow.T, sizes, volumes):
            totals[a] += totals[b]
        flow[b] = flow[:, b] = untested[b] = untested[:, b] = 0
        untested[a] = untested[:, a] = flow[a] / volumes / volumes[a]  # a larger part gives each test more to go by
        untested[a, a] = 0
        bounds[a] = untested[a].max()
    return renumbered(owners[pieces])


def _has_gap(left: np.ndarray, right: np.ndarray, hardly_joined: bool) -> bool:
    """Whether the density along the line between the means has a valley, or the parts curve round each other."""
    origin, axis = left.mean(0), right.mean(0) - left.mean(0)
    sides = [(part - origin) @ axis / (axis @ axis + 1e-30) for part in (left, right)]
    if hardly_joined and np.quantile(sides[0], 0.9) > np.quantile(sides[1], 0.1):
        return True
    along, middles = np.unique(np.concatenate(sides)), np.arange(BANDS + 1) / BANDS
    counts = np.searchsorted(along, middles + 1 / BANDS) - np.searchsorted(along, middles - 1 / BANDS)
    peaks = np.minimum(np.maximum.accumulate(counts), np.maximum.accumulate(counts[::-1])[::-1])
    least = (rules.VALLEY_SIGNIFICANCE - hardly_joined) * np.sqrt(peaks + counts)
    return bool(((counts < rules.VALLEY * peaks) & (peaks - counts > least)).any())


def settled(labels: np.ndarray, adjacency: sp.csr_array, rounds: int = 3) -> np.ndarray:
    """Moves items to the cluster that most of their links, beyond half of chance, lead to."""
    degrees = adjacency.sum(1, dtype=float)
    return moved(adjacency, degrees / np.sqrt(2 * degrees.sum() + 1e-30), labels, np.random.default_rng(0), rounds)


def with_strays(labels: np.ndarray, adjacency: sp.csr_array) -> np.ndarray:
    """Gives the nodes marked -1, whose links say nothing, to the cluster with the most nodes of the fewest links."""
    degrees, known = np.diff(adjacency.indptr), labels >= 0
    return np.where(known, labels, np.bincount(labels[known & (degrees == degrees[known].min())]).argmax())
