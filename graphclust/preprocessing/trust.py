"""Decides without labels whether to believe the structure, the features or both, and how far to diffuse."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import torch
from torch import Tensor

from graphclust.data import Data, Graph, Hypergraph, Interactions
from graphclust.data.convert import as_points, as_walk
from graphclust.data.validation import like_counts
from graphclust.errors import InputError
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.device import seeded
from graphclust.ops.diffusion import Walk
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.reduction import leading_axes
from graphclust.ops.sparse import Sparse
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.parameters import Size
from graphclust.preprocessing.diffusion import RESTART
from graphclust.preprocessing.stage import Stage

Trust: TypeAlias = Literal["auto", "both", "features", "structure"]

SHUFFLES, TESTED_AXES = 16, 12
LEANING, SIGNIFICANT, CERTAIN = 3.0, 4.5, 15.0  # standard deviations
DEPENDENT, STRONGLY_DEPENDENT, STRUCTURED = 1.4, 2.0, 1.1  # ratios to what shuffled data gives
AMPLE_SUPPORT, ABUNDANT_SUPPORT, SHALLOWEST_RESTART = 0.5, 5.0, 0.4


class Evidence(NamedTuple):
    """A ratio of 0 was not measured, because the decision did not need it."""

    agreement: float  # how much more often than by chance a step stays in a cluster of the features
    significance: float  # the agreement, in standard deviations of chance
    support: float  # the agreement times the mean degree: neighbours count if they are many or agree often
    dependence: float = 0.0  # how much neighbours' features tell of each other in any way, over chance
    communities: float = 0.0  # the structure's leading eigenvalues over a rewired copy's

    @property
    def believes(self) -> Trust:
        # Neighbours that are strongly related, but hardly alike, mean a structure about something else.
        if self.significance > np.clip(3 * self.dependence, SIGNIFICANT, CERTAIN):
            return "both"
        # Weak features that lean the way of a structure with communities are worth keeping.
        if self.significance > LEANING and self.dependence < STRONGLY_DEPENDENT and self.communities > STRUCTURED:
            return "both"
        # If the two are unrelated, one is noise: the structure, unless it has communities of its own.
        return "structure" if self.dependence < DEPENDENT and self.communities > STRUCTURED else "features"

    @property
    def restart(self) -> float:
        """Little support means weak features if the structure has communities, and else a weak structure."""
        if self.support > ABUNDANT_SUPPORT:
            return 4 * RESTART  # a few steps already reach a whole cluster
        if self.communities > STRUCTURED:
            return RESTART
        return max(RESTART, round(SHALLOWEST_RESTART * (1 - max(0, self.support) / AMPLE_SUPPORT), 3))


class SignalChoice(Stage):
    """The part of the data to cluster by, as a container. `choices_` has what to `trust`, a `restart`, and why."""

    n_clusters: Size
    trust: Trust = "auto"

    costly = True

    def _fit(self, data: Data, *more: Any) -> Data:
        choices: dict[str, Any] = {"trust": "features" if data.is_vectors else "structure", "restart": RESTART}
        self.choices_, features = choices, data.own_features()
        if features is not None and not data.is_vectors:
            evidence = weigh(data, self.n_clusters, self.place)
            choices |= evidence._asdict() | {"trust": evidence.believes if self.trust == "auto" else self.trust}
            if choices["trust"] == "both":
                choices["restart"] = evidence.restart
        elif self.trust in ("features", "structure") and self.trust != choices["trust"]:
            raise InputError(f"trust={self.trust}, but the data has no {self.trust}.")
        # Similar bags of words are a noisy graph, which bears little diffusion.
        if choices["trust"] == "features" and like_counts(features):
            choices["restart"] = SHALLOWEST_RESTART
        if choices["trust"] != "structure" or data.objects:
            return self._transform(data)
        choices["similarity_share"] = 0.0
        # The structure's eigenvectors stand in for features: the first k as they are, and 2k by their strength.
        k, edges = self.n_clusters, data.edges()
        values, vectors = leading_eigenvectors(Sparse.from_scipy(edges, self.place), 2 * k)
        return Graph(
            edges, torch.cat([unit_rows(vectors[:, :k]), 0.7 * unit_rows(vectors * values.clamp(min=0) ** 2)], 1)
        )

    def _transform(self, data: Data) -> Data:
        if self.choices_["trust"] != "structure":
            return data if self.choices_["trust"] == "both" else data.without_links()
        if not data.objects:
            raise InputError("These clusters rest on the structure alone, so new items cannot be placed.")
        # An interaction's objects serve as its features.
        return Interactions({kind: group.incidence for kind, group in data.objects.items()})


def weigh(data: Data, k: int, device: torch.device) -> Evidence:
    """The evidence, for data that has both structure and features. It depends on no seed."""
    with seeded(0, device):
        # Where an interaction's objects count among its features, the structure would be tested against itself.
        with_ids = data.objects and like_counts(data.own_features())
        described = Hypergraph(np.zeros((data.n_items, 1)), data.own_features()) if with_ids else data
        walk, x = as_walk(data, device), leading_axes(as_points(described, device=device)[0], 4 * k)[0]
        members = torch.nn.functional.one_hot(squared_distances(x, kmeans(x, k)).argmin(1), k).float()
        stays = _with_shuffles(walk, members).diagonal(dim1=1, dim2=2).sum(1)
        agreement = float(stays[0] - stays[1:].mean())
        degrees = data.degrees()
        support = agreement * float(degrees.sum() / max(1, np.count_nonzero(degrees)))
        evidence = Evidence(agreement, agreement / max(float(stays[1:].std()), 1e-6), support)
        if evidence.significance <= CERTAIN:
            cross = _with_shuffles(walk, unit_rows(x[:, :TESTED_AXES].T).T)
            sizes = (cross - cross[1:].mean(0)).flatten(1).norm(dim=1)
            evidence = evidence._replace(dependence=float(sizes[0] / sizes[1:].mean().clamp(min=1e-30)))
        if evidence.believes != "both" or evidence.support < AMPLE_SUPPORT:
            evidence = evidence._replace(communities=_communities(data, k, device))
        return evidence


def _with_shuffles(walk: Walk, x: Tensor) -> Tensor:
    """Xᵀ P X / n for centred `x`, and then for copies with shuffled rows."""
    x = x - x.mean(0)
    copies = (x[torch.randperm(len(x), device=x.device)] if shuffle else x for shuffle in range(SHUFFLES + 1))
    return torch.stack([matmul(copy.T, walk(copy)) for copy in copies]) / len(x)


def _communities(data: Data, k: int, device: torch.device) -> float:
    real, chance = (
        leading_eigenvectors(Sparse.from_scipy(copy.edges(), device), max(2, k), tolerance=0.02)[0][1:].mean()
        for copy in (data, data.rewired(np.random.default_rng(0)))
    )
    return float(real / chance.clamp(min=1e-6))
