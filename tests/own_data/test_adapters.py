"""Other libraries' objects, straight into `fit`."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from torch_geometric.data import Data, HeteroData

from graphclust import create_model, load_dataset
from graphclust.errors import InputError
from graphclust.io.adapters import LabelColumnWarning, as_data
from graphclust.metrics import score

CLIQUES = nx.ring_of_cliques(3, 8)
ADJACENCY = nx.to_numpy_array(CLIQUES)
INDEX = torch.tensor(np.argwhere(ADJACENCY).T)
GROUPS = np.arange(24) // 8


@pytest.mark.parametrize(
    "source",
    [
        CLIQUES,
        nx.DiGraph(CLIQUES),
        ADJACENCY,
        sp.coo_matrix(np.triu(ADJACENCY)),
        torch.tensor(ADJACENCY).to_sparse(),
        nx.to_pandas_adjacency(CLIQUES),
        nx.to_pandas_edgelist(CLIQUES).sample(frac=1, random_state=0),
        Data(edge_index=INDEX.repeat(1, 2), y=torch.tensor(GROUPS), num_nodes=24),
        Data(adj_t=torch.tensor(ADJACENCY).to_sparse(), num_nodes=24),
    ],
    ids=lambda source: type(source).__name__,
)
def test_every_form_of_a_graph_is_that_graph(source):
    data = as_data(source)
    assert (data.adjacency == ADJACENCY).all()
    assert (data.features, data.ids.tolist()) == (None, list(range(24)))
    assert score(GROUPS, create_model("diffusion", n_clusters=3, random_state=0).fit_predict(source))["acc"] == 1


@pytest.mark.parametrize(
    "matrix",
    [
        np.random.default_rng(0).random((9, 9)),
        -sp.eye_array(9),
        sp.eye_array(9, 12),
        torch.ones(9, 2, requires_grad=True),
    ],
)
def test_other_matrices_are_features(matrix):
    assert as_data(matrix).adjacency is None


def test_a_square_batch_of_new_rows_is_still_features():
    rows = sp.csr_array(np.eye(9)[np.arange(30) % 9])
    model = create_model("kmeans", n_clusters=3, random_state=0).fit(rows)
    assert (model.predict(rows[:9]) == model.labels_[:9]).all()


def test_networkx_keeps_its_order_weights_and_attributes():
    graph = nx.MultiGraph()
    graph.add_nodes_from([((1, 2), {"x": [1, 0], "label": "p"}), ("a", {"x": np.array([0, 1]), "label": "q"}), 7])
    graph.add_weighted_edges_from([((1, 2), "a", 2), ((1, 2), "a", 3)])
    with pytest.warns(LabelColumnWarning, match="label"):
        data = as_data(graph)
    assert (data.ids.tolist(), data.adjacency[0, 1]) == ([(1, 2), "a", 7], 5)
    assert data.features.tolist() == [[1, 0], [0, 1], [0, 0]]


def test_a_frame_keeps_its_row_order_and_loses_its_labels(people):
    frame = people[::-1].assign(target=1 + np.arange(90) % 3, flag=True, kind=pd.Categorical(np.arange(90) % 2))
    with pytest.warns(LabelColumnWarning, match="target"):
        model = create_model("kmeans", n_clusters=3).fit(frame)
    assert model.ids_.tolist() == frame.id.tolist()
    assert "target" not in model.schema_["plan"]["inputs"]
    assert "kind=1" in as_data(frame[["kind"]]).feature_names
    assert as_data(pd.DataFrame({"x": [1.5, 2], "y": [3, 9]})).feature_names.tolist() == ["x", "y"]


def test_hetero_data_becomes_interactions():
    source = HeteroData()
    source["paper"].x, source["paper"].y, source["author"].num_nodes = (
        torch.eye(3),
        torch.tensor([4, 5, 6]),
        2,
    )
    source["author", "writes", "paper"].edge_index = torch.tensor([[0, 0, 1], [0, 1, 2]])
    source["paper", "written_by", "author"].edge_index = torch.tensor([[0], [0]])
    data = as_data(source)
    assert data.objects["author"].incidence.toarray().tolist() == [[1, 0], [1, 0], [0, 1]]
    assert (data.features == np.eye(3)).all()
    del source["paper"].y
    with pytest.raises(InputError, match="paper, author"):
        as_data(source)


def test_pyg_hyperedges_and_weights():
    index = torch.tensor([[0, 1, 2], [1, 1, 0]])
    assert as_data(Data(x=torch.eye(3), hyperedge_index=index)).incidence.shape == (3, 2)
    assert as_data(Data(x=torch.eye(3), edge_index=index, edge_weight=torch.tensor([2.0, 1, 1]))).adjacency[1, 0] == 2


def test_any_pyg_dataset_class():
    karate = load_dataset("pyg", cls="KarateClub")
    assert (karate.data.n_items, karate.data.adjacency.nnz, karate.n_classes) == (34, 156, 4)
    first, again = (load_dataset("pyg", cls="FakeHeteroDataset", args={"avg_num_nodes": 30}) for _ in range(2))
    assert (first.data.features == again.data.features).all()
    with pytest.raises(InputError, match=r"Planetoid\(root, name"):
        load_dataset("pyg", cls="Planetoid")
    with pytest.raises(InputError, match="Did you mean 'KarateClub'"):
        load_dataset("pyg", cls="KarateClb")


@pytest.mark.parametrize(
    ("source", "message"),
    [
        ("edges.csv", "load_dataset"),
        (load_dataset("synthetic", n_nodes=9), r"\.data"),
        (pd.DataFrame({"a": [1, 1]}), "constant: a"),
    ],
)
def test_what_cannot_be_fitted_says_why(source, message):
    with pytest.raises(InputError, match=message):
        as_data(source)


@pytest.mark.parametrize("as_cell", [np.array, list, torch.tensor])
def test_a_column_of_vectors_is_read_as_its_columns_are(as_cell):
    vectors = np.random.default_rng(0).normal(size=(7000, 20)).astype(np.float32)
    cells = pd.Series(list(map(as_cell, vectors)), dtype=object)
    whole = load_dataset("files", features=pd.DataFrame({"v": cells})).data.features
    assert np.array_equal(whole, vectors)
    cells[[0, 3500]], vectors[[0, 3500]] = None, np.nan
    frames = pd.DataFrame({"v": cells}), pd.DataFrame(vectors).add_prefix("v")
    assert np.array_equal(*(load_dataset("files", features=frame).data.features for frame in frames))
