"""CIAH's reconstruction loss."""

import torch
from torch import Tensor

from graphclust.ops.kmeans import squared_distances
from graphclust.ops.sparse import Sparse


def margin_reconstruction(incidence: Sparse, interactions: Tensor, objects: Tensor, negatives: Tensor) -> Tensor:
    """½ mean_{v∈e} d² + ½ mean_{negatives} max(0, 1 − d)², with d = |h_e − h_v|.

    `incidence` is binary, and `negatives` indexes the objects that every interaction is pushed from.
    """
    near = (
        incidence.row_sums() @ interactions.square().sum(1)
        + incidence.T.row_sums() @ objects.square().sum(1)
        - 2 * (interactions * (incidence @ objects)).sum()
    ) / len(incidence.values)
    distances = squared_distances(interactions, objects[negatives]).clamp(1e-12, 1).sqrt()
    return (near + torch.square(1 - distances).mean()) / 2
