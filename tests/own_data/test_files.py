"""Formats, layouts, and how files are matched."""

import bz2
import gzip
import json
import lzma
import pickle
from pathlib import Path
from unicodedata import normalize
from unittest.mock import patch
from zipfile import ZipFile

import networkx as nx
import numpy as np
import pandas as pd
import pyarrow as pa
import pytest
import scipy.io
import scipy.sparse as sp
from hypothesis import given
from hypothesis import strategies as st

from graphclust import create_model, load_dataset
from graphclust.io.tabular import factorize
from graphclust.io.tabular.ids import distinct
from graphclust.io.tabular.table import to_texts
from graphclust.ops import memory

EDGES = pd.DataFrame({"source": ["007", "NA", "Zoë"], "target": ["NA", "Zoë", "d"], "weight": [1.5, 2, 3]})
RING = np.roll(np.eye(5), 1, axis=1)


def zipped(path):
    with ZipFile(path, "w") as archive:
        archive.writestr("folder/any.csv", EDGES.to_csv(index=False))


def compressed(compress):
    return lambda path: Path(path).write_bytes(compress(EDGES.to_csv(index=False).encode()))


WRITERS = {
    "e.csv.gz": compressed(gzip.compress),
    "e.CSV.BZ2": compressed(bz2.compress),
    "e.txt.xz": compressed(lzma.compress),
    "e.csv.zst": compressed(lambda data: pa.compress(data, "zstd", asbytes=True)),
    "e.zip": zipped,
    "e.parquet": EDGES.to_parquet,
    "e.json": lambda path: EDGES.to_json(path, orient="records"),
    "columns.json": EDGES.to_json,
    "e.jsonl": lambda path: EDGES.to_json(path, orient="records", lines=True),
    "e.graphml": lambda path: nx.write_graphml(nx.from_pandas_edgelist(EDGES, edge_attr=True), path),
    "e.npy": lambda path: np.save(path, EDGES.to_numpy().astype(str)),
    "e[1]*.csv": lambda path: nx.to_pandas_adjacency(nx.from_pandas_edgelist(EDGES, edge_attr=True)).to_csv(path),
}
MATRIX_WRITERS = {
    "dense.npy": lambda path: np.save(path, RING),
    "pairs.npy": lambda path: np.save(path, np.argwhere(RING)),
    "index.npy": lambda path: np.save(path, np.argwhere(RING).T),
    "sparse.npz": lambda path: sp.save_npz(path, sp.coo_array(RING)),
    "named.npz": lambda path: np.savez(path, adj=RING, labels=np.arange(5)),
    "parts.npz": lambda path: np.savez(
        path,
        adj_data=np.ones(5),
        adj_indices=RING.argmax(1),
        adj_indptr=np.arange(6),
        adj_shape=(5, 5),
        y=[1],
    ),
    "a.mat": lambda path: scipy.io.savemat(path, {"W": sp.csc_array(RING), "fea": RING}),
    "a.mtx": lambda path: scipy.io.mmwrite(path, sp.coo_array(RING)),
    "dense.txt": lambda path: np.savetxt(path, RING),
}


@pytest.mark.parametrize("name", WRITERS)
def test_formats_agree(read, content, name):
    WRITERS[name](name)
    assert content(read(edges=name).data) == content(read(edges=EDGES).data)


@pytest.mark.parametrize("name", MATRIX_WRITERS)
def test_matrix_formats_agree(read, name):
    MATRIX_WRITERS[name](name)
    assert (read(edges=name).data.adjacency == RING + RING.T).all()


def test_directed_and_repeated_edges(read):
    weighted = read(edges="u,v,w\na,b,1\na,b,2\nb,a,2.5\nb,b,9\nb,c,0\n")
    assert weighted.data.adjacency.toarray().tolist() == [[0, 3, 0], [3, 0, 0], [0, 0, 0]]
    for part in ("1 repeated rows added up", "1 pairs given in both", "1 self-loops", "1 rows of weight 0"):
        assert part in weighted.notes[0]
    assert read(edges="u,v\na,b\na,b\n").data.adjacency[0, 1] == 1
    assert read(edges="u,v\na,b\na,b\n", count_repeats=True).data.adjacency[0, 1] == 2


def test_files_are_matched_by_id_and_not_by_order(read):
    dataset = read(edges="u,v\nc,a\n", features="x,who\n1,b\n0,c\n1,a\n", labels="node,kind\nc,red\na,blue\n")
    assert dataset.data.ids.tolist() == ["a", "b", "c"]
    assert dataset.data.features.tolist() == [[1], [1], [0]]
    assert dataset.data.adjacency[0, 2] == 1
    assert (dataset.labels.tolist(), dataset.class_names) == ([0, -1, 1], ("blue", "red"))


def test_unknown_ids_can_be_kept_or_dropped(read):
    files = {"edges": "u,v\na,b\nb,z\n", "features": "id,x\na,1\nb,0\n"}
    kept, dropped = (read(**files, unknown_ids=policy).data for policy in ("keep", "drop"))
    assert (kept.ids.tolist(), kept.adjacency.nnz, kept.features.tolist()) == (
        ["a", "b", "z"],
        4,
        [[1], [0], [0]],
    )
    assert (dropped.ids.tolist(), dropped.adjacency.nnz) == (["a", "b"], 2)


def test_shuffled_rows_give_the_same_clusters(read, people):
    rng = np.random.default_rng(0)
    edges = pd.DataFrame(
        {"source": rng.choice(people.id, 300), "target": rng.choice(people.id, 300), "w": rng.random(300)}
    )
    found = []
    for seed in (1, 2):
        texts = [frame.sample(frac=1, random_state=seed).to_csv(index=False) for frame in (edges, people)]
        data = read(edges=texts[0], features=texts[1]).data
        found.append(
            (
                data.ids.tolist(),
                create_model("diffusion", n_clusters=7, random_state=0).fit_predict(data).tolist(),
            )
        )
    assert found[0] == found[1]


def test_long_wide_and_json_features_agree(read, content):
    wide = content(read(features="id,p,q\na,1,0\nb,1,1\nc,0,1\n").data)
    Path("f.json").write_text(json.dumps({"c": ["q"], "a": ["p"], "b": ["q", "p"]}))
    assert content(read(features="f.json").data) == wide
    assert content(read(features="value,feature,id\n1,q,c\n1,p,a\n1,q,b\n1,p,b\n1,p,b\n").data) == wide
    assert content(read(features="c q\na p\nb q\nb p\n", layout="long", header=False).data) == wide
    mixed = read(features="id,attribute,value\na,city,Rome\nb,city,Oslo\nc,city,Rome\na,age,3\nb,age,9\n")
    assert content(mixed.data) == content(read(features="id,city,age\na,Rome,3\nb,Oslo,9\nc,Rome,\n").data)


def test_a_long_file_need_not_list_nodes_without_features(read, refusal):
    assert read(edges="u,v\na,b\nb,c\n", features="id,feature\na,p\nb,q\n").data.features[2].sum() == 0
    assert "row 3" in refusal(features="id,feature,value\na,p,1\na,p,2\n")


def test_json_neighbours_and_counts(read):
    data = read(
        suffix=".json",
        edges='{"a": ["b"], "c": []}\n',
        features='{"a": {"p": 1}, "b": {"q": 1}, "c": {"r": 1}}\n',
    ).data
    assert (data.adjacency.nnz, data.features.tolist()) == (2, np.eye(3).tolist())
    assert read(edges="edges.json").data.ids.tolist() == ["a", "b", "c"]


def test_json_vectors_and_their_ambiguity(read, refusal):
    assert read(suffix=".json", features='{"b": [0.5, 1], "a": [2, 0]}\n').data.features.shape == (2, 2)
    assert "layout=wide" in refusal(suffix=".json", features='{"b": [5, 1], "a": [2, 0]}\n')
    assert "duplicate key 'a'" in refusal(suffix=".json", features='{"a": [1], "a": [2, 3]}\n')
    assert "line 1" in refusal(suffix=".json", features='{"a": [1,]}\n')


@pytest.mark.parametrize(
    "hyperedges",
    [
        "a,b,c\nc,d\n",
        "# teams\nd c\nb a c\n",
        "Teams\nc;d;\na;b;c\n",
        "group,member\nx,a\nx,b\nx,c\ny,c\ny,d\ny,d\n",
        "a\t1\nb\t1\nc\t1\nc\t2\nd\t2\n",
    ],
)
def test_hyperedge_layouts_agree(read, hyperedges):
    data = read(hyperedges=hyperedges).data
    assert (data.ids.tolist(), data.incidence.T.toarray().tolist()) == (
        list("abcd"),
        [[1, 1, 1, 0], [0, 0, 1, 1]],
    )


def test_hyperedge_weights_and_edges_beside_them(read, refusal):
    data = read(hyperedges="node,hyperedge,weight\na,x,2\nb,x,2\nc,x,2\n", edges="u,v,w\nc,d,5\n").data
    assert (data.incidence.T.toarray().tolist(), data.weights.tolist()) == (
        [[1, 1, 1, 0], [0, 0, 1, 1]],
        [2, 5],
    )
    assert "differs" in refusal(hyperedges="node,hyperedge,weight\na,x,2\nb,x,3\n")
    assert "hyperedge_layout=lines" in refusal(hyperedges="1,2,3\n3,4,5\n")
    assert read(hyperedges="1,2,3\n3,4,5\n", hyperedge_layout="lines").data.incidence.shape == (5, 2)


@pytest.mark.parametrize(
    "options",
    [
        {"features": "id,x,Label\na,1,p\nb,0,q\nc,1,p\n"},
        {"features": "id,x,kind\na,1,p\nb,0,q\nc,1,p\n", "label": "kind"},
        {"features": "id,x,kind\na,1,p\nb,0,q\nc,1,p\n", "labels": "id,kind\na,p\nb,q\nc,p\n"},
        {"features": "a 1 4\nb 0 5\nc 1 4\n", "labels": "features.csv", "label": 2},
        {"features": "1\n0\n1\n", "labels": np.array([[1, 0], [0, 1], [1, 0]])},
    ],
)
def test_labels_never_become_features(read, options):
    dataset = read(**options)
    assert (dataset.data.features.tolist(), dataset.labels.tolist()) == ([[1], [0], [1]], [0, 1, 0])
    assert len(dataset.data.encoded.source.columns) <= 2


def test_graphml_brings_its_nodes_and_their_attributes(read):
    graph = nx.karate_club_graph()
    graph.add_node("alone", club="Officer")
    nx.set_node_attributes(graph, dict(graph.degree), "degree")
    nx.write_graphml(graph, "k.graphml")
    dataset = read(edges="k.graphml")
    assert (dataset.data.n_items, dataset.data.feature_names.tolist(), dataset.n_classes) == (
        35,
        ["degree"],
        2,
    )


def test_the_sdcn_layout_loads_as_it_is(read):
    features = np.random.default_rng(0).random((6, 20)).astype(np.float32)
    np.savetxt("x.txt", features)
    np.savetxt("x_graph.txt", [[0, 1], [1, 0], [4, 2]])
    dataset = read(suffix=".txt", edges="x_graph.txt", features="x.txt", labels="1\r\n2\r\n1\r\n1\r\n2\r\n2\r\n")
    assert (dataset.data.features == features).all()
    assert (dataset.data.adjacency[2, 4], dataset.labels.tolist()) == (1, [0, 1, 0, 0, 1, 1])


class Touches:
    def __reduce__(self):
        return Path.touch, (Path("unpickled"),)


def test_no_file_is_unpickled(refusal):
    objects = np.array([Touches()], dtype=object)
    np.save("f.npy", objects)
    np.savez("f.npz", x=objects)
    np.savez("s.npz", format=objects, shape=(1, 1), data=objects)
    for name in ("f.pkl", "f.pt", "g.npy", "g.npz", "f.csv"):
        Path(name).write_bytes(pickle.dumps(Touches()))
    for file in sorted(Path().iterdir()):
        assert file.name in refusal(features=file)
    assert not Path("unpickled").exists()


def test_input_too_large_is_refused_before_it_is_read(refusal, monkeypatch):
    with Path("huge.npy").open("wb") as file:
        np.lib.format.write_array_header_1_0(file, {"descr": "<f8", "fortran_order": False, "shape": (10**7, 10**7)})
    sp.save_npz("huge.npz", sp.coo_array((10**13, 10**13)))
    Path("bomb.csv.gz").write_bytes(gzip.compress(b"a,b\n" * 10**6))
    monkeypatch.setattr(memory.psutil, "virtual_memory", lambda: type("Memory", (), {"available": 10**7}))
    for name in ("huge.npy", "huge.npz", "bomb.csv.gz"):
        assert "GB of memory" in refusal(edges=name)


def test_bad_matrices_name_their_place(refusal):
    np.save("a.npy", -RING)
    np.save("x.npy", np.array([[1, 2], [3, np.inf]]))
    np.savez("two.npz", p=RING, q=RING)
    assert "cannot all be negative" in refusal(edges="a.npy")
    assert "x.npy, row 1, column '1'" in refusal(features="x.npy")
    assert "two.npz:NAME" in refusal(edges="two.npz")
    assert load_dataset("files", edges="two.npz:q").data.n_items == 5


@pytest.mark.parametrize(
    ("name", "files"),
    [
        ("facebook-pages", ["facebook_edges.csv", "facebook.json", "facebook_target.csv"]),
        ("twitch-engb", ["twitch/edges.csv", "twitch/features.csv", "twitch/target.csv"]),
        ("dblp", ["dblp.zip"] * 3),
        ("wiki", ["wiki.mat"] * 3),
    ],
)
def test_real_files_equal_the_catalogues_entry(mirror, name, files):
    paths = {role: next(mirror.rglob(file)) for role, file in zip(("edges", "features", "labels"), files, strict=True)}
    own, entry = load_dataset("files", **paths), load_dataset(name)
    assert (own.data.adjacency.sign() != entry.data.adjacency).nnz == 0
    assert (own.data.features != entry.data.features[:, own.data.feature_names.astype(int)]).nnz == 0
    assert own.data.features.nnz == entry.data.features.nnz
    assert (own.labels == entry.labels).all()


@given(
    st.lists(st.text("ab1 ë", max_size=12), min_size=1, max_size=40),
    st.sampled_from(["", "user-"]),
    st.booleans(),
)
def test_ids_are_numbered_alike_by_one_table_and_by_many(cells, prefix, dealt):
    cells = [prefix + (cell if dealt else cell.replace("ë", "e")) for cell in cells] + [prefix + "x"]
    with patch.multiple(factorize, DEALT_FROM=0 if dealt else 99, BLOCK=7):
        codes, texts = distinct(to_texts(cells)[:3], to_texts(cells)[3:])
    assert texts.take(codes).to_pylist() == cells
    assert texts.to_pylist() == sorted(set(cells), key=lambda cell: normalize("NFKD", cell))
