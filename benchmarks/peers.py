"""`ns4gc`, `dmon` and `auto` against the pyagc package, used as a black box with the same settings.

pip install '.[bench]'; python -m benchmarks.peers [cora] [larger]
"""

import sys

import numpy as np
import torch
from sklearn.cluster import KMeans
from torch_geometric.data import Data
from torch_geometric.nn import GCN

from benchmarks.measure import compare, now, run_chosen, seconds
from graphclust import create_model, load_dataset
from graphclust.metrics import score
from graphclust.ops.dense import to_matrix

sys.modules["outdated"] = None  # pyagc imports ogb, which would otherwise ask the network for its latest version

from pyagc.models import NS4GC, DMoN  # noqa: E402
from pyagc.transforms import GSSLTransform  # noqa: E402


def pyagc_labels(name, dataset, seed, epochs):
    torch.manual_seed(seed)
    x, k = to_matrix(dataset.data.features).to_dense(), dataset.n_classes
    data = Data(x=x, edge_index=torch.tensor(np.stack(dataset.data.adjacency.nonzero())).long())
    if name == "ns4gc":
        model = NS4GC(GCN(x.shape[1], 64, 2), GSSLTransform(0.2, 0.3), GSSLTransform(0.2, 0.3))
    else:
        model = DMoN(GCN(x.shape[1], 64, 1), 64, k)
    optimiser = torch.optim.Adam(model.parameters(), 1e-3)
    for epoch in range(epochs):
        model.train_full(data, optimiser, epoch, verbose=False)
    result = model.infer_full(data)
    if name == "dmon":
        return result.numpy()
    return KMeans(k, n_init=10, random_state=seed).fit_predict(torch.nn.functional.normalize(result).numpy())


def our_labels(name, dataset, seed, epochs):
    model = create_model(name, n_clusters=dataset.n_classes, random_state=seed, epochs=epochs, device="cpu")
    return model.fit_predict(dataset.data)


def side_by_side(name, dataset, seeds, epochs):
    """Prints scores and times, and returns pyagc's time."""
    times = []
    for side, labels in (("ours", our_labels), ("pyagc", pyagc_labels)):
        start = now()
        scores = [score(dataset.labels, labels(name, dataset, seed, epochs)) for seed in range(seeds)]
        times.append((now() - start) / seeds)
        acc, nmi = (100 * np.array([found[key] for found in scores]) for key in ("acc", "nmi"))
        print(f"  {side}: ACC {acc.mean():.1f} ± {acc.std():.1f}, NMI {nmi.mean():.1f} ± {nmi.std():.1f}")
    compare(f"{name}, {epochs} epochs on {dataset.data}", *times, "3x")
    return times[1]


def cora():
    dataset = load_dataset("cora")
    side_by_side("dmon", dataset, 5, 200)
    theirs = side_by_side("ns4gc", dataset, 5, 200)
    auto = create_model("auto", n_clusters=7, device="cpu")
    compare("auto against pyagc's NS4GC", seconds(lambda: auto.fit(dataset.data), 3), theirs, "3x")


def larger():
    """Ten times Cora's nodes and edges. pyagc's NS4GC holds all pairs, so it gets few epochs."""
    dataset = load_dataset("synthetic", n_nodes=27_080, n_clusters=7, n_features=128, degree=4)
    side_by_side("dmon", dataset, 1, 200)
    side_by_side("ns4gc", dataset, 1, 3)


if __name__ == "__main__":
    run_chosen([cora, larger])
