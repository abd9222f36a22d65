"""Chooses the number of clusters without labels."""

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import NEIGHBOURS
from graphclust.data.reduction import COMPONENTS
from graphclust.models.features import diffused_features, leading, mixed_walk, similarity_share
from graphclust.models.trust import trusted
from graphclust.ops.device import seeded
from graphclust.ops.diffusion import diffuse
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.learned import Learned

MOST_CLUSTERS, SMALLEST_MEAN_SIZE = 100, 4
AXES, SAMPLE = 64, 4000
STABILITY_RESTART = 0.1
NEAR_TIE, WELL_SEPARATED = 0.005, 0.8


def choose_k(data: Data, device: torch.device) -> tuple[int, dict[str, list[float]]]:
    """The chosen k, and the evidence: each `k` tried, with its `stability` and `separation`.

    Stability is how much more often than by chance a random walk ends in the cluster where it began.
    Separation is a centre-based silhouette. The best separated of the nearly most stable wins. A very well
    separated k competes however stable, because stability would go on to cut large, clean clusters apart.
    """
    with seeded(0, device):  # every seed of a sweep gets the same k
        evidence = _evidence(data, Learned(device))
    stability, separation = torch.tensor(evidence["stability"]), torch.tensor(evidence["separation"])
    eligible = (stability >= stability.max() - NEAR_TIE * stability.max().abs()) | (separation >= WELL_SEPARATED)
    return int(evidence["k"][separation.where(eligible, -1).argmax()]), evidence


def _evidence(data: Data, learned: Learned) -> dict[str, list[float]]:
    data, choices = trusted(data, min(AXES // 2, max(2, data.n_items // 50)), learned)
    share = similarity_share(data, learned, choices.get("similarity_share"))
    x = leading(diffused_features(data, learned, restart=choices["restart"], share=share), AXES, learned)
    walk = mixed_walk(data, learned, COMPONENTS, NEIGHBOURS, share)
    sample = x[torch.randperm(len(x), device=x.device)[:SAMPLE]]
    evidence: dict[str, list[float]] = {"k": [], "stability": [], "separation": []}
    for k in range(2, max(2, min(MOST_CLUSTERS, len(x) // SMALLEST_MEAN_SIZE)) + 1):
        nearest, cluster = squared_distances(x, kmeans(sample, k, restarts=10)).topk(2, largest=False)
        members: Tensor = torch.nn.functional.one_hot(cluster[:, 0], k).float()
        stays = (members * diffuse(walk, walk(members), STABILITY_RESTART)).sum() / len(x)
        evidence["k"].append(k)
        evidence["stability"].append(float(stays - members.mean(0).square().sum()))
        evidence["separation"].append(float((1 - (nearest[:, 0] / nearest[:, 1]).sqrt()).nan_to_num().mean()))
        best = 2 + evidence["stability"].index(max(evidence["stability"]))
        if k >= 1.25 * best + 6:
            break
    return evidence
