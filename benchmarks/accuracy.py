"""The accuracy figures in the docs that the leaderboard does not cover.

python -m benchmarks.accuracy [misleading] [semi_supervised] [batches] [precision]
"""

import dataclasses
import warnings
from functools import cache

import numpy as np
import scipy.sparse as sp

from benchmarks.measure import run_chosen
from graphclust import Graph, create_model, load_dataset
from graphclust.datasets import load_split
from graphclust.metrics import score
from graphclust.ops.reuse import Reuse

SEEDS = range(5)
CITATIONS = ["cora-coauthorship", "cora-cocitation", "citeseer-cocitation"]


@cache
def loaded(name):
    """A dataset, and its preprocessing. `NAME/rewired` and `NAME/noise` spoil its edges or its features."""
    base, _, spoiled = name.partition("/")
    dataset, rng = load_dataset(base), np.random.default_rng(0)
    data = dataset.data
    if spoiled == "rewired":
        ends = rng.permutation(np.concatenate(sp.triu(data.adjacency).coords)).reshape(2, -1)
        data = Graph(sp.csr_array((np.ones(ends.shape[1]), ends), data.adjacency.shape), data.features)
    elif spoiled == "noise":
        data = Graph(data.adjacency, rng.standard_normal((data.n_items, 100)))
    return dataclasses.replace(dataset, data=data), Reuse()


def row(model_name, name, seeds=SEEDS, **parameters):
    """Prints the mean scores, with the start's ACC."""
    (dataset, reuse), found = loaded(name), []
    for seed in seeds:
        with reuse.active():
            model = create_model(model_name, n_clusters=dataset.n_classes, random_state=seed, **parameters)
            labels, start = model.fit_predict(dataset.data), model.start_labels(dataset.data)
        found.append([score(dataset.labels, labels)[key] for key in ("acc", "nmi")])
        found[-1] += [np.nan if start is None else score(dataset.labels, start)["acc"]]
    (acc, nmi, start), spread = 100 * np.mean(found, 0), 100 * np.std(found, 0)[0]
    print(
        f"{model_name:10} {name:20} ACC {acc:.2f} ± {spread:.1f}  NMI {nmi:.1f}  start {start:.2f}",
        parameters or "",
        flush=True,
    )


def misleading():
    for name in ("texas", "wisconsin", "actor", "cora/rewired"):
        for model in ("auto", "kmeans", "diffusion"):
            row(model, name)
    for name in ("cora/noise", "amazon-photo/noise", "blogcatalog/noise"):
        for model in ("auto", "spectral"):
            row(model, name)


def semi_supervised():
    for model_name in ("hypergcn_semi", "hypergcn_semi_paper"):
        for name in CITATIONS:
            (dataset, reuse), errors = loaded(name), []
            for split in range(1, 11):
                known = np.isin(np.arange(dataset.data.n_items), load_split(name, split))
                with reuse.active():
                    model = create_model(model_name, random_state=split)
                    model.fit(dataset.data, np.where(known, dataset.labels, -1))
                errors.append(100 * (model.classes_[model.labels_] != dataset.labels)[~known].mean())
            print(
                f"{model_name:20} {name:20} test error {np.mean(errors):.1f} ± {np.std(errors):.1f}",
                flush=True,
            )


def batches():
    for model in ("agcn", "gcc_lda", "hypergcn", "ciah"):
        for batch_size in (None, 8192):
            row(model, "pubmed", range(3), batch_size=batch_size)


def precision():
    for name in ("cora", "citeseer", "acm", "dblp"):
        for chosen in ("auto", "float32"):
            row("agcn", name, precision=chosen)


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_chosen([misleading, semi_supervised, batches, precision])
