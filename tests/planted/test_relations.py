"""Directed, signed, typed and two-sided edges."""

import networkx as nx
import numpy as np
import pandas as pd
import pytest

from graphclust import Graph, create_model, load_dataset, load_model
from graphclust.errors import InputError
from graphclust.metrics import score
from tests.planted.relations import CASES, TWO_SIDED, drawn, within


def fitted(data, k, name="auto"):
    return create_model(name, n_clusters=k, random_state=0).fit(data)


def ari(model, labels):
    return score(labels[np.asarray(model.ids_).astype(int)], model.labels_)["ari"]


@pytest.mark.parametrize("name", CASES)
def test_clusters_that_only_directions_or_kinds_show(name):
    edges, labels = CASES[name](np.random.default_rng(0))
    model = fitted(load_dataset("files", edges=edges).data, labels.max() + 1)
    assert ari(model, labels) >= 0.95 and model.summary()[0].startswith("links: ")


@pytest.mark.parametrize("name", ["a cycle of five", "two groups, one way", "signed weights"])
def test_their_number_is_found(name):
    edges, labels = CASES[name](np.random.default_rng(0))
    assert fitted(edges, "auto").n_clusters_ == labels.max() + 1


@pytest.mark.parametrize("model", ["diffusion", "agcn", "hypergcn"])
@pytest.mark.parametrize("name", ["a cycle of three", "a telling kind in noise"])
def test_the_other_models_share_the_reading(name, model):
    edges, labels = CASES[name](np.random.default_rng(0))
    assert ari(fitted(edges, labels.max() + 1, model), labels) >= 0.95


@pytest.mark.parametrize("name", TWO_SIDED)
def test_one_side_is_clustered_by_the_other(name):
    edges, customers, _ = TWO_SIDED[name](np.random.default_rng(0))
    assert ari(fitted(load_dataset("files", edges=edges, side="customer").data, customers.max() + 1), customers) >= 0.95


def test_both_sides_together_and_a_side_with_features():
    edges, customers, products = TWO_SIDED["a shelf for each"](np.random.default_rng(0))
    both = load_dataset("files", edges=edges)
    model, numbers = fitted(both.data, 4), [int(key.partition(":")[2]) for key in both.data.ids]
    truth = [(customers if side == "customer" else products)[n] for side, n in zip(both.sides, numbers, strict=True)]
    assert score(truth, model.labels_)["ari"] >= 0.95
    ages = pd.DataFrame({"customer": range(1200), "age": customers * 10 + np.arange(1200) % 13})
    assert load_dataset("files", edges=edges, features=ages, side="customer").data.features.shape == (1200, 1)
    with pytest.raises(InputError, match="side must be customer or product"):
        load_dataset("files", edges=edges.assign(day=1), side="day")


def test_an_edge_that_is_written_once_has_no_direction():
    """From its earlier end, by ids that are sorted by class or by any other order, or from either."""
    rng = np.random.default_rng(0)
    edges, labels = drawn(rng, within(3, 0.4), 12)
    for rank in (labels.argsort(kind="stable").argsort(), rng.permutation(1200), None):
        turned = rng.random(len(edges)) < 0.5 if rank is None else rank[edges.source] > rank[edges.target]
        model = fitted(edges.mask(np.c_[turned, turned], edges.to_numpy()[:, ::-1]), 3)
        assert "whichever way" in model.summary()[0] and ari(model, labels) > 0.9


def test_weights_and_directions_can_be_given(tmp_path):
    edges, labels = CASES["each kind tells half"](np.random.default_rng(0))
    files = [tmp_path / f"{kind}.csv" for kind in ("work", "sport")]
    for file in files:
        edges[edges.type == file.stem].drop(columns="type").to_csv(file, index=False)
    assert ari(fitted(load_dataset("files", edges=files).data, 4), labels) >= 0.95
    model = fitted(load_dataset("files", edges={"a": files[0], "b": files[1]}, type_weights={"a": 0}).data, 2)
    assert ari(model, labels % 2) >= 0.95 and "a 0, b 1" in model.summary()[0]

    edges, labels = CASES["a cycle of three"](np.random.default_rng(0))
    assert ari(fitted(nx.from_pandas_edgelist(edges, create_using=nx.DiGraph), 3), labels) >= 0.95
    with pytest.warns(UserWarning, match="no cluster structure"):
        assert ari(fitted(load_dataset("files", edges=edges, directed=False).data, 3), labels) < 0.1


def test_a_name_or_a_sign_makes_edges_oppose():
    pairs = pd.DataFrame(
        map(list, ["ab", "bc", "ac", "de", "ef", "df", "ad", "be", "cf", "ae", "bf"]), columns=["source", "target"]
    )
    for more in (
        {"type": ["friend"] * 6 + ["blocks"] * 5},
        {"sign": [1] * 6 + [-1] * 5},
        {"weight": [1] * 6 + [-2] * 5},
    ):
        assert score([0, 0, 0, 1, 1, 1], fitted(pairs.assign(**more), 2).labels_)["ari"] == 1
    with pytest.raises(InputError, match="same nodes"):
        Graph({"a": np.eye(3), "b": np.eye(4)})


@pytest.mark.parametrize("name", ["a cycle of three", "blocks part what friends join"])
def test_new_nodes_are_placed_by_the_same_reading(name, tmp_path):
    edges, labels = CASES[name](np.random.default_rng(0))
    old = (edges.source < 1100) & (edges.target < 1100)
    fitted(edges[old], labels.max() + 1).save(tmp_path / "model")
    model, new = load_model(tmp_path / "model"), load_dataset("files", edges=edges[~old]).data
    assert score(labels[new.ids.astype(int)][-100:], model.predict(new)[-100:])["ari"] >= 0.9
    if "type" in edges:
        with pytest.raises(InputError, match="kinds blocks, friend"):
            model.predict(edges[~old].drop(columns="type"))


@pytest.mark.parametrize("name", ["a telling kind in noise", "each kind tells half", "one kind"])
def test_a_few_weak_columns_do_not_spoil_what_the_links_show(name):
    rng = np.random.default_rng(0)
    edges, labels = CASES[name](rng) if name in CASES else drawn(rng, within(4, 0.75), 7)
    columns = pd.DataFrame(np.c_[labels % 2, labels // 2, labels * 0] + rng.normal(size=(1200, 3))).add_prefix("x")
    assert (
        ari(fitted(load_dataset("files", edges=edges, features=columns.reset_index(names="id")).data, 4), labels) > 0.93
    )
