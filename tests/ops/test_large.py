"""The paths that only large data takes, against the plain ones."""

import igraph
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from torch.testing import assert_close

from graphclust import Graph, create_model, load_dataset
from graphclust.data import convert
from graphclust.metrics import modularity, score
from graphclust.ops import dense, knn
from graphclust.ops.communities import LARGE, Communities
from graphclust.ops.diffusion import diffuse, graph_walk, hypergraph_walk
from graphclust.ops.kmeans import kmeans_labels
from graphclust.ops.louvain import louvain
from graphclust.ops.sparse import Sparse
from tests.planted.battery import blobs, block_model, zipf


@pytest.mark.parametrize(("spread", "hubs"), [(0, 0), (1.5, 0.6)])
def test_louvain_reaches_leidens_modularity(spread, hubs):
    adjacency = Graph(block_model(np.random.default_rng(0), zipf(6000, 30, 20), 8, 0.7, hubs, spread)[0]).adjacency
    degrees = adjacency.sum(1, dtype=float)
    found = louvain(adjacency, degrees / degrees.sum() ** 0.5, np.random.default_rng(0))
    edges = sp.triu(adjacency)
    theirs = igraph.Graph(len(degrees), np.column_stack(edges.coords)).modularity(found.tolist(), edges.data.tolist())
    assert modularity(adjacency, found) == pytest.approx(theirs, abs=1e-6)
    assert theirs > 0.98 * modularity(adjacency, Communities(adjacency)(0))


def test_small_communities_of_a_large_graph_are_found_on_any_number_of_threads():
    adjacency, labels = block_model(np.random.default_rng(0), zipf(LARGE + 5000, 40, 20), 12, 0.75)
    graph, threads, found = Graph(adjacency, directed=False), torch.get_num_threads(), []
    try:
        for count in (1, 2):
            torch.set_num_threads(count)
            found.append(create_model("auto").fit_predict(graph))
    finally:
        torch.set_num_threads(threads)
    assert score(labels, found[0])["ari"] > 0.95 and score(*found)["ari"] > 0.999


def test_walks_on_shared_memory_and_by_chebyshev_are_the_plain_ones():
    rng = np.random.default_rng(0)
    ring = Graph(sp.eye_array(300, k=1) * 7 + sp.random_array((300, 300), density=5e-4, rng=rng)).adjacency
    looped, x = ring.toarray() + ring.data.mean() * np.eye(300), torch.randn(300, 4)
    walk = graph_walk(Sparse.sharing(ring, torch.device("cpu")))
    assert_close(walk(x), torch.tensor(looped / looped.sum(1, keepdims=True)).float() @ x)
    assert_close(diffuse(walk, x, 0.014, reversible=True), diffuse(walk, x, 0.014), atol=5e-3, rtol=0)

    members = sp.random_array((300, 80), density=0.02, rng=rng).sign().toarray()
    weighted = members * rng.random(80)
    step = weighted / weighted.sum(1, keepdims=True).clip(1e-9) @ (members / members.sum(0).clip(1)).T
    step += np.diag(members.sum(1) == 0)
    assert_close(hypergraph_walk(Sparse.from_scipy(weighted))(x), torch.tensor(step).float() @ x)


def test_approximate_neighbours_are_sorted_distinct_and_at_their_stated_distances(monkeypatch):
    x = torch.tensor(blobs(np.random.default_rng(0), [5000, 3000, 7], 6, 9)[0]).float() + 100
    x[:3000:2] = x[0]
    monkeypatch.setattr(knn, "EXACT_UP_TO", 100)
    found, squares = knn.nearest_neighbours(x, 10)
    assert_close(squares, (x[found] - x[:, None]).square().sum(2), atol=0.02, rtol=1e-3)
    assert (squares.diff() >= 0).all()
    assert (torch.cat([found, torch.arange(len(x))[:, None]], 1).sort().values.diff() > 0).all()


def test_many_centres_are_seeded_several_at_a_time():
    x, labels = blobs(np.random.default_rng(0), [8] * 400, 16, 15)
    torch.manual_seed(0)
    assert score(labels, kmeans_labels(torch.tensor(x).float(), 400, 1, 4000))["ari"] > 0.95


@pytest.mark.parametrize("name", ["auto", "diffusion", "dec", "agcn"])
def test_the_lean_paths_find_the_same_clusters(name, monkeypatch):
    dataset = load_dataset("synthetic", n_nodes=6000, n_features=100, signal=3)
    options = {"n_clusters": 5, "random_state": 0} | ({} if name == "diffusion" else {"batch_size": 2000})
    plain = create_model(name, **options).fit(dataset.data)
    for module in ("data.convert", "models.linked"):
        monkeypatch.setattr(f"graphclust.{module}.FULL_WIDTH_UP_TO", 2000)
    for module in (
        "ops.dense",
        "ops.reduction",
        "preprocessing.preparation",
        "methods.auto.model",
        "methods.auto.by_features",
    ):
        monkeypatch.setattr(f"graphclust.{module}.SOME_ROWS", 2500)
    monkeypatch.setattr(dense, "_LEAST_BLOCK", 1000)
    monkeypatch.setattr(dense, "block_rows", lambda *_: 1000)
    assert convert.as_points(dataset.data)[0].shape[1] == 42
    assert score(plain.labels_, create_model(name, **options).fit_predict(dataset.data))["ari"] > 0.95


def test_a_large_file_of_features_is_mapped_and_what_can_change_is_copied(tmp_path):
    x = np.random.default_rng(0).random((40_000, 128), np.float32)
    np.save(tmp_path / "x.npy", x)
    features = load_dataset("files", features=tmp_path / "x.npy").data.features
    while not isinstance(features, np.memmap):
        features = features.base
    view = x[:]
    view.setflags(write=False)
    assert np.array_equal(features, x) and not np.shares_memory(Graph(None, view).features, x)


def test_edges_weigh_more_where_the_diffused_features_stay_noisy():
    dataset = load_dataset(
        "synthetic", n_nodes=4000, n_clusters=10, n_features=64, degree=20, homophily=0.4, signal=1.7
    )
    plain, network = (
        score(dataset.labels, create_model(name, n_clusters=10, random_state=0).fit_predict(dataset.data))["acc"]
        for name in ("diffusion", "gcc_lda")
    )
    assert network > plain + 0.05
