"""Models as scikit-learn estimators, their stages, and what they keep."""

import pickle

import numpy as np
import pandas as pd
import pytest
import torch
from sklearn.base import clone
from sklearn.utils.estimator_checks import parametrize_with_checks

from graphclust import Clusterer, Graph, create_model, list_models, load_dataset, preprocessing
from graphclust.errors import InputError
from graphclust.metrics import score, score_without_labels

DATA = load_dataset("synthetic", n_nodes=150, n_clusters=3, n_features=20, signal=4.0).data
SPARSE = "the check takes any estimator with predict_proba for a classifier of its y"
NOT_KEPT = {
    "check_dtype_object": "bad input raises InputError, which is a ValueError and not a TypeError",
    "check_n_features_in_after_fitting": "the message says 'the model', where the check wants the class's name",
    "check_estimator_sparse_array": SPARSE,
    "check_estimator_sparse_matrix": SPARSE,
}


@pytest.mark.filterwarnings("ignore")
@parametrize_with_checks(
    [create_model(name, n_clusters=3) for name in ("diffusion", "auto")],
    expected_failed_checks=lambda model: NOT_KEPT,
)
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_scikit_learns_conventions():
    first, second = (create_model("agcn", n_clusters=3, random_state=np.random.RandomState(1)) for _ in range(2))
    assert np.array_equal(first.fit(X=DATA).embedding_, second.fit(DATA).embedding_)
    assert first.n_features_in_ == 20


def test_a_model_has_only_the_parameters_that_affect_it():
    model = create_model("kmeans", n_clusters=3)
    assert not {"trust", "restart", "similarity_share", "axes_per_cluster", "sharpen"} & model.get_params().keys()
    assert clone(model.set_params(restart=0.2, features="diffused")).fit(DATA).get_params()["restart"] == 0.2


@pytest.mark.filterwarnings("ignore:Only")
@pytest.mark.parametrize("name", [name for name in list_models() if "_paper" not in name])
def test_torchs_default_type_changes_nothing(name):
    model = create_model(name, n_clusters="auto" if name in ("auto", "diffusion") else 3, random_state=0)
    model.set_params(**{key: 2 for key in model.get_params() if key.endswith("epochs")})

    def results():
        model.fit(DATA.features, np.arange(150) % 3)
        return model.predict_proba(DATA.features + 0.5), score_without_labels(DATA, model.labels_)

    usual = results()
    torch.set_default_dtype(torch.float64)
    try:
        np.testing.assert_equal(results(), usual)
        assert torch.get_default_dtype() == torch.float64
    finally:
        torch.set_default_dtype(torch.float32)


@pytest.mark.parametrize("data", [DATA, DATA.features], ids=["graph", "matrix"])
@pytest.mark.parametrize(
    "stage",
    [
        preprocessing.Features(),
        preprocessing.PCA(n_components=5),
        preprocessing.Reduction(n_components=5),
        preprocessing.Neighbours(n_neighbours=3),
        preprocessing.Diffusion(similarity_share=0.2),
        preprocessing.Preparation(n_clusters=3, trust="auto"),
    ],
    ids=lambda stage: type(stage).__name__,
)
def test_a_stage_works_alone_and_transforms_as_it_fitted(stage, data):
    stage = clone(stage)
    fitted = stage.fit_transform(data)
    again = pickle.loads(pickle.dumps(stage)).transform(data)
    torch.testing.assert_close(again.to_dense(), fitted.to_dense(), atol=1e-4, rtol=1e-4)


def test_two_reductions_keep_apart():
    model = create_model("hypergcn", n_clusters=3, n_components=16, random_state=0).fit(DATA.features)
    assert np.mean(model.predict(DATA.features + 0.01) == model.labels_) > 0.97


def test_a_columns_name_does_not_decide_its_type():
    rng = np.random.default_rng(0)
    group = rng.integers(2, size=400)
    table = pd.DataFrame({"a": (a := rng.normal(size=400)), "b": a + rng.normal(size=400) / 9})
    plain, odd = (
        create_model("diffusion", n_clusters=2, random_state=0).fit_predict(
            table.assign(**{name: 9.0 * group + a / 99})
        )
        for name in ("dose_t0", "dose_t=0")
    )
    assert score(plain, odd)["acc"] == 1


@pytest.mark.parametrize("name", ["auto", "agcn"])
def test_k_follows_what_is_trusted(name):
    links, features = (
        load_dataset("synthetic", n_nodes=600, n_clusters=k, homophily=0.95, signal=9.0, seed=k).data for k in (6, 3)
    )
    data = Graph(links.adjacency, features.features)
    assert [create_model(name, trust=trust).fit(data).n_clusters_ for trust in ("structure", "features")] == [6, 3]


def test_a_plug_in_cannot_learn_two_things_under_one_name():
    class Twice(Clusterer):
        second: float = 1.0

        def cluster(self, data, run):
            for value in (1.0, self.second):
                run.learned.recall("scale", torch.tensor(value).clone)
            run.kmeans(torch.tensor(data.features[:, :2]))
            return run.kmeans(torch.tensor(data.features))

    Twice(n_clusters=3, device="cpu").fit(DATA)
    with pytest.raises(InputError, match="another value under 'scale'"):
        Twice(n_clusters=3, device="cpu", second=2.0).fit(DATA)
