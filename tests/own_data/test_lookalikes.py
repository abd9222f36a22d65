"""Each guess catches the relatives of its case, and leaves alone the ordinary files that resemble it."""

import json
from pathlib import Path
from zipfile import ZipFile

import igraph
import networkx as nx
import numpy as np
import openpyxl
import pandas as pd
import pytest
import scipy.io
import torch
from torch_geometric.data import Data

from graphclust import FeatureKMeans
from graphclust.io.adapters import as_data

GRAPH = nx.Graph(nx.connected_watts_strogatz_graph(60, 6, 0.2, seed=1).edges)
ADJACENCY = nx.to_numpy_array(GRAPH, range(60))
NUMBERS = pd.DataFrame(np.random.default_rng(0).normal(size=(60, 4)).round(3))


def edges(form):
    rows = enumerate(GRAPH.edges)
    return "".join(form.format(a=a, b=b, i=i + 1, w=1 + i % 7, time=1082040961 + 977 * i) + "\n" for i, (a, b) in rows)


def neighbours(after, between):
    return "".join(f"{a}{after}{between.join(map(str, GRAPH[a]))}\n" for a in GRAPH)


SAME_GRAPH = {
    "counts reversed": "180 60\n" + edges("{a} {b}"),
    "counts and a format": "60 180 1\n" + edges("{a} {b} 1"),
    "counts and a last comment": "60 180\n" + edges("{a} {b}") + "# end\n",
    "one time unknown": edges("{a} {b} {time}").replace("1082040961", "0"),
    "months": edges("{a} {b} 20200{w}"),
    "milliseconds": edges("{a} {b} {time}000"),
    "no ; after the header": "source,target\n" + edges("{a},{b};"),
    "a tab after the ;": edges("{a}\t{b};\t"),
    "KONECT's gaps": "% sym unweighted\n" + edges("{a} {b}\t1\t{time}"),
    "tuples": edges("({a}, {b})"),
    "arrows": edges("{a} -> {b}"),
    "neighbours after a colon": neighbours(": ", " "),
    "neighbours after a tab": neighbours("\t", ","),
    "write.table": '"from" "to"\n' + edges('"{i}" {a} {b}'),
    "write.csv": '"","V1","V2"\n' + edges('"{i}",{a},{b}'),
    "MATLAB's ascii": edges("   {a:.7e}   {b:.7e}"),
    "an old NetworkX's edge list": "# GMT Sat Jan 2\n" + edges("{a} {b} 1"),
    "numbered edges": edges("{a} {b} {i}"),
    "attributes under a header": "node1,node2,kind,more\n" + edges("{a},{b},x,{{}}"),
    "prose": "# from Jan to\n" + edges("{a} {b} 1"),
}


@pytest.mark.parametrize("variant", SAME_GRAPH)
def test_the_same_graph(read, variant):
    assert np.array_equal(read(edges=SAME_GRAPH[variant]).data.adjacency.toarray(), ADJACENCY)


@pytest.mark.parametrize(
    ("files", "said"),
    [
        ({"edges": "5 4\n0 1\n1 2\n2 3\n3 5\n"}, "may count the nodes"),
        ({"edges": edges("{time} {a} {b}")}, "source and target"),
        ({"edges": edges("{i},{a},{b}")}, "a node or a weight"),
        ({"edges": "".join(f"{a} {a // 2}{' 2' * (a % 3 > 0)}\n" for a in range(1, 60))}, "a node or a weight"),
        ({"edges": edges("Ann {a} E{b} {{}}")}, "not two ids"),
        ({"hyperedges": pd.DataFrame(2 * ADJACENCY[:, :12]).add_prefix("e").to_csv()}, "hyperedge_layout=lines"),
        ({"features": 'id,t,u\n0,a,"b,c"\n1,"a,b\n' + "2,a,b\n" * 9 + '3,a",b\n'}, "quotes=true or quotes=false"),
        ({"features": 't\n"a\n' + "b\n" * 40 + 'c"\n'}, "quotes=true or quotes=false"),
        ({"features": NUMBERS.T.to_json() + "\n", "suffix": ".json"}, "transpose=true for columns"),
        ({"features": json.dumps(NUMBERS.add_prefix("f").to_dict("list")) + "\n", "suffix": ".json"}, "transpose=true"),
    ],
)
def test_two_readings_are_named(refusal, files, said):
    assert said in refusal(**files)


def test_large_weights_are_no_times(read):
    assert read(edges=edges("{a} {b} 2{w}000000")).data.adjacency.max() == 27e6
    assert "look like times" in read(edges=edges("{a} {b} {time}")).notes[0]


@pytest.mark.parametrize("graph", [nx.path_graph(150), nx.balanced_tree(2, 7), nx.circulant_graph(150, [1, 2])])
def test_adjacency_lists_whose_first_rows_are_alike(read, graph):
    nx.write_adjlist(graph, "g.txt")
    assert np.array_equal(read(edges="g.txt").data.adjacency.toarray(), nx.to_numpy_array(graph))


@pytest.mark.parametrize("separator", ",;\t")
def test_networkx_weights_after_any_separator(read, separator):
    nx.write_edgelist(nx.karate_club_graph(), "g.txt", delimiter=separator)
    assert np.array_equal(read(edges="g.txt").data.adjacency.toarray(), nx.to_numpy_array(nx.karate_club_graph()))


@pytest.mark.parametrize("top", ["% bip unweighted", "# user_id item_id", "uid iid", ":START_ID(User) :END_ID(Film)"])
def test_other_signs_of_two_sides(read, top):
    assert read(edges=f"{top}\n1 2\n2 1\n").data.n_items == 4


def test_new_edges_keep_the_fitted_sides(read):
    model = FeatureKMeans(n_clusters=2).fit(read(edges="user_id,item_id\n" + edges("{a},{b}")).data)
    assert read(edges="user_id,item_id\n90,3\n", like=model).data.ids.tolist() == ["item_id:3", "user_id:90"]


def test_an_adjacency_with_names_above_only(read):
    frame = pd.DataFrame(ADJACENCY).rename(columns="n{:02}".format)
    assert np.array_equal(read(edges=frame.to_csv(index=False)).data.adjacency.toarray(), ADJACENCY)


@pytest.mark.parametrize("marks", [("", "x"), ("no", "yes"), ("NA", "1")])
def test_other_marks_in_an_incidence_table(read, marks):
    table = pd.DataFrame(np.take(marks, ADJACENCY[:, :9].astype(int))).add_prefix("e")
    assert np.array_equal(read(hyperedges=table.to_csv()).data.incidence.toarray(), ADJACENCY[:, :9])


def test_a_count_line_above_hyperedges(read):
    assert read(hyperedges="60 60\n" + neighbours(" ", " ")).data.incidence.shape == (60, 60)


def test_a_comment_is_a_header_only_if_it_is_no_prose(read):
    prose = "# data without class information\n" + NUMBERS.to_csv(sep=" ", header=False, index=False)
    assert read(features=prose).data.features.shape == (60, 4)
    biom = "#OTU ID\ta\tb\tc\td\n" + NUMBERS.rename("o{}".format).to_csv(sep="\t", header=False)
    assert read(features=biom).data.feature_names.tolist() == list("abcd")


@pytest.mark.parametrize(
    ("cells", "width"),
    [
        (["-$5", "$7", "$9"], 1),
        (["50 m²", "61 m²", "75 m²"], 1),
        (["5 mg/dL", "6 mg/dL", "9 mg/dL"], 1),
        (["50 kg", "61 Kg", "75 KG"], 1),
        (["3 Series", "5 Series", "7 Series"], 3),
        (["1 bed", "2 bed", "studio"], 3),
    ],
)
def test_what_is_a_unit(read, cells, width):
    assert read(features=pd.DataFrame({"v": cells * 9})).data.features.shape == (27, width)


def test_a_unit_makes_no_header_and_stays_in_a_class(read):
    assert read(features="".join(f"p{i},{50 + i} kg,{i / 7}\n" for i in range(30))).data.n_items == 30
    assert read(features=NUMBERS, labels=pd.DataFrame({"dose": ["0.5 mg", "1 mg"] * 30})).class_names[0] == "0.5 mg"


def test_one_class_is_not_guessed_to_be_labels(read):
    dataset = read(features="id:ID,ok:boolean,:LABEL\n" + "".join(f"{i},{i % 2},Person\n" for i in range(9)))
    assert (dataset.labels, dataset.data.feature_names.tolist()) == (None, ["ok"])


def test_codes_in_a_wide_file_keep_their_spelling(read):
    frame = pd.DataFrame(ADJACENCY).add_prefix("f").assign(id=[f"1.{i}" for i in range(60)])
    assert read(features=frame.to_csv(index=False)).data.ids.tolist() == sorted(frame.id)


@pytest.mark.parametrize("names", ["r g b", "x y r", "x y a b", "x y index", "x y vx vy"])
def test_measurements_are_no_drawing(read, names):
    graph = GRAPH.copy()
    nx.set_node_attributes(graph, {n: dict(zip(names.split(), NUMBERS.loc[n], strict=False)) for n in graph})
    assert read(edges=graph).data.feature_names.tolist() == sorted(names.split())


def test_gephis_table_of_nodes(read):
    nodes = NUMBERS.set_axis(["X", "Y", "Size", "age"], axis=1).assign(Id=range(60), Label=range(60))
    assert read(features=nodes.to_csv(index=False)).data.feature_names.tolist() == ["age"]
    assert read(features=nodes.drop(columns="Label")).data.features.shape == (60, 4)


def test_json_of_other_writers(read):
    Path("labels.json").write_text(pd.DataFrame({"kind": ["a", "b"] * 30}).rename("p{}".format).to_json())
    lines = NUMBERS.add_prefix("f").assign(id=[f"p{i}" for i in range(60)]).to_json(orient="records", lines=True)
    assert read(features=lines, labels="labels.json", suffix=".json").class_names == ("a", "b")
    columns = json.dumps({"age": list(range(20)) * 3, "city": ["Rome", "Oslo"] * 30}) + "\n"
    assert read(features=columns, suffix=".json").data.features.shape == (60, 3)
    plain = json.dumps({"nodes": list(GRAPH), "edges": list(GRAPH.edges)}) + "\n"
    assert np.array_equal(read(edges=plain, suffix=".json").data.adjacency.toarray(), ADJACENCY)
    alone = json.dumps({"nodes": [{"id": i, "age": i} for i in range(5)], "links": []}) + "\n"
    assert read(features=alone, suffix=".json").data.n_items == 5


def test_net_files_and_parts_inside_a_zip(read):
    assert read(edges=edges("{a} {b}"), suffix=".net").data.n_items == 60
    labelled = read(edges="*Vertices 3\n*Edges\n1 2\n2 3\n", labels=np.array([0, 0, 1]), suffix=".net")
    assert (labelled.data.ids.tolist(), labelled.labels.tolist()) == (["1", "2", "3"], [0, 0, 1])
    scipy.io.savemat("d.mat", {"one": ADJACENCY, "two": NUMBERS.to_numpy()})
    with ZipFile("d.zip", "w") as archive:
        archive.write("d.mat")
    assert read(features="d.zip:two").data.features.shape == (60, 4)


def test_a_workbooks_footnote_and_decimals(read):
    book = openpyxl.Workbook()
    for row in [["id", "a", "b"], *([f"p{i}", i / 8, i % 3] for i in range(20)), [], ["Source: us"]]:
        book.active.append(row)
    book.save("b.xlsx")
    dataset = read(features="b.xlsx", decimal=",")
    assert dataset.data.features.shape == (20, 2) and "skipped as footnote: row 23" in dataset.notes[-1]


def test_graph_objects(read):
    assert read(edges=nx.grid_2d_graph(3, 3)).data.ids[0] == "(0, 0)"
    converted = as_data(igraph.Graph.from_networkx(GRAPH))
    assert (converted.features, converted.ids.tolist()) == (None, list(GRAPH))
    index = torch.tensor(list(GRAPH.edges)).T
    for source, weight in (
        (Data(edge_index=index, edge_attr=torch.arange(180) % 3), 1),
        (Data(edge_index=index, weight=np.full(180, 2.0)), 2),
        (Data(adj=torch.tensor(ADJACENCY)[..., None]), 1),
    ):
        source.num_nodes = 60
        assert np.array_equal(as_data(source).adjacency.toarray(), weight * ADJACENCY)
