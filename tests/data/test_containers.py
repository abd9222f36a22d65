import pickle

import numpy as np
import pytest
import scipy.sparse as sp
import torch

from graphclust import Graph, Hypergraph, Interactions, Objects
from graphclust.data.convert import as_graph, as_hypergraph, as_interactions
from graphclust.preprocessing import Attributes

DIRECTED = np.array([[5.0, 2, 0], [3, 0, 1], [0, 0, 0]])


@pytest.mark.parametrize(
    "form",
    [
        np.array,
        sp.coo_matrix,
        sp.csr_array,
        torch.tensor,
        lambda a: torch.tensor(a).to_sparse(),
        np.ndarray.tolist,
    ],
)
def test_every_form_gives_one_undirected_graph_and_is_left_alone(form):
    given = form(DIRECTED)
    before = str(given)
    graph = Graph(given, given)
    assert graph.adjacency.toarray().tolist() == [[0, 3, 0], [3, 0, 1], [0, 1, 0]]
    assert graph.features.tolist() == DIRECTED.tolist()
    assert str(given) == before


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: Graph(np.ones((2, 3))), "must be square"),
        (lambda: Graph(-DIRECTED), "cannot all be negative"),
        (lambda: Graph(DIRECTED, np.ones((2, 2))), "2 rows, but 3"),
        (lambda: Graph(None, [[1, 2], [3, np.nan]]), "row 1, column 1 is nan"),
        (lambda: Graph(None, [[1e300]]), "finite in float32"),
        (lambda: Graph(None, [[1e25]]), "Scale it"),
        (lambda: Graph(None, 1e9 + np.eye(3)), "float32 loses"),
        (lambda: Graph(None, [["a"]]), "matrix of numbers"),
        (lambda: Graph(None, [1, 2]), "two dimensions"),
        (lambda: Graph(), "needs an adjacency"),
        (lambda: Graph(DIRECTED, ids=["a"]), "ids has 1 entries"),
        (lambda: Hypergraph(DIRECTED, weights=[1]), "1 entries for 3 hyperedges"),
        (lambda: Interactions({"a": DIRECTED, "b": DIRECTED[:2]}), "one row per interaction"),
    ],
)
def test_bad_input_names_the_cause(make, message):
    with pytest.raises(ValueError, match=message):
        make()


def test_small_hyperedges_become_cliques():
    h = (np.random.default_rng(0).random((12, 1)).argsort(0) < np.arange(10)).astype(float)
    weights = np.arange(1.0, 11)
    expected = (h * weights / np.maximum(h.sum(0) - 1, 1)) @ h.T
    np.fill_diagonal(expected, 0)
    np.testing.assert_allclose(as_graph(Hypergraph(h, weights=weights)).adjacency.toarray(), expected, rtol=1e-5)


def test_a_huge_hyperedge_costs_its_size_and_keeps_its_weight():
    adjacency = as_graph(Hypergraph(np.ones((50_000, 1)), weights=[3])).adjacency
    assert adjacency.nnz == 8 * 50_000
    np.testing.assert_allclose(adjacency.sum(1), 3)


def test_sources_of_hyperedges():
    graph = Graph(DIRECTED, [[1, 0], [1, 1], [0, 0]])
    assert as_hypergraph(graph).incidence.toarray().tolist() == [[1, 1, 0], [1, 1, 1], [0, 1, 1]]
    assert as_hypergraph(graph, "attributes").incidence.toarray().tolist() == graph.features.tolist()
    line = Graph(None, np.array([0, 1, 10, 11, 20, 21, 30, 31])[:, None])
    assert as_hypergraph(line, "knn", 1).incidence.toarray().tolist() == np.kron(np.eye(4), np.ones((2, 2))).tolist()
    assert as_interactions(graph).objects["near"].incidence.shape == (3, 3)


def test_interactions_keep_their_objects_attributes_by_name():
    users = Objects([[1, 0], [1, 1]], [[1], [0]], ids=["ann", "bo"], feature_names=["vip"])
    data = Interactions({"user": users}, [[2.5], [0.5]], feature_names=["price"])
    assert as_hypergraph(data).features.tolist() == [[2.5, 1], [0.5, 0.5]]
    attributes = Attributes().fit_transform(data)
    assert attributes.names.tolist() == ["price high", "price low", "user.vip", "user=ann", "user=bo"]
    assert attributes.context.toarray().tolist() == [[1, 0, 0, 0, 0], [0, 1, 0, 0, 0]]
    assert attributes.of_objects.toarray().tolist() == [[0, 0, 1, 1, 0], [0, 0, 0, 0, 1]]


def test_containers_cannot_be_changed_even_once_copied():
    ids = np.array([4, 5, 6])
    graph, log = Graph(DIRECTED, DIRECTED, ids=ids), Interactions({"user": DIRECTED})
    ids[0] = 9
    for copy, other in ((graph, log), pickle.loads(pickle.dumps((graph, log)))):
        assert copy.ids[0] == 4
        with pytest.raises(AttributeError, match="cannot be changed"):
            copy.features = None
        with pytest.raises(TypeError):
            other.objects["shop"] = None
        for array in (copy.features, copy.adjacency.data, copy.ids, other.objects["user"].incidence.data):
            with pytest.raises(ValueError, match="read-only"):
                array[0] = 1
