"""The steps from reduced features to diffused ones."""

import torch
from torch import Tensor

from graphclust.data import Data, Graph
from graphclust.data.containers import is_vectors
from graphclust.data.convert import NEIGHBOURS, graph_links, on_manifold, similarity_graph, weighted_incidence
from graphclust.data.reduction import COMPONENTS, even_rows, reduced_features
from graphclust.ops.dense import matmul
from graphclust.ops.diffusion import (
    Walk,
    blend,
    diffuse,
    graph_walk,
    hypergraph_walk,
    neighbour_walk,
    strandedness,
)
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse
from graphclust.ops.svd import principal_axes

RESTART = 0.035
# The share of steps that go to similar items grows with the share of items that the graph leaves stranded.
# Below the least, it does not pay for the search.
LEAST_SIMILARITY_SHARE, MOST_SIMILARITY_SHARE = 0.02, 0.35
# Walks among similar items mix quickly, so they restart sooner.
SIMILARITY_RESTART = 0.15
# Except among plain measurements, whose neighbours are so near that a walk needs longer to cross a cluster.
MANIFOLD_RESTART = 0.4
OWN_SHARE = 0.3  # of an item's own features, put back after diffusion
SHARPENING_FLOOR = 3.0  # times the mean roughness; the higher, the gentler the damping


def structure_walk(data: Data, learned: Learned) -> Walk:
    """The random walk on the data's own edges or groups."""

    def make(learned: Learned) -> Walk:
        if isinstance(data, Graph):
            return graph_walk(graph_links(data, learned))
        return hypergraph_walk(Sparse.from_scipy(weighted_incidence(data), learned.device))

    return learned.shared(("walk", data), make)


def similarity_share(data: Data, learned: Learned, given: float | None = None) -> float:
    """The share of a walk's steps that go to items with similar features, and not along the structure."""

    def measure(learned: Learned) -> float:
        stranded = learned.recall(
            "stranded", lambda: strandedness(structure_walk(data, learned), data.n_items, learned.device)
        )
        share = min(2 * float(stranded), MOST_SIMILARITY_SHARE)
        return share if share >= LEAST_SIMILARITY_SHARE else 0.0

    if is_vectors(data):
        return 1.0
    return learned.shared(("share", data), measure) if given is None else given


def mixed_walk(data: Data, learned: Learned, components: int, neighbours: int, share: float) -> Walk:
    return blend(
        lambda: structure_walk(data, learned),
        lambda: neighbour_walk(similarity_graph(data, learned, neighbours, components)),
        share,
    )


def diffused_features(
    data: Data,
    learned: Learned,
    components: int = COMPONENTS,
    neighbours: int = NEIGHBOURS,
    restart: float = RESTART,
    share: float | None = None,
) -> Tensor:
    """The reduced features after personalised PageRank on `mixed_walk`."""

    def run(learned: Learned) -> Tensor:
        taken = similarity_share(data, learned, share)
        walk = mixed_walk(data, learned, components, neighbours, taken)
        own = reduced_features(data, learned, components)
        chance = (
            restart * MANIFOLD_RESTART if on_manifold(data, learned) else min(1.0, restart + taken * SIMILARITY_RESTART)
        )
        # Diffusion shrinks rows unequally, so they are made even before a little of the item is put back.
        diffused = even_rows(diffuse(walk, own, chance), learned, "diffused")
        return diffused if is_vectors(data) else diffused.add_(own, alpha=OWN_SHARE)

    return learned.shared(("diffused", data, components, neighbours, restart, share), run)


def leading(x: Tensor, rank: int, learned: Learned) -> Tensor:
    """`x` on its `rank` leading axes, centred, with even rows."""
    width = x.shape[1]
    mean = learned.recall("leading_mean", lambda: x.mean(0))
    axes = learned.recall("leading_axes", lambda: principal_axes(x, rank, mean)[1])
    return even_rows(matmul(x, axes, -mean @ axes), learned, "leading", width)


def sharpened(x: Tensor, walk: Walk, learned: Learned, width: int) -> Tensor:
    """`x` with the directions damped in which items differ most from their neighbours."""

    def damping() -> Tensor:
        differences = walk(x).sub_(x)
        roughness, directions = torch.linalg.eigh(matmul(differences.T, differences).double())
        factors = (roughness / roughness.mean().clamp(min=1e-30) + SHARPENING_FLOOR).rsqrt()
        return (directions * factors @ directions.T).float()

    return even_rows(matmul(x, learned.recall("damping", damping)), learned, "sharpened", width)
