"""`model.save` and `load_model`."""

import pickle
from pathlib import Path

import numpy as np
import pytest
import scipy.sparse as sp
import torch
from safetensors.torch import load_file, save_file
from sklearn.exceptions import NotFittedError

from graphclust import create_model, list_models, load_dataset, load_model
from graphclust.errors import InputError
from graphclust.preprocessing.stage import Estimator, fitted_state


def assert_same(left, right):
    assert type(left) is type(right)
    if isinstance(left, Estimator):
        assert_same(left.get_params() | fitted_state(left), right.get_params() | fitted_state(right))
    elif isinstance(left, list | tuple):
        assert_same(dict(enumerate(left)), dict(enumerate(right)))
    elif isinstance(left, dict):
        assert left.keys() == right.keys()
        for key in left:
            assert_same(left[key], right[key])
    elif isinstance(left, torch.Tensor):
        assert left.dtype == right.dtype and torch.equal(left, right)
    elif sp.issparse(left):
        assert_same(left.toarray(), right.toarray())
    else:
        assert getattr(left, "dtype", None) == getattr(right, "dtype", None)
        np.testing.assert_equal(left, right)


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("name", [name for name in list_models() if not name.endswith("_paper")])
def test_a_loaded_model_is_the_original(name):
    dataset = load_dataset("synthetic", n_nodes=60, n_clusters=3, n_features=8)
    model = create_model(name, n_clusters=3, random_state=0)
    model.set_params(**{key: 2 for key in model.get_params() if key.endswith("epochs")})
    model.fit(dataset.data, dataset.labels).save("folder/model")
    loaded = load_model("folder/model")
    assert_same(loaded, model)
    assert loaded.summary() == model.summary()
    new = load_dataset("synthetic", n_nodes=9, n_clusters=3, n_features=8).data
    assert_same(loaded.predict_proba(new), model.predict_proba(new))


@pytest.fixture
def model(people):
    return create_model("kmeans", n_clusters=3, random_state=0).fit(people)


def test_every_kind_of_attribute_comes_back(model, people):
    model.things_ = {
        "text": np.array([["Zoë", ""]]),
        "objects": np.fromiter(["007", 7, None, (1, "a"), 2.5], dtype=object),
        "arrays": {
            "empty": np.zeros((0, 3)),
            "scalar": np.array(True),
            "strided": np.arange(6).reshape(2, 3).T,
        },
        "sparse": {0: sp.eye_array(3, format="csc"), 1: sp.coo_matrix(np.eye(2, dtype=int))},
        "json": [float("inf"), {"tensor": "0"}, 2**70, "\ud800"],
        "tensor": torch.ones(2, 3, dtype=torch.bfloat16).T,
    }
    model.save("m")
    loaded = load_model("m")
    assert_same(loaded, model)
    assert (loaded.predict(people.iloc[:, ::-1]) == model.labels_).all()


def test_a_failed_save_keeps_the_earlier_file(model):
    model.save("m")
    model.odd_ = object()
    with pytest.raises(InputError, match="cannot be saved"):
        model.save("m")
    assert [file.name for file in Path().iterdir()] == ["m"]
    assert load_model("m").n_clusters_ == 3
    with pytest.raises(NotFittedError):
        create_model("kmeans").save("m")


def test_other_files_are_refused(model):
    model.save("m")
    save_file(load_file("m"), "newer", {"graphclust_format": "3"})
    save_file({"weights": torch.ones(1)}, "foreign")
    Path("cut").write_bytes(Path("m").read_bytes()[:-9])
    Path("pickle").write_bytes(pickle.dumps({}))
    reasons = {
        "newer": "format 3",
        "foreign": "not a graphclust",
        "cut": "damaged",
        "pickle": "damaged",
        "none": "no model",
    }
    for name, reason in reasons.items():
        with pytest.raises(InputError, match=reason):
            load_model(name)


def test_a_file_cannot_make_graphclust_import_a_module(model, monkeypatch):
    with monkeypatch.context() as patch:
        patch.setattr(type(model), "__module__", "someones_module")
        model.save("m")
    Path("someones_module.py").write_text("raise SystemExit")
    monkeypatch.syspath_prepend(".")
    with pytest.raises(InputError, match="import someones_module first"):
        load_model("m")
