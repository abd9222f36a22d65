"""Seeded data whose clusters are known and beyond doubt. Each case gives (data, labels); -1 is not scored."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.datasets import make_circles, make_moons

from graphclust import Graph, Hypergraph


def zipf(total, k, least):
    shares = 1 / np.arange(1, k + 1)
    return np.maximum(least, total * shares / shares.sum()).astype(int)


def blobs(rng, sizes, width, apart):
    """Unit Gaussians, the nearest two of whose centres are `apart` from each other."""
    labels, centres = np.repeat(np.arange(len(sizes)), sizes), rng.normal(size=(len(sizes), width))
    nearest = np.sort(np.linalg.norm(centres[:, None] - centres, axis=2), axis=None)[len(sizes)]
    return centres[labels] * apart / nearest + rng.normal(size=(len(labels), width)), labels


def block_model(rng, sizes, degree, inside, hubs=0.0, spread=0.0):
    """Each node draws degree / 2 edges, a share `inside` of them in its block. `spread` skews the weights."""
    sizes = np.asarray(sizes)
    labels = np.repeat(np.arange(len(sizes)), sizes)
    n, sources = len(labels), np.repeat(np.arange(len(labels)), degree // 2)
    home = np.where(rng.random(len(sources)) < inside, labels[sources], labels[rng.integers(n, size=len(sources))])
    targets = (sizes.cumsum() - sizes)[home] + (rng.random(len(home)) ** (1 / (1 - hubs)) * sizes[home]).astype(int)
    return sp.csr_array((rng.lognormal(0, spread, len(home)), (sources, targets)), shape=(n, n)), labels


def links(*arguments, **options):
    def case(rng):
        adjacency, labels = block_model(rng, *arguments, **options)
        return Graph(adjacency), labels

    return case


def cliques(k, size, ring):
    def case(rng):
        adjacency = sp.block_diag([sp.coo_array(np.ones((size, size)))] * k, format="lil")
        adjacency[np.arange(k) * size, (np.arange(1, k + 1) * size + 1) % (k * size)] = ring
        return Graph(adjacency), np.arange(k * size) // size

    return case


def attributed(sizes, degree, inside, width, apart):
    def case(rng):
        features, labels = blobs(rng, sizes, width, apart)
        return Graph(block_model(rng, sizes, degree, inside)[0], features), labels

    return case


def disassortative(rng):
    features, labels = blobs(rng, [150, 150], 8, 12)
    return Graph((rng.random((300, 300)) < 0.04) & (labels[:, None] != labels), features), labels


def disassortative_links(rng):
    labels = np.arange(450) % 3
    return Graph(rng.random((450, 450)) < np.where(labels[:, None] != labels, 0.12, 0.002)), labels


def teams(rng):
    labels = np.repeat(np.arange(5), [300, 200, 100, 60, 40])
    members = [rng.choice(np.flatnonzero(labels == labels[node]), 4) for node in np.arange(1400) % 700]
    entries = np.append(members, np.arange(1400) % 700), np.append(np.arange(1400).repeat(4), np.arange(1400))
    return Hypergraph(sp.csr_array((np.ones(7000), entries))), labels


def levels(rng):
    labels = np.arange(400) % 4
    return labels[:, None] * 5.0 + rng.normal(size=(400, 20)), labels


def survey(rng):
    labels = np.arange(500) % 5
    answers = np.clip(np.round(labels[:, None] + 1 + 0.5 * rng.normal(size=(500, 20))), 1, 5)
    return pd.DataFrame(answers).add_prefix("q"), labels


def noise_columns(rng):
    features, labels = blobs(rng, [200, 200, 200], 3, 9)
    return np.column_stack([features, rng.normal(size=(600, 60))]), labels


def one_useful_column(rng):
    labels = np.arange(300) % 3
    return pd.DataFrame({"a": labels * 20 + rng.normal(size=300), "b": rng.normal(size=300)}), labels


def duplicates(rng):
    features, labels = blobs(rng, [40, 30, 20], 6, 12)
    rows = np.repeat(np.arange(90), rng.integers(1, 30, size=90))
    return features[rows], labels[rows]


def outliers(rng):
    features, labels = blobs(rng, [300, 200, 100], 5, 10)
    return np.vstack([features, rng.uniform(-40, 40, size=(15, 5))]), np.append(labels, [-1] * 15)


def topics(rng):
    labels = np.repeat(np.arange(6), [300, 200, 150, 100, 60, 40])
    words = np.where(rng.random((850, 30)) < 0.6, labels[:, None] * 100 + rng.integers(100, size=(850, 30)), 600)
    words += (words == 600) * rng.integers(400, size=words.shape)
    return sp.csr_array((np.ones(words.size), (np.arange(850).repeat(30), words.ravel()))), labels


def vectors(*arguments):
    return lambda rng: blobs(rng, *arguments)


CASES = {
    "two blobs": vectors([300, 300], 2, 7),
    "blobs of 2000 and 100": vectors([2000, 100], 8, 30),
    "blobs of 300, 20 and 8": vectors([300, 20, 8], 8, 25),
    "blobs of power-law sizes": vectors(zipf(2000, 12, 20), 10, 10),
    "blobs that touch": vectors([300] * 4, 10, 5.5),
    "wide blobs": vectors([150] * 5, 200, 9),
    "40 blobs in a plane": vectors([40] * 40, 2, 8),
    "200 blobs": vectors([15] * 200, 16, 12),
    "moons": lambda rng: make_moons(600, noise=0.05, random_state=rng.integers(99)),
    "rings": lambda rng: make_circles(800, noise=0.04, factor=0.4, random_state=rng.integers(99)),
    "levels": levels,
    "survey": survey,
    "noise columns": noise_columns,
    "one useful column": one_useful_column,
    "duplicates": duplicates,
    "outliers": outliers,
    "topics": topics,
    "two blocks": links([200, 200], 16, 0.7),
    "20 blocks": links([60] * 20, 16, 0.7),
    "200 blocks": links([20] * 200, 12, 0.9),
    "blocks of power-law sizes": links(zipf(4000, 25, 25), 16, 0.75),
    "blocks with hubs": links([250] * 6, 14, 0.8, hubs=0.7),
    "blocks with skewed weights": links([100] * 5, 24, 0.9, spread=1.5),
    "components of 300, 20 and 8": links([300, 20, 8], 10, 1.0),
    "8 cliques": cliques(8, 10, 0),
    "a ring of 500 cliques": cliques(500, 6, 1),
    "teams": teams,
    "disassortative links": disassortative_links,
    "disassortative with features": disassortative,
    "attributed": attributed([200] * 5, 10, 0.7, 32, 4),
    "attributed and uneven": attributed([1200, 150, 60, 25], 12, 0.9, 16, 5),
    "attributed with 60 blocks": attributed([30] * 60, 12, 0.8, 32, 5),
    "good links and noise features": attributed([150] * 4, 14, 0.85, 20, 0),
    "noise links and good features": attributed([300, 150, 50], 10, 0.0, 10, 9),
}
NO_STRUCTURE = {
    "one Gaussian": lambda rng: rng.normal(size=(500, 5)),
    "a wide Gaussian": lambda rng: rng.normal(size=(300, 200)),
    "a slanted Gaussian": lambda rng: rng.normal(size=(1500, 6)) @ rng.normal(size=(6, 6)),
    "a square": lambda rng: rng.random((1000, 2)),
    "a cube": lambda rng: rng.random((800, 10)),
    "random words": lambda rng: sp.random_array((600, 900), density=0.02, rng=rng).sign(),
    "equal rows": lambda rng: np.ones((500, 2)),
    "a random graph": lambda rng: Graph(block_model(rng, [500], 12, 0)[0]),
    "a sparse random graph with hubs": lambda rng: Graph(block_model(rng, [2000], 4, 0, hubs=0.5)[0]),
    "random links and features": lambda rng: Graph(block_model(rng, [600], 8, 0)[0], rng.normal(size=(600, 16))),
}
