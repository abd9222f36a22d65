"""`auto` on graphs without features, beside igraph's Leiden.

python -m benchmarks.links [leiden] [many_clusters]
"""

import numpy as np
import scipy.sparse as sp

from benchmarks.measure import now, run_chosen
from graphclust import Graph, create_model
from graphclust.metrics import score


def planted(sizes, per_node):
    """Of the `per_node` edges that there are for each node, 75% are drawn within a community."""
    rng, n = np.random.default_rng(0), sizes.sum()
    labels, nodes = np.repeat(np.arange(len(sizes)), sizes), rng.permutation(n)
    sources = rng.integers(n, size=n * per_node)
    near = (sizes.cumsum() - sizes)[labels[sources]] + rng.integers(sizes[labels[sources]])
    targets = np.where(rng.random(len(near)) < 0.75, near, rng.integers(n, size=len(near)))
    adjacency = sp.csr_array((np.ones(len(near), bool), (nodes[sources], nodes[targets])), (n, n))
    return Graph(adjacency, directed=False), labels[nodes.argsort()]


def timed(fit, labels):
    start, found = now(), fit()
    return f"{now() - start:.1f} s, ARI {100 * score(labels, np.asarray(found))['ari']:.1f}"


def beside_leiden(n, per_node):
    import igraph

    shares = 1 / np.arange(1, 51)
    graph, labels = planted((n * shares / shares.sum()).astype(int), per_node)
    edges = sp.triu(graph.adjacency)
    theirs = igraph.Graph(graph.n_items, zip(edges.row.tolist(), edges.col.tolist(), strict=True))
    fits = {
        "Leiden on a graph already built": lambda: theirs.community_leiden("modularity").membership,
        "auto": lambda: create_model("auto", random_state=0).fit_predict(graph),
        "auto with k": lambda: create_model("auto", n_clusters=50, random_state=0).fit_predict(graph),
    }
    for what, fit in fits.items():
        print(f"{n:,} nodes, {per_node} edges for each, {what}: {timed(fit, labels)}", flush=True)


def leiden():
    for n in (100_000, 1_000_000):
        for per_node in (4, 8):
            beside_leiden(n, per_node)


def many_clusters():
    for k in (10, 100, 1000):
        graph, labels = planted(np.full(k, 10_000 // k), 5)
        model = create_model("auto", n_clusters=k, random_state=0)
        print(f"k = {k}: {timed(lambda model=model, graph=graph: model.fit_predict(graph), labels)}", flush=True)


if __name__ == "__main__":
    run_chosen([leiden, many_clusters])
