"""What each of auto's rules is worth on the suite, how well its confidences are calibrated, and its modularity.

python -m benchmarks.auto [ablations] [k_ablations] [calibration] [modularities]

These leave out the suite's interactions, and use seed 0.
"""

import warnings
from contextlib import ExitStack
from unittest.mock import patch

import networkx as nx
import numpy as np
from joblib import Parallel, delayed
from scipy.optimize import linear_sum_assignment

from benchmarks.measure import run_chosen
from graphclust import create_model, load_dataset
from graphclust.datasets import CATALOGUE
from graphclust.metrics import modularity, score
from graphclust.ops.reuse import Reuse
from graphclust.preprocessing import rules

SUITE = [name for name, entry in CATALOGUE.items() if entry.group not in ("", "interactions")]
# Capitals are constants of `rules`, and the others parameters of the model.
WITH_K = {
    "everything": {},
    **{f"no {view} view": {"VIEWS": set(rules.VIEWS) - {view}} for view in rules.VIEWS},
    "no whitened views": {"WHITENED": False},
    "no joined pieces": {"CUTS": ((1, False),) * 3},
    "no Leiden": {"RESOLUTIONS": (), "RESOLUTIONS_ALONE": ()},
    "Leiden counts once on links alone": {"LEIDEN_ALONE": 1},
    "equal weights": {"ENTROPY_SCALE": 1e9},
    "slivers count as clusters": {"SLIVER": 0},
    "no discriminant": {"DISCRIMINANT_SHARE": 0},
    "always trust both": {"trust": "both"},
}
WITHOUT_K = {
    "everything": {},
    "no preference for finer": {"FINER": 0},
    "walks of one step": {"WALK": 1},
    "Leiden's communities unjoined": {"MODULARITY_KEPT": 1},
}
BINS = 10


def fitted(dataset, changes, n_clusters):
    with ExitStack() as patches, warnings.catch_warnings(action="ignore"):
        for name in filter(str.isupper, changes):
            patches.enter_context(patch.object(rules, name, changes[name]))
        parameters = {name: value for name, value in changes.items() if name.islower()}
        return create_model("auto", n_clusters=n_clusters, random_state=0, **parameters).fit(dataset.data)


def _scores(name, variants, k_given):
    dataset, shared, found = load_dataset(name), Reuse(), []
    for changes in variants.values():
        with (shared if k_given else Reuse()).active():  # a chosen k would be kept too
            scores = score(dataset.labels, fitted(dataset, changes, dataset.n_classes if k_given else "auto").labels_)
        found.append([100 * scores[metric] for metric in ("acc", "nmi", "ari")])
    return found


def _table(variants, k_given):
    scores = Parallel(-1)(delayed(_scores)(name, variants, k_given) for name in SUITE)
    for variant, means in zip(variants, np.mean(scores, 0), strict=True):
        print(f"| {variant} | {' | '.join(f'{mean:.1f}' for mean in means)} |", flush=True)


def ablations():
    _table(WITH_K, True)


def k_ablations():
    _table(WITHOUT_K, False)


def _confidences(name):
    """For each bin of confidence: its share of the items, their summed confidence, and the share that is right."""
    dataset = load_dataset(name)
    model, known, k = fitted(dataset, {}, dataset.n_classes), dataset.labels >= 0, dataset.n_classes
    clusters, classes, confidence = model.labels_[known], dataset.labels[known], model.probabilities_.max(1)[known]
    matched = linear_sum_assignment(np.bincount(clusters * k + classes, minlength=k * k).reshape(k, k), True)[1]
    bins = np.minimum(confidence * BINS, BINS - 1).astype(int)
    return [
        np.bincount(bins, weights, BINS) / len(bins) for weights in (None, confidence, matched[clusters] == classes)
    ]


def calibration():
    shares, stated, right = np.mean(Parallel(-1)(map(delayed(_confidences), SUITE)), 0)
    for share, said, correct in zip(shares, stated, right, strict=True):
        if share:
            print(f"{share:6.1%} of the items: confidence {said / share:.2f}, right {correct / share:.2f}")
    print(f"expected calibration error {abs(stated - right).sum():.3f}")


def modularities():
    for name, entry in CATALOGUE.items():
        if entry.kind == "graph" and (data := load_dataset(name).data.without_features()).links().nnz < 200_000:
            graph = nx.from_scipy_sparse_array(data.adjacency)
            louvain = nx.community.modularity(graph, nx.community.louvain_communities(graph, seed=0))
            model = create_model("auto", random_state=0).fit(data)
            print(f"{name:18} k = {model.n_clusters_:3}, {modularity(data, model.labels_) / louvain:.2f} of Louvain's")


if __name__ == "__main__":
    run_chosen([ablations, k_ablations, calibration, modularities])
