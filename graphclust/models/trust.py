"""Decides without labels whether to believe the structure, the features or both, and how far to diffuse."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data, Graph, Hypergraph, Interactions
from graphclust.data.containers import is_vectors
from graphclust.data.convert import graph_links
from graphclust.data.reduction import incidence_of, like_counts, own_feature_names, own_features, reduced_features
from graphclust.errors import InputError
from graphclust.models.features import RESTART, leading, structure_walk
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.device import seeded
from graphclust.ops.diffusion import Walk
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.learned import Learned
from graphclust.ops.spectrum import leading_eigenvectors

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


def trusted(data: Data, k: int, learned: Learned, trust: Trust = "auto") -> tuple[Data, dict[str, Any]]:
    """The part of the data to use, and the choices: what to `trust`, the diffusion's `restart`, the evidence."""
    part, choices = learned.shared(("trusted", data, k, trust), lambda own: _choose(data, k, own, trust))
    return part, dict(choices)


def _choose(data: Data, k: int, learned: Learned, trust: Trust) -> tuple[Data, dict[str, Any]]:
    choices: dict[str, Any] = {"trust": "features" if is_vectors(data) else "structure", "restart": RESTART}
    features = own_features(data)
    if learned.recall("has_both", lambda: torch.tensor(features is not None and not is_vectors(data))):
        found = learned.recall("evidence", lambda: torch.tensor(weigh(data, k, learned.device)))
        evidence = Evidence(*found.tolist())
        choices |= evidence._asdict() | {"trust": evidence.believes if trust == "auto" else trust}
        if choices["trust"] == "both":
            return data, choices | {"restart": evidence.restart}
    elif trust in ("features", "structure") and trust != choices["trust"]:
        raise InputError(f"trust={trust}, but the data has no {trust}.")
    if choices["trust"] == "features":
        # Similar bags of words are a noisy graph, which bears little diffusion.
        if learned.recall("wordy", lambda: torch.tensor(features is not None and like_counts(features))):
            choices["restart"] = SHALLOWEST_RESTART
        return data if is_vectors(data) else Graph(None, features, feature_names=own_feature_names(data)), choices
    if isinstance(data, Interactions):  # its objects serve as its features
        return Interactions({kind: group.incidence for kind, group in data.objects.items()}), choices
    if not learned.fitting:
        raise InputError("These clusters rest on the structure alone, so new items cannot be placed.")
    links = graph_links(data, learned)
    # The structure's eigenvectors stand in for features: the first k as they are, and 2k by their strength.
    values, vectors = leading_eigenvectors(links, 2 * k)
    described = torch.cat([unit_rows(vectors[:, :k]), 0.7 * unit_rows(vectors * values.clamp(min=0) ** 2)], dim=1)
    return Graph(links.to_scipy(), described), choices | {"similarity_share": 0.0}


def weigh(data: Data, k: int, device: torch.device) -> Evidence:
    """The evidence, for data that has both structure and features. It depends on no seed."""
    with seeded(0, device):
        learned, features = Learned(device), own_features(data)
        # Where an interaction's objects count among its features, the structure would be tested against itself.
        with_ids = isinstance(data, Interactions) and features is not None and like_counts(features)
        described = Hypergraph(np.zeros((data.n_items, 1)), features) if with_ids else data
        walk, x = structure_walk(data, learned), leading(reduced_features(described, learned), 4 * k, learned)
        members = torch.nn.functional.one_hot(squared_distances(x, kmeans(x, k)).argmin(1), k).float()
        stays = _with_shuffles(walk, members).diagonal(dim1=1, dim2=2).sum(1)
        agreement = float(stays[0] - stays[1:].mean())
        evidence = Evidence(agreement, agreement / max(float(stays[1:].std()), 1e-6), agreement * _mean_degree(data))
        if evidence.significance <= CERTAIN:
            cross = _with_shuffles(walk, unit_rows(x[:, :TESTED_AXES].T).T)
            sizes = (cross - cross[1:].mean(0)).flatten(1).norm(dim=1)
            evidence = evidence._replace(dependence=float(sizes[0] / sizes[1:].mean().clamp(min=1e-30)))
        if evidence.believes != "both" or evidence.support < AMPLE_SUPPORT:
            evidence = evidence._replace(communities=_communities(data, k, learned))
        return evidence


def _mean_degree(data: Data) -> float:
    """How many others an item that is not isolated is joined to."""
    if isinstance(data, Graph):
        degrees = np.diff(sp.csr_array(data.adjacency).indptr)
    else:
        incidence = incidence_of(data)
        degrees = incidence @ (incidence.sum(0) - 1)
    return float(degrees.sum() / max(1, np.count_nonzero(degrees)))


def _with_shuffles(walk: Walk, x: Tensor) -> Tensor:
    """Xᵀ P X / n for centred `x`, and then for copies with shuffled rows."""
    x = x - x.mean(0)
    copies = (x[torch.randperm(len(x), device=x.device)] if shuffle else x for shuffle in range(SHUFFLES + 1))
    return torch.stack([matmul(copy.T, walk(copy)) for copy in copies]) / len(x)


def _communities(data: Data, k: int, learned: Learned) -> float:
    real, chance = (
        leading_eigenvectors(graph_links(copy, learned), max(2, k), tolerance=0.02)[0][1:].mean()
        for copy in (data, _rewired(data))
    )
    return float(real / chance.clamp(min=1e-6))


def _rewired(data: Data) -> Data:
    """Random structure in which every item keeps its degree, and every group its size."""
    rng = np.random.default_rng(0)
    if isinstance(data, Graph):
        edges = sp.triu(data.adjacency)
        ends = rng.permutation(np.concatenate(edges.coords)).reshape(2, -1)
        return Graph(sp.coo_array((edges.data, ends), shape=edges.shape))
    parts = [data.incidence] if isinstance(data, Hypergraph) else [group.incidence for group in data.objects.values()]
    shuffled = [sp.csr_array((part.data, rng.permutation(part.indices), part.indptr), part.shape) for part in parts]
    return Hypergraph(sp.hstack(shuffled), weights=data.weights if isinstance(data, Hypergraph) else None)
