"""The one search that set the schedule of every baseline on the shared input, the same for each.

    python -m benchmarks.equal_tuning [MODEL ...]

Each model gets six settings, and the best mean ACC over a dozen of the suite's datasets wins. So labels chose
these defaults, though no run sees one.
"""

import sys
from itertools import product
from statistics import fmean

from graphclust import create_model, list_models, load_dataset
from graphclust.metrics import score
from graphclust.ops.reuse import Reuse

DATASETS = (
    *("cora", "citeseer", "acm", "dblp", "facebook-reed", "email-eu-core"),
    *("cora-coauthorship", "ntu2012", "digits", "mouse-bladder", "cora-text", "imdb-interactions"),
)
SCHEDULES = {"learning_rate": (1e-3, 5e-3), "epochs": (10, 30, 60)}
UNTRAINED = {
    "ssgc": {"hops": (1, 2, 5), "edge_weight": ("auto", 1.0)},
    "ms2cag": {"hops": (1, 2, 5), "edge_weight": ("auto", 1.0)},
    "ahcka": {"neighbour_share": (0.5, 0.8, 1.0), "n_similar": (10, 30)},
}
OURS = ("agcn", "gcc_lda", "hypergcn", "hypergcn_semi", "ciah")


def scores_along(model, dataset):
    """ACC after each of the schedules' epochs, from one run, since a shorter schedule is a longer one's start."""
    epochs, found = [], []

    def watch(epoch):
        if epoch.labels is not None or epochs:
            epochs.append(epoch)
        if len(epochs) - 1 in SCHEDULES["epochs"]:
            found.append(score(dataset.labels, epoch.labels())["acc"])

    model.set_params(epochs=max(SCHEDULES["epochs"]) + 1).fit(dataset.data, callbacks=[watch])
    return found


def main(names):
    results = {name: {} for name in names}
    for dataset in map(load_dataset, DATASETS):
        with Reuse().active():
            for name in names:
                grid = UNTRAINED.get(name, SCHEDULES)
                model = create_model(name, n_clusters=dataset.n_classes, random_state=0)
                if name in UNTRAINED:
                    tried = (
                        model.set_params(**dict(zip(grid, values, strict=True))) for values in product(*grid.values())
                    )
                    found = [score(dataset.labels, each.fit_predict(dataset.data))["acc"] for each in tried]
                else:
                    rates = grid["learning_rate"]
                    found = [acc for r in rates for acc in scores_along(model.set_params(learning_rate=r), dataset)]
                for values, acc in zip(product(*grid.values()), found, strict=True):
                    results[name].setdefault(values, []).append(100 * acc)
    for name, tried in results.items():
        best = max(tried, key=lambda values: fmean(tried[values]))
        print(name, "best:", best, *(f"{values}: {fmean(accs):.1f}" for values, accs in tried.items()), flush=True)


if __name__ == "__main__":
    main(sys.argv[1:] or [name for name in list_models() if f"{name}_paper" in list_models() and name not in OURS])
