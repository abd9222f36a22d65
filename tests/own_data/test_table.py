"""`dataset=table`."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphclust import create_model, load_dataset
from graphclust.errors import InputError

ORDERS = "Order ID,user,shop,items,hour,note\no2,007,Zoë,tea|cake,13,x\no1,NA,Bar,tea,9,x\no3,007,,cake,13,y\n"


def table(text=ORDERS, **options):
    Path("orders.csv").write_text(text, encoding="utf-8")
    return load_dataset("table", path="orders.csv", **options)


def test_participants_context_and_lists():
    dataset = table(participants=["user", "shop", "items"], multi_valued="items", context=["hour"])
    data = dataset.data
    assert data.ids.tolist() == ["o1", "o2", "o3"]
    assert {kind: (group.ids.tolist(), group.incidence.toarray().tolist()) for kind, group in data.objects.items()} == {
        "user": (["007", "NA"], [[0, 1], [1, 0], [1, 0]]),
        "shop": (["Bar", "Zoë"], [[1, 0], [0, 1], [0, 0]]),
        "items": (["cake", "tea"], [[0, 1], [1, 1], [1, 0]]),
    }
    assert (data.feature_names.tolist(), data.features.tolist()) == (
        ["hour=9", "hour=13"],
        [[1, 0], [0, 1], [0, 1]],
    )
    assert "not used: note" in dataset.notes[-2]


def test_several_columns_can_be_one_type():
    data = table("a,b,label\nx,y,1\ny,z,2\nz,x,1\n", participants={"player": ["a", "b"]}).data
    assert (data.objects["player"].ids.tolist(), data.features) == (["x", "y", "z"], None)


def test_amounts_become_ranges():
    frame = pd.DataFrame({"user": np.arange(800) % 5, "price": np.arange(800) / 2 - 100})
    data = load_dataset("table", path=frame, participants="user").data
    assert data.feature_names[0] == "price=-100..-50.5"
    assert data.features.sum(axis=0).tolist() == [100] * 8


def test_attribute_tables_are_matched_by_id():
    Path("users.csv").write_text("tier,user\ngold,unseen\nbasic,NA\ngold,007\nbasic,other\n")
    users = table(participants=["user"], attributes={"user": "users.csv"}).data.objects["user"]
    assert (users.feature_names.tolist(), users.features.tolist()) == (
        ["tier=basic", "tier=gold"],
        [[0, 1], [1, 0]],
    )
    with pytest.raises(InputError, match=r"orders.csv, row 5, column 'user': the id 'new' is not in users.csv"):
        table(ORDERS + "o4,new,Bar,tea,9,x\n", participants=["user"], attributes={"user": "users.csv"})


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({}, "needs path and participants"),
        ({"participants": ["usr"]}, "orders.csv: Unknown column 'usr'. Did you mean 'user'"),
        ({"participants": ["shop"], "id": "user"}, "row 4.*duplicate id '007'"),
        ({"participants": ["user"], "attributes": {"users": "u.csv"}}, "Did you mean 'user'"),
    ],
)
def test_mistakes_are_named(options, message):
    with pytest.raises(InputError, match=message):
        table(**options)


@pytest.mark.parametrize(("name", "parameters"), [("kmeans", {}), ("ciah", {"epochs": 2})])
def test_new_orders_meet_the_fitted_objects(name, parameters):
    number = np.arange(60)
    orders = pd.DataFrame(
        {"user": [f"u{n % 13}" for n in number], "shop": [f"s{n % 6}" for n in number], "hour": number % 3}
    )
    shops = pd.DataFrame({"shop": [f"s{n}" for n in range(7)], "sells": list("abcabca")})

    def load(frame):
        return load_dataset(
            "table",
            path=frame.reset_index(drop=True),
            participants=["user", "shop"],
            attributes={"shop": shops},
        ).data

    model = create_model(name, n_clusters=3, random_state=0, **parameters).fit(load(orders))
    new = pd.concat([orders.iloc[[11, 7]], pd.DataFrame({"user": ["a"], "shop": ["s6"], "hour": [0]})])
    assert model.predict(load(new)).tolist() == model.labels_[[11, 7, 0]].tolist()


def test_the_imdb_table_reads_as_a_plain_file(mirror):
    actors = ["actor_1_name", "actor_2_name", "actor_3_name"]
    path = next(mirror.rglob("movie_metadata.csv"))
    dataset = load_dataset("table", path=path, participants=["director_name", {"actor": actors}])
    frame = pd.read_csv(path)
    assert dataset.data.n_items == len(frame)
    assert len(dataset.data.objects["actor"].ids) == frame[actors].stack().nunique()
    assert {"genres=Action", "country=France"} <= set(dataset.data.feature_names)
    assert dataset.item_names[0] == "Avatar"
