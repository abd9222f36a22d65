"""Each baseline's loss and gradients equal a plain, dense version of its equations, given the same random draws."""

import numpy as np
import pytest
import torch
from torch.nn import functional as F
from torch.overrides import TorchFunctionMode

from graphclust import Graph, create_model, list_models, load_dataset
from graphclust.losses.links import strangers
from graphclust.methods.ahcka import conductance, indicator
from graphclust.methods.magi import positives
from graphclust.metrics import score
from graphclust.models.learned import Learned
from graphclust.models.run import Run
from graphclust.nn.dropout import keep_mask
from graphclust.ops.reuse import Reuse
from tests import plain
from tests.models.test_oracles import assert_same_losses

N, K, SMALL = 60, 3, (12, 8)
EYE = torch.eye(N)
unit = F.normalize
NETWORKS = [name for name in list_models() if hasattr(create_model(name), "network") and "_paper" not in name]


@pytest.fixture(params=["dense", "sparse"])
def graph(request):
    data = load_dataset("synthetic", n_nodes=N, n_clusters=K, n_features=40, degree=3).data
    return data if request.param == "dense" else Graph(data.adjacency, data.features * (data.features > 1))


class Case:
    """A `_paper` preset's untrained network on raw features, with dense copies of its input."""

    def __init__(self, name, data, **parameters):
        torch.manual_seed(0)
        model = create_model(f"{name}_paper", features="raw", **parameters)
        self.model, self.inputs = model, model.inputs(data, run := Run(K, Learned()))
        self.x, self.a = self.inputs.x.to_dense(), self.inputs.links.to_dense()
        if hasattr(model, "build"):
            self.net = model.build(self.inputs, run)
            for parameter in self.net.parameters():  # a bias of 0 would hide where it is added
                parameter.data += 0.05 * torch.randn_like(parameter)
        if self.a.shape == (N, N):
            self.norm, self.walk = plain.normalised(self.a, False), plain.normalised(self.a, True)

    def check(self, oracle, loss=None):
        torch.manual_seed(1)
        fast = (loss or self.net.loss)(self.inputs)
        torch.manual_seed(1)
        assert_same_losses(self.net, fast, oracle())

    def gcn(self, layers, x=None, a=None, activation=F.relu):
        h, a = self.x if x is None else x, self.norm if a is None else a
        for depth, (weight, bias) in enumerate(zip(layers.weights, layers.biases, strict=True)):
            h = a @ (activation(h) if depth else h) @ weight + bias
        return h

    def view(self):
        a, x, mask = self.inputs.view(self.model.edge_dropout, self.model.feature_dropout)
        return self.gcn(self.net.encoder, x.to_dense() * mask, a.to_dense())

    def link_loss(self, z):
        pairs = self.inputs.once("strangers", None)
        return logistic((z @ z.T)[self.a > 0], (z @ z[torch.randperm(N)].T)[pairs.rows, pairs.columns])

    def with_strangers(self):
        self.inputs.once("strangers", lambda: strangers(self.inputs.links))
        return self

    def infomax_views(self):
        encoder = self.net.encoder
        return [
            F.prelu(self.gcn(encoder.gcn, x), encoder.activation.slope) for x in (self.x, self.x[torch.randperm(N)])
        ]

    def linear_views(self):
        smoothed = self.norm.matrix_power(self.model.hops) @ self.x
        return [unit(smoothed @ layer.weight + layer.bias) for layer in (self.net.first, self.net.second)]


def logistic(real, fake):
    return -real.sigmoid().log().mean() - (-fake).sigmoid().log().mean()


def student(z, centres):
    return unit(1 / (1 + (z[:, None] - centres).square().sum(2)), p=1)


def dec_loss(q, target_from):
    p = unit(target_from.square() / target_from.sum(0), p=1).detach()
    return (p * (p / q).log()).sum(1).mean()


def off_diagonal(square):
    return square * (1 - torch.eye(len(square)))


def test_ssgc(graph):
    c = Case("ssgc", graph, hops=3)
    z = 0.05 * c.x + 0.95 / 3 * sum(c.norm.matrix_power(t) @ c.x for t in (1, 2, 3))
    np.testing.assert_allclose(c.model.set_params(n_clusters=K).fit(graph).embedding_, unit(z), atol=1e-5)


def test_ms2cag(graph):
    c = Case("ms2cag", graph, hops=3, decay=0.9, resolution=0.9, steps=400)
    y = unit(sum(0.9**t * c.walk.matrix_power(t) @ unit(c.x) for t in range(4)))
    w = (y @ y.T).sum(1)
    z = unit(torch.linalg.eigh(y @ y.T - 0.9 * w.outer(w) / w.sum())[1][:, -K:])
    found = c.model.set_params(n_clusters=K, random_state=0).fit(graph).embedding_
    np.testing.assert_allclose(found @ found.T, z @ z.T, atol=1e-2)


def test_ahcka():
    data = load_dataset("synthetic", n_nodes=N, n_clusters=K, n_features=40, degree=3, kind="hypergraph").data
    c = Case("ahcka", data)
    h, cosines = c.a.sign(), unit(c.x) @ unit(c.x).T - 9 * EYE
    nearest = cosines * (cosines >= cosines.topk(10).values[:, -1:])
    share = torch.where(h.sum(1, keepdim=True) > 0, 0.5, 1.0)
    t = (1 - share) * unit(h, p=1) @ unit(h.T, p=1) + share * unit(nearest + nearest.T, p=1)
    walk, y = c.model.walk(c.inputs), indicator(torch.randn(N, K))
    torch.testing.assert_close(walk(EYE), t, atol=1e-5, rtol=1e-4)
    expected = 1 - (y.T @ sum(0.2 * 0.8**hops * t.matrix_power(hops) for hops in range(4)) @ y).trace() / K
    assert conductance(walk, y) == pytest.approx(float(expected), rel=1e-4)


def test_node2vec(graph):
    c = Case("node2vec", graph, width=4)

    def oracle():
        visited, dots = c.inputs.walks(torch.arange(N), 10, 9), c.net.vectors @ c.net.vectors.T
        steps = torch.cat([torch.arange(N).view(N, 1, 1).expand(N, 10, 1), visited], dim=2)
        assert ((c.a + (c.a.sum(1) == 0).diag())[steps[..., :-1], steps[..., 1:]] > 0).all()
        return {"links": logistic(*(dots.gather(1, at.flatten(1)) for at in (visited, torch.randint_like(visited, N))))}

    c.check(oracle)


def test_gae(graph):
    c = Case("gae", graph, widths=SMALL).with_strangers()
    c.check(lambda: {"links": c.link_loss(c.gcn(c.net.encoder))})


def test_vgae(graph):
    c = Case("vgae", graph, widths=SMALL).with_strangers()

    def oracle():
        mean, log_deviation = c.gcn(c.net.encoder).chunk(2, dim=1)
        posterior, prior = torch.distributions.Normal(mean, log_deviation.exp()), torch.distributions.Normal(0, 1)
        divergence = torch.distributions.kl_divergence(posterior, prior).sum(1).mean()
        return {"links": c.link_loss(mean + posterior.scale * torch.randn_like(mean)), "prior": divergence / N}

    c.check(oracle)


def test_dgi(graph):
    c = Case("dgi", graph, widths=SMALL)

    def oracle():
        real, fake = c.infomax_views()
        return {"infomax": logistic(*(z @ c.net.discriminator @ real.mean(0).sigmoid() for z in (real, fake)))}

    c.check(oracle)


def test_dink_net(graph):
    c = Case("dink_net", graph, widths=SMALL)

    def oracle():
        views, centres = c.infomax_views(), c.net.dec.centres
        logits = torch.cat([(z @ c.net.head.weight + c.net.head.bias).sum(1) for z in views])
        return {
            "shrinking": (unit(views[0])[:, None] - centres).square().sum(2).mean(),
            "dilation": -F.pdist(centres).square().mean(),
            "discrimination": 10 * F.binary_cross_entropy_with_logits(logits, (torch.arange(2 * N) < N).float()),
        }

    c.check(oracle)


def test_cca_ssg(graph):
    c = Case("cca_ssg", graph, widths=SMALL)

    def oracle():
        first, second = ((z - z.mean(0)) / z.std(0, correction=0) for z in (c.view(), c.view()))
        redundancy = sum(off_diagonal(z.T @ z / N).square().sum() for z in (first, second))
        return {"invariance": -(first.T @ second).trace() / N, "decorrelation": 1e-3 * redundancy}

    c.check(oracle)


def test_ns4gc(graph):
    c = Case("ns4gc", graph, widths=SMALL)

    def oracle():
        s = unit(c.view()) @ unit(c.view()).T
        apart = ((s - 0.6) / 0.1).sigmoid()[c.a + EYE == 0].mean()
        return {"alignment": -s.diagonal().mean(), "neighbours": -s[c.a > 0].mean(), "sparsity": apart}

    c.check(oracle)


def test_s3gc(graph):
    c = Case("s3gc", graph, width=8)

    def oracle():
        net, s = c.net, sum(0.2 * 0.8**t * c.norm.matrix_power(t) for t in range(4))
        z = unit(c.norm @ c.x @ net.near.weight + s @ c.x @ net.far + net.near.bias + net.free)
        visited = c.inputs.walks(torch.arange(N), 10, 2)
        rows = torch.arange(N).view(N, 1, 1)
        p, n = ((z @ z.T).exp()[rows, at].sum(2) for at in (visited, torch.randint_like(visited, N)))
        return {"contrastive": -(p / (p + n)).mean()}

    c.check(oracle)


def test_magi(graph):
    c = Case("magi", graph, widths=SMALL)
    torch.manual_seed(2)
    chosen = c.inputs.once("positives", lambda: positives(c.inputs, 100, 2)).to_dense() > 0
    torch.manual_seed(2)
    shares = F.one_hot(c.inputs.walks(torch.arange(N), 100, 2).flatten(1), N).float().mean(1)
    assert torch.equal(chosen, off_diagonal(shares) > 1 / N)

    def oracle():
        h = F.leaky_relu(c.gcn(c.net.encoder, activation=lambda h: F.leaky_relu(h, 0.5)), 0.5)
        low, high = h.amin(1, keepdim=True), h.amax(1, keepdim=True)
        z = unit((h - low) / (high - low))
        powers = (z @ z.T / 0.3).exp()
        return {"contrastive": -(powers / off_diagonal(powers).sum(1, keepdim=True)).log()[chosen].mean()}

    c.check(oracle)


def test_scgc(graph):
    c = Case("scgc", graph, width=8)

    def oracle():
        first, second = c.linear_views()
        return {"structure": F.mse_loss(first @ (second + 0.01 * torch.randn_like(second)).T, c.a + EYE)}

    c.check(oracle)


def test_ccgc(graph):
    c = Case("ccgc", graph, width=8)
    c.check(lambda: {"alignment": F.mse_loss((z := c.linear_views())[0] @ z[1].T, EYE)}, c.net.warm_up)
    with torch.no_grad():
        c.net.refresh(c.inputs)
    labels = c.net.labels
    assert (labels >= 0).sum() == N // 2

    def oracle():
        views, pairs = c.linear_views(), 0
        draws = [
            torch.zeros(N).double().masked_scatter(labels >= 0, torch.rand(N // 2, dtype=torch.float64)) for _ in views
        ]
        for cluster in range(K):
            members = (labels == cluster).nonzero()[:, 0]
            first, second = (members[draw[members].argsort()][: int(0.8 * len(members))] for draw in draws)
            pairs = pairs + (views[0][first] - views[1][second]).square().sum()
        means = [unit(torch.stack([z[labels == cluster].sum(0) for cluster in range(K)])) for z in views]
        return {"pairs": pairs / K, "centres": 0.5 * off_diagonal(means[0] @ means[1].T).square().mean()}

    c.check(oracle)


def test_hsan(graph):
    c = Case("hsan", graph, width=8, structure_width=6, focus=2.0, n_components=128)
    c.net.share.data.fill_(0.7)
    with torch.no_grad():
        c.net.refresh(c.inputs)

    def oracle():
        net, z, labels = c.net, torch.cat(c.linear_views()), c.net.labels.repeat(2)
        e = unit(torch.cat((c.a @ net.structure.weight + net.structure.bias).chunk(2, dim=1)))
        s = net.share * z @ z.T + (1 - net.share) * e @ e.T
        scaled = ((s - s.min()) / (s.max() - s.min())).detach()
        w = ((labels[:, None] == labels).float() - scaled).abs().square().where((labels >= 0).outer(labels >= 0), 1)
        powers = (w * s).exp()
        return {"contrastive": -(powers.roll(N, 1).diagonal() / off_diagonal(powers).sum(1)).log().mean()}

    c.check(oracle)


def test_tricl():
    data = load_dataset("synthetic", n_nodes=N, n_clusters=K, n_features=40, degree=3, kind="hypergraph").data
    c = Case("tricl", data, width=8, membership_temperature=0.8)
    net, links = c.net, c.inputs.links

    def view():
        h = links.with_values(keep_mask(len(links.values), 0.4, c.x)).to_dense()
        x, whole, slope = c.x * keep_mask(40, 0.4, c.x), torch.cat([h, EYE], dim=1), net.activation.slope
        e = F.prelu(unit(whole.T, p=1) @ x @ net.gather.weight + net.gather.bias, slope)
        z = F.prelu(unit(whole, p=1) @ e @ net.spread.weight + net.spread.bias, slope)
        return net.node_head(z), net.group_head(e[:-N]), h.sum(0) > 0

    def info_nce(first, second):
        s, own = unit(first) @ unit(second).T / 0.5, torch.arange(len(first))
        return (F.cross_entropy(s, own) + F.cross_entropy(s.T, own)) / 2

    def memberships(z, e):
        f = ((z @ net.discriminator.weight @ e.T + net.discriminator.bias[0]).sigmoid() / 0.8).exp()
        shuffled = f[torch.randperm(N)], f[:, torch.randperm(len(e))]
        return sum(-(f / (f + other)).log()[c.a > 0].mean() for other in shuffled)

    def oracle():
        (z1, e1, filled1), (z2, e2, filled2) = view(), view()
        both = filled1 & filled2
        terms = {"nodes": info_nce(z1, z2), "hyperedges": 4 * info_nce(e1[both], e2[both])}
        return terms | {"memberships": (memberships(z1, e2) + memberships(z2, e1)) / 2}

    c.check(oracle)


def test_daegc(graph):
    c = Case("daegc", graph, widths=SMALL).with_strangers()
    with torch.no_grad():
        c.net.refresh(c.inputs)

    def oracle():
        z = c.x
        for depth, layer in enumerate(c.net.layers):
            h = (F.elu(z) if depth else z) @ layer.weight
            scores = F.leaky_relu((h @ layer.attention[:, :1]) + (h @ layer.attention[:, 1]), 0.2)
            z = scores.masked_fill(c.a + EYE == 0, -torch.inf).softmax(1) @ h + layer.bias
        q = student(z, c.net.dec.centres)
        return {"links": c.link_loss(z), "kl": 10 * dec_loss(q, q)}

    c.check(oracle)


def mlp(layers, h):
    for depth, layer in enumerate(layers.layers):
        h = (F.leaky_relu(h, 0.2) if depth else h) @ layer.weight + layer.bias
    return h


def graph_layers(layers, r, h):
    outputs = [h]
    for weight in layers.weights:
        is_code = layers.linear_code and weight is layers.weights[-1]
        outputs.append(r @ (outputs[-1] @ weight if is_code else (outputs[-1] @ weight).tanh()))
    return outputs[1:]


def fused_losses(c, r, mixed, a, graphs):
    """DFCN's terms, and its graph decoder's layers."""
    net, local = c.net, r @ mixed
    z = local + net.beta * (local @ local.T).softmax(1) @ local
    decoded, g = graph_layers(net.decoder, r, z), sum(graphs) / len(graphs)
    adjacency = sum((z @ z.T).sigmoid() for z in graphs) / len(graphs) + (decoded[-1] @ decoded[-1].T).sigmoid()
    qs = [student(code, net.dec.centres) for code in (z, a, g)]
    return decoded, {
        "features": F.mse_loss(mlp(net.autoencoder.decoder, z), c.x),
        "smoothed": F.mse_loss(decoded[-1], c.walk @ c.x),
        "adjacency": 0.1 * F.mse_loss(adjacency, c.walk),
        "kl": 10 * sum(dec_loss(q, qs[0]) for q in qs) / 3,
    }


def test_dfcn(graph):
    c = Case("dfcn", graph, widths=SMALL, graph_widths=(10,), n_components=128)

    def oracle():
        a, g = mlp(c.net.autoencoder.encoder, c.x), graph_layers(c.net.encoder, c.walk, c.x)[-1]
        return fused_losses(c, c.walk, (a + g) / 2, a, [g])[1]

    c.check(oracle)


def test_dcrn(graph):
    c = Case("dcrn", graph, widths=SMALL, graph_widths=(10,), n_components=128, diffusion_steps=80)
    net = c.net
    with torch.no_grad():
        net.start_clusters(c.inputs)
    diffusion, alike = 0.2 * (EYE - 0.8 * c.norm).inverse(), net.pretrained @ net.pretrained.T
    pruned = unit(c.a * (alike > alike.sort().values[:, N // 10 - 1, None] + 1e-6) + EYE, p=1)

    def correlation(first, second):
        s = unit(first) @ unit(second).T
        return (s.diagonal() - 1).square().mean() + s[EYE == 0].square().mean()

    def oracle():
        xs = [c.x * (1 + 0.1 * torch.randn_like(c.x)) for _ in range(2)]
        codes = [mlp(net.autoencoder.encoder, x) for x in xs]
        views = [graph_layers(net.encoder, r, x) for r, x in zip((diffusion, pruned), xs, strict=True)]
        layers, a, graphs = [(p + q) / 2 for p, q in zip(*views, strict=True)], sum(codes) / 2, [v[-1] for v in views]
        decoded, terms = fused_losses(c, diffusion, net.mixture[:, 0] * a + net.mixture[:, 1] * layers[-1], a, graphs)
        pairs = [((diffusion @ h).softmax(1), h.softmax(1)) for h in layers + decoded]
        spread = sum((u * (2 * u / (u + v)).log()).mean() for u, v in pairs)
        return terms | {
            "correlation": 0.1 * correlation(*codes) + 5 * correlation(*graphs),
            "propagation": 1000 * spread,
        }

    c.check(oracle)


@pytest.mark.parametrize("name", ["mincut", "dmon"])
def test_pooling(graph, name):
    c = Case(name, graph, widths=SMALL, dropout=0.0)

    def oracle():
        s = (c.gcn(c.net.encoder, activation=F.selu) @ c.net.head.weight + c.net.head.bias).softmax(1)
        d, overlaps = c.a.sum(1), s.T @ s
        if name == "dmon":
            modularity = (s.T @ (c.a - d.outer(d) / d.sum()) @ s).trace() / d.sum()
            return {"modularity": -modularity, "collapse": K**0.5 / N * s.sum(0).norm() - 1}
        unevenness = (overlaps / overlaps.norm() - torch.eye(K) / K**0.5).square().sum()
        return {"cut": -(s.T @ c.a @ s).trace() / (s.T @ d.diag() @ s).trace(), "orthogonality": unevenness}

    c.check(oracle)


class Largest(TorchFunctionMode):
    size = 0

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **(kwargs or {}))
        if isinstance(result, torch.Tensor) and result.layout == torch.strided:
            self.size = max(self.size, result.numel())
        return result


@pytest.mark.parametrize("name", [*NETWORKS, "ssgc", "ms2cag", "ahcka"])
def test_no_baseline_holds_all_pairs_and_each_trains_in_mini_batches(name):
    n, model = 4000, create_model(name, n_clusters=4, random_state=0, device="cpu")  # a GPU's blocks are larger
    planted = load_dataset("synthetic", n_nodes=n, n_clusters=4, n_features=16, signal=3.0)
    reuse = Reuse()
    for settings in [{"epochs": 3, "batch_size": size} for size in (None, 500)] if name in NETWORKS else [{}]:
        model.set_params(**settings)
        with Largest() as largest, reuse.active():
            assert score(planted.labels, model.fit_predict(planted.data))["acc"] > 0.9
        assert largest.size < n * n / 3


def test_every_published_method_has_both_presets_and_a_citation_of_its_own():
    published = [name for name in list_models() if f"{name}_paper" in list_models()]
    citations = {name: create_model(name).citation for name in published if name not in ("vgae", "hypergcn_semi")}
    assert len(set(citations.values())) == len(published) - 2 == 28
    assert "Structural Deep" in citations["sdcn"] and "Feng" in citations["hgnn"]
    for name in published:
        assert create_model(name).features == "diffused" != create_model(f"{name}_paper").features


def test_patience_ends_a_stage_and_restores_its_best_state():
    data = load_dataset("synthetic", n_nodes=N, n_clusters=K).data
    settings = {"n_clusters": K, "random_state": 0, "learning_rate": 0.3}
    stopped = create_model("gae_paper", patience=5, **settings).fit(data)
    best = int(np.argmin([epoch["loss"] for epoch in stopped.history_]))
    assert len(stopped.history_) == best + 6 < 200
    short = create_model("gae_paper", patience=None, epochs=best + 1, **settings).fit(data)
    np.testing.assert_allclose(stopped.embedding_, short.embedding_)


@pytest.mark.parametrize(("name", "acc"), [("bat", 0.74), ("eat", 0.546), ("uat", 0.55)])
def test_degree_alone_explains_the_airports(mirror, name, acc):
    airports = load_dataset(name)
    labels = create_model("degree", n_clusters=4, random_state=0).fit_predict(airports.data)
    assert score(airports.labels, labels)["acc"] > acc - 0.02
