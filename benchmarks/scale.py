"""Time, memory and ACC on large generated data, each in a process of its own.

python -m benchmarks.scale [--nodes 100000 1000000] [--hubs 0.5] [--cases agcn:graph ...]
"""

import argparse
import json

from benchmarks.measure import now, process

CASES = ["kmeans:graph", "diffusion:graph", "agcn:graph", "gcc_lda:graph", "auto:graph"]
CASES += [
    "dec:graph",
    "diffusion:vectors",
    "diffusion:hypergraph",
    "hypergcn:hypergraph",
    "diffusion:interactions",
    "ciah:interactions",
]


def fit(case, nodes, hubs):
    from graphclust import create_model, load_dataset
    from graphclust.metrics import score

    name, kind = case.split(":")
    # 10 edges or 5 memberships a node, with features and structure that are each too noisy alone.
    shape = {"n_nodes": nodes, "n_clusters": 20, "n_features": 128, "degree": 20 if kind == "graph" else 5}
    shape |= {"degree": 0, "signal": 4.0} if kind == "vectors" else {"kind": kind, "signal": 1.9}
    dataset = load_dataset("synthetic", **shape, hubs=hubs, homophily=0.4)
    data = dataset.data.without_links() if kind == "vectors" else dataset.data
    start = now()
    labels = create_model(name, n_clusters=20, random_state=0).fit_predict(data)
    print(json.dumps([now() - start, score(dataset.labels, labels)["acc"]]))


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("--nodes", type=int, nargs="+", default=[100_000, 1_000_000])
    parser.add_argument("--hubs", type=float, default=0.0)
    parser.add_argument("--cases", nargs="+", default=CASES)
    options = parser.parse_args()
    for case in options.cases:
        cells = []
        for nodes in options.nodes:
            _, memory, output = process("-c", f"from benchmarks.scale import fit; fit{case, nodes, options.hubs}")
            took, acc = json.loads(output.splitlines()[-1])
            cells.append(f"{nodes:,} nodes: {took:.1f} s, {memory:.2f} GB, ACC {100 * acc:.1f}")
        print(f"{case:24}", " | ".join(cells), flush=True)


if __name__ == "__main__":
    main()
