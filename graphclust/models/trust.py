"""Decides without labels whether to believe the structure, the features or both."""

from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data, Graph, Hypergraph, Interactions
from graphclust.data.convert import graph_links, is_vectors
from graphclust.data.reduction import incidence_of, own_features, reduced_features
from graphclust.errors import InputError
from graphclust.models.features import RESTART, leading, structure_walk
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.diffusion import Walk
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse
from graphclust.ops.spectrum import leading_eigenvectors

Trust: TypeAlias = Literal["auto", "both", "features", "structure"]

SM, SP = 2, 1
SHUFFLES, TESTED_AXES = 16, 12
SIGNIFICANT = 4.5  # standard deviations
DEPENDENT, STRUCTURED = 1.4, 1.1  # ratios to what shuffled data gives


class Evidence(NamedTuple):
    agreement: float  # how much more often than by chance a step stays in a cluster of the features
    significance: float  # the agreement, in standard deviations of chance
    dependence: float  # how much neighbours' features tell of each other in any way, over chance
    communities: float  # the structure's leading eigenvalues over a rewired copy's; 0 if not needed

    @property
    def believes(self) -> str:
        """`both`, `features` or `structure`."""
        if self.significance > SIGNIFICANT:
            return "both"
        # Neighbours that are related but unlike mean that the structure is about something else. If the
        # two are unrelated, one is noise, and it is the structure unless that has communities of its own.
        return "structure" if self.dependence < DEPENDENT and self.communities > STRUCTURED else "features"


def trusted(data: Data, k: int, learned: Learned, trust: Trust = "auto") -> tuple[Data, dict[str, Any]]:
    """The part of the data to use, and the choices: what to `trust`, the diffusion's `restart`, the evidence."""
    choices: dict[str, Any] = {"trust": "features" if is_vectors(data) else "structure", "restart": RESTART}
    if is_vectors(data) or (isinstance(data, Interactions) and own_features(data) is None):
        return data, choices
    if own_features(data) is not None:
        evidence = Evidence(
            *learned.recall("evidence", lambda: torch.tensor(weigh(data, k, learned.device))).tolist()
        )
        choices |= evidence._asdict() | {"trust": evidence.believes if trust == "auto" else trust}
    if choices["trust"] == "features":
        return Graph(None, own_features(data)), choices
    if choices["trust"] == "structure":
        if not learned.fitting:
            raise InputError("These clusters rest on the structure alone, so new items cannot be placed.")
        return _described_by_structure(data, k, learned), choices
    # Neighbours outweigh an item's own features when they are many, or agree often.
    support = evidence.agreement * float(learned.recall("degree", lambda: torch.tensor(mean_degree(data))))
    return data, choices | {"restart": max(RESTART, round(0.4 - 0.7 * support, 3))}


def _described_by_structure(data: Data, k: int, learned: Learned) -> Data:
    """`data` with its structure's leading eigenvectors as its features."""
    values, vectors = leading_eigenvectors(graph_links(data, learned), SM * k)
    features = unit_rows(vectors * values.clamp(min=0) ** SP)
    if isinstance(data, Graph):
        return Graph(data.adjacency, features)
    return Hypergraph(
        incidence_of(data), features, weights=data.weights if isinstance(data, Hypergraph) else None
    )


def weigh(data: Data, k: int, device: torch.device) -> Evidence:
    """The evidence, for data that has both structure and features."""
    learned = Learned(device)
    walk, x = structure_walk(data, learned), leading(reduced_features(data, learned), 4 * k, learned)
    members = torch.nn.functional.one_hot(squared_distances(x, kmeans(x, k)).argmin(1), k).float()
    stays = _with_shuffles(walk, members).diagonal(dim1=1, dim2=2).sum(1)
    agreement = float(stays[0] - stays[1:].mean())
    evidence = Evidence(agreement, agreement / max(float(stays[1:].std()), 1e-6), 0.0, 0.0)
    if evidence.believes == "both":
        return evidence
    cross = _with_shuffles(walk, unit_rows(x[:, :TESTED_AXES].T).T)
    sizes = (cross - cross[1:].mean(0)).flatten(1).norm(dim=1)
    evidence = evidence._replace(dependence=float(sizes[0] / sizes[1:].mean().clamp(min=1e-30)))
    if evidence.dependence >= DEPENDENT:
        return evidence
    return evidence._replace(communities=_communities(graph_links(data, learned), k))


def mean_degree(data: Data) -> float:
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


def _communities(links: Sparse, k: int) -> float:
    upper = links.rows < links.columns
    ends = torch.cat([links.rows[upper], links.columns[upper]])
    ends = ends[torch.randperm(len(ends), device=ends.device)]  # every node keeps its degree
    rewired = Sparse.from_entries(ends, ends.roll(len(ends) // 2), links.values[upper].repeat(2), links.shape)
    real, chance = (leading_eigenvectors(graph, max(2, k))[0][1:].mean() for graph in (links, rewired))
    return float(real / chance.clamp(min=1e-6))
