"""Conversions that let every model run on every kind of data."""

import scipy.sparse as sp

from graphclust.data.containers import Data, Graph
from graphclust.data.reduction import incidence_of, own_features, reduced_features
from graphclust.ops.knn import nearest_neighbours, neighbour_graph


def as_graph(data: Data) -> Graph:
    """`data` as a graph with an adjacency."""
    if not isinstance(data, Graph):
        incidence = incidence_of(data)
        return Graph(sp.csr_array(incidence @ incidence.T), own_features(data), ids=data.ids)
    if data.adjacency is not None:
        return data
    found, _ = nearest_neighbours(reduced_features(data), 10)
    return Graph(neighbour_graph(found, found >= 0).to_scipy(), data.features, ids=data.ids)
