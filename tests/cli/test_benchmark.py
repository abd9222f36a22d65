"""`benchmark` and the command line, on one store."""

import importlib
import json
import subprocess
import sys
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest

from graphclust import AGCN, Dataset, benchmark, create_model, load_dataset, load_results, paper
from graphclust.errors import InputError
from graphclust.models import registry

EXAMPLES = Path(__file__).parents[2] / "docs/examples"
SMALL = {"n_nodes": 90, "n_clusters": 3, "signal": 5}


def test_each_skips_the_others_runs(shell, capsys):
    shell("-m", *shell.small, "model=agcn", "model.epochs=2", "seed=0,1", "dataset.drop_edges=0,0.5")
    small, model = load_dataset("synthetic", **SMALL), AGCN(epochs=2, random_state=7)
    runs = benchmark([model], [small], np.arange(3), grid={"dataset.drop_edges": [0, 0.5]})
    assert "2 run, 4 skipped" in capsys.readouterr().out and not hasattr(model, "labels_")
    assert sorted(zip(runs.seed, runs.drop_edges, runs.epochs, strict=True)) == [
        (s, d, 2) for s in range(3) for d in (0, 0.5)
    ]
    assert "0 run, 3 skipped" in shell("-m", *shell.small, "model=agcn", "model.epochs=2", "seed=range(3)").out
    assert [row["runs"] for row in shell.leaderboard()] == ["3", "3"]
    by_folder = [frame.set_index("folder").acc.to_dict() for frame in (runs, load_results())]
    assert by_folder[0] == by_folder[1]


def test_a_name_takes_its_papers_settings_and_an_estimator_its_own(shell):
    photo = replace(load_dataset("synthetic", **SMALL), name="amazon-photo")
    runs = benchmark(["ms2cag_paper", create_model("ms2cag_paper")], photo, verbose=False)
    assert runs.model.tolist() == ["ms2cag_paper"] * 2 and runs.hops.tolist() == [4, 16]


def test_a_failure_is_a_row_and_the_others_run(shell):
    runs = benchmark(["kmeans", "agcn"], "digits", grid={"model.n_init": [1, 2]}, verbose=False)
    assert runs.groupby("model").status.agg(set).to_dict() == {"kmeans": {"ok"}, "agcn": {"failed"}}
    assert "n_init" in runs.failure.dropna().iloc[0]


@pytest.mark.parametrize(
    ("changed", "message"),
    [
        ({"models": ["agnc"]}, "Did you mean 'agcn'"),
        ({"models": [AGCN]}, "estimator"),
        ({"datasets": ["corra"]}, "Did you mean 'cora'"),
        ({"datasets": [np.eye(3)]}, "Dataset"),
        ({"datasets": [Dataset("a", load_dataset("digits").data) for _ in range(2)]}, "Two different datasets"),
        ({"datasets": [load_dataset("digits")], "grid": {"dataset.n_nodes": [9]}}, "already loaded"),
        ({"grid": {"epochs": [1]}}, "'model.epochs'"),
        ({"grid": {"dataset.drop_edges": [20]}}, "from 0 to 1"),
        ({"datasets": [Dataset("a", np.eye(3, 2), [0, 1])]}, "2 labels for 3 items"),
        ({"oracel": True}, "Did you mean 'oracle'"),
        ({"seeds": 3}, "range"),
        ({"seeds": []}, "nothing to run"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(shell, changed, message):
    with pytest.raises(InputError, match=message):
        benchmark(**{"models": ["kmeans"], "datasets": ["digits"]} | changed)
    assert not shell.files()


def test_own_datasets_keep_their_names(shell, tmp_path, capsys):
    edges = EXAMPLES / "friendships.csv"
    (tmp_path / "dataset").mkdir()
    (tmp_path / "dataset/club.yaml").write_text(f"name: files\nedges: {edges}")
    run = ("model=spectral", "n_clusters=3")
    shell(*run, "--config-dir=.", "dataset=club")
    shell(*run, "dataset=files", f"dataset.edges={edges}")
    shell(*run, "dataset=files", f"dataset.edges={edges}", "dataset.name=Zoë's", "dataset.rewire_edges=0.3")
    assert "Zoë's" in shell("report").out  # which reads and perturbs the data again
    loaded = load_dataset("files", edges=edges)
    benchmark(["spectral"], {"club": loaded, None: loaded, "in memory": Dataset("x", loaded.data)}, n_clusters=3)
    assert "1 run, 2 skipped" in capsys.readouterr().out
    assert {row["dataset"] for row in shell.leaderboard()} == {
        "club",
        "friendships",
        "Zoë's (rewire_edges=0.3)",
        "in memory",
    }


NOTEBOOK = """
import json, graphclust, torch
from graphclust.ops.dense import to_matrix

def scaled(x):
    return act(SCALE * to_matrix(x))

def run(**options):
    return sorted(graphclust.benchmark([Mine()], ["digits"], range(2), verbose=False, **options).folder)

CELL = '''
class Mine(graphclust.Clusterer):
    def cluster(self, data, run):
        return run.kmeans(scaled(data.features), {})
'''
SCALE, act = 1, torch.nn.Threshold(0, 0)
exec(CELL.format(1))
first = run(n_jobs=2)
exec(CELL.format(1))
kmeans = 5  # a name that the class has as an attribute, but does not use
same = run()
SCALE = 2
other_constant = run()
act = torch.nn.Threshold(3, 0)
other_layer = run()
exec(CELL.format(2))
print(json.dumps([first, same, other_constant, other_layer, run()]))
"""


def test_a_notebooks_class_runs_in_workers_and_again_only_after_an_edit(tmp_path):
    printed = subprocess.check_output([sys.executable, "-c", NOTEBOOK], cwd=tmp_path, text=True)
    first, same, *edited = json.loads(printed)
    assert first == same and len({*first, *edited[0], *edited[1], *edited[2]}) == 8
    assert set(load_results(tmp_path / "results").status) == {"ok"}


def test_an_installed_package_offers_its_models(shell, tmp_path, monkeypatch):
    (tmp_path / "offered.py").write_text("from graphclust import FeatureKMeans\nclass Offered(FeatureKMeans):\n 'Ours'")
    (about := tmp_path / "offered-1.dist-info").mkdir()
    (about / "METADATA").write_text("Name: offered\nVersion: 1")
    (about / "entry_points.txt").write_text("[graphclust.models]\nbroken = missing\noffered = offered:Offered")
    monkeypatch.syspath_prepend(tmp_path)
    registry.load_installed.cache_clear()
    with pytest.warns(UserWarning, match="Could not load the model broken"):
        assert "offered on digits" in shell("model=offered").out
    assert "Ours" in shell("list").out


@pytest.mark.parametrize("classes", [["a", "b"], [-1, 1], [0.0, 1.0], [True, False]])
def test_a_dataset_takes_plain_data_and_any_labels(shell, classes):
    x = np.random.default_rng(0).normal(size=(60, 3)) + 9 * (np.arange(60) % 2)[:, None]
    runs = benchmark("kmeans", Dataset("mine", x, classes * 30), verbose=False)
    assert runs[["dataset", "n_clusters", "acc"]].to_numpy().tolist() == [["mine", 2, 1]]


def test_an_edited_file_must_be_reloaded_and_an_undone_edit_is_the_present_code(shell, tmp_path, monkeypatch):
    def run():
        return benchmark(sys.modules["edited"].Edited(), "digits", verbose=False).acc[0]

    source = """import graphclust
class Edited(graphclust.Clusterer):
    def cluster(self, data, run):
        from graphclust.ops.dense import to_matrix
        return run.kmeans(to_matrix(data.features[:, :{}].copy()))
"""
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr(sys, "dont_write_bytecode", True)
    (file := tmp_path / "edited.py").write_text(source.format(64))
    module = importlib.import_module("edited")
    good = run()
    file.write_text(source.format(5))
    for _ in range(2):
        with pytest.raises(InputError, match=r"edited\.py has changed"):
            run()
    importlib.reload(module)
    assert run() < good - 0.2
    file.write_text(source.format(64))
    importlib.reload(module)
    assert run() == good and len(shell.files()) == 2
    with pytest.warns(UserWarning, match="other versions of Edited"):
        assert f"{100 * good:.1f}" in paper.table("results")
    del sys.modules["edited"]
