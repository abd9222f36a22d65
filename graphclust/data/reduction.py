"""Every kind of data's features as one matrix, and that matrix reduced to a few dense columns."""

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions
from graphclust.data.validation import Features
from graphclust.errors import InputError
from graphclust.ops.dense import Matrix, matmul, scale_rows, squared_norms, to_matrix, unit_rows
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse, inverse
from graphclust.ops.svd import principal_axes

COMPONENTS = 128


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
            blocks.append(
                sp.diags_array(1 / np.maximum(group.incidence.sum(1), 1)) @ group.incidence @ group.features
            )
    if len(blocks) < 2:
        return blocks[0] if blocks else None
    return sp.hstack(blocks, format="csr") if any(map(sp.issparse, blocks)) else np.hstack(blocks)


def raw_features(data: Data, learned: Learned) -> Matrix:
    """The items' features or, where there are none, their neighbours or memberships."""
    features = own_features(data)
    if features is None:
        if not learned.fitting:
            raise InputError("Items without features cannot be placed. Fit on old and new items together.")
        if isinstance(data, Graph):
            features = data.adjacency + sp.eye_array(data.n_items)
        else:
            features = incidence_of(data)
    width = learned.recall("width", lambda: torch.tensor(features.shape[1]))
    if width != features.shape[1]:
        raise InputError(
            f"The model was fitted on {int(width)} features, but this data has {features.shape[1]}."
        )
    return to_matrix(features, learned.device)


def reduced_features(data: Data, learned: Learned | None = None, components: int = COMPONENTS) -> Tensor:
    """Centred unit rows on the leading principal axes, after TF-IDF where the features are like counts."""

    def reduce(learned: Learned) -> Tensor:
        x = raw_features(data, learned)
        if isinstance(x, Sparse):
            holders = lambda: x.columns.bincount(minlength=x.shape[1])
            x = x.scaled(columns=learned.recall("idf", lambda: ((1 + len(x)) / (1 + holders())).log() + 1))
            x = scale_rows(x, inverse(squared_norms(x).sqrt()))
        else:
            x = x - learned.recall("origin", lambda: x.mean(0))
        z = matmul(x, learned.recall("axes", lambda: principal_axes(x, components)[1]))
        return unit_rows(z.sub_(learned.recall("mean", lambda: z.mean(0))))

    return (learned or Learned()).shared(("reduced", data, components), reduce)
