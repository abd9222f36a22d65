"""The four methods against their plain versions, side by side, on the GPU if there is one.

python -m benchmarks.methods [agcn] [gcc_lda] [hypergcn] [ciah]
"""

from functools import partial

import torch

from benchmarks.measure import command, compare, run_chosen, seconds
from graphclust import create_model, load_dataset
from graphclust.datasets import load_split
from graphclust.models.learned import Learned
from graphclust.models.run import Run
from graphclust.models.training import Trainer
from graphclust.ops.device import has_bfloat16, pick_device
from tests import plain

DEVICE = pick_device("auto")
ON_CPU = DEVICE.type == "cpu"
EPOCHS, PLAIN_EPOCHS = (20, 5) if ON_CPU else (200, 50)


def built(name, dataset, **parameters):
    model = create_model(name, **parameters)
    run = Run(dataset.n_classes, Learned(DEVICE), has_bfloat16(DEVICE) and model.precision == "auto")
    inputs = model.inputs(dataset.data, run)
    network = model.build(inputs, run).to(DEVICE)
    return network, inputs, Trainer(network, inputs, run)


def fast_epoch(trainer, **options):
    """An epoch of the real training loop, with its set-up spread over the stage."""
    stage = partial(trainer.stage, "timed", trainer.network.loss, learning_rate=1e-4, **options)
    stage(epochs=2)
    return seconds(lambda: stage(epochs=EPOCHS), 3) / EPOCHS


def plain_epoch(network, losses):
    optimiser = torch.optim.Adam(network.parameters(), 1e-4)

    def step():
        optimiser.zero_grad()
        sum(losses().values()).backward()
        optimiser.step()

    step()
    return seconds(step, PLAIN_EPOCHS)


def agcn():
    cora = load_dataset("cora")
    network, inputs, trainer = built("agcn_paper", cora)
    a, x = inputs.walk.to_dense().to_sparse(), inputs.x.to_dense()
    slow = plain_epoch(network, lambda: plain.agcn(network, a, x)[0])
    compare("agcn_paper epoch", fast_epoch(trainer), slow, "4x")
    compare("... in float32", fast_epoch(built("agcn_paper", cora, precision="float32")[2]), slow, "2x")
    if ON_CPU:
        took, memory, _ = min(command("model=agcn", "dataset=cora") for _ in range(2))
        compare(f"whole agcn command ({memory:.2f} GB) against 200 plain epochs", took, 200 * slow, "12x")


def gcc_lda():
    cora = load_dataset("cora")
    network, inputs, trainer = built("gcc_lda_paper", cora)
    adjacency, smoothed, slow = inputs.links.to_dense(), inputs.x, []
    for _ in range(network.model.hops):
        smoothed = inputs.normalised @ smoothed
    for network.refining in (False, True):
        refresh = (network.model.refresh_every, network.refresh_pseudo_labels) if network.refining else None
        fast = fast_epoch(trainer, every=refresh)
        slow.append(plain_epoch(network, lambda: plain.gcc_lda(network, adjacency, inputs.x, smoothed)[0]))
        compare(f"gcc_lda_paper epoch, stage {1 + network.refining}", fast, slow[-1], "6x")
    fit = seconds(lambda: create_model("gcc_lda", n_clusters=7).fit(cora.data), 3)
    compare("default gcc_lda fit against 400 plain epochs", fit, 200 * sum(slow), "25x")


def hypergcn():
    dataset = load_dataset("cora-coauthorship")
    known = torch.from_numpy(load_split(dataset.name, 1))
    y = torch.full((dataset.data.n_items,), -1).index_copy(0, known, torch.tensor(dataset.labels)[known])
    network, inputs, _ = built("hypergcn_semi_paper", dataset)
    x, hyperedges = inputs.x.to_dense().cpu(), dataset.data.incidence.T.tolil().rows.tolist()

    def losses():
        h = x
        for depth, layer in enumerate(network.cpu().encoder.mlp.layers):
            signal = torch.dropout(h.relu() if depth else h, 0.5, True) @ layer.weight
            h = plain.hypergcn_laplacian(hyperedges, [1.0] * len(hyperedges), signal, True) @ signal + layer.bias
        return {"cross_entropy": torch.nn.functional.cross_entropy(h[known], y[known])}

    fit = seconds(lambda: create_model("hypergcn_semi_paper").fit(dataset.data, y), 3)
    compare("HyperGCN's whole fit against 200 looped epochs", fit, 200 * plain_epoch(network, losses), "15x")


def ciah():
    network, inputs, trainer = built("ciah_paper", load_dataset("acm-interactions"))
    fast = fast_epoch(trainer, clip=5.0)
    types = [
        (group.incidence.to_dense(), group.own.to_dense(), inputs.once(kind, None).to_dense())
        for kind, group in inputs.types.items()
    ]
    tables = plain.ciah_tables(inputs.x.to_dense(), inputs.context.to_dense(), types)
    negatives = [torch.randint(len(own), (64,), device=DEVICE) for _, own, _ in types]
    compare(
        "ciah_paper epoch",
        fast,
        plain_epoch(network, lambda: plain.ciah(network, tables, negatives)[0]),
        "10x",
    )


if __name__ == "__main__":
    run_chosen([agcn, gcc_lda, hypergcn, ciah])
