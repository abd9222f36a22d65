"""Each fast network gives the outputs and gradients of its plain version."""

import numpy as np
import pytest
import scipy.sparse as sp
import torch

from graphclust import AGCN, CIAH, GCCLDA, Graph, Interactions, Objects, load_dataset
from graphclust.models.learned import Learned
from graphclust.models.run import Run
from graphclust.nn.hypergraph import HypergraphOperators
from graphclust.ops.farthest import EXACT_UP_TO, FarthestPairs
from graphclust.ops.sparse import Sparse
from tests import plain


def built(model, data, k=3):
    torch.manual_seed(0)
    model.set_params(edge_weight=1.0)
    run = Run(k, Learned())
    inputs = model.inputs(data, run)
    return model.build(inputs, run), inputs


def assert_same_losses(network, fast, slow):
    assert fast.keys() == slow.keys()
    parameters = list(network.parameters())
    for term in fast:
        torch.testing.assert_close(fast[term], slow[term], rtol=1e-4, atol=1e-6)
        gradients = [
            torch.autograd.grad(side[term], parameters, retain_graph=True, materialize_grads=True)
            for side in (fast, slow)
        ]
        largest = max(float(gradient.abs().max()) for gradient in gradients[1])
        assert largest > 0
        torch.testing.assert_close(*gradients, rtol=1e-3, atol=2e-4 * largest)


@pytest.fixture(params=["dense", "sparse"])
def graph(request):
    data = load_dataset("synthetic", n_nodes=60, n_clusters=3, n_features=40, degree=3).data
    assert (np.diff(data.adjacency.indptr) == 0).any()
    return data if request.param == "dense" else Graph(data.adjacency, data.features * (data.features > 1))


@pytest.mark.parametrize(
    "switches",
    [
        {},
        {"normalisation": "rows"},
        {"heterogeneity_fusion": False},
        {"scale_fusion": False},
        {"scales": [2, 5]},
    ],
)
def test_agcn(graph, switches):
    network, inputs = built(AGCN(features="raw", widths=(12, 12, 48, 5), identity_gain=None, **switches), graph)
    a = plain.normalised(torch.tensor(graph.adjacency.toarray()), "normalisation" in switches)
    losses, z = plain.agcn(network, a, inputs.x.to_dense())
    torch.testing.assert_close(network.answer(inputs).probabilities, z)
    assert_same_losses(network, network.loss(inputs), losses)


@pytest.mark.parametrize("refining", [False, True])
@pytest.mark.parametrize("attributes", ["mlp", "attention"])
@pytest.mark.parametrize("structure", ["attention", "mlp", "gcn"])
def test_gcc_lda(graph, structure, attributes, refining):
    model = GCCLDA(
        features="raw",
        structure_augmenter=structure,
        attribute_augmenter=attributes,
        hops=2,
        identity_start=False,
        bias=True,
        agreeing_share=1.0,
        consensus=False,
    )
    network, inputs = built(model, graph)
    with torch.no_grad():
        network.refresh_pseudo_labels(inputs)
    network.confident_within *= 1.0001  # the threshold is one node's own distance, which rounding could tip
    network.refining = refining
    losses, used = plain.gcc_lda(network, torch.tensor(graph.adjacency.toarray()), inputs.x.to_dense())
    torch.testing.assert_close(network(inputs)[2].to_dense(), used)
    assert_same_losses(network, network.loss(inputs), losses)


def test_positives_are_the_most_alike_of_the_walks_ends(graph):
    _, inputs = built(GCCLDA(features="raw"), graph)
    a, x = torch.tensor(graph.adjacency.toarray()), torch.nn.functional.normalize(inputs.x.to_dense())
    allies = inputs.positives(torch.eye(60), 1, 0.25)
    torch.testing.assert_close(allies.sum(1), torch.ones(60))
    assert not allies[a + (a.sum(1) == 0).diag() == 0].any()
    several = a.sum(1) > 2
    assert ((allies * (x @ x.T)).sum(1) > (a * (x @ x.T)).sum(1) / a.sum(1))[several].all()


@pytest.fixture
def hyperedges():
    """Every padded size, with a singleton, an empty and a repeated hyperedge, and isolated nodes."""
    rng = np.random.default_rng(0)
    lists = [sorted(rng.choice(45, size, replace=False).tolist()) for size in (1, 0, 2, 3, 4, 5, 9, 17, 32, 3)]
    lists.append(lists[3])
    h = torch.zeros(50, len(lists))
    for column, members in enumerate(lists):
        h[members, column] = 1
    weights = torch.tensor(rng.uniform(0.5, 2, len(lists)), dtype=torch.float32)
    return lists, h, weights, HypergraphOperators(Sparse.from_scipy((h * weights).numpy()))


def assert_same_map(fast, slow, *leaves):
    torch.testing.assert_close(fast, slow, rtol=1e-4, atol=1e-5)
    direction = torch.randn_like(slow)
    gradients = [torch.autograd.grad(side, leaves, direction) for side in (fast, slow)]
    torch.testing.assert_close(*gradients, rtol=1e-4, atol=1e-5)


@pytest.mark.parametrize("mediators", [True, False])
@pytest.mark.parametrize("spread", [1.0, 0.0], ids=["distinct", "coincident"])
def test_hypergcn_laplacian(hyperedges, mediators, spread):
    lists, _, weights, operators = hyperedges
    torch.manual_seed(0)
    signal, x = spread * torch.randn(50, 6), torch.randn(50, 4, requires_grad=True)
    slow = plain.hypergcn_laplacian(lists, weights.tolist(), signal, mediators) @ x
    assert_same_map(operators.laplacian(signal, mediators)(x), slow, x)


def test_hypergraph_convolution_and_attention(hyperedges):
    _, h, weights, operators = hyperedges
    torch.manual_seed(0)
    x, vector = torch.randn(50, 4, requires_grad=True), torch.randn(4, 2, requires_grad=True)
    assert_same_map(operators.convolution(x), plain.hypergraph_convolution(h, weights) @ x, x)
    slow = plain.hypergraph_convolution(plain.hypergraph_attention(h, x, vector, False), weights) @ x
    assert_same_map(operators.attention(x, vector, False)(x), slow, x, vector)

    around = ((torch.rand(50, 50) < 0.1) | torch.eye(50, dtype=torch.bool)).float()
    slow = plain.hypergraph_convolution(plain.hypergraph_attention(around, x, vector, True), torch.ones(50)) @ x
    fast = HypergraphOperators(Sparse.from_scipy(around.numpy())).attention(x, vector, True)(x)
    assert_same_map(fast, slow, x, vector)


def test_a_large_hyperedges_pair_is_at_least_half_its_diameter():
    torch.manual_seed(0)
    members, signal = torch.rand(20, 400) < 0.3, torch.randn(400, 5)
    assert members.sum(1).min() > EXACT_UP_TO
    rows = Sparse.from_scipy(members.float().numpy())
    ends = rows.with_values(FarthestPairs(rows)(signal)).to_dense().bool()
    assert (ends.sum(1) == 2).all()
    ratios = torch.stack(
        [torch.pdist(signal[e])[0] / torch.pdist(signal[m]).max() for e, m in zip(ends, members, strict=True)]
    )
    assert ratios.min() >= 0.5
    assert ratios.mean() > 0.9


@pytest.fixture
def interactions():
    def counts(rows, columns, density, seed):
        return sp.random_array((rows, columns), density=density, rng=seed)

    objects = {"user": Objects(counts(40, 9, 0.3, 0), counts(9, 20, 0.1, 1)), "shop": counts(40, 4, 0.4, 2)}
    return Interactions(objects, counts(40, 15, 0.15, 3))


@pytest.mark.parametrize(
    "switches",
    [{}, {"layers": 3}, {"co_clustering": "own"}, {"co_clustering": "embeddings", "max_neighbours": 3}],
)
def test_ciah(interactions, switches):
    model = CIAH(features="raw", width=4, size_weight=0.1, negatives=5, **switches)
    network, inputs = built(model, interactions)
    with torch.no_grad():
        network.embeddings.normal_()
    torch.manual_seed(1)
    fast = network.loss(inputs)
    torch.manual_seed(1)
    negatives = [torch.randint(len(group.own), (5,)) for group in inputs.types.values()]
    types = [
        (group.incidence.to_dense(), group.own.to_dense(), inputs.once(kind, None).to_dense())
        for kind, group in inputs.types.items()
    ]
    assert all(around.sum(1).max() <= switches.get("max_neighbours", 40) for *_, around in types)
    tables = plain.ciah_tables(inputs.x.to_dense(), inputs.context.to_dense(), types)
    slow, q, _ = plain.ciah(network, tables, negatives)
    torch.testing.assert_close(network.answer(inputs).probabilities, q, rtol=1e-4, atol=1e-5)
    assert_same_losses(network, fast, slow)


def test_integrated_gradients_are_complete(interactions):
    network, inputs = built(CIAH(features="raw", width=4), interactions)
    with torch.no_grad():
        network.embeddings.normal_()
        network.settle(inputs)
        state = network(inputs)
        log_q = network.dec(state["h"])
        total = inputs.x.with_values(network.attributions(inputs, state, log_q, steps=200)).row_sums()
        network.embeddings.zero_()
        change = (log_q.exp() - network.dec(network(inputs)["h"]).exp()).gather(1, log_q.argmax(1, True))[:, 0]
    assert change.abs().mean() > 0.02
    torch.testing.assert_close(total, change, atol=2e-4, rtol=1e-3)
