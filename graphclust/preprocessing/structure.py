"""Whether links or features hold any clusters at all, against copies that are known to hold none."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_points
from graphclust.ops.dense import squared_norms
from graphclust.ops.device import CPU, seeded
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.reuse import Reuse, reused
from graphclust.ops.sparse import Sparse
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.ops.svd import principal_axes
from graphclust.preprocessing import rules

ROWS, AXES, COUNTS = 1500, 8, (2, 4, 12, 36)


def link_structure(data: Data) -> tuple[float, float]:
    """The links' second largest and their smallest eigenvalue, each over a rewired copy's.

    The first is high where groups link within themselves, and the second where they link to each other.
    """

    def extremes(copy: Data) -> Tensor:
        edges = Sparse.from_scipy(copy.edges().sqrt())  # a few heavy edges would be the leading eigenvectors
        return leading_eigenvectors(edges, 4, tolerance=0.02, both_ends=True)[0][[min(1, len(edges) - 1), -1]]

    def measure() -> tuple[float, float]:
        real, chance = extremes(data), extremes(data.rewired(np.random.default_rng(0)))
        return tuple((real * torch.tensor([1, -1]) / chance.abs().max().clamp(min=1e-6)).tolist())

    return reused(("link structure", data), measure)


def has_feature_structure(data: Data) -> bool:
    """Whether k-means gains more on these plain vectors than on a Gaussian of their shape, and that is not only
    because columns that have nothing to do with each other are not Gaussian."""

    def measure() -> bool:
        rng = np.random.default_rng(0)
        sample = data.take(np.sort(rng.permutation(data.n_items)[:ROWS]))
        features: Any = sample.own_features()
        if sp.issparse(features):
            entries = sp.csc_array(features)
            rows = [rng.choice(sample.n_items, count, replace=False) for count in np.diff(entries.indptr)]
            shuffled = sp.csc_array((entries.data, np.concatenate(rows), entries.indptr), entries.shape)
        else:
            shuffled = rng.permuted(features, axis=0)
        if not (features[1:] != features[:-1]).sum():
            return False
        with Reuse().active():  # these are not worth keeping
            (x, sizes), (_, unrelated) = map(_leading, (sample, sample.with_features(shuffled)))
        with seeded(0, CPU):
            real, normal, uniform = map(
                _unexplained, (x, torch.randn_like(x) * x.std(0), torch.rand_like(x) * x.std(0))
            )
        margin = 1 + 3 / len(x) ** 0.5
        related = sizes > unrelated * (1 + rules.STRUCTURED) / 2
        return bool((real * margin < normal).any() and (related or (real * margin < uniform).any()))

    return reused(("feature structure", data), measure)


def _leading(data: Data) -> tuple[Tensor, float]:
    """The leading axes, and how much the first of them holds."""
    points, projection = as_points(data, AXES)
    squares = squared_norms(points)
    # Even rows would make a sphere of a Gaussian.
    x = points * (projection["floor"] / (projection["scale"] - squares).clamp(min=1e-6)).sqrt()[:, None]
    return x, float(principal_axes(x, 1)[0][0])


def _unexplained(x: Tensor) -> Tensor:
    """The share of the variance that k-means leaves, for each of `COUNTS`. The farthest rows are left out."""
    x = x[squared_norms(x - x.median(0).values).argsort()[: len(x) - len(x) // 8]]
    inertias = [squared_distances(x, kmeans(x, min(k, max(2, len(x) // 10)), 3)).amin(1).mean() for k in COUNTS]
    return torch.stack(inertias) / x.var(0).sum().clamp(min=1e-30)
