"""Places new items in clusters that any method has found."""

from functools import cached_property
from typing import Any, cast

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, NEIGHBOURS, compared
from graphclust.ops.block_model import preferences, ties
from graphclust.ops.dense import SOME_ROWS, matmul
from graphclust.ops.discriminant import discriminant, evidence_weights
from graphclust.ops.knn import nearest_rows
from graphclust.ops.sparse import inverse
from graphclust.parameters import Size
from graphclust.preprocessing.features import Reduction
from graphclust.preprocessing.reading import Reading, both_ways
from graphclust.preprocessing.recognition import Names, Recognition
from graphclust.preprocessing.stage import Stage

KEPT, KEPT_OF_EACH = 20_000, 50  # fitted items that new vectors may attach to, and at least of each cluster
TESTED = 600  # fitted items on which the evidence is weighed
SHRINKAGE = 0.3
SMOOTHING = 0.5  # imaginary neighbours, spread over the clusters


class Placement(Stage):
    """Learns any clustering by `fit(data, labels)`, and then gives other items' probabilities of each cluster.

    It weighs two kinds of evidence: an item's own features, and the clusters of the fitted items that it links to.
    Plain vectors link to their nearest fitted items. What each kind is worth is learned by placing fitted items as if
    they were new. Links among new items do not count, so no answer depends on the batch.

    Parameters
    ----------
    use_features
        Whether the features count as evidence in data that also has links.

    Attributes
    ----------
    labels_ : ndarray of shape (n_items,)
        The fitted items' clusters, which they keep.
    weights_ : Tensor
        What each kind of evidence is worth.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> from graphclust.preprocessing import Placement
    >>> digits = load_dataset("digits")
    >>> placement = Placement().fit(digits.data.features[:1500], digits.labels[:1500])
    >>> tuple(placement.transform(digits.data.features[1500:]).shape)
    (297, 10)
    """

    use_features: bool = True
    n_components: Size = COMPONENTS

    reading_ = cast(Reading, None)  # of directed or opposing edges, whose block model is further evidence

    def _fit(self, data: Data, *more: Any) -> None:
        self.labels_, k = np.asarray(more[0]), int(more[1] if len(more) > 1 else max(more[0]) + 1)
        self.recognition_ = Recognition().fit(data)
        self.shares_ = torch.tensor((np.bincount(self.labels_, minlength=k) + 1e-3) / data.n_items).float()
        members, kept = self._members(np.arange(data.n_items)), self._sample()
        self.units_ = {kind: float(part.data.mean()) if part.nnz else 1.0 for kind, part in _links(data).items()}
        self.groups_ = {kind: (names, part.sign().T @ members) for kind, (part, names) in data.groups().items()}
        labels, tested = torch.from_numpy(self.labels_[kept]).long(), kept[:TESTED]
        own, votes = torch.zeros(len(tested), k), self._fitted_votes(_links(data), members, tested)
        self.reduction_ = self.points_ = None
        likelihoods = []
        if data.has_features and (self.use_features or data.is_vectors):
            self.reduction_ = Reduction(n_components=self.n_components, device=self.device)
            x = self.reduction_.fit_transform(data)[torch.from_numpy(kept)].cpu()
            self.discriminant_, own = discriminant(x, labels, k, SHRINKAGE), _held_out_scores(x, labels, k)
            if data.is_vectors:
                self.points_, self.point_labels_ = compared(data, x, self.reduction_.projection_).clone(), labels
                votes = [self._nearest_votes(self.points_[:TESTED], torch.arange(len(tested)))]
        if len(more) > 2 and more[2] and not more[2].is_plain:
            self.reading_ = more[2]
            self.preferences_ = preferences(counts := self._ties(data, members), members, more[2].by_neighbours)
            likelihoods = [self._likelihoods(counts[tested])]
        evidence = self._evidence(own, votes, likelihoods)
        self.unlinked_weights_ = evidence_weights(evidence[:, :, :2], labels[:TESTED])
        self.weights_ = evidence_weights(evidence, labels[:TESTED])

    def _transform(self, data: Data) -> Tensor:
        own, (whole, members) = torch.zeros(data.n_items, len(self.shares_)), self._with_fitted(data)
        votes = [part[: data.n_items] for part in self._new_votes(whole, members)]
        if self.reduction_ is not None:
            x = self.reduction_.transform(data).cpu()
            own = _scores(x, self.discriminant_.cpu())
            if self.points_ is not None:
                votes = [self._nearest_votes(x[:, : self.points_.shape[1]])]
        likelihoods = [] if self.reading_ is None else [self._likelihoods(self._ties(whole, members)[: data.n_items])]
        evidence, linked = (
            self._evidence(own, votes, likelihoods),
            torch.cat(votes + likelihoods, 1).any(1, keepdim=True),
        )
        placed = (evidence @ self.weights_).where(linked, evidence[:, :, :2] @ self.unlinked_weights_).softmax(1)
        known = torch.from_numpy(members[: data.n_items].toarray())
        return known.where(known.any(1, keepdim=True), placed)

    def link_counts(self, data: Data, fitted: bool = False) -> np.ndarray:
        """Items x (kinds · clusters): each item's links to the fitted items of each cluster."""
        rows = np.arange(data.n_items)
        whole, members = (data, self._members(rows)) if fitted else self._with_fitted(data)
        if self.reading_ is not None:
            return self._ties(whole, members)[rows]
        if not fitted:
            return torch.cat(self._new_votes(whole, members), dim=1)[: data.n_items].numpy()
        counts, links = np.empty((data.n_items, len(self.units_) * members.shape[1]), np.float32), _links(data)
        for block in np.array_split(rows, 1 + len(rows) // SOME_ROWS):
            counts[block] = torch.cat(self._fitted_votes(links, members, block), dim=1).numpy()
        return counts

    def _with_fitted(self, data: Data) -> tuple[Data, sp.csr_array]:
        """The data with the fitted items that it links to, and `_members` of that."""
        found, whole = self.recognition_.transform(data), data.linked or data
        return whole, self._members(np.append(found, self.recognition_.names.locate(whole.ids[data.n_items :])))

    def _evidence(self, own: Tensor, votes: list[Tensor], likelihoods: list[Tensor]) -> Tensor:
        """Items x clusters x kinds: the clusters' sizes, the own features, and two readings of each kind of vote."""
        terms = [self.shares_.log().expand_as(own), own]
        for counts in votes:
            terms += [(counts + SMOOTHING * self.shares_).log(), counts * inverse(counts.sum(1, keepdim=True)).sqrt()]
        return torch.stack(terms + likelihoods, dim=2)

    def _ties(self, data: Data, members: sp.csr_array) -> np.ndarray:
        # Weights would be judged by the batch that they come in.
        return ties([links.sign() for links in both_ways(data, self.reading_)], members)

    def _likelihoods(self, counts: np.ndarray) -> Tensor:
        scores = counts @ self.preferences_.T
        return torch.from_numpy(scores - scores.max(1, keepdims=True)).float().clamp_(min=-20)

    def _members(self, found: np.ndarray) -> sp.csr_array:
        """Items x clusters, with a 1 for each item that is a fitted one."""
        rows = np.flatnonzero(found >= 0)
        entries = np.ones(len(rows), np.float32), np.stack([rows, self.labels_[found[rows]]]).astype(np.int32)
        return sp.csr_array(entries, shape=(len(found), len(self.shares_)))

    def _sample(self) -> np.ndarray:
        order = np.random.default_rng(0).permutation(len(self.labels_))
        kept, labels = np.arange(len(order)) < KEPT, self.labels_[order]
        for cluster in np.flatnonzero(np.bincount(labels[:KEPT], minlength=len(self.shares_)) < KEPT_OF_EACH):
            kept[np.flatnonzero(labels == cluster)[:KEPT_OF_EACH]] = True
        return order[kept]

    def _fitted_votes(self, kinds: dict[str, sp.csr_array], members: sp.csr_array, rows: np.ndarray) -> list[Tensor]:
        """The votes that fitted items would get as new ones, so without their own."""
        votes = []
        for kind, links in kinds.items():
            links = links[rows] / self.units_[kind]
            if kind not in self.groups_:
                votes.append(links @ members)
                continue
            counts = self.groups_[kind][1]
            links = links @ _reciprocals(counts.sum(1) - 1)
            votes.append(links @ counts - sp.diags_array(links.sum(1)) @ members[rows])
        return [torch.from_numpy(part.toarray()).float().clamp_(min=0) for part in votes]

    def _new_votes(self, data: Data, members: sp.csr_array) -> list[Tensor]:
        """A fitted group votes with its fitted members, and a new one with those that it lists."""
        votes, groups = [], data.groups()
        for kind, unit in self.units_.items():
            # Edges and hyperedges may stand in for one another.
            if not groups:
                votes.append(data.links() @ members / unit)
                continue
            links, names = groups.get(kind) or groups["hyperedge"]
            counts = sp.csr_array(links.sign().T @ members)
            if kind in self.groups_:
                known = self._group_names[kind].locate_groups(names, data.anonymous)
                rows = np.where(known < 0, np.arange(len(known)), len(known) + known)
                counts = sp.vstack([counts, self.groups_[kind][1]], format="csr")[rows]
            votes.append(links @ _reciprocals(counts.sum(1)) @ counts / unit)
        return [torch.from_numpy(part.toarray()).float() for part in votes]

    def _nearest_votes(self, queries: Tensor, own: Tensor | None = None) -> Tensor:
        assert self.points_ is not None
        found, distances = nearest_rows(self.points_, queries, min(NEIGHBOURS, len(self.points_) - 1), own)
        weights = inverse(distances + 1e-6)
        weights *= NEIGHBOURS * inverse(weights.sum(1, keepdim=True))
        return torch.zeros(len(queries), len(self.shares_)).scatter_add_(1, self.point_labels_[found], weights)

    @cached_property
    def _group_names(self) -> dict[str, Names]:
        return {kind: Names(names) for kind, (names, _) in self.groups_.items()}


def _links(data: Data) -> dict[str, sp.csr_array]:
    return {kind: incidence for kind, (incidence, _) in data.groups().items()} or {"edges": data.links()}


def _reciprocals(sizes: np.ndarray) -> sp.dia_array:
    return sp.diags_array((sizes > 0) / np.maximum(sizes, 1))


def _scores(x: Tensor, weights: Tensor) -> Tensor:
    """Log-likelihoods below the best, bounded so that an empty cluster's does not swamp the other evidence."""
    scores = matmul(x, weights[:-1], weights[-1])
    return (scores - scores.amax(1, keepdim=True)).clamp_(min=-20)


def _held_out_scores(x: Tensor, labels: Tensor, k: int) -> Tensor:
    """The first `TESTED` items' scores, each from a discriminant fitted on the other half of the items."""
    scores, halves = torch.empty(min(len(x), TESTED), k), labels.argsort(stable=True).argsort() % 2 == 1
    for half in (halves, ~halves):  # each has half of each cluster
        weights = discriminant(x[~half], labels[~half], k, SHRINKAGE)
        scores[half[:TESTED]] = _scores(x[:TESTED][half[:TESTED]], weights)
    return scores
