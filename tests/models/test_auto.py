"""`auto`, `leiden` and the choice of k, beyond the planted battery."""

import networkx as nx
import numpy as np
import pytest
import scipy.sparse as sp
import torch
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from sklearn.datasets import make_blobs

from graphclust import Graph, Hypergraph, create_model, load_dataset
from graphclust.methods.auto import views
from graphclust.metrics import modularity, score
from graphclust.ops.device import CPU
from graphclust.ops.linkage import joined
from graphclust.preprocessing import rules
from graphclust.preprocessing.consensus import consensus
from tests.planted.battery import block_model


def planted(**options):
    return load_dataset("synthetic", **{"n_nodes": 400, "n_clusters": 4, "signal": 3.0, **options})


def fit(data, name="auto", **parameters):
    return create_model(name, random_state=0, **parameters).fit(data)


def test_auto_ignores_whichever_side_is_noise():
    real, other = planted(n_nodes=600), planted(n_nodes=600, homophily=0.0, signal=0.0, seed=1)
    for trust, adjacency, features in (
        ("both", real.data.adjacency, real.data.features),
        ("features", other.data.adjacency, real.data.features),
        ("structure", real.data.adjacency, other.data.features),
    ):
        model = create_model("auto", n_clusters=4, random_state=0).fit(Graph(adjacency, features))
        assert model.choices_["trust"] == trust
        assert score(real.labels, model.labels_)["acc"] > 0.85


@pytest.mark.filterwarnings("error::graphclust.errors.NoStructureWarning")
@pytest.mark.parametrize(("n", "signal", "degree"), [(1000, 1.5, 4), (1000, 2.0, 3), (400, 2.0, 4), (300, 2.5, 3)])
def test_sparse_links_are_kept_beside_weak_features(n, signal, degree):
    dataset = planted(n_nodes=n, signal=signal, degree=degree)
    for name in ("auto", "diffusion"):
        assert score(dataset.labels, fit(dataset.data, name, n_clusters=4).labels_)["acc"] > 0.8


def test_a_tiny_component_does_not_hide_the_clusters_of_a_sparse_graph():
    dataset = load_dataset("synthetic", degree=3)
    assert np.sort(np.bincount(connected_components(dataset.data.adjacency)[1]))[-2] == rules.SMALLEST
    assert fit(dataset.data, "diffusion").n_clusters_ == dataset.n_classes
    assert np.bincount(fit(dataset.data, n_clusters=2).labels_).min() > 200


@pytest.mark.parametrize("batch_size", [None, 1000])
def test_confidence_does_not_overstate_the_chance_of_being_right(batch_size):
    dataset = planted(n_nodes=3000, signal=1.0, degree=3)
    model = fit(dataset.data, n_clusters=4, batch_size=batch_size)
    assert 0.3 < model.probabilities_.max(1).mean() < score(dataset.labels, model.labels_)["acc"] + 0.05


def test_auto_is_right_more_often_where_it_is_confident():
    dataset = planted(n_nodes=1000, signal=1.5, degree=4)
    model = create_model("auto", n_clusters=4, random_state=0).fit(dataset.data)
    doubtful, confident = np.split(model.probabilities_.max(1).argsort(), 2)
    worse, better = (score(dataset.labels[half], model.labels_[half])["acc"] for half in (doubtful, confident))
    assert better > worse + 0.1


@pytest.mark.parametrize("k", [2, 3, 7, 16, 30])
def test_k_is_exact_on_planted_graphs(k):
    model = create_model("diffusion").fit(planted(n_nodes=max(300, 40 * k), n_clusters=k, homophily=0.9).data)
    assert model.n_clusters_ == k
    assert k in model.k_evidence_["k"]


def test_k_does_not_cut_up_large_clean_blobs():
    points, _ = make_blobs(1500, centers=[[0, 0], [15, 0], [0, 15]], random_state=0)
    assert create_model("diffusion").fit(points).n_clusters_ == 3


def test_joining_is_average_linkage():
    rng = np.random.default_rng(0)
    similarity = (half := rng.random((40, 40))) + half.T
    tree = linkage((2 - similarity)[np.triu_indices(40, 1)], "average")
    assert score(fcluster(tree, 6, "maxclust"), joined(similarity, 6, np.ones(40)))["ari"] == 1


def test_a_consensus_is_better_than_each_candidate_and_keeps_uneven_sizes():
    torch.manual_seed(0)
    rng, labels = np.random.default_rng(0), np.repeat(np.arange(4), [900, 150, 100, 50])
    found = [np.where(rng.random(1200) < 0.25, rng.integers(4, size=1200), labels) for _ in range(15)]
    assert max(score(labels, one)["ari"] for one in found) < 0.7
    assert score(labels, consensus(found, 4, CPU).argmax(1))["ari"] > 0.93


def test_the_learned_view_drops_what_neighbours_do_not_share():
    torch.manual_seed(0)
    shared, noise = torch.randn(2000, 8), torch.randn(2, 2000, 8)
    view = views.learned(*(torch.cat([shared, own], dim=1) for own in noise))
    assert view[:, :8].square().mean() > 1.15 * view[:, 8:].square().mean()


def test_large_data_is_clustered_through_a_sample(monkeypatch):
    dataset = planted(n_nodes=3000, degree=4, signal=2.0)
    whole = score(dataset.labels, fit(dataset.data, n_clusters=4).labels_)["acc"]
    monkeypatch.setattr(rules, "SAMPLE", 800)
    assert score(dataset.labels, fit(dataset.data, n_clusters=4).labels_)["acc"] > whole - 0.03


@pytest.mark.parametrize(("name", "n_clusters"), [("auto", 5), ("auto", "auto"), ("leiden", "auto"), ("spectral", 5)])
@pytest.mark.parametrize("part", ["with_features", "without_features", "without_links"])
def test_the_order_of_the_items_changes_nothing(name, n_clusters, part):
    data = planted(n_nodes=300, signal=2.5, homophily=0.6).data
    data = data if part == "with_features" else getattr(data, part)()
    order = np.random.default_rng(1).permutation(300)
    other = data.take(order).replace(ids=np.arange(300))
    first, second = (fit(given, name, n_clusters=n_clusters) for given in (data, other))
    assert np.array_equal(first.labels_[order], second.labels_)
    assert np.array_equal(second.predict(other), second.labels_)


@pytest.mark.filterwarnings("ignore")
@pytest.mark.parametrize("name", ["auto", "diffusion", "agcn", "hypergcn"])
def test_equal_rows_share_a_cluster(name):
    assert score(np.arange(60) // 20, fit(np.repeat(np.eye(3, 5), 20, 0), name, n_clusters=5).labels_)["ari"] == 1


@pytest.mark.parametrize("n_clusters", [3, 7, "auto"])
def test_small_components_are_never_cut(n_clusters):
    blocks, _ = block_model(np.random.default_rng(0), [60] * 3, 10, 0.8)
    data = Graph(sp.block_diag([blocks, *[np.ones((2, 2))] * 60, *[np.eye(6, k=1)] * 10]))
    labels, component = fit(data, n_clusters=n_clusters).labels_, connected_components(data.adjacency)[1]
    assert len(set(zip(component[180:], labels[180:], strict=True))) == 70


def test_links_count_where_neighbours_share_only_a_few_words():
    rng, area = np.random.default_rng(0), np.arange(600) // 150
    teams = np.concatenate([rng.permutation(np.flatnonzero(area == a)) for _ in range(2) for a in range(4)])
    incidence = sp.csr_array((np.ones(1200), (teams, np.arange(1200) // 4)))
    pets = incidence @ sp.eye_array(60, format="csr")[rng.integers(60, size=300)]
    words = sp.hstack([pets, (rng.random((600, 12)) < np.where(area[:, None] == np.arange(12) // 3, 0.2, 0.1))]).sign()
    assert score(area, fit(Hypergraph(incidence, words), n_clusters=4).labels_)["acc"] > 0.9


def test_different_stories_are_named_with_the_option():
    links, features = (planted(n_nodes=600, homophily=0.9, signal=6.0, seed=seed).data for seed in range(2))
    assert "model.trust=structure" in fit(Graph(links.adjacency, features.features), n_clusters=4).summary()[-1]


def test_leiden_without_k_gives_its_own_communities_at_the_resolution():
    ring = Graph(nx.to_scipy_sparse_array(nx.ring_of_cliques(40, 5)))
    usual, finer = (fit(ring, "leiden", resolution=resolution).n_clusters_ for resolution in (1.0, 4.0))
    assert usual < finer == 40


@pytest.mark.parametrize("name", ["karate", "dolphins", "polblogs", "email-eu-core", "cora", "citeseer"])
def test_links_alone_keep_louvains_modularity(mirror, name):
    data = load_dataset(name).data.without_features()
    graph = nx.from_scipy_sparse_array(data.adjacency)
    louvain = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
    assert modularity(data, fit(data).labels_) > 0.9 * louvain


@pytest.mark.parametrize(("name", "floor"), [("acm", 0.92), ("zoo", 0.75), ("lastfm-asia", 0.65), ("usps", 0.93)])
def test_real_data(mirror, name, floor):
    dataset = load_dataset(name)
    assert score(dataset.labels, fit(dataset.data, n_clusters=dataset.n_classes).labels_)["acc"] > floor


def test_small_tight_communities_do_not_use_up_the_clusters(mirror):
    photo = load_dataset("amazon-photo")
    found = create_model("auto", n_clusters=8, random_state=0).fit_predict(photo.data.without_features())
    assert score(photo.labels, found)["acc"] > 0.68
