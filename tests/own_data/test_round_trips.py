"""Random graphs and tables, written by pandas, NetworkX, igraph and SciPy in every format, read back the same."""

import gzip
import json
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import pytest
import scipy.io
import scipy.sparse as sp
import xlwt
from hypothesis import Phase, given, settings
from hypothesis import strategies as st

from graphclust import load_dataset

# Seeds, and not drawn structures, since files of a real size hide other faults than tiny ones do.
few = settings(max_examples=4, phases=[Phase.generate])
SEEDS = st.integers(0, 2**32 - 1)
SPELLINGS = ("{}", "n{}", "Zoë{}", "0{}")


def random_graph(seed, numbered=False):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(12, 120))
    graph = nx.gnm_random_graph(n, 3 * n, seed)
    graph.add_edges_from(nx.path_graph(n).edges)  # an edge list cannot hold a node without edges
    for _, _, attributes in graph.edges(data=True):
        attributes["weight"] = int(rng.integers(1, 40)) / 4
    return graph if numbered else nx.relabel_nodes(graph, rng.choice(SPELLINGS).format)


def to_xls(frame, path):
    book = xlwt.Workbook()
    sheet = book.add_sheet("one")
    for row, cells in enumerate([list(frame), *frame.to_numpy(object).tolist()]):
        for column, cell in enumerate(cells):
            sheet.write(row, column, cell)
    book.save(path)


def to_parquet_folder(frame, path):
    Path(path).mkdir()
    Path(path, "_SUCCESS").touch()
    for part in range(2):
        frame[part::2].to_parquet(Path(path, f"part-{part}.parquet"), index=False)


FRAME_WRITERS = {
    "a.csv": lambda frame, path: frame.to_csv(path, index=False),
    "index.csv": pd.DataFrame.to_csv,
    "quoted.csv": lambda frame, path: frame.to_csv(path, index=False, quoting=1),
    "european.csv": lambda frame, path: frame.to_csv(path, index=False, sep=";", decimal=",", float_format="%.2f"),
    "unicode.txt": lambda frame, path: frame.to_csv(path, index=False, sep="\t", encoding="utf-16"),
    "a.parquet": pd.DataFrame.to_parquet,
    "folder": to_parquet_folder,
    "default.json": pd.DataFrame.to_json,
    **{f"{o}.json": lambda frame, path, o=o: frame.to_json(path, orient=o) for o in ("records", "split", "table")},
    "a.jsonl": lambda frame, path: frame.to_json(path, orient="records", lines=True),
    "a.xlsx": lambda frame, path: frame.to_excel(path, index=False),
    "margins.xlsx": lambda frame, path: frame.to_excel(path, startrow=2, startcol=1),
    "a.ods": lambda frame, path: frame.to_excel(path, index=False),
    "a.xls": to_xls,
}


def by_igraph(form):
    def write(graph, path):
        copy = igraph.Graph.from_networkx(graph, vertex_attr_hashable="name")
        copy.write(path, form)

    return write


GRAPH_WRITERS = {
    **{name: lambda g, path, w=w: w(nx.to_pandas_edgelist(g), path) for name, w in FRAME_WRITERS.items()},
    "square.csv": lambda graph, path: nx.to_pandas_adjacency(graph).to_csv(path),
    "nx.edgelist": nx.write_edgelist,
    "weighted.edgelist": nx.write_weighted_edgelist,
    "nx.adjlist": nx.write_adjlist,
    "adjacency_list.txt": nx.write_adjlist,
    "nx.graphml": nx.write_graphml,
    "nx.gexf": nx.write_gexf,
    "nx.gml": nx.write_gml,
    "nx.net": nx.write_pajek,
    "node_link.json": lambda graph, path: Path(path).write_text(json.dumps(nx.node_link_data(graph))),
    "cytoscape.json": lambda graph, path: Path(path).write_text(json.dumps(nx.cytoscape_data(graph))),
    "igraph.gml": by_igraph("gml"),
    "igraph.net": by_igraph("pajek"),
}
MATRIX_WRITERS = {
    "general.mtx": scipy.io.mmwrite,
    "symmetric.mtx": lambda path, matrix: scipy.io.mmwrite(path, matrix, symmetry="symmetric"),
    "dense.mtx": lambda path, matrix: scipy.io.mmwrite(path, matrix.toarray()),
    "a.npz": sp.save_npz,
    "a.npy": lambda path, matrix: np.save(path, matrix.toarray()),
    "a.txt": lambda path, matrix: np.savetxt(path, matrix.toarray()),
    "a.mat": lambda path, matrix: scipy.io.savemat(path, {"A": matrix}),
    "suitesparse.mat": lambda path, matrix: scipy.io.savemat(path, {"Problem": {"name": "x", "A": matrix}}),
}


def read_back(role, name, write, compressed):
    with TemporaryDirectory() as folder:
        write(str(path := Path(folder, name)))
        if compressed and path.is_file():
            content, path = path.read_bytes(), Path(f"{path}.gz")
            path.write_bytes(gzip.compress(content))
        return load_dataset("files", **{role: path}).data


@pytest.mark.parametrize("name", GRAPH_WRITERS)
@few
@given(SEEDS, st.booleans())
def test_a_graph_comes_back(name, seed, compressed):
    graph = random_graph(seed)
    data = read_back("edges", name, lambda path: GRAPH_WRITERS[name](graph, path), compressed)
    assert sorted(data.ids) == sorted(graph) and data.features is None
    expected = nx.to_scipy_sparse_array(graph, list(data.ids), weight=None if "adj" in name else "weight")
    assert (data.adjacency != expected).nnz == 0


@pytest.mark.parametrize("name", MATRIX_WRITERS)
@few
@given(SEEDS, st.booleans())
def test_an_adjacency_comes_back(name, seed, compressed):
    matrix = nx.to_scipy_sparse_array(random_graph(seed, numbered=True))
    data = read_back("edges", name, lambda path: MATRIX_WRITERS[name](path, matrix), compressed)
    assert (data.adjacency != matrix).nnz == 0


@pytest.mark.parametrize("name", FRAME_WRITERS)
@few
@given(SEEDS, st.booleans(), st.sampled_from([2, 40]))
def test_a_table_comes_back(name, seed, compressed, width):
    rng = np.random.default_rng(seed)
    n = int(rng.integers(25, 45))
    frame = pd.DataFrame(rng.integers(-900, 900, (n, width)) / 4).add_prefix("f")
    frame.insert(0, "id", list(map(rng.choice(SPELLINGS).format, rng.permutation(n))))
    frame["city"] = rng.choice(["Paris", "Rome, Italy", 'the "Hague"', "Łódź"], n)
    data = read_back("features", name, lambda path: FRAME_WRITERS[name](frame, path), compressed)
    expected = load_dataset("files", features=frame).data
    assert (data.ids.tolist(), data.feature_names.tolist()) == (expected.ids.tolist(), expected.feature_names.tolist())
    assert np.array_equal(data.features, expected.features) and data.features.shape == (n, width + 4)
