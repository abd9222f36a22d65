"""The `_paper` presets against the pyagc package, used as a black box with the same input, sizes and epochs.

    pip install '.[bench]'; python -m benchmarks.peers [speed] [larger] [accuracy]

Each side's time is a whole fit, with its k-means. Neither side stops early, and `speed` shortens the schedules.
"""

import sys
from contextlib import redirect_stdout

import numpy as np
import torch
from torch.nn.functional import normalize
from torch_geometric.data import Data

from benchmarks.measure import compare, now, run_chosen
from graphclust import create_model, load_dataset
from graphclust.methods.magi import positives
from graphclust.metrics import score
from graphclust.models.inputs import GraphInputs
from graphclust.ops.dense import shares, to_matrix
from graphclust.ops.sparse import Sparse

sys.modules["outdated"] = None  # pyagc imports ogb, which would otherwise ask the network for its latest version

from pyagc import models  # noqa: E402
from pyagc.clusters import KMeansClusterHead  # noqa: E402
from pyagc.encoders import create_tuned_gnn  # noqa: E402
from pyagc.transforms import GSSLTransform  # noqa: E402

NAMES = ("ssgc", "ms2cag", "gae", "vgae", "dgi", "cca_ssg", "ns4gc", "magi", "daegc", "dink_net", "mincut", "dmon")
NEED_PYG_LIB = ("node2vec", "s3gc")  # for their walks. It is not on PyPI


class TwoHeads(torch.nn.Module):
    def __init__(self, encoder):
        super().__init__()
        self.encoder = encoder

    def forward(self, *arguments, **options):
        return self.encoder(*arguments, **options).chunk(2, dim=1)


def their_model(name, ours, n_features, k):
    if name == "ssgc":
        return models.SSGC(ours.own_share, ours.hops)
    if name == "ms2cag":
        return models.MS2CAG(k, ours.hops, ours.decay, ours.resolution, ours.steps)
    width = ours.widths[0]

    def gnn(kind="gcn", **options):
        return create_tuned_gnn(kind, n_features, width, len(ours.widths), **options)

    def views():
        return (GSSLTransform(ours.feature_dropout, ours.edge_dropout) for _ in range(2))

    return {
        "gae": lambda: models.GAE(gnn()),
        "vgae": lambda: models.VGAE(TwoHeads(gnn(out_channels=2 * ours.widths[-1]))),
        "dgi": lambda: models.DGI(width, gnn(act="prelu", act_last=True)),
        "cca_ssg": lambda: models.CCASSG(gnn(), *views()),
        "ns4gc": lambda: models.NS4GC(gnn(), *views()),
        "magi": lambda: models.MAGI(gnn(act="leaky_relu", act_kwargs={"negative_slope": 0.5}, act_last=True), 0.3),
        "daegc": lambda: models.DAEGC(gnn("gat", act="elu"), k, width),
        "dink_net": lambda: models.DinkNet(
            gnn(act="prelu", act_last=True), torch.nn.Linear(width, width), k, width, alpha=ours.discrimination_weight
        ),
        "mincut": lambda: models.MinCut(gnn(act="selu", dropout=ours.dropout), width, k),
        "dmon": lambda: models.DMoN(gnn(act="selu", dropout=ours.dropout), width, k),
    }[name]()


def their_labels(name, ours, dataset):
    torch.manual_seed(ours.random_state)
    x, k = to_matrix(dataset.data.features).to_dense(), dataset.n_classes
    x = shares(x) if ours.features == "shares" else x
    data = Data(x=x, edge_index=torch.tensor(np.stack(dataset.data.adjacency.nonzero())).long())
    model, options = their_model(name, ours, x.shape[1], k), {}
    if name == "magi":  # their sampler of positives needs pyg-lib, so they are given ours
        links = Sparse.from_scipy(dataset.data.adjacency)
        chosen = positives(GraphInputs(x, lambda: links), ours.walks, ours.walk_steps)
        options = {"pos_pairs": torch.stack([chosen.rows, chosen.columns])}

    def train(epochs, rate, **more):
        optimiser = torch.optim.Adam(model.parameters(), rate, weight_decay=ours.weight_decay)
        for epoch in range(epochs):
            model.train_full(data, optimiser, epoch, verbose=False, **options, **more)

    if hasattr(ours, "pretrain_epochs"):
        train(ours.pretrain_epochs, ours.pretrain_learning_rate, pretrain=True)
        model.initialize_cluster_centers(data, len(ours.widths), verbose=False)
    if hasattr(ours, "epochs"):
        train(ours.epochs, ours.learning_rate)
    # VGAE's infer_full does not hand on the data.
    result = model.eval().embed(data.x, data.edge_index).detach() if name == "vgae" else model.infer_full(data)
    if result.ndim == 1:
        return result.numpy()
    return KMeansClusterHead(k, random_state=42 * ours.random_state).fit_predict(normalize(result)).numpy()


def side_by_side(name, dataset, seeds, most_epochs=None):
    model = create_model(f"{name}_paper", n_clusters=dataset.n_classes, device="cpu")
    settings = model.get_params()
    schedule = {key: min(n, most_epochs or n) for key, n in settings.items() if key.endswith("epochs")}
    model.set_params(**schedule, **{key: None for key in ("patience", "batch_size") if key in settings})
    times, scores = [], []
    for labels in (lambda: model.fit_predict(dataset.data), lambda: their_labels(name, model, dataset)):
        start = now()
        found = [model.set_params(random_state=seed) and labels() for seed in range(seeds)]
        times.append((now() - start) / seeds)
        scores.append(100 * np.mean([score(dataset.labels, answer)["acc"] for answer in found]))
    compare(f"{name}, {sum(schedule.values())} epochs, ACC {scores[0]:.1f} against {scores[1]:.1f}", *times, "2x")


def speed():
    dataset = load_dataset("cora")
    with redirect_stdout(None):
        side_by_side("gae", dataset, 1, 1)  # pays for the imports
    for name in NAMES:
        side_by_side(name, dataset, 1, 30)
    print(f"pyagc cannot run {' and '.join(NEED_PYG_LIB)} without pyg-lib.")


def larger():
    """Ten times Cora's nodes and edges. pyagc's NS4GC and MAGI hold all pairs, so they are left out."""
    dataset = load_dataset("synthetic", n_nodes=27_080, n_clusters=7, n_features=128, degree=4)
    for name in NAMES:
        if name not in ("ns4gc", "magi"):
            side_by_side(name, dataset, 1, 30 if name in ("mincut", "dmon") else 5)  # theirs has 1,000 cheap epochs


def accuracy():
    for name in NAMES:
        side_by_side(name, load_dataset("cora"), 3)


if __name__ == "__main__":
    run_chosen([speed, larger, accuracy])
