"""`auto` on data with features."""

from functools import cache

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.methods.auto.by_links import with_neighbours
from graphclust.methods.auto.views import views_of
from graphclust.models.run import Run
from graphclust.ops.dense import SOME_ROWS, matmul
from graphclust.ops.diffusion import Walk
from graphclust.ops.discriminant import discriminant
from graphclust.ops.progress import progress
from graphclust.ops.reduction import leading_axes
from graphclust.ops.sparse import inverse
from graphclust.preprocessing import Diffusion, rules
from graphclust.preprocessing.candidates import (
    kmeans_candidates,
    leiden_candidates,
    link_candidates,
    walk_ends,
    with_earlier,
)
from graphclust.preprocessing.consensus import consensus, led_by, support
from graphclust.preprocessing.separation import clear_clusters, communities
from graphclust.preprocessing.structure import link_structure


def by_features(data: Data, diffusion: Diffusion, run: Run, size: int, shrinkage: float) -> tuple[Tensor, Tensor]:
    """The embedding and the probabilities. The consensus is of at most about `size` items."""
    k, whole = run.k, data.n_items <= size
    own, diffused, walk = diffusion.reduction_.transform(data), diffusion.transform(data), diffusion.walk(data)
    # Of large data it is made last, when there is room for it.
    embedding = cache(lambda: leading_axes(diffused, 4 * k)[0])
    x = embedding() if whole or data.n_items <= rules.SAMPLE else None
    if (labels := clear_clusters(data, k, x, own.device) if run.start is None else run.start) is not None:
        return embedding(), with_neighbours(labels, k, walk, own.device)

    rows, walks = _walked(data, diffusion, None if whole else max(size // 2, 10 * k))
    index = torch.from_numpy(rows).long().to(own.device)
    views = progress(views_of(data, diffusion, walk, k, index).values(), "clustering the views")
    found = [labels for view in views for labels in kmeans_candidates(view, k, walks)]
    if linked := whole and not data.is_vectors:
        found += leiden_candidates(communities(data), rows, k, walks)
    # A few columns cannot carry all that the links know, so those then speak for themselves.
    if narrow := linked and own.shape[1] < rules.FEW_COLUMNS and link_structure(data)[0] > rules.STRUCTURED:
        found += list(link_candidates(communities(data), rows, k, walks, data.edges())) * rules.LEIDEN_ALONE
    found = with_earlier(found, None if run.earlier is None else run.earlier[rows])
    votes = consensus(found, k, own.device)

    scores = _scores(own, diffused, walk, index, votes, shrinkage, with_votes=narrow)
    if whole:
        return embedding(), support(found, votes.lerp(scores.softmax(1), rules.DISCRIMINANT_SHARE).argmax(1), k)
    # Outside the sample, an item has the mean support of the cluster that it is placed in.
    clusters = votes.argmax(1)
    typical = scores.new_zeros(k, k).index_add_(0, clusters, support(found, clusters, k))
    typical *= inverse(typical.sum(1))[:, None]
    for block in scores.split(SOME_ROWS):
        block.copy_(led_by(matmul(block.softmax(1), typical), block.argmax(1)))
    return embedding(), scores


def _walked(data: Data, diffusion: Diffusion, count: int | None) -> tuple[np.ndarray, sp.coo_array]:
    """The rows that the consensus is of, and walks between them: all items, or the ends of `count` walks."""
    steps = data.edges()
    if diffusion.share_:
        steps = sp.diags_array((1 - diffusion.share_) / (steps.sum(1) + 1e-30)) @ steps
        steps += diffusion.share_ * diffusion.similar(data).row_normalised().to_scipy()
    if count is None:
        return np.arange(data.n_items), walk_ends(steps)
    walks = walk_ends(steps, count)
    rows, ends = np.unique(walks.coords, return_inverse=True)
    return rows, sp.coo_array((walks.data, ends), (len(rows),) * 2)


def _scores(
    own: Tensor, diffused: Tensor, walk: Walk, index: Tensor, votes: Tensor, shrinkage: float, with_votes: bool
) -> Tensor:
    """All items x k, by a discriminant that is fitted to the `votes` of the items at `index`.

    The views mix an item with its neighbours in fixed shares, and this learns what each is worth. `with_votes`, it
    also sees the neighbours' votes.
    """
    sample = [own[index], diffused[index], walk(diffused)[index], *([walk(votes)] if with_votes else [])]
    # A mean over neighbours is small, and shrinkage would drown it unless all parts had one size.
    scales = torch.cat([inverse(part.std()).expand(part.shape[1]) for part in sample])
    clusters, k = votes.argmax(1), votes.shape[1]
    weights = discriminant(torch.cat(sample, dim=1).mul_(scales), clusters, k, shrinkage)
    weights[-1] += (clusters.bincount(minlength=k) + 0.1).log()
    blocks = (weights[:-1] * scales[:, None]).split([part.shape[1] for part in sample])
    # A walk is linear, so it may come after the weights, where there are only k columns.
    scores = walk(matmul(diffused, blocks[2]))
    for block, *parts in zip(*(part.split(SOME_ROWS) for part in (scores, own, diffused)), strict=True):
        block += sum(map(matmul, parts, blocks[:2], strict=True), weights[-1])
    return scores + matmul(sample[3], blocks[3]) if with_votes else scores
