"""ACC, NMI, ARI and macro-F1, all read from one contingency table."""

import sys
from typing import Any

import numpy as np
import pandas as pd
from scipy.optimize import linear_sum_assignment

from graphclust.errors import InputError


def as_labels(labels: Any, name: str) -> np.ndarray:
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(labels, torch.Tensor):
        labels = labels.detach().cpu()
    # As objects, so that NumPy does not turn a -1 or a NaN among texts into text.
    array = np.asarray(labels, dtype=object if isinstance(labels, list | tuple) else None)
    if array.ndim != 1:
        raise InputError(f"{name} must have one entry for each item, but its shape is {array.shape}.")
    return array


def encode_labels(labels: Any) -> tuple[np.ndarray, np.ndarray]:
    """Codes from 0 and the classes they stand for. -1, None and NaN are unlabelled, and get -1."""
    values = pd.Series(as_labels(labels, "labels"))
    codes, classes = pd.factorize(values.mask(values.isin([-1])), sort=True)
    first = np.unique(codes, return_index=True)[1]
    return codes, values.to_numpy()[first[len(first) - len(classes) :]]


def score(labels: Any, clusters: Any) -> dict[str, float]:
    """Scores clusters against true classes, by ACC, NMI, ARI and F1.

    ACC is the share of the items that are right under the best one-to-one matching of clusters to classes. Items in a
    cluster that is left unmatched are wrong. F1 is the mean over the classes under that matching, and a tie in ACC goes
    to the better F1. NMI and ARI are as in scikit-learn.

    Parameters
    ----------
    labels : array of shape (n_items,)
        The true classes, as numbers or text. Items with -1, None or NaN are left out.
    clusters : array of shape (n_items,)
        Each item's cluster.

    Returns
    -------
    dict
        "acc", "nmi", "ari" and "f1". Each is 1 for a perfect answer.

    Examples
    --------
    >>> from graphclust.metrics import score
    >>> score(["a", "a", "b", "b"], [1, 1, 0, 1])["acc"]
    0.75
    """
    classes, found = encode_labels(labels)[0], as_labels(clusters, "clusters")
    if len(classes) != len(found):
        raise InputError(f"There are {len(classes)} labels but {len(found)} cluster assignments.")
    known = classes >= 0
    if not known.any():
        raise InputError("No item has a label, so there is nothing to score against.")
    classes, found = classes[known], pd.factorize(found[known], use_na_sentinel=False)[0]
    width = found.max() + 1
    table = np.bincount(classes * width + found, minlength=(classes.max() + 1) * width).reshape(-1, width)

    f1 = 2 * table / (table.sum(axis=1, keepdims=True) + table.sum(axis=0))
    # Among matchings of equal ACC, take the best F1, so that F1 does not depend on how clusters are numbered.
    matching = linear_sum_assignment(table + f1 / (len(table) + 1), maximize=True)
    return {
        "acc": float(table[matching].sum() / len(classes)),
        "nmi": _nmi(table),
        "ari": _ari(table),
        "f1": float(f1[matching].sum() / len(table)),
    }


def _entropy(counts: np.ndarray) -> float:
    shares = counts[counts > 0] / counts.sum()
    return float(-(shares * np.log(shares)).sum())


def _nmi(table: np.ndarray) -> float:
    apart = _entropy(table.sum(axis=0)) + _entropy(table.sum(axis=1))
    return min(1.0, max(0.0, 2 * (apart - _entropy(table)) / apart)) if apart > 0 else 1.0


def _ari(table: np.ndarray) -> float:
    both, in_class, in_cluster, total = (
        int((counts * (counts - 1) // 2).sum())
        for counts in (table, table.sum(axis=1), table.sum(axis=0), table.sum(keepdims=True))
    )
    chance = 2 * in_class * in_cluster
    best = (in_class + in_cluster) * total
    return (2 * both * total - chance) / (best - chance) if best != chance else 1.0
