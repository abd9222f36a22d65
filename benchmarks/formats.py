"""Each format that is read or exported, beside the few library calls that would do the bare job.

python -m benchmarks.formats [reading] [exports]
"""

import io
import json
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import networkx as nx
import numpy as np
import pandas as pd
import scipy.io
import scipy.sparse as sp
from sklearn.compose import make_column_transformer
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.preprocessing import OneHotEncoder, StandardScaler

from benchmarks.measure import compare, run_chosen, seconds
from graphclust import create_model, describe, load_dataset
from graphclust.report.clusters.export import Export

SIZES = (3000, 30_000)


def people(n):
    """A table of numbers, categories and text, and its edges."""
    dataset = load_dataset("synthetic", n_nodes=n, n_clusters=9, n_features=8, seed=7)
    rng, ids = np.random.default_rng(0), np.char.add("user", np.arange(n).astype(str))
    rows = pd.DataFrame(dataset.data.features.round(3).astype(float)).add_prefix("f").assign(id=ids)
    rows["town"] = np.char.add("town", (dataset.labels * 3 + rng.integers(5, size=n)).astype(str))
    words = np.char.add("w", (dataset.labels[:, None] * 50 + rng.zipf(1.5, (n, 8)) % 2000).astype(str))
    rows["about"] = list(map(" ".join, words))
    edges = sp.triu(dataset.data.adjacency, format="coo")
    return rows, pd.DataFrame({"source": ids[edges.row], "target": ids[edges.col]})


def as_networkx(rows, edges):
    graph = nx.from_pandas_edgelist(edges)
    graph.add_nodes_from(rows.set_index("id").to_dict("index").items())
    return graph


def encoding(parse):
    """A table becomes features as scikit-learn's users make them."""
    steps = (TfidfVectorizer(ngram_range=(1, 2), min_df=2), "about"), (OneHotEncoder(), ["town"]), ("drop", "id")
    return lambda file: make_column_transformer(*steps, remainder=StandardScaler()).fit_transform(parse(file))


def as_matrix(edges):
    ends, ids = pd.factorize(pd.concat([edges["source"], edges["target"]]), sort=True)
    matrix = sp.csr_array((np.ones(len(edges)), ends.reshape(2, -1)), (len(ids),) * 2)
    return matrix.maximum(matrix.T)


def files(n):
    """Each file's name and role, what writes it, and what parses it."""
    rows, edges = people(n)
    vectors = pd.DataFrame(np.random.default_rng(0).normal(size=(10 * n, 128)).astype("f4")).add_prefix("f")
    counts = sp.random_array((n, 2000), density=0.02, rng=0).tocsr().ceil()
    graph = as_networkx(rows.drop(columns="about"), edges)
    lists = pd.DataFrame({"id": vectors.index, "vector": list(vectors.to_numpy())})
    yield "rows.csv", "features", partial(rows.to_csv, index=False), encoding(pd.read_csv)
    yield (
        "rows.xlsx",
        "features",
        partial(rows.to_excel, index=False),
        encoding(partial(pd.read_excel, engine="calamine")),
    )
    yield "rows.json", "features", partial(rows.to_json, orient="records"), encoding(pd.read_json)
    yield "vectors.parquet", "features", vectors.to_parquet, lambda file: np.ascontiguousarray(pd.read_parquet(file))
    yield "lists.parquet", "features", lists.to_parquet, lambda file: np.stack(pd.read_parquet(file)["vector"])
    yield "counts.mtx", "features", lambda file: scipy.io.mmwrite(file, counts), lambda f: scipy.io.mmread(f).tocsr()
    yield "counts.npz", "features", lambda file: sp.save_npz(file, counts), sp.load_npz
    yield "edges.parquet", "edges", edges.to_parquet, lambda file: as_matrix(pd.read_parquet(file))
    yield "graph.graphml", "edges", partial(nx.write_graphml, graph), nx.read_graphml
    yield "graph.gexf", "edges", partial(nx.write_gexf, graph), nx.read_gexf
    yield "graph.gml", "edges", partial(nx.write_gml, graph), lambda file: igraph.Graph.Read_GML(str(file))
    yield (
        "graph.json",
        "edges",
        lambda file: file.write_text(json.dumps(nx.node_link_data(graph, edges="links"))),
        lambda file: nx.node_link_graph(json.loads(file.read_text()), edges="links"),
    )


def reading():
    for n in SIZES:
        with TemporaryDirectory() as folder:
            for name, role, write, parse in files(n):
                write(file := Path(folder, name))
                ours = partial(load_dataset, "files", **{role: file})
                compare(f"{name}, {n}", seconds(ours, 3), seconds(partial(parse, file), 3))


def exports():
    for n in SIZES:
        rows, edges = people(n)
        dataset = load_dataset("files", features=rows, edges=edges)
        model = create_model("diffusion", n_clusters=9, random_state=0).fit(dataset.data)
        export = Export(dataset, model, describe(model, dataset))
        rows = pd.read_parquet(io.BytesIO(export.parquet()))
        peers = {
            "csv": rows.to_csv,
            "parquet": rows.to_parquet,
            "xlsx": lambda file, rows=rows: rows.to_excel(file, engine="xlsxwriter"),
            "gexf": lambda file, parts=(rows, edges): nx.write_gexf(as_networkx(*parts), file),
            "graphml": lambda file, parts=(rows, edges): nx.write_graphml(as_networkx(*parts), file),
        }
        for kind, peer in peers.items():
            compare(f"{kind}, {n}", seconds(getattr(export, kind)), seconds(partial(peer, io.BytesIO())))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_chosen([reading, exports])
