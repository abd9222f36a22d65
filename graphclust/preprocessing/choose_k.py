"""Chooses the number of clusters without labels. docs/auto.md gives the reasons for the rules."""

from collections import defaultdict
from itertools import combinations
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp
import torch
from scipy.special import xlogy

from graphclust.data import Data
from graphclust.data.convert import in_canonical_order
from graphclust.metrics import modularity, score
from graphclust.ops.block_model import information, refined, ties
from graphclust.ops.device import pick_device, seeded
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.linkage import by_size, flow_between, indicator, merges, renumbered
from graphclust.ops.reduction import leading_axes
from graphclust.ops.reuse import reused
from graphclust.preprocessing import rules
from graphclust.preprocessing.diffusion import Diffusion
from graphclust.preprocessing.reading import both_ways, link_profiles
from graphclust.preprocessing.separation import MOST_PIECES, clear_clusters, clear_communities, communities, cores_of
from graphclust.preprocessing.structure import has_feature_structure, has_words, link_structure
from graphclust.preprocessing.trust import SignalChoice, Trust

ROWS, AXES, STEPS = 1500, 64, 25
JOINED = "Leiden's communities, joined while the modularity holds"


class Choice(NamedTuple):
    k: int
    reason: str
    evidence: dict[str, list[float]]  # each `k` that was tried, with its scores
    labels: np.ndarray | None = None  # the clusters, if the choice rests on finding them, in the canonical order


def choose_k(data: Data, trust: Trust = "auto", device: str = "cpu") -> Choice:
    """It depends on no seed, and not on the order of the items."""

    def choose() -> Choice:
        signal = SignalChoice(trust=trust, device=device)
        part = signal.fit_transform(ordered := in_canonical_order(data)[0])
        with seeded(0, pick_device(device)):
            if not has_structure(part, signal):
                return Choice(1, "the data shows no cluster structure", {"k": [1]})
            if signal.choices_["trust"] == "neighbours":
                return _of_blocks(both_ways(ordered, signal.reading_), link_profiles(ordered, signal.reading_))
            if not part.has_features:
                return _of_links(part)
            labels = clear_clusters(part, None, device=pick_device(device))
            if labels is not None and (part.is_vectors or _clear_links(part) is not None):
                return Choice(
                    k := int(labels.max()) + 1, "that is the number of clearly separate clusters", {"k": [k]}, labels
                )
            return _most_stable(part, Diffusion(restart=signal.choices_["restart"], device=device))

    return reused(("k", data, trust, device), choose)


def as_before(choice: Choice, earlier: np.ndarray) -> Choice:
    """The earlier number of clusters, unless the data clearly asks for another. -1 in `earlier` is a new item."""
    k, evidence = int(np.sum(np.bincount(earlier[earlier >= 0]) >= rules.SMALLEST)), choice.evidence
    if "stability" in evidence:
        values = np.multiply(evidence["stability"], evidence["agreement"])
        fits = np.interp(k, evidence["k"], values) > rules.K_KEPT * np.interp(choice.k, evidence["k"], values)
        # Without clear clusters, the evidence is too rough to notice the one that new items bring.
        holds = bool(fits and np.mean(earlier < 0) < 0.5 / max(1, k))
    else:
        holds = choice.reason == JOINED and rules.K_KEPT < k / choice.k < 1 / rules.K_KEPT
    return Choice(k, "as in the previous run, which still fits", evidence) if holds and k > 1 else choice


def has_structure(part: Data, signal: SignalChoice) -> bool:
    """Whether the part of the data that `signal` trusts holds any clusters."""
    significance, alike = (signal.choices_.get(name, 0) for name in ("significance", "alike"))
    if signal.choices_["trust"] == "neighbours" or significance > rules.CERTAIN or alike > rules.SIGNIFICANT:
        return True
    if part.is_vectors:
        return has_feature_structure(part) or clear_clusters(part, None, device=signal.place) is not None
    if link_structure(part)[0] > rules.STRUCTURED or clear_communities(part) is not None:
        return True
    if part.has_features and has_feature_structure(part.without_links()):
        return True
    return bool(part.links().nnz) and communities(part)(0).max() > 0 and _repeats(part) > rules.REPEATABLE


def _repeats(data: Data) -> float:
    """How alike two runs of Leiden are, on the nodes that have enough links to be placed."""
    core = cores_of(data)[1]
    return score(*(communities(data)(seed)[core] for seed in range(2)))["ari"] if core.any() else 1.0


def _clear_links(data: Data) -> np.ndarray | None:
    """Clear communities, unless they only join others that Leiden finds again and again."""
    if (labels := clear_communities(data)) is None or _repeats(data) < rules.REPEATABLE:
        return labels
    found = communities(data)(0)
    kept = modularity(data, np.where(labels < 0, -1 - found, labels)) / modularity(data, found)
    return labels if kept > rules.MODULARITY_KEPT or labels.max() >= len(np.unique(found[labels >= 0])) else None


def _of_links(data: Data) -> Choice:
    """Communities that two searches agree on. Failing that, the fewest that keep nearly all of Leiden's modularity."""
    edges = data.edges()
    component, core = cores_of(data)
    labels, reason = _clear_links(data), "that is the number of clearly separate clusters"
    if labels is None:
        labels, reason = np.full(data.n_items, -1), JOINED
        if core.any():
            found = np.minimum(by_size(communities(data)(0)[core]), MOST_PIECES)
            exact = _repeats(data) > rules.REPRODUCED
            labels[core] = found if exact else _coarsest(found, flow_between(found, edges[core][:, core]))
    if not core.all():  # tiny components share clusters, each with at most a tenth of the edges
        volumes = np.bincount(component, edges.sum(1) * ~core)
        shared = ((volumes.cumsum() - volumes) * 10 / (edges.sum() + 1e-30)).astype(int)
        labels = np.where(core, labels, labels.max() + 1 + shared[component])
    k = int((labels := renumbered(labels)).max()) + 1
    return Choice(k, reason, {"k": [k], "modularity": [modularity(data, labels)]}, labels)


def _of_blocks(kinds: list[sp.csr_array], profiles: torch.Tensor) -> Choice:
    """The block model that saves the most nats in telling the links, less what naming each node's block costs."""
    saved: dict[int, float] = {}
    k, n = 2, len(profiles)
    while k <= max(2, min(n // rules.SMALLEST, 3 + 1.5 * max(saved, key=saved.__getitem__, default=0))):
        members = indicator(kmeans_labels(profiles, k, 3, ROWS, STEPS)).toarray()
        members = indicator(renumbered(refined(kinds, members).argmax(1)))
        sizes, flow = members.sum(0), members.T @ ties(kinds, members)
        naming = -xlogy(sizes, sizes / n).sum() + flow.size * np.log(n) / 8
        saved[k], k = float(information(flow) / 2 - naming) / n, max(k + 1, round(k * 1.1))
    evidence: dict[str, Any] = {"k": list(saved), "nats saved for each node": list(saved.values())}
    return Choice(max(saved, key=saved.__getitem__), "the blocks that describe the links most briefly", evidence)


def _coarsest(pieces: np.ndarray, flow: np.ndarray) -> np.ndarray:
    flow, owners = flow / flow.sum(), np.arange(len(flow))
    spare = (1 - rules.MODULARITY_KEPT) * (flow.trace() - np.square(flow.sum(1)).sum())
    for kept, absorbed in merges(flow):
        if (spare := spare + 2 * (flow[kept, absorbed] - flow[kept].sum() * flow[absorbed].sum())) < 0:
            break
        owners[owners == absorbed] = kept
    return renumbered(owners[pieces])


def _most_stable(data: Data, diffusion: Diffusion) -> Choice:
    """The k at which walks stay in k-means' clusters, and several views agree on them."""
    diffused, walk = diffusion.fit_transform(data), diffusion.walk(data)
    x, own = (leading_axes(part, AXES)[0] for part in (diffused, diffusion.reduction_.transform(data)))
    beyond = rules.FINER_WORDS if has_words(data) else rules.FINER
    # In a table, each rare combination of categories is an island, which flatters every finer k.
    islands = data.is_vectors and not has_words(data) and any(column.kind == "levels" for column in data.columns)
    finer = -rules.FINER if islands else rules.FINER
    trials: dict[int, list[tuple[float, float]]] = defaultdict(list)

    def trial(k: int) -> tuple[float, float]:
        labels, sample = kmeans_labels(x, k, 3, ROWS, STEPS), torch.randperm(len(x), device=x.device)[: 2 * ROWS]
        members = ends = torch.from_numpy(indicator(labels).toarray()).to(x.device)
        for _ in range(rules.WALK):
            ends = walk(ends)
        stability = float((members * ends).sum() / len(x) - members.mean(0).square().sum())
        first = x[sample, :k]
        views = (first, first / first.std(0).clamp(min=1e-6), own[sample, : 2 * k])
        others = [kmeans_labels(leading_axes(view, 2 * k)[0], k, 3, ROWS, STEPS) for view in views]
        pairs = combinations([labels[sample.cpu().numpy()], *others], 2)
        return stability, float(np.mean([score(*pair)["ari"] for pair in pairs]))

    def value(k: int, repeats: int = 1) -> float:
        trials[k] += [trial(k) for _ in range(repeats - len(trials[k]))]
        preference = min((k / rules.FINER_UP_TO) ** finer, (rules.FINER_UP_TO / k) ** beyond)
        return float(np.mean(trials[k], 0).prod() * preference)

    ks, most = [2], max(2, data.n_items // rules.SMALLEST)
    while (following := max(ks[-1] + 1, round(ks[-1] * 1.15))) <= min(2 * max(ks, key=value) + rules.FURTHER, most):
        ks.append(following)
    # One run of k-means is too noisy to decide between the best.
    contenders = sorted(ks, key=value)[-rules.CONTENDERS :]
    values = np.array([value(k, rules.REPEATS if k in contenders else 1) for k in ks])
    # A broad peak is better evidence than one lucky k, unless the views all but agree on that one.
    smoothed = np.convolve(np.pad(values, 1, "edge"), [0.25, 0.5, 0.25], "valid")
    best = ks[smoothed.argmax()]
    if np.mean(trials[peak := ks[values.argmax()]], 0)[1] > rules.AGREED:
        best = max(range(round(peak / 1.12), min(most, round(peak * 1.12)) + 1, 1 + peak // 50), key=value)
    stability, agreement = np.transpose([np.mean(trials[k], 0) for k in sorted(trials)]).tolist()
    evidence: dict[str, Any] = {"k": sorted(trials), "stability": stability, "agreement": agreement}
    return Choice(best, "the clusters that walks stay in and that several views agree on", evidence)
