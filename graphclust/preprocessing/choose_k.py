"""Chooses the number of clusters without labels."""

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.ops.device import pick_device, seeded
from graphclust.ops.diffusion import Walk, diffuse
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.reduction import leading_axes
from graphclust.ops.svd import principal_axes
from graphclust.preprocessing.diffusion import Diffusion
from graphclust.preprocessing.trust import SignalChoice, Trust

MOST_CLUSTERS, SMALLEST_MEAN_SIZE = 100, 4
AXES, SAMPLE, TRUST_CLUSTERS = 64, 4000, 6
STABILITY_RESTART = 0.1
NEAR_TIE, WELL_SEPARATED = 0.005, 0.8
CLEAR_GAP, CLEAR_GAP_ALONE, GAP_ALLOWANCE = 1.35, 1.15, 0.2


def choose_k(data: Data, trust: Trust, device: str) -> tuple[int, dict[str, list[float]]]:
    """The chosen k, and the evidence: each `k` tried, with its `stability`, `separation` and `gap`.

    docs/auto.md defines the three, and gives the reasons for the rules.
    """
    with seeded(0, pick_device(device)):  # every seed of a sweep gets the same k
        signal = SignalChoice(n_clusters=min(TRUST_CLUSTERS, max(2, data.n_items // 50)), trust=trust, device=device)
        data, choices = signal.fit_transform(data), signal.choices_
        diffusion = Diffusion(
            restart=choices["restart"], similarity_share=choices.get("similarity_share"), device=device
        )
        evidence = _evidence(diffusion.fit_transform(data), diffusion.walk(data))
    ks, stability, separation, gap = map(torch.tensor, evidence.values())
    shortfall = (stability.max() - stability) / stability.max().abs().clamp(min=1e-9)
    eligible = shortfall <= NEAR_TIE
    if diffusion.reduction_.on_manifold(data):
        eligible |= separation >= WELL_SEPARATED
    elif data.is_vectors and gap.max() >= CLEAR_GAP_ALONE:
        return int(ks[gap.argmax()]), evidence
    elif (after_gap := (gap >= CLEAR_GAP) & (shortfall <= GAP_ALLOWANCE) & (ks > 2)).any():
        return int(ks[after_gap].max()), evidence
    return int(ks[separation.where(eligible, -1).argmax()]), evidence


def _evidence(diffused: Tensor, walk: Walk) -> dict[str, list[float]]:
    x, sizes = leading_axes(diffused, AXES)[0], principal_axes(diffused, MOST_CLUSTERS, diffused.mean(0))[0]
    gaps = (sizes[:-1] / sizes[1:])[: len(sizes) * 2 // 3].tolist()  # the last axes fall away whatever the clusters
    sample = x[torch.randperm(len(x), device=x.device)[:SAMPLE]]
    evidence: dict[str, list[float]] = {"k": [], "stability": [], "separation": [], "gap": []}
    for k in range(2, max(2, min(MOST_CLUSTERS, len(x) // SMALLEST_MEAN_SIZE)) + 1):
        nearest, cluster = squared_distances(x, kmeans(sample, k, restarts=10)).topk(2, largest=False)
        members: Tensor = torch.nn.functional.one_hot(cluster[:, 0], k).float()
        stays = (members * diffuse(walk, walk(members), STABILITY_RESTART)).sum() / len(x)
        evidence["k"].append(k)
        evidence["stability"].append(float(stays - members.mean(0).square().sum()))
        evidence["separation"].append(float((1 - (nearest[:, 0] / nearest[:, 1]).sqrt()).nan_to_num().mean()))
        evidence["gap"].append(gaps[k - 2] if k - 2 < len(gaps) else 1.0)
        best = 2 + evidence["stability"].index(max(evidence["stability"]))
        if k >= 1.25 * best + 6:
            break
    return evidence
