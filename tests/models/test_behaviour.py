"""What the interface, the loop and each method promise beyond the common contract."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp
import torch
from sklearn.datasets import make_blobs

from graphclust import AGCN, GCCLDA, Graph, Interactions, Objects, create_model, load_dataset, register
from graphclust.errors import InputError, TrainingError
from graphclust.metrics import score
from graphclust.models import deep
from graphclust.models.base import EmptyClusterWarning
from graphclust.ops.adam import Adam
from graphclust.ops.reuse import Reuse


def planted(**options):
    return load_dataset("synthetic", **{"n_nodes": 400, "n_clusters": 4, "signal": 3.0, **options})


def accuracy(dataset, name, **parameters):
    model = create_model(name, **{"n_clusters": dataset.n_classes, "random_state": 0, **parameters})
    return score(dataset.labels, model.fit_predict(dataset.data))["acc"]


@pytest.mark.parametrize(
    ("name", "parameters", "message"),
    [
        ("agnc", {}, "Did you mean 'agcn'"),
        ("agcn", {"epoch": 3}, "Did you mean 'epochs'"),
        ("agcn", {"features": "difused"}, "Did you mean 'diffused'"),
        ("agcn", {"epochs": -1}, "epochs must be a whole number of 0 or more, not -1"),
        ("agcn", {"edge_weight": 0}, "edge_weight must be a number above 0, or 'auto'"),
        ("agcn", {"epochs": True}, "epochs must be"),
        ("agcn", {"learning_rate": float("nan")}, "learning_rate must be a number above 0"),
        ("agcn", {"widths": [8, 0]}, "widths must be a list"),
        ("agcn", {"scales": [9]}, "scales go from 1 to 5"),
        ("agcn", {"device": "gpu"}, "device must be"),
        ("agcn", {"n_clusters": 401}, "only 400 items"),
        ("hypergcn_semi", {}, "needs y"),
        ("kmeans", {"restart": 0.2}, "restart has no effect with features=raw"),
        ("dec", {"features": "reduced", "sharpen": False}, "sharpen has no effect with features=reduced"),
        ("dmon_paper", {"trust": "features"}, "trust has no effect"),
        ("hgnn", {"fast": True}, "fast has no effect with layer=convolution"),
    ],
)
def test_a_mistake_is_named(name, parameters, message):
    with pytest.raises(InputError, match=message):
        create_model(name, **{"n_clusters": 4, **parameters}).fit(planted().data)


def test_a_taken_name_cannot_be_registered():
    with pytest.raises(InputError, match="is taken"):
        register("agcn", "another")(GCCLDA)


def test_nan_stops_training_and_leaves_no_answer():
    model = AGCN(4, features="raw").fit(planted().data)
    with pytest.raises(TrainingError, match=r"epoch \d+ \(stage pretrain, term reconstruction"):
        model.set_params(pretrain_learning_rate=1e30).fit(planted().data)
    assert not hasattr(model, "labels_")


def test_empty_clusters_warn():
    with pytest.warns(EmptyClusterWarning, match="2 of 3"):
        create_model("kmeans", n_clusters=3).fit(np.eye(2).repeat(5, axis=0))


def test_a_preset_too_large_for_memory_says_so_before_training(monkeypatch):
    monkeypatch.setattr(deep, "available_bytes", lambda device: 10**7)
    with pytest.raises(InputError, match=r"would need about 0.1 GB for 400 items.*without `_paper`"):
        create_model("agcn_paper", n_clusters=4).fit(planted().data, callbacks=[lambda _: pytest.fail("trained")])


def test_history_and_callbacks_see_every_epoch():
    seen = []
    model = AGCN(4, pretrain_epochs=2, epochs=3).fit(planted().data, callbacks=[seen.append])
    assert [(e.stage, e.index, e.labels is None) for e in seen] == [
        (row["stage"], row["epoch"], row["stage"] == "pretrain") for row in model.history_
    ]
    assert len(seen) == 5
    assert seen[-1].losses["loss"] == pytest.approx(sum(seen[-1].losses[t] for t in ("reconstruction", "kl_q", "kl_z")))
    assert np.array_equal(seen[-1].labels(), model.labels_)


@pytest.mark.parametrize(
    ("name", "kind"),
    [
        ("agcn", "graph"),
        ("gcc_lda", "graph"),
        ("hypergcn", "hypergraph"),
        ("hypergraph_attention", "graph"),
        ("ciah", "interactions"),
    ],
)
def test_large_data_moves_to_mini_batches_and_scores_as_well(monkeypatch, name, kind):
    dataset, sizes = planted(n_nodes=1200, kind=kind, degree=4, signal=2.0), []
    whole, sample = accuracy(dataset, name), deep.Inputs.sample
    monkeypatch.setattr(deep, "WHOLE_UP_TO", 1000)
    monkeypatch.setattr(deep, "SAMPLE_SIZE", 400)
    monkeypatch.setattr(deep.Inputs, "sample", lambda *args: sizes.append(len(batch := sample(*args))) or batch)
    assert accuracy(dataset, name) > whole - 0.03
    assert 100 < min(sizes) <= max(sizes) <= 400


@pytest.mark.parametrize("name", ["diffusion", "agcn", "gcc_lda", "hypergcn", "auto"])
@pytest.mark.parametrize("centres", [[[-10, 0], [0, 0], [10, 0], [20, 0]], [[-10], [0], [10], [20]]])
@pytest.mark.parametrize("unit", [1e-6, 1e6])
def test_blobs_in_a_row_keep_apart_in_any_unit(name, centres, unit):
    points, labels = make_blobs(400, centers=centres, random_state=0)
    model = create_model(name, n_clusters=4, random_state=0).fit(points[:300] * unit)
    assert score(labels[:300], model.labels_)["acc"] > 0.99
    new = np.concatenate(
        [model.predict(points[rows] * unit) for rows in (slice(300, 301), slice(301, 312), slice(312, 400))]
    )
    assert score(labels, np.concatenate([model.labels_, new]))["acc"] > 0.99


@pytest.mark.parametrize("name", ["diffusion", "agcn", "hypergcn"])
def test_the_unit_of_edge_weights_does_not_matter(name):
    data = planted().data
    light, heavy = (
        create_model(name, n_clusters=4, random_state=0).fit_predict(Graph(data.adjacency * unit, data.features))
        for unit in (2.0**-20, 2.0**20)
    )
    assert np.array_equal(light, heavy)


def test_agcn_shows_its_fusion_weights():
    weights = AGCN(4, epochs=2).fit(planted().data).fusion_weights_
    assert {name: w.shape[1] for name, w in weights.items()} == {
        "layer_1": 2,
        "layer_2": 2,
        "layer_3": 2,
        "scales": 5,
    }
    assert all(np.allclose(np.linalg.norm(w, axis=1), 1, atol=1e-5) for w in weights.values())


@pytest.mark.parametrize("refinement", ["similarity_refinement", "pseudo_label_refinement"])
def test_each_refinement_changes_the_next_loss(refinement):
    off = {"similarity_refinement": False, "pseudo_label_refinement": False}
    plain, refined = (
        [row["loss"] for row in GCCLDA(4, epochs=4, random_state=0, **switches).fit(planted().data).history_]
        for switches in (off, off | {refinement: True})
    )
    assert plain[:2] == refined[:2]
    assert abs(plain[2] - refined[2]) > 1e-4


def untrained(function):
    """`function()` with the optimiser's step disabled."""
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(Adam, "step", lambda *_, **__: None)
        return function()


# The default presets start from a good answer. From a narrow random start, only training can give one.
RANDOM_START = {"identity_start": False, "width": 4, "features": "reduced", "learning_rate": 0.02}
RANDOM_START |= {"edge_weight": 0.6, "agreeing_share": 1.0, "positive_hops": 3}  # these features are not diffused
ON_RAW = {"identity_start": False, "features": "raw", "edge_weight": 1.0}
HYPERGCN = RANDOM_START | {"hidden": [16], "learning_rate": 0.01}


@pytest.mark.parametrize(
    ("name", "parameters", "floor"),
    [
        ("agcn", {"identity_gain": None}, 0.85),
        ("sdcn", {"identity_gain": None}, 0.7),
        (
            "dec",
            {
                "features": "reduced",
                "epochs": 50,
                "identity_gain": None,
                "widths": [32, 8],
                "pretrain_epochs": 100,
                "learning_rate": 0.01,
            },
            0.42,
        ),
        ("dmon", ON_RAW | {"widths": [64], "epochs": 200}, 0.95),
        ("ns4gc", ON_RAW | {"widths": [16, 4], "epochs": 40, "learning_rate": 0.01}, 0.95),
        ("gcc_lda", RANDOM_START | {"epochs": 40}, 0.95),
        ("ciah", {"features": "raw", "epochs": 60, "learning_rate": 0.02}, 0.75),
        ("hypergcn_semi", {"epochs": 40}, 0.95),
        ("hypergcn", HYPERGCN, 0.95),
        ("hypergcn", HYPERGCN | {"mediators": False}, 0.95),
        ("hypergcn", HYPERGCN | {"fast": True}, 0.95),
        ("hypergcn", HYPERGCN | {"hyperedges": "knn"}, 0.4),
        ("hgnn", HYPERGCN, 0.95),
        ("hypergraph_attention", HYPERGCN, 0.95),
    ],
)
def test_training_is_what_finds_the_clusters(name, parameters, floor):
    dataset = planted(kind="hypergraph" if name.startswith("h") else "graph", homophily=0.9, signal=2.5)
    known = np.where(np.arange(400) % 8, -1, dataset.labels)

    def mean_accuracy():
        models = (create_model(name, n_clusters=4, random_state=seed, **parameters) for seed in range(2))
        return np.mean([score(dataset.labels, model.fit_predict(dataset.data, known))["acc"] for model in models])

    with Reuse().active():
        assert mean_accuracy() > max(floor, untrained(mean_accuracy) + 0.08)


@pytest.mark.parametrize(
    "start", [{}, RANDOM_START | {"epochs": 60, "consensus": False, "edge_weight": 1.0}], ids=["default", "random"]
)
def test_gcc_lda_weighs_noise_edges_down(start):
    dataset = planted(homophily=1.0)
    noise = sp.random_array((400, 400), density=0.006, rng=0).sign()
    model = GCCLDA(4, random_state=0, **start).fit(Graph(dataset.data.adjacency + noise, dataset.data.features))
    edges = sp.triu(model.structure_, k=1)
    across = dataset.labels[edges.row] != dataset.labels[edges.col]
    assert across.sum() > 500
    assert edges.data[across].mean() < 0.6 * edges.data[~across].mean()
    assert fall_in_loss(model) > 0.001


@pytest.mark.parametrize(
    "variant", [{"mediators": False}, {"fast": True}, {"hyperedges": "knn"}, {"hyperedges": "attributes"}]
)
def test_hypergcn_variants(variant):
    dataset = planted(kind="hypergraph")
    model = create_model("hypergcn", n_clusters=4, random_state=0, separate=False, **variant).fit(dataset.data)
    assert score(dataset.labels, model.labels_)["acc"] > 0.85
    assert fall_in_loss(model) > 0.001


def fall_in_loss(model):
    """The largest within a stage, as a share. Sampled negatives alone move a loss by under 0.001."""
    stages = pd.DataFrame(model.history_).groupby("stage").loss
    return (1 - stages.last() / stages.first()).max()


def test_semi_supervised_answers_in_the_users_classes():
    dataset = planted(kind="hypergraph")
    names = np.array(list("wxyz"), dtype=object)[dataset.labels]
    model = create_model("hypergcn_semi", random_state=0, epochs=40).fit(dataset.data, [*names[:40], *[None] * 360])
    assert (model.classes_[model.labels_] == names)[40:].mean() > 0.9


def order_log(seed, n=1500, k=4):
    """Orders whose cluster mostly decides the hour, the user's segment and the item's category."""
    rng = np.random.default_rng(seed)
    cluster = rng.integers(k, size=n)

    def one_hot(values, width):
        return sp.eye_array(width, format="csr")[values]

    def leaning(width):
        return np.where(
            rng.random(n) < 0.85, rng.integers(width // k, size=n) * k + cluster, rng.integers(width, size=n)
        )

    def objects(width, trait):
        traits = sp.hstack([one_hot(np.arange(width) % k, k), one_hot(rng.integers(5, size=width), 5)])
        names = [f"{trait}={c}" for c in range(k)] + [f"colour={c}" for c in range(5)]
        return Objects(one_hot(leaning(width), width), traits, feature_names=names)

    hours = np.where(rng.random(n) < 0.7, 6 * cluster, rng.integers(24, size=n))
    taking_part = {
        "user": objects(200, "segment"),
        "shop": one_hot(rng.integers(30, size=n), 30),
        "item": objects(80, "category"),
    }
    return Interactions(taking_part, one_hot(hours, 24), feature_names=[f"hour={h}" for h in range(24)]), cluster


@pytest.mark.parametrize("seed", range(3))
def test_ciah_names_the_planted_attributes(seed):
    data, cluster = order_log(seed)
    model = create_model("ciah", n_clusters=4, random_state=0).fit(data)
    for found, keys in enumerate(model.explain_clusters(top=3)):
        c = np.bincount(cluster[model.labels_ == found]).argmax()
        assert {name for name, _ in keys} == {f"hour={6 * c}", f"user.segment={c}", f"item.category={c}"}
    assert fall_in_loss(model) > 0.02
    attributions, names = model.attributions_[[0]].toarray()[0], model.attribute_names_
    assert model.explain(0, top=1) == [(names[attributions.argmax()], attributions.max())]
    assert model.tables()["explanations"]["attribute"][0] in model.summary()[0]
    np.testing.assert_allclose(model.attention_.sum(1), 1, rtol=1e-4)


def test_ciah_learns_the_planted_attributes_from_a_random_start():
    data, _ = order_log(0)
    model = create_model("ciah", n_clusters=4, random_state=0, features="raw", epochs=80, learning_rate=0.02).fit(data)
    kinds = [name.partition("=")[0] for keys in model.explain_clusters(top=2) for name, _ in keys]
    assert np.isin(kinds, ["hour", "user.segment", "item.category"]).mean() > 0.85


def test_ciah_depends_on_the_attributes_that_it_ranks_first(mirror):
    data = load_dataset("acm-interactions").data
    model = create_model("ciah", n_clusters=3, random_state=0, epochs=5).fit(data)
    ranked = model.attributions_[:, : data.features.shape[1]]

    def changed_without(priority):
        entries = ranked.tocoo()
        order = np.lexsort((-priority, entries.row))
        removed = order[np.arange(len(order)) - ranked.indptr[entries.row] < 10]
        mask = sp.csr_array((np.ones(len(removed)), (entries.row[removed], entries.col[removed])), ranked.shape)
        fewer = Interactions(data.objects, data.features - mask, feature_names=data.feature_names)
        return (model.predict(fewer) != model.labels_).mean()

    assert changed_without(ranked.data) > 3 * changed_without(np.random.default_rng(0).random(ranked.nnz)) > 0


@pytest.mark.parametrize(
    ("name", "dataset", "floor"),
    [
        ("agcn", "cora", 0.72),
        ("gcc_lda", "citeseer", 0.68),
        ("hypergcn", "cora-coauthorship", 0.68),
        ("ciah", "acm-interactions", 0.89),
    ],
)
def test_real_data(mirror, name, dataset, floor):
    dataset = load_dataset(dataset)
    model = create_model(name, n_clusters=dataset.n_classes, random_state=0).fit(dataset.data)
    assert score(dataset.labels, model.labels_)["acc"] > floor
    assert name == "agcn" or fall_in_loss(model) > 0.001  # AGCN's target moves, and its head starts at random


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a GPU")
@pytest.mark.parametrize("name", ["agcn", "gcc_lda", "hypergcn", "hypergraph_attention", "ciah", "ns4gc", "auto"])
def test_a_gpu_scores_as_a_cpu_does(name):
    dataset = planted(n_nodes=1500)
    assert accuracy(dataset, name, device="cuda") == pytest.approx(accuracy(dataset, name, device="cpu"), abs=0.02)


def test_ciah_takes_a_log_that_repeats_itself():
    rows = np.arange(60)
    data = Interactions({"user": np.eye(12)[rows % 12], "shop": np.eye(6)[rows % 6]}, np.eye(3)[rows % 3])
    assert score(rows % 3, create_model("ciah", n_clusters=3, random_state=0).fit_predict(data))["acc"] == 1


def orders(**columns):
    table = pd.DataFrame({name: [f"{name}{value}" for value in values] for name, values in columns.items()})
    return load_dataset("table", path=table, participants=sorted({"user", "shop", "item"} & set(columns))).data


@pytest.mark.parametrize("name", ["auto", "ciah"])
@pytest.mark.parametrize("n_clusters", [4, "auto"])
def test_clusters_in_only_the_context_or_only_the_participants(name, n_clusters):
    rng = np.random.default_rng(0)
    cluster, noise = rng.integers(4, size=1200), lambda values: rng.integers(values, size=1200)
    for data in (
        orders(user=noise(150), shop=noise(30), cuisine=cluster, slot=cluster, pay=noise(3)),
        orders(user=noise(150), shop=5 * cluster + noise(5), item=9 * cluster + noise(9), pay=noise(3), day=noise(7)),
    ):
        assert score(cluster, create_model(name, n_clusters=n_clusters, random_state=0).fit_predict(data))["acc"] > 0.98


def test_unrelated_categories_do_not_cut_a_table_into_islands():
    rng = np.random.default_rng(0)
    numbers, segment = make_blobs(900, centers=[[0, 0, 9], [9, 9, 0], [18, 0, 0]], random_state=0)
    table = pd.DataFrame(numbers, columns=["age", "income", "visits"])
    table = table.assign(gender=rng.choice(["f", "m"], 900), region=rng.choice(list("nesw"), 900))
    assert score(segment, create_model("auto", random_state=0).fit_predict(table))["acc"] > 0.99


@pytest.mark.parametrize("name", ["diffusion", "agcn", "ciah", "auto"])
def test_placeholder_features_count_as_none(name):
    dataset = planted(homophily=0.95)
    model = create_model(name, n_clusters=4, random_state=0).fit(Graph(dataset.data.adjacency, np.ones((400, 3))))
    assert score(dataset.labels, model.labels_)["acc"] > 0.95


@pytest.mark.parametrize("name", ["diffusion", "agcn", "ciah", "auto"])
def test_predicting_another_kind_of_data_says_so(name):
    model = create_model(name, n_clusters=4, random_state=0).fit(planted().data)
    with pytest.raises(InputError, match="fitted on another kind of data"):
        model.predict(planted(kind="interactions").data)


def test_the_consensus_keeps_a_large_cluster_whole(mirror):
    """k-means cuts this dataset's two large topics up, and DEC's own target would keep them so."""
    topics = load_dataset("reuters-r8")
    with Reuse().active():
        start = accuracy(topics, "diffusion")
        for name in ("agcn", "gcc_lda", "hypergcn", "ciah"):
            # GCC-LDA keeps the cut for about one seed in four, and rounding decides for which.
            seeds = range(3 if name == "gcc_lda" else 1)
            assert any(accuracy(topics, name, random_state=seed) > start + 0.08 for seed in seeds), name
