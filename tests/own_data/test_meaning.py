"""Files that have a plausible wrong reading get the right one, or a message that names both."""

import gzip
import io
import json
from datetime import date, timedelta
from functools import partial
from pathlib import Path
from types import SimpleNamespace

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import torch
from torch_geometric.data import Data
from torch_geometric.utils import from_networkx

from graphclust import NoStructureWarning, create_model, load_dataset
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.io.readers import delimited

STORED = Path(__file__).with_name("stored")  # written by anndata 0.12 and XGI
RING = nx.Graph(nx.ring_of_cliques(4, 5).edges)
ADJACENCY = nx.to_scipy_sparse_array(RING, range(20))


def lines(form):
    return "".join(form.format(a=a, b=b, time=1082040961 + 977 * a, tags="\tx" * (b % 3)) + "\n" for a, b in RING.edges)


@pytest.mark.parametrize(
    ("text", "said"),
    [
        ("20 44\n" + lines("{a} {b}"), "skipped as the counts of nodes and edges: row 1"),
        ("% made by a tool\n20 20 44\n" + lines("{a} {b} 1"), "counts of nodes and edges: row 2"),
        ("20\n" + lines("{a} {b}"), "counts of nodes and edges: row 1"),
        (lines("{a} {b} {time}"), "no weights; ignored column 2"),
        (lines("{a} {b} 1 {time}"), "weights from column 2; ignored column 3"),
        (lines("{a}\t{b}\treply{tags}"), "ignored column 2, 3, 4"),
        ("source,target\n" + lines("{a},{b}.0"), "header in row 1; 44 rows read"),
    ],
)
def test_what_is_no_edge_or_weight_is_named_and_left_out(read, text, said):
    dataset = read(edges=text)
    assert (dataset.data.adjacency != ADJACENCY).nnz == 0
    assert said in " ".join(dataset.notes)


def test_types_of_edges_are_named_and_weighed(read, refusal):
    edges = "source,target,type\na,b,friend\nb,c,blocks\na,b,colleague\n"
    assert "3 types of edge in column type" in read(edges=edges).notes[0]
    weighed = read(edges=edges, type_weights={"blocks": 0, "colleague": 0.5}).data
    assert weighed.adjacency.toarray().tolist() == [[0, 1.5, 0], [1.5, 0, 0], [0, 0, 0]]
    assert "Did you mean 'blocks'" in refusal(edges=edges, type_weights={"block": 0})


def test_the_user_may_say_whether_ends_are_two_kinds(read):
    assert read(edges="user_id,item_id\n1,2\n2,1\n", two_sided=False).data.n_items == 2
    assert "two_sided=true" in read(edges="pilot,plane\n1,2\n2,1\n").notes[0]
    assert read(edges="pilot,plane\n1,2\n2,1\n", two_sided=True).data.n_items == 4


def test_every_row_is_read_or_named(read):
    words = {10: '"Best buy ever, he said', 40: 'monitor 27"'}
    rows = [f"{'% of ' * (i % 4 == 0)}x{i}\t{words.get(i, i % 5)}y\t{i % 7}.5\n" for i in range(60)]
    dataset = read(features="name\ttext\tprice\n" + "".join(rows), suffix=".tsv")
    assert dataset.data.n_items == 60 and "quotes read as text" in dataset.notes[-1]
    dataset = read(features='Title\n\nid,x,text\n1,2,"a\nb"\n# 2,3,c\n\n3,4,d\nid,x,text\n% end\n')
    assert dataset.notes[-1] == (
        "features.csv: split by commas; 1 line breaks inside quoted cells; skipped as empty: row 2, 6; "
        "skipped as title or comment: row 1; skipped as comment: row 5, 9; header in row 3; "
        "skipped as the header again: row 8; 2 rows read"
    )


@pytest.mark.parametrize(
    "change",
    [
        lambda text: text,
        lambda text: text.replace("\nr70,", "\n\n# a remark\nr70,"),
        lambda text: text.replace("\nr70,", "\n" + "," * 40 + "\nr70,"),
        lambda text: text.replace("\nr70,", '\n"r,70",'),
        lambda text: text.replace(",1000", ",007"),
        lambda text: text.replace(",1000", ",n/a"),
        lambda text: text.replace(",1000", ","),
        lambda text: "Title\n\n" + text.replace(",", ";").replace(".", ","),
        lambda text: text.partition("\n")[2].replace(",", " "),
    ],
)
def test_the_fast_way_through_wide_files_agrees_with_the_plain_one(read, content, monkeypatch, change):
    frame = pd.DataFrame(np.random.default_rng(0).integers(0, 9, (90, 40))).add_prefix("f").rename("r{}".format)
    frame["f7"], frame.loc["r70", "f3"] = frame["f7"] / 4, 1000
    fast = read(features=change(frame.to_csv(index_label="id")))
    monkeypatch.setattr(delimited, "FEWEST_COLUMNS", 99)
    plain = read(features="features.csv")
    assert (content(fast.data), fast.notes) == (content(plain.data), plain.notes)
    assert fast.data.n_items == 90


@pytest.mark.parametrize("form", ["USD {}", "{} kg", "{}kg", "{} €", "{} years"])
def test_amounts_with_one_unit_are_numbers(read, content, form):
    table = "id,x\n" + "".join(f"{i},{form.format(50 + i % 25 / 2)}\n" for i in range(60))
    assert content(read(features=table).data) == content(read(features=table.replace(form.format(""), "")).data)


def test_other_headers(read):
    np.savetxt("x.txt", np.random.default_rng(0).normal(size=(30, 2)), header="run = 1\nalpha beta")
    assert read(features="x.txt").data.feature_names.tolist() == ["alpha", "beta"]
    by_r = read(features='"age" "size"\n"ann" 3 4.5\n"bob" 5 1.5\n', suffix=".txt").data
    assert (by_r.ids.tolist(), by_r.feature_names.tolist()) == (["ann", "bob"], ["age", "size"])
    assert read(features="q1,q2\n" + "yes,no\nno,yes\nno,no\n" * 20).data.n_items == 60


def test_a_struct_is_its_fields(read):
    pd.DataFrame({"body": [{"age": a % 9, "height": a / 7} for a in range(30)]}).to_parquet("s.parquet")
    assert read(features="s.parquet").data.feature_names.tolist() == ["body.age", "body.height"]


def test_json_by_columns_or_by_items(read, refusal):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(30, 3)), columns=list("abc"))
    for orient in ("columns", "index"):
        frame.to_json("f.json", orient=orient)
        assert read(features="f.json").data.features.shape == (30, 3)
    frame.rename("p{}".format).to_json("f.json")
    assert "transpose=true for columns" in refusal(features="f.json")
    assert read(features="f.json", transpose=True).data.feature_names.tolist() == ["a", "b", "c"]
    assert read(features="f.json", transpose=False).data.ids.tolist() == ["a", "b", "c"]


@pytest.mark.parametrize("as_type", [int, bool, float])
def test_a_named_incidence_table(read, as_type):
    table = pd.DataFrame([[1, 0, 1], [0, 1, 1], [1, 1, 0], [0, 0, 1]], list("abcd"), list("xyz")).astype(as_type)
    for data in (
        read(hyperedges=table.to_csv()).data,
        read(hyperedges=table.to_csv(index_label="shop")).data,
        read(hyperedges=table.T.to_csv(), transpose=True).data,
        read(hyperedges=table).data,
    ):
        assert (data.ids.tolist(), data.hyperedge_names.tolist()) == (list("abcd"), list("xyz"))
        assert (data.incidence.toarray() == table.to_numpy()).all()


def test_hif(read):
    data = read(hyperedges=STORED / "teams.json").data
    assert data.incidence.T.toarray().tolist() == [[1, 1, 1, 0, 0], [0, 0, 1, 1, 0]]
    assert (data.weights.tolist(), data.feature_names.tolist()) == ([2, 1], ["age"])


def test_a_drawing_is_no_feature(read):
    graph, rng = RING.copy(), np.random.default_rng(0)
    for node in graph:
        graph.add_node(node, size=9.0, r=node, g=0, b=0, x=rng.normal(), y=rng.normal(), age=node % 7)
    nx.write_graphml(graph, "g.graphml")
    assert read(edges="g.graphml").data.feature_names.tolist() == ["age"]
    assert "x" in read(edges="g.graphml", drawing=True).data.feature_names
    with pytest.warns(UserWarning, match="drawing"):
        assert as_data(graph).feature_names.tolist() == ["age"]


def test_links_by_position_and_pajeks_lists(read):
    graph = {"nodes": [{"name": "b"}, {"name": "a"}, {"name": "c"}], "links": [{"source": 0, "target": 2, "value": 3}]}
    assert read(edges=json.dumps(graph) + "\n", suffix=".json").data.adjacency[1, 2] == 3
    assert read(edges="*Vertices 4\n*Edgeslist\n1 2 3\n", suffix=".net").data.adjacency.sum(0).tolist() == [2, 1, 1, 0]


def test_rows_count_from_1_where_the_side_files_do(read, refusal):
    scipy.io.mmwrite("g.mtx", ADJACENCY)
    labels = pd.DataFrame({"id": range(20), "label": np.arange(20) // 5})
    for first in (0, 1):
        dataset = read(edges="g.mtx", labels=labels.assign(id=labels.id + first))
        assert (dataset.data.ids[0], dataset.labels.tolist()) == (first, labels.label.tolist())
    assert "first_id=0 or first_id=1" in refusal(edges="g.mtx", labels=labels[3:9])
    assert read(edges="g.mtx", labels=labels[3:9], first_id=1).labels[:3].tolist() == [-1, -1, 0]


def test_a_workbooks_sheets_dates_and_merged_cells(read, refusal, content):
    rows = [[f"p{i}", "AB"[i // 10], date(2024, 1, 2) + timedelta(9 * i), i / 2] for i in range(20)]
    book = openpyxl.Workbook()
    book.active.append(["Read me"])
    for row in [["Our staff"], [], ["id", "team", "since", "x"], *rows]:
        (book["Staff"] if "Staff" in book else book.create_sheet("Staff")).append(row)
    book["Staff"].merge_cells("B4:B13")
    book.save("b.xlsx")
    expected = content(read(features=pd.DataFrame(rows, columns=["id", "team", "since", "x"]).to_csv(index=False)).data)
    assert content(read(features="b.xlsx").data) == expected and "since=tuesday" in expected[1]
    book.create_sheet("Edges").append(["source", "target"])
    book["Edges"].append(["p1", "p2"])
    book.save("b.xlsx")
    assert "Staff, Edges" in refusal(features="b.xlsx") and "Sheet, Staff" in refusal(features="b.xlsx", sheet="Stuff")
    for options in ({"sheet": {"features": "Staff"}}, {"sheet": {"features": 1}}):
        assert read(features="b.xlsx", edges="b.xlsx", **options).data.adjacency.nnz == 2


def test_anndata(read):
    file = STORED / "cells.h5ad.gz"
    counts = (np.arange(24) % 5 * (np.arange(24) % 2)).reshape(6, 4)
    order = [3, 1, 2, 0, 5, 4]
    dataset = read(features=file, edges=file, label="cell_type", scale=False)
    assert (dataset.data.features == counts[order]).all() and dataset.data.adjacency[0, 2] == 1
    assert dataset.data.feature_names.tolist() == ["CD4", "CD8", "CD4-1", "IL7"]
    assert (dataset.labels.tolist(), read(features=file).labels) == ([0, 1, 0, 1, 0, 1], None)
    assert read(features=f"{file}:X_pca", scale=False).data.features[0].tolist() == [6, 7]
    obs = pd.DataFrame(index=[f"c{i}" for i in order])
    cells = SimpleNamespace(X=counts, obs=obs, obs_names=obs.index, var_names=list("wxyz"), obsp={})
    assert (read(features=cells, scale=False).data.features == counts[order]).all()
    assert as_data(cells).ids.tolist() == obs.index.tolist()


def test_genes_by_cells(read, content):
    counts = pd.DataFrame(np.random.default_rng(0).poisson(1, (30, 80))).rename("g{}".format).add_prefix("c")
    Path("10x").mkdir()
    scipy.io.mmwrite("10x/matrix.mtx", sp.coo_array(counts.to_numpy()))
    Path("10x/barcodes.tsv.gz").write_bytes(gzip.compress("\n".join(counts.columns).encode()))
    Path("10x/features.tsv").write_text("".join(f"ENS{gene}\t{gene}\tGene Expression\n" for gene in counts.index))
    expected = content(read(features=counts.T).data)
    assert content(read(features="10x").data) == expected and len(expected[0]) == 80
    for features in ("10x/matrix.mtx", counts, counts.to_csv(index_label="gene")):
        assert content(read(features=features, transpose=True).data) == expected
    assert "transpose=true" in read(features="10x/matrix.mtx").notes[-1]


def test_weights_of_igraph_and_pyg():
    expected = nx.to_numpy_array(nx.karate_club_graph())
    bare = nx.from_numpy_array(expected)
    pyg = from_networkx(bare)
    for source in (
        igraph.Graph.from_networkx(bare, vertex_attr_hashable="name"),
        pyg,
        Data(edge_index=pyg.edge_index, edge_attr=pyg.weight[:, None], num_nodes=34),
        Data(adj=torch.tensor(expected), num_nodes=34),
    ):
        assert (as_data(source).adjacency.toarray() == expected).all()


def test_an_index_that_was_saved_twice_is_no_feature(read, people):
    twice = pd.read_csv(io.StringIO(people.to_csv())).to_csv(index=False)
    assert "Unnamed: 0" not in read(features=twice).data.feature_names


@pytest.mark.parametrize("fitted_first", [False, True])
def test_new_rows_in_another_unit_are_refused(read, fitted_first):
    def people(unit):
        return "id,weight,age\n" + "".join(f"p{i},{50 + i}{unit},{20 + i % 7}\n" for i in range(40))

    model = create_model("kmeans", n_clusters=2, random_state=0).fit(read(features=people(" kg")).data)
    like = {"like": model} if fitted_first else {}
    for unit in (" kg", "kg", ""):
        assert (model.predict(read(features=people(unit), **like).data) == model.labels_).all()
    with pytest.raises(InputError, match="'weight' is in lb, but the model was fitted on kg"):
        model.predict(read(features=people(" lbs"), **like).data)


def test_pandas_header_over_numbered_nodes_is_not_taken_for_an_edge(read, refusal):
    edges = pd.DataFrame(np.random.default_rng(0).integers(10, 60, (200, 2)))
    assert "pandas' numbers of the columns, or be an edge" in refusal(edges=edges.to_csv(index=False))
    assert "0" not in read(edges=edges.to_csv(index=False), skip=1).data.ids
    ring = "".join(f"{i},{(i + 1) % 50}\n" for i in range(50))
    assert read(edges=ring).data.adjacency.nnz == 100


def test_neo4j_arrays_are_lists_and_ignored_columns_are_left_out(read):
    rows = "".join(f"p{i},{['chess;go', 'go', 'golf;chess'][i % 3]},{i % 5}\n" for i in range(30))
    data = read(features="personId:ID,likes:string[],scratch:IGNORE\n" + rows).data
    assert list(data.feature_names) == ["likes=chess", "likes=go", "likes=golf"]


@pytest.mark.parametrize("weight", [3, 5, 20])
def test_a_weighted_column_hides_no_structure_and_makes_none(weight):
    people = pd.read_csv(Path(__file__).parents[2] / "docs/examples/people.csv")
    weighted = partial(load_dataset, "files", column_weights={"age": weight})
    assert create_model("auto", random_state=0).fit(weighted(features=people).data).n_clusters_ > 1
    noise = pd.DataFrame(np.random.default_rng(0).normal(size=(600, 5)), columns=["age", *"abcd"])
    with pytest.warns(NoStructureWarning):
        assert create_model("auto", random_state=0).fit(weighted(features=noise).data).n_clusters_ == 1
