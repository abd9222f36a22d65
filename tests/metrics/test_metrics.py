from itertools import permutations

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from sklearn import metrics as reference

from graphclust import Graph, load_dataset
from graphclust.metrics import conductance, modularity, score, score_without_labels, silhouette


@given(st.lists(st.tuples(st.integers(0, 3), st.integers(0, 4)), min_size=1, max_size=30))
def test_scores_match_brute_force_and_scikit_learn(pairs):
    labels, clusters = np.array(pairs).T
    classes = np.unique(labels)
    renamed = [np.array(names)[clusters] for names in permutations([*classes, *range(10, 15 - len(classes))])]
    best = max((guess == labels).mean() for guess in renamed)
    f1 = max(
        np.mean(
            [2 * ((guess == c) & (labels == c)).sum() / ((guess == c).sum() + (labels == c).sum()) for c in classes]
        )
        for guess in renamed
        if (guess == labels).mean() == best
    )
    assert score(labels, clusters) == pytest.approx(
        {
            "acc": best,
            "f1": f1,
            "nmi": reference.normalized_mutual_info_score(labels, clusters),
            "ari": reference.adjusted_rand_score(labels, clusters),
        },
        abs=1e-9,
    )


@pytest.mark.parametrize(
    "labels",
    [
        [7, 7, 90, 90, -1, 3],
        ["b", "b", "a", "a", None, "c"],
        ["b", "b", "a", "a", -1, "c"],
        np.array([1, 1, 2, 2, np.nan, 5]),
    ],
)
def test_any_kind_of_label_and_unlabelled_items(labels):
    clusters, before = np.array([4, 4, 0, 4, 9, 2]), repr(labels)
    assert score(labels, clusters) == pytest.approx(score([0, 0, 1, 1, 2], [0, 0, 1, 0, 2]))
    assert score(labels, clusters)["acc"] == 0.8
    assert (repr(labels), clusters.tolist()) == (before, [4, 4, 0, 4, 9, 2])


@pytest.mark.parametrize(("labels", "message"), [([0, 1], "2 labels but 3"), ([-1] * 3, "No item has a label")])
def test_unusable_labels(labels, message):
    with pytest.raises(ValueError, match=message):
        score(labels, [0, 1, 2])


def test_graph_scores_match_networkx():
    graph = nx.karate_club_graph()
    clusters = np.arange(34) % 3
    parts = [set(np.flatnonzero(clusters == c)) for c in range(3)]
    data = Graph(nx.to_scipy_sparse_array(graph))
    assert modularity(data, clusters) == pytest.approx(nx.community.modularity(graph, parts))
    assert conductance(data, clusters) == pytest.approx(
        np.mean([nx.conductance(graph, p, weight="weight") for p in parts])
    )


def test_silhouette_matches_scikit_learn():
    points = np.random.default_rng(0).normal(size=(300, 4))
    clusters = np.append((points[:-1, 0] > 0).astype(int), 2)
    assert silhouette(points, clusters) == pytest.approx(reference.silhouette_score(points, clusters), abs=1e-4)


@pytest.mark.parametrize("kind", ["graph", "hypergraph", "interactions"])
def test_label_free_scores_prefer_the_planted_clusters(kind):
    planted = load_dataset("synthetic", n_nodes=300, kind=kind)
    good, bad = (score_without_labels(planted.data, c) for c in (planted.labels, np.roll(planted.labels, 1)))
    assert good["modularity"] > bad["modularity"] + 0.3
    assert good["conductance"] < bad["conductance"] - 0.3
    assert good["silhouette"] > bad["silhouette"]
    assert score_without_labels(planted.data, np.zeros(300)).keys() == {"modularity"}
