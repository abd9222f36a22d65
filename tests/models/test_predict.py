"""Placing new items, beyond what `check_model` holds every model to."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
from sklearn.datasets import make_moons

from graphclust import Graph, Hypergraph, create_model, load_dataset
from graphclust.cli.main import main
from graphclust.metrics import score
from graphclust.preprocessing import placement


def fitted(data, k, name="diffusion"):
    return create_model(name, n_clusters=k, random_state=0).fit(data)


@pytest.mark.parametrize("name", ["diffusion", "agcn", "auto", "leiden"])
def test_digits_singly_and_together(name):
    digits = load_dataset("digits")
    x = digits.data.features
    model = fitted(x[:1600], 10, name)
    assert np.array_equal(model.predict(x[700:800]), model.labels_[700:800])
    assert np.mean(model.predict(x[700:800] + 0.05) == model.labels_[700:800]) >= 0.97
    together = model.predict(x[1600:])
    assert together[:40].tolist() == [model.predict(row[None])[0] for row in x[1600:1640]]
    everything = score(digits.labels, np.append(model.labels_, together))["acc"]
    assert everything > score(digits.labels[:1600], model.labels_)["acc"] - 0.02


def test_large_data_keeps_a_sample_that_misses_no_cluster(monkeypatch):
    monkeypatch.setattr(placement, "KEPT", 200)
    points, labels = make_moons(3000, noise=0.04, random_state=0)
    points[:12], labels[:12] = points[:12] / 9 + 4, 2
    stage = placement.Placement().fit(points, labels)
    assert len(stage.points_) < 250
    assert np.mean(stage.transform(points + 0.01).argmax(1).numpy() == labels) > 0.995
    assert (stage.transform(points[:12] + 0.01).argmax(1) == 2).all()


def test_row_numbers_do_not_make_other_items_the_fitted_ones():
    data = load_dataset("synthetic", n_nodes=400, n_clusters=4, signal=6.0).data
    model, order = fitted(data, 4), np.random.default_rng(0).permutation(400)
    for shift, share in ((0, 1), (0.1, 0.97)):
        other = Graph(data.adjacency[order][:, order], data.features[order] + shift)
        assert np.mean(model.predict(other) == model.labels_[order]) >= share


@pytest.mark.parametrize("features", [True, False])
@pytest.mark.parametrize("role", ["edges", "hyperedges"])
def test_new_files_may_link_to_fitted_ids(role, features, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    data = load_dataset("synthetic", n_nodes=300, n_clusters=3, n_features=4, signal=1.0, homophily=0.95).data
    ends = np.char.add("n", np.column_stack(sp.triu(data.adjacency).coords).astype(str))
    header = "source,target\n" if role == "edges" else ""
    (tmp_path / "old.csv").write_text(header + "".join(f"{a},{b}\n" for a, b in ends))
    pd.DataFrame(data.features, [f"n{row}" for row in range(300)], list("abcd")).to_csv("items.csv", index_label="id")
    options = ["dataset.hyperedge_layout=lines", "dataset.header.hyperedges=false"] * (role != "edges")
    main(
        [
            "model=diffusion",
            "dataset=files",
            "n_clusters=3",
            f"dataset.{role}=old.csv",
            *options,
            *["dataset.features=items.csv"] * features,
        ]
    )
    before = pd.read_csv(next(tmp_path.rglob("assignments.csv")))

    friends = before.sort_values("confidence").groupby("cluster").tail(5)
    (tmp_path / "new.csv").write_text(header + "".join(f"new{c},{n}\n" for n, c in friends[["id", "cluster"]].values))
    (tmp_path / "items.csv").write_text("id,a,b,c,d\n" + "".join(f"new{c},0.1,0,0,0\n" for c in range(3)))
    main(["predict", "run=results", f"dataset.{role}=new.csv", *options, *["dataset.features=items.csv"] * features])
    found = dict(pd.read_csv("predictions.csv")[["id", "cluster"]].values)
    expected = {f"new{c}": c for c in range(3)}
    assert found == (expected if features else expected | dict(friends[["id", "cluster"]].values))


def test_a_new_node_may_join_a_fitted_hyperedge_by_its_name():
    data = load_dataset("synthetic", n_nodes=300, n_clusters=3, n_features=0, homophily=1.0, kind="hypergraph").data
    names = np.array([f"group {column}" for column in range(len(data.weights))], dtype=object)
    model = fitted(Hypergraph(data.incidence, hyperedge_names=names), 3)
    expected = [model.labels_[data.incidence[:, [column]].nonzero()[0][0]] for column in (5, 4, 3)]
    assert model.predict(Hypergraph(np.eye(3), hyperedge_names=names[[5, 4, 3]])).tolist() == expected
