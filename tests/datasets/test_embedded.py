"""`digits` and `synthetic`."""

import tracemalloc

import numpy as np
import pytest

from graphclust import load_dataset
from graphclust.errors import InputError


def test_digits():
    digits = load_dataset("digits")
    assert (digits.data.features.shape, digits.data.adjacency, digits.n_classes) == ((1797, 64), None, 10)


def test_synthetic_follows_its_options():
    dataset = load_dataset("synthetic", n_nodes=4000, n_clusters=4, degree=12, homophily=0.6, signal=3)
    rows, columns = dataset.data.adjacency.nonzero()
    assert np.bincount(dataset.labels).tolist() == [1000] * 4
    assert len(rows) / 4000 == pytest.approx(12, rel=0.02)
    assert np.mean(dataset.labels[rows] == dataset.labels[columns]) == pytest.approx(0.6 + 0.4 / 4, abs=0.02)
    assert np.linalg.norm(dataset.data.features[dataset.labels == 0].mean(axis=0)) == pytest.approx(3, abs=0.15)
    assert load_dataset("synthetic", hubs=0.6).data.adjacency.sum(axis=1).max() > 80


def test_synthetic_is_seeded():
    first, again, other = (load_dataset("synthetic", n_nodes=100, seed=seed).data for seed in (1, 1, 2))
    assert (first.adjacency != again.adjacency).nnz == 0 < (first.adjacency != other.adjacency).nnz
    assert (first.features == again.features).all()


@pytest.mark.parametrize("kind", ["graph", "hypergraph", "interactions"])
def test_synthetic_allocates_in_proportion_to_its_size(kind):
    def peak(n_nodes):
        tracemalloc.start()
        load_dataset("synthetic", n_nodes=n_nodes, n_features=4, kind=kind)
        _, highest = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return highest

    assert peak(50_000) < 12 * peak(5_000)


@pytest.mark.parametrize(
    "options",
    [
        {"n_clusters": 0},
        {"homophily": 2},
        {"kind": "tree"},
        {"n_nodes": "many"},
        {"n_nodes": 10.5},
        {"seed": -1},
        {"n_nodes": 10**13},
    ],
)
def test_synthetic_refuses_impossible_options(options):
    with pytest.raises(InputError):
        load_dataset("synthetic", **options)
