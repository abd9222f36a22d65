"""The catalogue's datasets, against counts and files that were made without its readers."""

import csv
import subprocess
import sys
from pathlib import Path
from unittest.mock import ANY

import numpy as np
import pytest
import scipy.sparse as sp

from graphclust import Graph, load_dataset
from graphclust.datasets import CATALOGUE, load_split
from graphclust.datasets.download import fetch, pinned_files
from graphclust.datasets.graph_sources import from_pairs, read_integers
from graphclust.datasets.safe_pickle import read_pickle
from graphclust.errors import InputError

# Items, edges or hyperedges, features, classes, and items without a link.
COUNTS = {
    "cora": (2708, 5278, 1433, 7, 0),
    "citeseer": (3327, 4552, 3703, 6, 48),
    "pubmed": (19717, 44324, 500, 3, 0),
    "dblp": (4057, 3528, 334, 4, 1466),
    "acm": (3025, 13128, 1870, 3, 561),
    "wiki": (2405, 11596, 4973, 17, 42),
    "amazon-photo": (7650, 119081, 745, 8, 115),
    "coauthor-cs": (18333, 81894, 6805, 15, 0),
    "coauthor-physics": (34493, 247962, 8415, 5, 0),
    "bat": (131, 1003, 81, 4, 0),
    "eat": (399, 5993, 203, 4, 0),
    "uat": (1190, 13599, 239, 4, 0),
    "texas": (183, 279, 1703, 5, 0),
    "wisconsin": (251, 450, 1703, 5, 0),
    "actor": (7600, 26659, 932, 5, 0),
    "blogcatalog": (5196, 171743, 8189, 6, 0),
    "facebook-pages": (22470, 170823, 4714, 4, 0),
    "twitch-engb": (7126, 35324, 3170, 2, 0),
    "usps": (9298, 0, 256, 10, 9298),
    "pendigits": (10992, 0, 16, 10, 10992),
    "cora-coauthorship": (2708, 1072, 1433, 7, 320),
    "cora-cocitation": (2708, 1579, 1433, 7, 1274),
    "citeseer-cocitation": (3312, 1079, 3703, 6, 1854),
    "zoo": (101, 36, 16, 7, 0),
    "mushroom": (8124, 298, 22, 2, 0),
    "20news": (16242, 100, 100, 4, 0),
    "ntu2012": (2012, 2012, 100, 67, 0),
    "house-committees": (1290, 341, 0, 2, 0),
    "walmart-trips": (88860, 69906, 0, 11, 0),
    "citeseer-full": (4230, 5337, 602, 6, 0),
    "uai2010": (3067, 28308, 4973, 19, 6),
    "facebook-amherst": (2235, 90954, 156, 7, 0),
    "facebook-reed": (962, 18812, 94, 6, 0),
    "chameleon": (890, 8854, 2325, 5, 0),
    "squirrel": (2223, 46998, 2089, 5, 0),
    "tolokers": (11758, 519000, 10, 2, 0),
    "osmfish": (5328, 19133, 33, 11, 0),
    "karate": (34, 78, 0, 2, 0),
    "dolphins": (62, 159, 0, 2, 0),
    "football": (115, 613, 0, 12, 0),
    "polbooks": (105, 441, 0, 3, 0),
    "email-eu-core": (1005, 16064, 0, 42, 19),
    "polblogs": (1490, 16715, 0, 2, 266),
    "lastfm-asia": (7624, 27806, 0, 18, 0),
    "hhar-knn": (10299, 38039, 0, 6, 0),
    "coil20": (1440, 0, 1024, 20, 1440),
    "orl": (400, 0, 1024, 40, 400),
    "basehock": (1993, 0, 4862, 2, 1993),
    "ecoli": (336, 0, 7, 8, 336),
    "letter": (20000, 0, 16, 26, 20000),
    "classic3": (3891, 0, 4303, 3, 3891),
    "mouse-bladder": (2100, 0, 2000, 16, 2100),
    "cora-text": (2277, 4771, ANY, 7, 72),
    "m10-text": (10310, 5688, ANY, 10, 5762),
    "stackoverflow": (20000, 0, ANY, 20, 20000),
    "reuters-r8": (7674, 0, ANY, 8, 7674),
    "dblp-coauthorship": (41302, 22363, 0, 6, 0),
    "query": (481, 15762, 426, 6, 0),
    "contact-high-school": (327, 7818, 0, 9, 0),
    "aminer": (6564, 12752, 0, 4, 425),
    "dblp-four-area": (4057, 4297, 334, 4, 0),
}
UNLABELLED = {"citeseer": 15, "facebook-amherst": 250, "facebook-reed": 162, "osmfish": 489, "cora-text": 66}


@pytest.mark.parametrize("name", COUNTS)
def test_counts(mirror, name):
    dataset = load_dataset(name)
    data = dataset.data
    if isinstance(data, Graph):
        links = sp.csr_array((data.n_items, 1)) if data.adjacency is None else data.adjacency
        n_links = links.nnz // 2
    else:
        links, n_links = data.incidence, data.incidence.shape[1]
    alone = np.count_nonzero(np.diff(links.indptr) == 0)
    assert (data.n_items, n_links, len(data.feature_names), dataset.n_classes, alone) == COUNTS[name]
    assert (links.data == 1).all()
    assert np.count_nonzero(dataset.labels < 0) == UNLABELLED.get(name, 0)
    assert dataset.labels.max() == dataset.n_classes - 1


def test_every_entry_is_tested_documented_and_credited():
    assert CATALOGUE.keys() - COUNTS == {"digits", "synthetic", "acm-interactions", "imdb-interactions"}
    rows = (Path(__file__).parents[2] / "docs/datasets.md").read_text(encoding="utf-8").splitlines()
    for name, entry in CATALOGUE.items():
        row = next(row for row in rows if row.startswith(f"| `{name}` |"))
        assert entry.credit in row
        assert all("/".join(path.split("/")[:2]) in row for path in pinned_files(name))


def test_the_suite_is_the_mirrors(mirror):
    with (mirror / "suite.csv").open() as file:
        suite = {row["dataset"]: row["group"] for row in csv.DictReader(file)}
    assert {name: entry.group for name, entry in CATALOGUE.items() if entry.group} == suite
    experiment = (Path(__file__).parents[2] / "conf/experiment/suite.yaml").read_text()
    assert experiment.split("dataset: ")[1].strip().split(",") == list(suite)


def test_pins_are_the_mirrors(mirror):
    with (mirror / "manifest.csv").open() as file:
        manifest = {"{owner}/{repo}/{commit}/{path}".format(**row): row["sha256"] for row in csv.DictReader(file)}
    assert all(pinned_files(name).items() <= manifest.items() for name in CATALOGUE)


@pytest.mark.parametrize("name", ["acm", "dblp"])
def test_edges_and_labels_equal_sdcns(mirror, name):
    dataset, files = load_dataset(name), fetch("sdcn-reference")
    edges = from_pairs(read_integers(files[f"{name}_graph.txt"]), dataset.data.adjacency.shape)
    assert (Graph(edges).adjacency != dataset.data.adjacency).nnz == 0
    assert (read_integers(files[f"{name}_label.txt"]) == dataset.labels).all()


def test_citeseer_equals_sdcns_but_for_its_unlabelled_nodes(mirror):
    dataset, files = load_dataset("citeseer"), fetch("sdcn-reference")
    assert (Graph(from_pairs(read_integers(files["cite_graph.txt"]))).adjacency != dataset.data.adjacency).nnz == 0
    assert (read_integers(files["cite_label.txt"]) - 1 == np.maximum(dataset.labels, 0)).all()
    assert dataset.data.features[dataset.labels < 0].nnz == 0


def test_usps_rows_are_in_sdcns_order(mirror):
    dataset, files = load_dataset("usps"), fetch("sdcn-reference")
    assert (read_integers(files["usps_label.txt"]) == dataset.labels).all()
    pairs, x = read_integers(files["usps3_graph.txt"]), dataset.data.features
    for row in (0, 5000, 9000):
        assert set(pairs[pairs[:, 0] == row, 1]) == set(np.square(x - x[row]).sum(axis=1).argsort()[1:4])


@pytest.mark.parametrize("name", ["cora", "citeseer", "pubmed", "actor", "facebook-pages", "20news", "cora-cocitation"])
def test_features_lie_in_the_rows_of_their_labels(mirror, name):
    dataset = load_dataset(name)
    features, labels = dataset.data.features[-1000:], dataset.labels[-1000:]

    def between_classes(labels):
        sums = np.array([features[labels == label].sum(axis=0) for label in np.unique(labels)])
        return (np.square(sums).sum(axis=1) / np.unique(labels, return_counts=True)[1]).sum()

    rng = np.random.default_rng(0)
    assert len(set(labels)) == 1 or between_classes(labels) > max(
        between_classes(rng.permutation(labels)) for _ in range(20)
    )


def test_zoo_has_no_hyperedge_of_the_class_column(mirror):
    dataset = load_dataset("zoo")
    pairs = read_integers(fetch("zoo")["zoo.edges"])
    leak = from_pairs(pairs - [0, 101]).toarray()[:, 36:]
    assert (leak.argmax(axis=1) == dataset.labels).all()
    # What remains is the sixteen attributes: each animal has one value of each.
    assert (dataset.data.incidence.sum(axis=1) == 16).all()


def test_20news_hyperedges_are_its_feature_columns(mirror):
    data = load_dataset("20news").data
    assert (data.incidence != data.features).nnz == 0


def test_acm_interactions(mirror):
    dataset = load_dataset("acm-interactions")
    sizes = {kind: (*group.incidence.shape, group.incidence.nnz) for kind, group in dataset.data.objects.items()}
    assert sizes == {"author": (4019, 7167, 13407), "subject": (4019, 60, 4019)}
    assert (dataset.data.features.shape, np.bincount(dataset.labels).tolist()) == (
        (4019, 1902),
        [1993, 965, 1061],
    )


def test_imdb_interactions_equal_ciahs_files(mirror):
    dataset, files = load_dataset("imdb-interactions"), fetch("imdb-ciah")
    labels = np.full(4661, -1)
    movies, classes = np.concatenate(read_pickle(files["labels.pkl"])).T
    labels[movies] = classes
    assert (labels == dataset.labels).all()
    assert dataset.data.features.shape == (4661, 7965)

    def filmographies(incidence):
        return sorted(sorted(movies) for movies in sp.lil_array(incidence.T).rows if movies)

    directors, _, actors, _ = read_pickle(files["edges.pkl"])
    assert filmographies(dataset.data.objects["director"].incidence) == filmographies(directors[:4661])
    assert filmographies(dataset.data.objects["actor"].incidence) == filmographies(actors[:4661])


def test_splits(mirror):
    first, second = load_split("cora-cocitation", 1), load_split("cora-cocitation", 2)
    assert len(first) == len(second) == 140 and (first != second).any()
    with pytest.raises(InputError, match="Splits 1 to 10 exist for cora-coauthorship"):
        load_split("cora", 1)


def test_mistyped_names_get_the_nearest():
    with pytest.raises(InputError, match="Did you mean 'files'"):
        load_dataset("file")
    with pytest.raises(InputError, match="Did you mean 'n_nodes'"):
        load_dataset("synthetic", nodes=5)


def test_listing_imports_nothing_heavy():
    check = "import sys, graphclust.datasets; assert not {'torch', 'pandas', 'duckdb', 'sklearn'} & set(sys.modules)"
    subprocess.run([sys.executable, "-c", check], check=True)
