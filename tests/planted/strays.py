"""Seeded data with a few items that do not belong, and data with groups in groups."""

import numpy as np
import pandas as pd
import scipy.sparse as sp
from sklearn.datasets import make_moons

from graphclust import Graph, Hypergraph

N, K = 1000, 4
GROUP = np.arange(N) % K
STRANGE = np.isin(np.arange(N), np.random.default_rng(0).choice(N, 24, replace=False))
COUNT = STRANGE.sum()


def points(rng, width=8):
    return rng.normal(size=(K, width))[GROUP] * 4 + rng.normal(size=(N, width))


def scattered(width):
    def case(rng):
        x = points(rng, width)
        x[STRANGE] = rng.uniform(x.min(0), x.max(0), (COUNT, width))
        return x

    return case


def beside_curves(rng):
    x = make_moons(N, noise=0.05, random_state=0)[0]
    drawn = rng.uniform(-1.5, 2.5, (500, 2))
    x[STRANGE] = drawn[np.linalg.norm(drawn[:, None] - x, axis=2).min(1) > 0.2][:COUNT]
    return x


def mixed_up_cells(rng):
    """Each cell is ordinary, but not beside the others."""
    frame = pd.DataFrame(points(rng, 5) * [1, 10, 100, 1e3, 1e4]).add_prefix("amount ")
    frame["city"] = np.where(rng.random(N) < 0.95, GROUP, rng.integers(K, size=N)).astype(str).astype(object) + " town"
    for column in frame:
        frame.loc[STRANGE, column] = rng.choice(frame[column].to_numpy(), COUNT)
    return frame


def texts(nonsense):
    def case(rng):
        words = np.array([f"{a}{b}{c}o" for a in "bdfgk" for b in "aeiou" for c in "lmnprstvwz"])
        picks = np.where(
            rng.random((N, 10)) < 0.8,
            GROUP[:, None] * 40 + rng.integers(40, size=(N, 10)),
            rng.integers(250, size=(N, 10)),
        )
        rows = words[picks].astype(object)
        rows[STRANGE] = nonsense(rng, words)
        return pd.DataFrame({"text": list(map(" ".join, rows))})

    return case


def links(rng, random, degree=7):
    source = np.repeat(np.arange(N), degree)
    home = np.where((rng.random(len(source)) < 0.1) | random[source], rng.integers(K, size=len(source)), GROUP[source])
    target = rng.integers(N // K, size=len(source)) * K + home
    kept = ~random[target] | random[source]
    return (
        sp.csr_array((np.ones(kept.sum()), (source[kept], target[kept])), (N, N))
        + sp.diags_array(random * 1.0) @ sp.random_array((N, N), density=degree / N, rng=rng).sign()
    )


def misplaced_features(rng):
    x = points(rng)
    x[STRANGE] = x[(np.flatnonzero(STRANGE) + 1) % N]
    return Graph(links(rng, STRANGE & False), x)


def joins_any_team(rng):
    chance = np.where(GROUP[:, None] == np.arange(800) % K, 0.045, 0.001)
    chance[STRANGE] = 0.015
    return Hypergraph(rng.random(chance.shape) < chance)


OUTLIERS = {
    "scattered in 8 dimensions": scattered(8),
    "scattered in 100 dimensions": scattered(100),
    "beside curves": beside_curves,
    "mixed-up cells": mixed_up_cells,
    "words of all topics": texts(lambda rng, words: rng.choice(words, (COUNT, 10))),
    "gibberish": texts(
        lambda rng, _: [["".join(rng.choice(list("qxzjh"), 9)) for _ in range(10)] for _ in range(COUNT)]
    ),
    "random links": lambda rng: Graph(links(rng, STRANGE)),
    "random links beside features": lambda rng: Graph(links(rng, STRANGE), points(rng)),
    "another cluster's features": misplaced_features,
    "joins any team": joins_any_team,
}

# Two halves, of three groups, of two parts each.
TREE = np.arange(1200)[:, None] % 12 // [6, 2, 1]


def nested_points(rng):
    x = sum(rng.normal(size=(12, 16))[level] * scale for level, scale in zip(TREE.T, (9, 3.5, 1.3), strict=True))
    return x + rng.normal(size=x.shape)


def nested_links(rng):
    shared = (TREE[:, None] == TREE).sum(2)
    return Graph(np.triu(rng.random(shared.shape) < np.take([0.0005, 0.005, 0.04, 0.25], shared)))
