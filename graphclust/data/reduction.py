"""Every kind of data's features as one matrix, and that matrix reduced to a few dense columns."""

from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects, is_vectors
from graphclust.data.relevance import relevance
from graphclust.data.validation import Features
from graphclust.errors import InputError
from graphclust.ops.dense import Matrix, matmul, scale_rows, squared_norms, to_matrix
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse, inverse
from graphclust.ops.svd import principal_axes

COMPONENTS = 128
WHITENING = 0.25
FEW_DIMENSIONS = 8


def incidence_of(data: Hypergraph | Interactions) -> sp.csr_array:
    """Items x the groups that they belong to: hyperedges, or objects of every type."""
    if isinstance(data, Hypergraph):
        return data.incidence
    return sp.hstack([group.incidence for group in data.objects.values()], format="csr")


def own_features(data: Data) -> Features | None:
    """The items' features. An interaction also has the mean features of its objects of each type."""
    blocks = [] if data.features is None else [data.features]
    for group in data.objects.values() if isinstance(data, Interactions) else ():
        if group.features is not None:
            blocks.append(sp.diags_array(1 / np.maximum(group.incidence.sum(1), 1)) @ group.incidence @ group.features)
    if len(blocks) < 2:
        return blocks[0] if blocks else None
    return sp.hstack(blocks, format="csr") if any(map(sp.issparse, blocks)) else np.hstack(blocks)


def own_feature_names(data: Data) -> list[Any]:
    groups = data.objects.items() if isinstance(data, Interactions) else ()
    return [*data.feature_names, *(f"{kind}.{name}" for kind, group in groups for name in group.feature_names)]


def like_counts(features: Features) -> bool:
    """Whether features are flags, or sparse and non-negative like word counts."""
    if isinstance(features, np.ndarray):
        return all(((rows == 0) | (rows == 1)).all() for rows in (features[:100], features))
    return bool((features.data >= 0).all())


def known_objects(kind: str, group: Objects, learned: Learned) -> int:
    """How many of a type's objects the model was fitted on. New ones come after those."""
    return int(learned.recall(f"{kind}.count", lambda: torch.tensor(len(group.ids))))


def item_features(data: Data, learned: Learned) -> Features:
    """The items' features or, where there are none, their neighbours or memberships."""
    features = own_features(data)
    if not is_vectors(data) and learned.recall(
        "placeholder", lambda: torch.tensor(features is not None and _all_rows_equal(features))
    ):
        features = None
    # Who takes part is one more word in an interaction's bag, but does not mix with measurements.
    if isinstance(data, Interactions) and learned.recall(
        "with_ids", lambda: torch.tensor(features is None or like_counts(features))
    ):
        ids = [group.incidence[:, : known_objects(kind, group, learned)] for kind, group in data.objects.items()]
        features = sp.hstack(ids if features is None else [sp.csr_array(features), *ids], format="csr")
    if features is None:
        if not learned.fitting:
            raise InputError("Items without features cannot be placed. Fit on old and new items together.")
        features = data.adjacency + sp.eye_array(data.n_items) if isinstance(data, Graph) else incidence_of(data)
    width = learned.recall("width", lambda: torch.tensor(features.shape[1]))
    if width != features.shape[1]:
        raise InputError(f"The model was fitted on {int(width)} features, but this data has {features.shape[1]}.")
    return features


def _all_rows_equal(features: Features) -> bool:
    return not any(abs(rows.max(0) - rows.min(0)).max() for rows in (features[:100], features))


def raw_features(data: Data, learned: Learned) -> Matrix:
    return to_matrix(item_features(data, learned), learned.device)


def pca_features(data: Data, learned: Learned, components: int) -> Tensor:
    """Plain principal components of the raw features."""
    x = raw_features(data, learned)
    mean = learned.recall("pca_mean", lambda: matmul(x.T, torch.ones(len(x), 1, device=x.device))[:, 0] / len(x))
    axes = learned.recall("pca_axes", lambda: principal_axes(x, components, mean)[1])
    return matmul(x, axes, -mean @ axes)


def reduced_features(data: Data, learned: Learned | None = None, components: int = COMPONENTS) -> Tensor:
    """The features on their leading principal axes, centred, with rows of length about 1."""

    def reduce(learned: Learned) -> Tensor:
        x = _weighted(item_features(data, learned), learned)
        if isinstance(data, Graph) and learned.recall("alone", lambda: torch.tensor(data.adjacency is None)):
            weights = learned.recall("relevance", lambda: relevance(x, data.feature_names))
            if weights.min() < 1:
                x = x.scaled(columns=weights) if isinstance(x, Sparse) else x * weights

        def projection() -> Tensor:
            sizes, axes = principal_axes(x, components)
            # A little whitening keeps the first few axes from deciding every distance.
            return axes * inverse(sizes) ** WHITENING

        z = matmul(x, learned.recall("axes", projection))
        return even_rows(z.sub_(learned.recall("mean", lambda: z.mean(0))), learned, "reduced")

    return (learned or Learned()).shared(("reduced", data, components), reduce)


def even_rows(x: Tensor, learned: Learned, name: str, width: int | None = None) -> Tensor:
    """Centred `x` with rows brought towards length 1, in place, and a mean squared length of 1.

    In many dimensions direction is the signal and length is noise. In a few, length tells clusters
    apart, so the evening fades out as `width` (x's own by default) falls.
    """
    squares = squared_norms(x)
    floor = learned.recall(f"{name}_floor", lambda: squares.mean() * (FEW_DIMENSIONS / (width or x.shape[1])) ** 2)
    factors = inverse(squares + floor)
    scale = learned.recall(f"{name}_scale", lambda: inverse((squares * factors).mean()))
    return x.mul_((factors * scale).sqrt()[:, None])


def _weighted(features: Features, learned: Learned) -> Matrix:
    """TF-IDF with unit rows for features that are like word counts. Others are only centred."""
    x = to_matrix(features, learned.device)
    if learned.recall("like_counts", lambda: torch.tensor(like_counts(features))):

        def rarity() -> Tensor:
            holders = x.columns.bincount(minlength=x.shape[1]) if isinstance(x, Sparse) else x.sum(0)
            return ((1 + len(x)) / (1 + holders)).log() + 1

        idf = learned.recall("idf", rarity)
        weighted = x.scaled(columns=idf) if isinstance(x, Sparse) else x * idf
        return scale_rows(weighted, inverse(squared_norms(weighted).sqrt()))
    # Centring would fill a sparse matrix. Its mean is taken out after projecting.
    return x if isinstance(x, Sparse) else x - learned.recall("origin", lambda: x.mean(0))
