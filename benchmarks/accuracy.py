"""The accuracy figures in the docs that the leaderboard does not cover.

python -m benchmarks.accuracy [defaults] [auto] [misleading] [held_out] [semi_supervised] [k] [batches] [precision]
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
DEFAULTS = {
    "agcn": ["cora", "citeseer", "acm", "dblp", "amazon-photo", "usps"],
    "gcc_lda": ["cora", "citeseer", "acm", "amazon-photo", "bat", "eat", "uat"],
    "hypergcn": [*CITATIONS, "cora"],
    "ciah": ["acm-interactions", "imdb-interactions", "cora"],
}
AUTO = ["cora", "citeseer", "pubmed", "acm", "dblp", "amazon-photo", "blogcatalog", "cora-coauthorship"]
AUTO += ["acm-interactions", "usps"]
HELD_OUT = ["wiki", "coauthor-cs", "coauthor-physics", "facebook-pages", "pendigits", "20news"]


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
    """Prints the mean scores, with the start's ACC and that of the more and the less confident half."""
    (dataset, reuse), found = loaded(name), []
    for seed in seeds:
        with reuse.active():
            model = create_model(model_name, n_clusters=dataset.n_classes, random_state=seed, **parameters)
            labels, start = model.fit_predict(dataset.data), model.start_labels(dataset.data)
        halves = np.array_split(model.probabilities_.max(1).argsort(), 2)
        found.append([score(dataset.labels, labels)[key] for key in ("acc", "nmi")])
        found[-1] += [np.nan if start is None else score(dataset.labels, start)["acc"]]
        found[-1] += [score(dataset.labels[half], labels[half])["acc"] for half in halves]
    (acc, nmi, start, doubtful, sure), spread = 100 * np.mean(found, 0), 100 * np.std(found, 0)[0]
    print(
        f"{model_name:10} {name:20} ACC {acc:.2f} ± {spread:.1f}  NMI {nmi:.1f}  start {start:.2f}",
        f" halves {sure:.0f}/{doubtful:.0f} {parameters or ''}",
        flush=True,
    )


def defaults():
    for model, names in DEFAULTS.items():
        for name in names:
            row(model, name)


def auto():
    for name in AUTO:
        row("auto", name)


def misleading():
    for name in ("texas", "wisconsin", "actor", "cora/rewired"):
        for model in ("auto", "kmeans", "diffusion"):
            row(model, name)
    for name in ("cora/noise", "amazon-photo/noise", "blogcatalog/noise"):
        for model in ("auto", "spectral"):
            row(model, name)


def held_out():
    for name in HELD_OUT:
        for model in ("auto", "diffusion"):
            row(model, name)
        loaded.cache_clear()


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


def k():
    for name in ("cora", "citeseer", "pubmed", "acm", "dblp", "amazon-photo", "coauthor-cs", "blogcatalog"):
        dataset = load_dataset(name)
        print(f"{name:14} {dataset.n_classes} classes, k = {create_model('diffusion').fit(dataset.data).n_clusters_}")


def batches():
    for name in ("pubmed", "coauthor-physics"):
        for model in (*DEFAULTS, "auto"):
            for batch_size in (None, 8192):
                row(model, name, range(3), batch_size=batch_size)


def precision():
    for name in DEFAULTS["agcn"]:
        row("agcn", name, precision="float32")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    run_chosen([defaults, auto, misleading, held_out, semi_supervised, k, batches, precision])
