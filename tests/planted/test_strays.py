"""Outliers, levels, earlier runs and weighted columns."""

import pickle
from itertools import pairwise

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import roc_auc_score

from graphclust import Graph, create_model, load_dataset, load_model
from graphclust.errors import InputError
from graphclust.metrics import score
from graphclust.models.lineage import changes, inherited_numbers
from tests.planted.strays import GROUP, OUTLIERS, STRANGE, TREE, K, N, nested_links, nested_points, points


def fitted(data, k, seed=0, name="auto", **options):
    return create_model(name, n_clusters=k, random_state=seed).fit(data, **options)


@pytest.mark.parametrize("name", OUTLIERS)
def test_planted_outliers_rank_first(name):
    model = fitted(OUTLIERS[name](np.random.default_rng(0)), 2 if "curves" in name else K)
    assert roc_auc_score(STRANGE, model.outlier_scores_) >= 0.95
    assert np.mean(model.outlier_scores_[~STRANGE] > 3) < 0.03


@pytest.mark.parametrize("name", ["mixed-up cells", "gibberish", "random links"])
def test_so_do_new_ones_whatever_their_batch(name, tmp_path):
    data, old = OUTLIERS[name](np.random.default_rng(0)), ~STRANGE & (np.arange(N) >= 200)
    fitted(data.take(np.flatnonzero(old)), K).save(tmp_path / "model")
    scores = (model := load_model(tmp_path / "model")).score_outliers(data)
    assert roc_auc_score(STRANGE[~old], scores[~old]) >= 0.95 and np.array_equal(scores[old], model.outlier_scores_)
    if isinstance(data, pd.DataFrame):
        assert np.allclose(model.score_outliers(data[:1]), scores[0], atol=1e-3)


@pytest.mark.parametrize("make", [nested_points, nested_links])
def test_one_fit_finds_the_levels_above_and_below(make):
    model = fitted(make(np.random.default_rng(0)), 6)
    levels = pickle.loads(pickle.dumps(model)).levels_.T
    assert all(max(score(truth, level)["ari"] for level in levels) >= 0.95 for truth in TREE.T)
    assert all(len(set(zip(a, b, strict=True))) == len(set(b)) > len(set(a)) for a, b in pairwise(levels))
    assert any(np.array_equal(level, model.labels_) for level in levels) and "_unexamined" not in vars(model)


@pytest.mark.parametrize(("name", "k"), [("auto", 10), ("auto", "auto"), ("agcn", 10)])
def test_nine_in_ten_keep_their_number_when_few_rows_change(name, k):
    """The rows have no ids, and each has moved."""
    x = load_dataset("digits").data.features
    before = fitted(x[:-36], k, name=name)
    now = fitted(x[36:], k, 1, name, previous=before)
    assert np.mean(now.labels_[:-36] == before.labels_[36:]) >= 0.9
    assert np.array_equal(now.predict(x[36:99]), now.labels_[:63])


def test_clear_changes_are_not_held_back():
    x = points(np.random.default_rng(0))
    before = fitted(Graph(None, x, ids=list(map(str, range(N)))), "auto")
    x[GROUP == 1] = x[GROUP == 0] + np.random.default_rng(1).normal(0, 0.1, (N // K, 8))
    x[np.flatnonzero(GROUP == 2)[:80], 0] += 30
    now = fitted(Graph(None, x, ids=list(map(str, range(N)))), "auto", previous=before)
    said = sorted(change.rstrip(" 0123456789") for change in now.changes_["change"])
    assert said == ["merged into", "merged with", "split from", "split off", "steady"]
    assert now.predict(x[np.flatnonzero(GROUP == 2)[:1]] + 0.01).tolist() == [4] and now.n_clusters_ == 4
    assert np.isfinite(now.outlier_scores_).all() and now.levels_.shape[1] > 2
    with pytest.raises(InputError, match="none of these items"):
        fitted(Graph(None, x, ids=[f"n{n}" for n in range(N)]), 4, previous=before)


def test_what_became_of_each_cluster():
    earlier, found = np.array([0] * 4 + [1] * 4 + [-1] * 6), np.array([2] * 4 + [0] * 6 + [1] * 4)
    numbers = inherited_numbers(earlier, found, 3, 3)
    assert numbers.tolist() == [1, 3, 0]
    assert changes(earlier, numbers[found], np.array([8, 4, 5]))["change"] == ["shrank", "grew", "gone", "new"]


def test_near_copies_count_once():
    rng = np.random.default_rng(0)
    frame, price = pd.DataFrame(points(rng, 3)).add_prefix("size "), rng.lognormal(0, 0.5, N)
    copies = frame.assign(**{f"price {n}": price * 3**n * rng.lognormal(0, 0.05, N) for n in range(7)})
    dataset = load_dataset("files", features=copies)
    assert "near-copies, which together count once: price 0 0.38" in dataset.notes[0]
    once, often = (score(GROUP, fitted(data, K).labels_)["ari"] for data in (frame.assign(price=price), dataset.data))
    assert often > once - 0.02 > 0.6 and np.isclose(dataset.data.features[:, :7].var(0).sum(), 0.5, atol=0.02)
    # Columns that agree only because they show the same clusters are no copies.
    apart = pd.DataFrame(GROUP[:, None] % 3 * 50 + rng.normal(size=(N, 5))).add_prefix("size ")
    assert "near-copies" not in load_dataset("files", features=apart).notes[0]


@pytest.mark.parametrize("kind", ["number", "category"])
def test_a_weight_steers_the_clusters(kind):
    rng = np.random.default_rng(0)
    other = rng.integers(K, size=N)
    column = other * 10 + rng.normal(size=N) if kind == "number" else np.array(list("abcd"))[other]
    frame = pd.DataFrame(points(rng)).add_prefix("size ").assign(mine=column)
    for weight, wanted in ((0, GROUP), (10, other)):
        model = fitted(load_dataset("files", features=frame, column_weights={"mine": weight}).data, K)
        assert score(wanted, model.labels_)["ari"] > 0.9
        assert np.mean(model.predict(frame.assign(**{"size 0": frame["size 0"] + 0.1})) == model.labels_) > 0.95
    with pytest.raises(InputError, match="Did you mean 'mine'"):
        load_dataset("files", features=frame, column_weights={"mien": 2})


def test_rare_combinations_of_categories_are_no_clusters():
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(points(rng, 4)).add_prefix("size ")
    for column in ("city", "plan"):
        frame[column] = np.array(list("abcd"))[np.where(rng.random(N) < 0.85, GROUP, rng.integers(K, size=N))]
    assert fitted(frame, "auto").n_clusters_ == K
