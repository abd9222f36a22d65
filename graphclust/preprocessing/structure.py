"""Whether links or features hold any clusters at all, against copies that are known to hold none."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_points
from graphclust.data.validation import like_counts
from graphclust.ops.dense import squared_norms, to_matrix
from graphclust.ops.device import CPU, seeded
from graphclust.ops.kmeans import kmeans, squared_distances
from graphclust.ops.reduction import weighted
from graphclust.ops.reuse import Reuse, reused
from graphclust.ops.sparse import Sparse
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.ops.svd import principal_axes
from graphclust.preprocessing import rules

ROWS, AXES, COUNTS = 1500, 8, (2, 4, 12, 36)
WORD_AXES = 16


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
    """Whether the columns of these plain vectors tell of each other.

    Measurements must also give k-means more than a Gaussian of their shape does. Unrelated ones must give it
    more than a uniform box.
    """

    rng = np.random.default_rng(0)

    def measure() -> bool:
        sample = data.take(np.sort(rng.permutation(data.n_items)[:ROWS]))
        return shows_it(sample) or (any(column.steered for column in data.columns) and shows_it(_unsteered(sample)))

    def shows_it(sample: Data) -> bool:
        features: Any = sample.features
        if not (features[1:] != features[:-1]).sum():
            return False
        with Reuse().active(), seeded(0, CPU):  # nothing made here is worth keeping
            (x, first), (_, by_chance) = map(_leading, (sample, shuffled := _shuffled(sample, rng)))
            related, margin = first > by_chance * rules.RELATED, 1 + rules.GAIN / len(x) ** 0.5
            if like_counts(features) or any(column.kind == "levels" for column in data.columns):
                return related or _words_relate(sample, shuffled)  # these are never Gaussian
            copies = (x, torch.randn_like(x) * x.std(0), torch.rand_like(x) * x.std(0))
            real, normal, uniform = map(_unexplained, copies)
        return bool((real * margin < normal).any() and (related or (real * margin**1.5 < uniform).any()))

    return reused(("feature structure", data), measure)


def _unsteered(data: Data) -> Data:
    """With the columns that the user weighted up at the usual size again. One of them alone would hide the rest."""
    x, widths = sp.csr_array(data.features), [column.width for column in data.columns]
    variances = np.bincount(np.repeat(np.arange(len(widths)), widths), x.power(2).mean(0) - x.mean(0) ** 2)
    factors = np.where([column.steered for column in data.columns], (2 * variances).clip(1) ** -0.5, 1)
    columns = tuple(column._replace(steered=False) for column in data.columns)
    return data.with_features(x @ sp.diags_array(np.repeat(factors, widths))).replace(columns=columns)


def _shuffled(data: Data, rng: np.random.Generator) -> Data:
    """Each column in an order of its own. The levels of one category move together, but not the words of a text."""
    entries, n = sp.csc_array(data.features), data.n_items
    ends = np.cumsum([0, *(column.width for column in data.columns)])
    rows = []
    for column, start, end in zip(data.columns, ends, ends[1:], strict=False):
        held = entries.indices[entries.indptr[start] : entries.indptr[end]]
        if column.kind == "levels" and len(held) <= n:
            rows.append(rng.permutation(n)[held])
        else:
            rows += [rng.choice(n, count, replace=False) for count in np.diff(entries.indptr[start : end + 1])]
    shuffled = sp.csc_array((entries.data, np.concatenate(rows), entries.indptr), entries.shape)
    return data.with_features(shuffled).replace(columns=data.columns)


def _leading(data: Data) -> tuple[Tensor, float]:
    """The leading axes, and how much the first of them holds."""
    points, projection = as_points(data, AXES)
    squares = squared_norms(points)
    # Even rows would make a sphere of a Gaussian.
    x = points * (projection["floor"] / (projection["scale"] - squares).clamp(min=1e-6)).sqrt()[:, None]
    return x, float(principal_axes(x, 1)[0][0])


def has_words(data: Data) -> bool:
    """Whether a column of the user's holds a vocabulary, as free text and long lists of tags do."""
    return any(column.kind == "levels" and column.width > 4 * WORD_AXES for column in data.columns)


def _words_relate(data: Data, shuffled: Data) -> bool:
    """Short texts on many topics lift no one axis by much, but many a little. The first may be a column of numbers."""
    if not has_words(data):
        return False
    real, chance = (
        principal_axes(weighted(to_matrix(d.features), as_points(d, AXES)[1]), WORD_AXES)[0] for d in (data, shuffled)
    )
    return len(real) == len(chance) and bool((real / chance).median() > rules.WORDS_RELATED)


def _unexplained(x: Tensor) -> Tensor:
    """The share of the variance that k-means leaves, for each of `COUNTS`. The farthest rows are left out."""
    x = x[squared_norms(x - x.median(0).values).argsort()[: len(x) - len(x) // 8]]
    inertias = [squared_distances(x, kmeans(x, min(k, max(2, len(x) // 10)), 3)).amin(1).mean() for k in COUNTS]
    return torch.stack(inertias) / x.var(0).sum().clamp(min=1e-30)
