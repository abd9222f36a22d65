"""Chooses the number of clusters without labels."""

import torch

from graphclust.data import Data
from graphclust.metrics import silhouette
from graphclust.models.features import diffused_features
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.learned import Learned


def choose_k(data: Data, device: torch.device) -> tuple[int, dict[str, list[float]]]:
    """The chosen k, and the evidence as a table: `k` and its `score`, where the highest wins."""
    x = diffused_features(data, Learned(device))
    options = list(range(2, min(31, max(3, data.n_items // 2))))
    scores = [silhouette(x.cpu(), squared_distances(x, kmeans(x, k)).argmin(1)) for k in options]
    return options[scores.index(max(scores))], {"k": list(options), "score": scores}
