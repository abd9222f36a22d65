"""AHCKA: Attributed Hypergraph Clustering via K-Nearest Neighbor Augmentation (Li, Yang, Shi; SIGMOD 2023).

T = ½ W + ½ K                               W walks over hyperedges, and K over the features' cosine kNN graph
Q ← QR(T Q)                                 from [1 ‖ Y], where Y is a partition's indicator with unit columns
score = 1 − tr(Yᵀ Σ_{l=0..3} 0.2 · 0.8^l T^l Y) / k
labels = the rounding of Q with the lowest score
"""

from typing import Any, ClassVar

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.data import Data
from graphclust.models.base import Presets
from graphclust.models.hypergraph_model import OnHyperedges
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import scale_rows, squared_norms, unit_rows
from graphclust.ops.diffusion import Walk, hypergraph_walk
from graphclust.ops.knn import nearest_neighbours
from graphclust.ops.sparse import Sparse, inverse
from graphclust.parameters import Share, Size

RESTART, SCORED_HOPS, START_STEPS = 0.2, 3, 25
ROUND_EVERY, ROUNDING_STEPS, SETTLED = 5, 50, 0.005


def indicator(scores: Tensor) -> Tensor:
    """Each row's argmax, in columns of length 1."""
    return unit_rows(torch.zeros_like(scores).scatter_(1, scores.argmax(1, keepdim=True), 1).T).T


def conductance(walk: Walk, y: Tensor) -> float:
    """The share of short walks that leave their cluster."""
    reached = y
    for _ in range(SCORED_HOPS):
        reached = walk(reached).mul_(1 - RESTART).add_(y)
    return 1 - RESTART * float((y * reached).sum()) / y.shape[1]


def rounded(vectors: Tensor) -> Tensor:
    """The vectors in unit rows, rotated as near to a partition as alternation gets them."""
    rotated = vectors = unit_rows(vectors)
    for _ in range(ROUNDING_STEPS):
        left, _, right = torch.linalg.svd(vectors.T @ indicator(rotated))
        before, rotated = rotated, vectors @ (left @ right)
        if torch.equal(before.argmax(1), rotated.argmax(1)):
            break
    return rotated


class AHCKA(OnHyperedges):
    """AHCKA: clusters by the eigenvectors of a random walk over hyperedges and similar items.

    Nothing is trained.

    Parameters
    ----------
    n_similar
        The number of most similar items that a walk can step to.
    neighbour_share
        The share of the steps that go to a similar item, and not through a hyperedge.
    steps
        The most iterations of the search for eigenvectors.
    edge_weight
        It has no effect, since these walks have no self-loops.
    """

    n_similar: Size = 30
    neighbour_share: Share = 0.8
    steps: Size = 200

    citation = (
        "Yiran Li, Renchi Yang, Jieming Shi. Efficient and Effective Attributed Hypergraph Clustering via K-Nearest "
        "Neighbor Augmentation. SIGMOD 2023."
    )
    presets: ClassVar[Presets] = {"ahcka_paper": {"features": "raw", "n_similar": 10, "neighbour_share": 0.5}}
    search_space: ClassVar[dict[str, Any]] = {"neighbour_share": [0.5, 0.8, 1.0], "n_similar": [10, 30]}

    def idle_parameters(self) -> dict[str, str]:
        return super().idle_parameters() | {"edge_weight": "on AHCKA, whose walks have no self-loops"}

    def walk(self, inputs: Any) -> Walk:
        """T. A node in no hyperedge uses K alone."""
        x, over_hyperedges = inputs.x, hypergraph_walk(inputs.links)
        found, distances = nearest_neighbours(scale_rows(x, inverse(squared_norms(x)).sqrt()), self.n_similar)
        chosen = Sparse.from_table(found, (1 - distances / 2).clamp(min=1e-6), len(x))
        share = torch.where(inputs.links.row_sums() > 0, self.neighbour_share, 1.0)[:, None]
        scale = share * inverse(chosen.row_sums() + chosen.T.row_sums())[:, None]
        return lambda q: (1 - share) * over_hyperedges(q) + scale * (chosen @ q + chosen.T @ q)

    def cluster(self, data: Data, run: Run) -> Answer:
        inputs = self.trusted_inputs(data, run)
        walk, over_hyperedges = self.walk(inputs), hypergraph_walk(inputs.links)
        hubs = inputs.links.pattern.offsets.diff().argsort(descending=True, stable=True)[: run.k]
        best = start = over_hyperedges(torch.zeros(len(inputs), run.k, device=run.device).scatter_(0, hubs[None], 1))
        for _ in range(START_STEPS):
            best = over_hyperedges(best).mul_(1 - RESTART).add_(start)
        best = unit_rows(best)
        q, scores = unit_rows(F.pad(indicator(best), (1, 0), value=1).T).T, [conductance(walk, indicator(best))]
        for step in range(1, self.steps + 1):
            before, q = q, torch.linalg.qr(walk(q)).Q
            if step % ROUND_EVERY == 0:
                scores.append(conductance(walk, indicator(candidate := rounded(q[:, -run.k :]))))
                best = candidate if scores[-1] <= min(scores) else best
                rising = len(scores) > 3 and scores[-1] > scores[-2] > scores[-3]
                if rising or (q.shape == before.shape and (q.abs() - before.abs()).norm() < SETTLED * q.norm()):
                    break
        return Answer(best, (5 * best).softmax(1))
