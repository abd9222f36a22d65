"""The commands of docs/adding-a-method.md, as written."""

import csv
import os
import re
import shutil
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import torch
import torch_geometric.nn

from graphclust import load_dataset
from graphclust.metrics import score
from graphclust.models import registry
from graphclust.testing import check_model

DOCS = Path(__file__).parents[2] / "docs"


def test_the_documented_method_runs_is_ranked_and_keeps_the_contract(tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path / "docs/examples")
    script = re.search(r"```sh\n(.*?)```", (DOCS / "adding-a-method.md").read_text(encoding="utf-8"), re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    with (tmp_path / "docs/examples/results/leaderboard.csv").open(encoding="utf-8") as table:
        rows = {(row["model"], row["dataset"]): row for row in csv.DictReader(table)}
    assert rows["my_method", "digits"]["runs"] == "2"
    assert float(rows["my_method", "synthetic"]["acc_mean"]) > 0.9
    assert len((DOCS / "examples/my_method.py").read_text(encoding="utf-8").splitlines()) < 60


@pytest.fixture
def pyg_method(monkeypatch):
    monkeypatch.syspath_prepend(DOCS / "examples")
    monkeypatch.setattr(registry, "_REGISTERED", {})
    yield import_module("pyg_method")
    del sys.modules["pyg_method"]


def test_the_pyg_example_is_short_and_keeps_the_contract(pyg_method):
    assert len(Path(pyg_method.__file__).read_text(encoding="utf-8").splitlines()) < 60
    check_model("gcn_dec", pretrain_epochs=3, epochs=3)


@pytest.mark.parametrize("layer", ["GCNConv", "SAGEConv", "GATConv"])
@pytest.mark.parametrize(("features", "batch_size"), [("raw", None), ("raw", 100), ("diffused", 100)])
def test_plain_pyg_layers_take_sparse_features_and_none(pyg_method, monkeypatch, layer, features, batch_size):
    class Layer(torch.nn.Module):
        def __init__(self, *widths):
            super().__init__()
            self.conv = getattr(torch_geometric.nn, layer)(*widths)

        def forward(self, x, edge_index, edge_weight):
            assert x.shape[1] < 400 and len(edge_weight) == edge_index.shape[1]
            return self.conv(x, edge_index)

    monkeypatch.setattr(pyg_method, "GCNConv", Layer)
    planted = load_dataset("synthetic", n_nodes=400, n_clusters=4, homophily=0.95, degree=20)
    words = (np.random.default_rng(0).random((400, 300)) < 0.15) & (np.arange(300) % 4 == planted.labels[:, None])
    for x in (sp.csr_array(words), None):
        model = pyg_method.GCNDEC(n_clusters=4, random_state=0, features=features, batch_size=batch_size, epochs=3)
        assert score(planted.labels, model.fit_predict(planted.data.with_features(x)))["acc"] > 0.9
