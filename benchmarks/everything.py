"""Every model, loader, conversion, metric and subcommand, on a small and a large generated input.

python -m benchmarks.everything [kernels] [metrics] [conversions] [loaders] [models] [insights] [readings] [commands]
"""

import re
import warnings
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

import igraph
import numpy as np
import pandas as pd
import scipy.sparse as sp
import torch
from sklearn import cluster, decomposition, neighbors
from sklearn import metrics as reference

from benchmarks.measure import command, compare, process, run_chosen, seconds
from graphclust import Graph, create_model, describe, load_dataset
from graphclust import metrics as ours
from graphclust.data.convert import as_graph, as_hypergraph, as_interactions
from graphclust.datasets import CATALOGUE
from graphclust.models.registry import BUILT_IN
from graphclust.ops.dense import to_matrix
from graphclust.ops.kmeans import kmeans
from graphclust.ops.knn import nearest_neighbours
from graphclust.ops.svd import principal_axes

SMALL, LARGE, K = 3000, 30_000, 9
SHAPE = {"n_clusters": K, "n_features": 100, "hubs": 0.3, "seed": 7}


def generated(n, kind="graph"):
    return load_dataset("synthetic", n_nodes=n, kind=kind, **SHAPE)


def beside(what, function, peer):
    compare(what, seconds(function, 3), seconds(peer, 3))


def kernels():
    for n in (SMALL, LARGE):
        data = generated(n).data
        x, points, a = torch.from_numpy(data.features), data.features, data.adjacency
        words = sp.random_array((n, 2000), density=0.02, dtype=np.float32, rng=0).tocsr()
        beside(f"sparse product, {n}, SciPy", partial(to_matrix(a).__matmul__, x), partial(a.__matmul__, points))
        beside(f"k-means, {n}, scikit-learn", partial(kmeans, x, K), partial(cluster.KMeans(K, n_init=10).fit, points))
        peer = partial(neighbors.kneighbors_graph, points, 10)
        beside(f"kNN, {n}, scikit-learn", partial(nearest_neighbours, x, 10), peer)
        peer = partial(decomposition.TruncatedSVD(128).fit, words)
        beside(f"SVD, {n}, scikit-learn", partial(principal_axes, to_matrix(words), 128), peer)


def metrics():
    for n in (SMALL, 10 * LARGE):
        dataset = generated(n)
        labels, found, data = dataset.labels, np.roll(dataset.labels, 1), dataset.data

        def scores(labels=labels, found=found):
            return reference.normalized_mutual_info_score(labels, found), reference.adjusted_rand_score(labels, found)

        beside(f"four scores, {n}, scikit-learn's two", partial(ours.score, labels, found), scores)
        peer = partial(igraph.Graph(n, np.column_stack(sp.triu(data.adjacency).coords)).modularity, found.tolist())
        beside(f"modularity, {n}, igraph", partial(ours.modularity, data, found), peer)
        peer = partial(reference.silhouette_score, data.features, found, sample_size=3000)
        beside(f"silhouette, {n}, scikit-learn", partial(ours.silhouette, data.features, found), peer)


def growth(what, make):
    """`make(n)` gives the function to time."""
    small, large = (seconds(make(n)) for n in (SMALL, LARGE))
    print(f"{what}: {small:.3f} s, and {large:.3f} s at ten times the size ({large / small:.1f}x)", flush=True)


def conversions():
    for kind in ("graph", "hypergraph", "interactions"):
        for convert in (as_graph, as_hypergraph, as_interactions):
            if convert.__name__ != f"as_{kind}":
                growth(f"{kind} {convert.__name__}", lambda n, f=convert, k=kind: partial(f, generated(n, k).data))
    growth("vectors as_graph", lambda n: partial(as_graph, Graph(None, generated(n).data.features)))


def write_files(folder, n):
    data = generated(n).data
    edges, features = Path(folder, f"edges{n}.csv"), Path(folder, f"features{n}.csv")
    pd.DataFrame(np.column_stack(sp.triu(data.adjacency).coords), columns=["source", "target"]).to_csv(
        edges, index=False
    )
    pd.DataFrame(data.features).add_prefix("f").to_csv(features, index_label="id")
    return edges, features


def loaders():
    print(", ".join(f"{name} {seconds(partial(load_dataset, name)):.2f} s" for name in CATALOGUE))
    with TemporaryDirectory() as folder:
        for n in (SMALL, LARGE):
            edges, features = write_files(folder, n)
            read = partial(load_dataset, "files", edges=edges, features=features)
            beside(f"files, {n}, pandas alone", read, lambda files=(edges, features): list(map(pd.read_csv, files)))


def models():
    for name in BUILT_IN:
        if "_paper" not in name and "_semi" not in name:
            model, kind = (
                create_model(name, n_clusters=K),
                {"h": "hypergraph", "c": "interactions"}.get(name[0], "graph"),
            )
            growth(name, lambda n, model=model, kind=kind: partial(model.fit, generated(n, kind).data))
    growth("choosing k", lambda n: partial(create_model("diffusion").fit, generated(n).data))


def insights():
    for what, work in {
        "levels": lambda model, _: model.levels_,
        "outliers": lambda model, _: model.outlier_scores_,
        "names": describe,
    }.items():
        for n in (SMALL, LARGE):
            model = create_model("auto", n_clusters=K, random_state=0)
            fit = seconds(partial(model.fit, (dataset := generated(n)).data))
            compare(f"{what}, {n}, the fit itself", seconds(partial(work, model, dataset)), fit)


def readings():
    """Directed edges round a cycle of clusters, which only their directions tell apart."""
    for n in (SMALL, LARGE):
        rng = np.random.default_rng(0)
        sources = rng.integers(n, size=8 * n)
        ahead = rng.integers(n // K, size=8 * n) * K + (sources + 1) % K
        targets = np.where(rng.random(8 * n) < 0.75, ahead, rng.integers(n, size=8 * n))
        edges = sp.csr_array((np.ones(8 * n, np.float32), (sources, targets)), (n, n))

        def by_singular_vectors(edges=edges):
            left, _, right = sp.linalg.svds(edges, 12, rng=0)
            return cluster.KMeans(K, n_init=10).fit(np.hstack([left, right.T]))

        fit = partial(create_model("auto", n_clusters=K).fit, Graph(edges))
        beside(f"directed edges, {n}, k-means on SciPy's singular vectors", fit, by_singular_vectors)


def commands():
    print(f"importing torch: {seconds(partial(process, '-c', 'import torch'), 3):.2f} s")
    took, _, output = min(command("model=agcn", "dataset=cora") for _ in range(3))
    print(f"model=agcn dataset=cora: {took:.2f} s, with{re.search('clusters,( .*? s)', output)[1]} for the fit")
    for arguments in ("--help", "list"):
        print(f"{arguments}: {process('-m', 'graphclust', arguments)[0]:.2f} s")
    for n in (SMALL, LARGE):
        with TemporaryDirectory() as folder:
            edges, features = write_files(folder, n)
            data, results = [f"dataset.edges={edges}", f"dataset.features={features}"], f"{folder}/results"
            run = ["dataset=files", *data, f"n_clusters={K}"]
            steps = {
                "auto": ["model=auto", *run, f"results={results}"],
                "auto again": ["model=auto", *run, f"results={results}"],
                "predict": ["predict", f"run={results}", *data, f"output={folder}/predictions.csv"],
                "report": ["report", f"run={results}"],
                "export": ["export", f"run={results}", f"output={folder}/rows.parquet"],
                "tune, 3 trials": ["tune", "model=diffusion", *run, "trials=3", f"results={results}"],
                "leaderboard": ["leaderboard", f"results={results}"],
            }
            times = {step: process("-m", "graphclust", *arguments)[0] for step, arguments in steps.items()}
            times |= {name: command(f"model={name}", *run)[0] for name in ("agcn", "gcc_lda", "hypergcn", "ciah")}
            print(f"{n} nodes from files:", ", ".join(f"{step} {took:.1f} s" for step, took in times.items()))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_chosen([kernels, metrics, conversions, loaders, models, insights, readings, commands])
