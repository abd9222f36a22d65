"""Plain, dense, float32 versions of the methods, equation by equation.

They are the tests' oracles and the benchmarks' baselines. They read a fast network's weights, and share no
arithmetic with the package.
"""

import torch
from torch.nn import functional as F


def linear(layer, x):
    return x @ layer.weight if layer.bias is None else x @ layer.weight + layer.bias


def mlp(network, x):
    outputs = []
    for layer in network.layers:
        x = linear(layer, x)
        outputs.append(x := x if layer is network.layers[-1] else x.relu())
    return outputs


def normalised(adjacency, by_rows=False):
    looped = adjacency + torch.eye(len(adjacency), device=adjacency.device)
    degrees = looped.sum(1)
    return looped / degrees[:, None] if by_rows else looped / degrees.sqrt()[:, None] / degrees.sqrt()


def student(h, centres, nu=1.0):
    q = (1 + (h[:, None] - centres).square().sum(2) / nu) ** (-(nu + 1) / 2)
    return q / q.sum(1, keepdim=True)


def target(q):
    p = q.detach() ** 2 / q.detach().sum(0)
    return p / p.sum(1, keepdim=True)


def kl(p, q):
    return (torch.xlogy(p, p) - torch.xlogy(p, q)).sum(1).mean()


def agcn(network, a, x):
    """The loss terms and Z. `a` is the normalised adjacency, dense or sparse."""
    model = network.model

    def attend(parts, weight):
        return F.normalize(F.leaky_relu(torch.cat(parts, 1) @ weight, 0.2).softmax(1))

    hs = mlp(network.autoencoder.encoder, x)
    zs = [F.leaky_relu(a @ (x @ network.layers[0]), 0.2)]
    for h, weight, gate in zip(hs, network.layers[1:], network.gates, strict=False):
        m = attend([zs[-1], h], gate) if model.heterogeneity_fusion else x.new_full((len(x), 2), 0.5)
        zs.append(F.leaky_relu(a @ ((m[:, :1] * zs[-1] + m[:, 1:] * h) @ weight), 0.2))
    if model.scale_fusion:
        scales = [[*zs, hs[-1]][scale - 1] for scale in model.scales or range(1, len(zs) + 2)]
        u = attend(scales, network.scale_gate)
        fused = torch.cat([u[:, i : i + 1] * scale for i, scale in enumerate(scales)], 1)
    else:
        fused = (zs[-1] + hs[-1]) / 2
    z, q = (a @ (fused @ network.output)).softmax(1), student(hs[-1], network.dec.centres, model.nu)
    return {
        "reconstruction": F.mse_loss(mlp(network.autoencoder.decoder, hs[-1])[-1], x),
        "kl_q": model.lambda1 * kl(target(q), q),
        "kl_z": model.lambda2 * kl(target(q), z),
    }, z


def nt_xent(first, second, temperature, positives=None):
    powers = (first @ second.T / temperature).exp()
    own = (first * (second if positives is None else positives)).sum(1) / temperature
    return ((powers * (1 - torch.eye(len(first), device=first.device))).sum(1).log() - own).mean()


def gcc_lda(network, adjacency, x, smoothed=None):
    """The loss terms, and the structure that the second view uses. `smoothed` is Â^t X, if already known."""
    model, looped = network.model, adjacency + torch.eye(len(x), device=x.device)
    a, absent = normalised(adjacency), looped == 0

    def encode(graph, signal, hops=model.hops):
        for _ in range(hops):
            signal = graph @ signal
        return F.normalize(linear(network.encoder, signal))

    def by_cosine(rows):
        similarity = ((F.normalize(rows) @ F.normalize(rows).T + 1) / 2).masked_fill(absent, 0)
        return similarity / similarity.sum(1, keepdim=True)

    part = network.structure
    if model.structure_augmenter == "attention":
        own, other = (x @ part.weight @ part.attention).unbind(1)
        structure = F.leaky_relu(own[:, None] + other, 0.1).masked_fill(absent, -torch.inf).softmax(1)
    elif model.structure_augmenter == "mlp":
        structure = by_cosine(linear(part.second, (a @ part.first).relu()))
    else:
        structure = by_cosine((a @ x @ part.weight).tanh())

    part = network.attributes
    if model.attribute_augmenter == "mlp":
        attributes = F.normalize(mlp(part.mlp, x)[-1])
    else:
        scores = (x @ part.query) @ (x @ part.key).T / part.query.shape[1] ** 0.5
        attributes = F.normalize(scores.masked_fill(absent, -torch.inf).softmax(1) @ x @ part.value)

    first, used = encode(a, x) if smoothed is None else encode(a, smoothed, 0), structure
    if network.refining:
        with torch.no_grad():
            second, kept = encode(structure, attributes), torch.ones_like(structure)
            if model.similarity_refinement:
                kept = (first @ second.T + 1) / 2
            if model.pseudo_label_refinement:
                distances, labels = torch.cdist((first + second) / 2, network.pseudo_centres.centres).min(1)
                confident = distances.square() <= network.confident_within
                kept = kept.masked_fill(confident & confident[:, None] & (labels != labels[:, None]), 0)
        used = structure * kept
    positives = second = encode(used, attributes)
    for _ in range(model.positive_hops):
        positives = normalised(adjacency, by_rows=True) @ positives
    return {
        "contrastive": nt_xent(first, second, model.temperature, positives),
        "adversarial": -model.adversarial_weight * (F.mse_loss(structure, looped) + F.mse_loss(attributes, x)),
    }, used


def hypergcn_laplacian(hyperedges, weights, signal, mediators):
    """Sparse Â_S, by a loop over `hyperedges`, which are lists of nodes."""
    n, signal = len(signal), signal.detach().numpy()
    edges = [(v, v, 1.0) for v in range(n)]
    for members, weight in zip(hyperedges, weights, strict=True):
        if len(members) < 2:
            continue
        points = signal[members]
        distances = ((points[:, None] - points) ** 2).sum(2)
        i, j = (members[end] for end in divmod(distances.argmax(), len(members)))
        if i == j:
            i, j = members[:2]
        pairs = [(i, j)] + [(end, m) for m in members if mediators and m not in (i, j) for end in (i, j)]
        share = weight / (2 * len(members) - 3 if mediators else len(members))
        edges += [edge for u, v in pairs for edge in ((u, v, share), (v, u, share))]
    rows, columns, values = (torch.tensor(part) for part in zip(*edges, strict=True))
    scale = torch.zeros(n).index_add(0, rows, values.float()).rsqrt()
    values = values.float() * scale[rows] * scale[columns]
    return torch.sparse_coo_tensor(torch.stack([rows, columns]), values, (n, n), check_invariants=False)


def hypergraph_convolution(h, weights):
    """D^-1/2 H W B^-1 Hᵀ D^-1/2, with a one on the diagonal for each isolated node."""
    degrees = h @ weights
    scaled = h / (degrees + (degrees == 0)).sqrt()[:, None]
    return scaled @ torch.diag(weights / h.sum(0).clamp(min=1e-30)) @ scaled.T + torch.diag((degrees == 0).float())


def hypergraph_attention(h, signal, vector, centred):
    of_hyperedges = signal if centred else h.T @ signal / h.sum(0).clamp(min=1)[:, None]
    scores = F.leaky_relu(signal @ vector[:, :1] + of_hyperedges @ vector[:, 1], 0.2)
    powers = scores.exp() * h
    return powers / powers.sum(1, keepdim=True).clamp(min=1e-30)


def padded(counts):
    """A dense owners x rows matrix as padded tables of row numbers and multiplicities."""
    weights, index = counts.topk(max(1, int((counts > 0).sum(1).max())))
    return index, weights


def feature_attention(layer, m, weights):
    """a and h before normalisation, for padded rows `m` (owners x rows x width)."""
    powers = (linear(layer.hidden, m).tanh() @ layer.query)[..., 0].exp() * weights
    a = powers / powers.sum(1, keepdim=True).clamp(min=1e-30)
    return a, (a[..., None] * m).sum(1)


def batch_norm(norm, x, of=None):
    of = x if of is None else of
    return (x - of.mean(0)) / (of.var(0, correction=0) + 1e-5).sqrt() * norm.gain + norm.shift


def ciah_tables(attributes, context, types):
    """Pads dense matrices once. `types` has (incidence, own attributes, interactions attended to) for each."""
    return {
        "all": padded(attributes),
        "later": padded(torch.cat([context, *(incidence for incidence, _, _ in types)], 1)),
        "objects": [padded(torch.cat([own, around], 1)) for _, own, around in types],
        "members": [incidence.nonzero().T for incidence, _, _ in types],
    }


def ciah(network, tables, negatives):
    """The loss terms, Q, and the integrated gradients in padded form."""
    model, embeddings, first = network.model, network.embeddings, network.of_interactions[0]

    def layer(attention, rows, table):
        return batch_norm(attention.norm, feature_attention(attention, torch.cat(rows)[table[0]], table[1])[1])

    index, weights = tables["all"]
    a, pooled = feature_attention(first, embeddings[index], weights)
    hs, objects = [batch_norm(first.norm, pooled)], []
    for depth in range(model.layers):
        if depth:
            hs.append(layer(network.of_interactions[depth], [embeddings, *objects[-1]], tables["later"]))
        stacks = zip(network.of_objects, tables["objects"], strict=True)
        objects.append([layer(stack[depth], [embeddings, hs[-1]], table) for stack, table in stacks])
    h = sum(hs)
    q = student(h, network.dec.centres, model.nu)

    m, gradients = embeddings[index].detach(), 0
    for step in range(model.saliency_steps):
        scaled = (m * (step + 0.5) / model.saliency_steps).requires_grad_()
        moved = batch_norm(first.norm, feature_attention(first, scaled, weights)[1], pooled.detach())
        f = student(moved + (h - hs[0]).detach(), network.dec.centres, model.nu).gather(1, q.argmax(1, True))
        gradients += torch.autograd.grad(f.sum(), scaled)[0] / model.saliency_steps
    attributions = (m * gradients).sum(2)
    salient = F.normalize(attributions.abs().exp() * weights, p=1)

    selection = ((a[..., None] * network.selection.weight[index]).sum(1) + network.selection.bias).tanh()
    q_a = student(selection, linear(network.selection_centres, network.dec.centres), model.nu)
    clustering = {
        "swapped": lambda: kl(target(q_a), q) + kl(target(q), q_a),
        "own": lambda: kl(target(q), q) + kl(target(q_a), q_a),
        "embeddings": lambda: kl(target(q), q),
    }[model.co_clustering]()

    reconstruction = 0
    for layers, (e, v), drawn in zip(zip(*objects, strict=True), tables["members"], negatives, strict=True):
        vectors = sum(layers)
        apart = (h[:, None] - vectors[drawn]).norm(dim=2)
        reconstruction += (h[e] - vectors[v]).square().sum(1).mean() / 2 + (1 - apart).relu().square().mean() / 2
    return (
        {
            "clustering": clustering,
            "size": model.size_weight * (embeddings.square().sum() / (2 * len(h))).sqrt(),
            "reconstruction": model.reconstruction_weight * reconstruction,
            "saliency": model.saliency_weight * kl(salient, a + (weights == 0)),
        },
        q,
        attributions,
    )
