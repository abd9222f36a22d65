"""A target for self-training that keeps uneven sizes: the consensus of many cheap clusterings of a network's views.

DEC's own target only sharpens the k-means start, and evens its sizes further, so training on it adds little.
"""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.models.inputs import Inputs
from graphclust.ops.dense import matmul
from graphclust.ops.device import full_precision
from graphclust.ops.discriminant import discriminant
from graphclust.ops.kmeans import SAMPLE, kmeans_labels
from graphclust.preprocessing import rules
from graphclust.preprocessing.candidates import kmeans_candidates, with_earlier
from graphclust.preprocessing.consensus import consensus

WALKS, KMEANS_VOTES = 100_000, 3
SOFTNESS = 2.0  # the discriminant's own probabilities are too sure


@torch.no_grad()
def consensus_target(views: list[Tensor], inputs: Inputs, k: int) -> Tensor:
    """log P, items x k. Among the candidates, each view's best k-means counts several times.

    That keeps the consensus near them, unless the other candidates agree. The consensus is found on a sample if
    need be, and a discriminant spreads it to all items.
    """
    with full_precision(views[0]):
        whole = len(inputs) <= rules.SAMPLE
        ends = inputs.pairs(WALKS if whole else rules.SAMPLE // 2)
        rows, ends = (
            (torch.arange(len(inputs), device=ends.device), ends) if whole else ends.unique(return_inverse=True)
        )
        pairs = ends[:, ends[0] != ends[1]].cpu().numpy()  # an item without links would be a cluster of its own
        walks, samples = (
            sp.coo_array((np.ones(pairs.shape[1]), pairs), (len(rows),) * 2),
            [v[rows].float() for v in views],
        )
        found = [labels for sample in samples for labels in kmeans_candidates(sample, k, walks)]
        found += [kmeans_labels(sample, k, 10, SAMPLE) for sample in samples] * KMEANS_VOTES
        found = with_earlier(found, None if inputs.earlier is None else inputs.earlier[rows.cpu().numpy()])
        labels = consensus(found, k, rows.device).argmax(1)
        weights = discriminant(torch.cat(samples, dim=1), labels, k, rules.SHRINKAGE)
        weights[-1] += (labels.bincount(minlength=k) + 0.1).log()
        parts = weights[:-1].split([view.shape[1] for view in views])
        scores = sum((matmul(view.float(), part) for view, part in zip(views, parts, strict=True)), weights[-1])
        return (scores / SOFTNESS).log_softmax(1).clamp(min=-30)
