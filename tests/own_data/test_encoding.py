"""How cells become features, and how a fitted model encodes new ones."""

import numpy as np
import pandas as pd
import pytest
import scipy.sparse as sp

from graphclust import Graph, create_model, load_dataset
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.metrics import score


def fitted(data):
    return create_model("kmeans", n_clusters=3, random_state=0).fit(data)


def dense(data):
    return data.features.toarray() if sp.issparse(data.features) else data.features


@pytest.mark.parametrize("signal", [["share", "level"], ["city"], ["bio"]])
def test_each_kind_of_column_carries_its_signal_past_noise_in_a_large_unit(people, signal):
    frame = people.assign(level=np.arange(90) % 3 + np.random.default_rng(1).normal(0, 0.1, 90))[["noise", *signal]]
    assert score(np.arange(90) % 3, fitted(frame).labels_)["acc"] > 0.8


def test_units_and_offsets_change_nothing(people):
    rescaled = people.assign(share=people.share * 1e200, noise=people.noise / 1e9 + 1000)
    np.testing.assert_allclose(dense(as_data(rescaled)), dense(as_data(people)), atol=1e-5)


def test_an_outlier_does_not_flatten_the_rest():
    x = dense(as_data(pd.DataFrame({"x": [*range(99), 1e12]})))[:, 0]
    assert x[98] - x[0] > 0.2


def test_names_are_readable_and_useless_columns_are_dropped(read):
    dataset = read(
        features="id,city,zip,genres,when,same,key,none,member\n"
        "a,Paris,01001,x|y,2024-03-01T13:05,1,k1,,1\nb,PARIS,01001,y|z,2024-03-02 09:00,1,k2,,0\n"
        "c,Rome,20002,x,,1,k3,,1\nd,Paris,20002,,2024-03-01,1,k4,,0\n"
    )
    assert dataset.data.feature_names.tolist() == [
        *(
            "member",
            "city=Paris",
            "city=Rome",
            "genres=x",
            "genres=y",
            "genres=z",
            "when=2024-03",
            "when=Friday",
        ),
        *("when=hour 09", "when=hour 13", "when=Saturday", "zip=01001", "zip=20002"),
    ]
    for part in ("constant: same", "different: key", "empty: none", "merged in city", "2 missing cells"):
        assert part in dataset.notes[0]


@pytest.mark.parametrize(
    "spelling",
    [
        "%Y/%m/%d %H:%M",
        "%d/%m/%Y %H:%M",
        "%m/%d/%y %I:%M %p",
        "%d.%m.%Y %H:%M:%S",
        "%d %b %Y %H:%M",
        "%B %d, %Y %H:%M",
    ],
)
def test_spellings_of_times_agree(content, spelling):
    times = pd.DataFrame({"when": pd.to_datetime(["2024-03-01 00:05", "2024-03-15 12:30", "2024-04-02 23:00"])})
    assert content(as_data(times.when.dt.strftime(spelling)))[1:] == content(as_data(times))[1:]


def test_dates_that_do_not_show_their_order_are_refused(refusal):
    assert "'01/03/2024' may have the day or the month first" in refusal(features="id,on\na,01/03/2024\nb,02/03/2024\n")


def test_a_missing_number_is_the_median(read):
    x = read(features="id,x\na,1\nb,5\nc,100\nd,\ne,n/a\n").data.features[:, 0]
    assert x[0] < x[1] == x[3] == x[4] < x[2]


def test_many_columns_of_one_scale_stay_as_they_are():
    pixels = load_dataset("digits").data.features
    assert (as_data(pd.DataFrame(pixels)).features == pixels).all()


def test_one_large_column_of_a_sparse_matrix_is_scaled(read):
    matrix = sp.hstack([sp.eye_array(40), np.arange(1.0, 41)[:, None] * 1000])
    assert read(features=matrix).data.features.max() < 2
    assert read(features=matrix, scale=False).data.features.max() == 40_000


def test_new_rows_are_encoded_as_the_fitted_ones_were(people, read):
    model = fitted(people)
    one_group = people.iloc[[3, 6, 9], ::-1].rename(columns=str.upper).assign(extra=1)
    text = one_group.to_csv(index=False, sep=";", decimal=",")
    for new in (one_group, read(features=text).data, read(features=text, like=model).data):
        np.testing.assert_allclose(model.predict_proba(new), model.probabilities_[[3, 6, 9]], atol=1e-5)
    assert model.predict(people.iloc[[4]]) == model.labels_[4]


def test_unseen_categories_and_missing_cells_still_predict(people):
    model = fitted(people)
    assert (model.predict(people[:6].assign(city="Lima", noise=np.nan)) == model.labels_[:6]).all()
    with pytest.raises(InputError, match="Unknown column 'share'"):
        model.predict(people.drop(columns="share"))
    with pytest.raises(InputError, match="'many' is not a number"):
        model.predict(people.assign(share="many"))


def test_bare_new_numbers_are_scaled_as_the_fitted_columns_were(people):
    frame = people[["share", "noise"]]
    model = fitted(frame)
    assert (model.predict(frame.to_numpy()[:20]) == model.labels_[:20]).all()
    model = fitted(frame.to_numpy())
    assert (model.predict(frame[:20]) == model.labels_[:20]).all()


def test_long_features_are_matched_by_name(read):
    rows = [f"n{node},w{node % 3}_{(node + step) % 11}\n" for node in range(30) for step in range(4)]
    model = fitted(read(features="id,feature\n" + "".join(rows)).data)
    new = read(features="id,feature\nn1,unseen\n" + "".join(rows[4:8]), like=model).data
    np.testing.assert_allclose(model.predict_proba(new), model.probabilities_[[1]], atol=1e-5)


@pytest.mark.parametrize("kind", ["graph", "hypergraph"])
@pytest.mark.parametrize("name", ["diffusion", "auto"])
def test_new_items_without_links_are_placed_by_their_features(kind, name):
    data = load_dataset("synthetic", n_nodes=150, n_clusters=3, n_features=8, signal=8, kind=kind).data
    model = create_model(name, n_clusters=3, random_state=0).fit(data)
    assert np.mean(model.predict(data.features[:30]) == model.labels_[:30]) > 0.9


def test_predicting_leaves_the_callers_data_alone(people):
    new = as_data(people[:9])
    before = dense(new).copy()
    fitted(people).predict(new)
    assert (dense(new) == before).all()
    with pytest.raises(InputError, match="has none"):
        fitted(people).predict(Graph(np.ones((3, 3))))
