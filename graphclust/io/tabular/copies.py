"""Finds columns that say the same, such as one price in three currencies, so that together they count once."""

from collections.abc import Callable, Mapping

import numpy as np
import pandas as pd

ROWS, MOST_COLUMNS = 2000, 64
# Clusters alone make columns agree too. But their ranks then differ within each cluster, and agree less than this.
FROM, WHOLLY = 0.92, 0.96


def copy_weights(numbers: Mapping[str, np.ndarray], categories: Mapping[str, np.ndarray]) -> dict[str, float]:
    """1 / √m for each of m near-copies, whose squares then add up to one column's."""
    return _weights(numbers, _rank_agreement) | _weights(categories, _level_agreement)


def _weights(columns: Mapping[str, np.ndarray], agreement: Callable[[np.ndarray], np.ndarray]) -> dict[str, float]:
    if not 1 < len(columns) <= MOST_COLUMNS:
        return {}
    rows = np.column_stack([cells[:: 1 + len(cells) // ROWS] for cells in columns.values()])
    # Where few rows differ from the usual value, columns agree by chance.
    unusual = np.array([len(rows) - np.unique(cells, return_counts=True)[1].max() for cells in rows.T])
    alike = np.clip(
        (agreement(rows) - (1 + np.minimum.outer(unusual, unusual)) ** -0.75 - FROM) / (WHOLLY - FROM), 0, 1
    )
    np.fill_diagonal(alike, 1)
    return {name: round(float(count**-0.5), 3) for name, count in zip(columns, alike.sum(1), strict=True) if count > 1}


def _rank_agreement(rows: np.ndarray) -> np.ndarray:
    ranks = np.nan_to_num(pd.DataFrame(rows).rank().to_numpy() / (1 + np.isfinite(rows).sum(0)) - 0.5)
    ranks /= np.linalg.norm(ranks, axis=0) + 1e-30
    return np.abs(ranks.T @ ranks)


def _level_agreement(rows: np.ndarray) -> np.ndarray:
    """Of the pairs of rows that share a level in either column, the share that do in both, beyond chance."""

    def pairs(codes: np.ndarray) -> float:
        counts = np.unique(codes, return_counts=True)[1]
        return float(counts @ (counts - 1)) / (len(codes) * (len(codes) - 1) or 1)

    codes = [pd.factorize(cells)[0] for cells in rows.T]
    both = np.array([[pairs(first * len(rows) + second) for second in codes] for first in codes])
    chance = np.outer(own := both.diagonal(), own)
    return (both - chance) / ((own[:, None] + own) / 2 - chance + 1e-30)
