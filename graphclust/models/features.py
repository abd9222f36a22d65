"""The feature preparation that every model shares."""

from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_graph
from graphclust.data.reduction import reduced_features
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse


def diffused_features(data: Data, learned: Learned, steps: int = 15) -> Tensor:
    z = h = reduced_features(data, learned)
    walk = Sparse.from_scipy(as_graph(data).adjacency, learned.device).with_self_loops().row_normalised()
    for _ in range(steps):
        h = (walk @ h).lerp_(z, 0.1)
    return h
