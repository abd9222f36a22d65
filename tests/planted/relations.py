"""Seeded graphs whose clusters show only in directions, kinds or sides. Each case gives (edges, labels)."""

import numpy as np
import pandas as pd


def drawn(rng, preference, degree, n=1200, hubs=0.0):
    """Edges between k even, shuffled groups, where `preference[a, b]` says how much a links to b."""
    preference = np.asarray(preference, float)
    labels = np.random.default_rng(1).permutation(n) % len(preference)
    activity = np.random.default_rng(2).lognormal(0, hubs, n)
    chance = preference[labels][:, labels] * np.outer(activity, activity)
    source, target = np.nonzero(rng.random((n, n)) < chance * degree * n / chance.sum())
    return pd.DataFrame({"source": source, "target": target}), labels


def kinds(**specifications):
    def case(rng):
        parts = {kind: drawn(rng, *specification) for kind, specification in specifications.items()}
        edges = pd.concat(part.assign(type=kind) for kind, (part, _) in parts.items())
        return edges, next(iter(parts.values()))[1]

    return case


def tournament(k, noise, **options):
    """Every two groups are linked equally often, so only the directions tell them apart."""
    ahead = (np.arange(k) - np.arange(k)[:, None]) % k
    return lambda rng: drawn(rng, np.select([ahead == 1, ahead == k - 1], [1 - noise, noise], 0.5), 8 * k, **options)


def signed(rng):
    edges, labels = drawn(rng, np.ones((4, 4)), 14)
    friendly = (labels[edges.source] == labels[edges.target]) != (rng.random(len(edges)) < 0.03)
    return edges.assign(weight=np.where(friendly, 1, -1)), labels


def payments(rng):
    edges, labels = drawn(rng, np.roll(np.eye(4), 1, 1) + 0.02, 10, hubs=0.5)
    return edges.assign(weight=rng.lognormal(4, 2, len(edges))), labels


def within(k, share):
    return np.eye(k) * share + (1 - share) / k


HALVES, PARITY = np.kron(np.eye(2), np.ones((2, 2))), np.kron(np.ones((2, 2)), np.eye(2))
CYCLE = np.array([[1, 2, 0], [0, 1, 2], [2, 0, 1]])
CASES = {
    "a cycle of three": tournament(3, 0.05),
    "a cycle of five": tournament(5, 0.05),
    "a cycle with hubs": lambda rng: drawn(rng, CYCLE + 0.05, 30, hubs=0.5),
    "two groups, one way": lambda rng: drawn(rng, [[1, 1.95], [0.05, 1]], 20),
    "sources, a middle and sinks": lambda rng: drawn(rng, [[0, 1, 0], [0, 0, 1], [0, 0, 0]], 8),
    "a chain of four layers": lambda rng: drawn(rng, np.eye(4, k=1), 8, hubs=0.6),
    "payments round a cycle": payments,
    "few friends and many enemies": kinds(friend=(np.eye(4) + 0.3, 4), enemy=(1.02 - np.eye(4), 12)),
    "cycles within communities": lambda rng: drawn(rng, np.kron(np.eye(2), CYCLE) + 0.05, 20),
    "followers and the followed": lambda rng: drawn(rng, np.kron(np.eye(2), [[0.1, 1], [0, 0.1]]) + 0.01, 12),
    "a telling kind in noise": kinds(friend=(within(4, 0.8), 6), seen=(np.ones((4, 4)), 40)),
    "kinds that cancel": kinds(helps=(within(3, 0.85), 5), competes=(1 - np.eye(3), 10)),
    "each kind tells half": kinds(work=(HALVES + 0.05, 6), sport=(PARITY + 0.05, 6), seen=(np.ones((4, 4)), 30)),
    "only enemies tell": kinds(friend=(np.ones((3, 3)), 10), blocks=(1 - np.eye(3), 12)),
    "blocks part what friends join": kinds(friend=(HALVES + 0.02, 10), blocks=(HALVES - np.eye(4), 4)),
    "signed weights": signed,
}


def purchases(rng, preference, degree, customers=1200, products=400):
    """Both sides count from 0. The customers' labels, then the products'."""
    preference = np.asarray(preference, float)
    labels = rng.permutation(customers) % len(preference), rng.permutation(products) % preference.shape[1]
    chance = preference[labels[0]][:, labels[1]] * rng.lognormal(0, 0.7, products)
    customer, product = np.nonzero(rng.random(chance.shape) < chance * degree / chance.sum(1, keepdims=True))
    return pd.DataFrame({"customer": customer, "product": product}), *labels


PAIRS = [[1, 1, 0, 0], [0, 0, 1, 1], [1, 0, 1, 0], [0, 1, 0, 1], [1, 0, 0, 1], [0, 1, 1, 0]]
TWO_SIDED = {
    "a shelf for each": lambda rng: purchases(rng, within(4, 0.75), 12),
    "two shelves for each": lambda rng: purchases(rng, np.add(PAIRS, 0.04), 24),
    "one shelf for all": lambda rng: purchases(rng, np.column_stack([np.eye(3) + 0.02, np.full(3, 3)]), 32),
}
