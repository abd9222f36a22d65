"""What items are called, and which of them stand for their cluster."""

from collections.abc import Callable, Iterator
from textwrap import shorten
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.io.dataset import Dataset
from graphclust.io.tabular.table import Table
from graphclust.ops.linkage import edges_within, members_of

TYPICAL, SEARCHED = 6, 200


def shortened(text: str, width: int) -> str:
    """Cut between words, unless there is only one."""
    cut = shorten(text[: 4 * width], width, placeholder="…", break_on_hyphens=False)
    return cut if cut != "…" else f"{text[: width - 1]}…"


def item_namer(dataset: Dataset, with_id: bool = True) -> Callable[[int], str]:
    """Calls an item by its name or, failing that, by the beginning of its text, and otherwise by its id."""
    ids, names, encoded = dataset.data.ids, dataset.item_names, dataset.data.encoded
    if names is None and encoded is not None and isinstance(encoded.source, Table):
        texts = (part["column"] for part in encoded.plan["columns"] or () if part["kind"] in ("words", "embedded"))
        if (column := next(texts, None)) is not None:
            names = encoded.source.text(encoded.source.column(column)).to_numpy(zero_copy_only=False)

    def name(item: int) -> str:
        key, given = str(ids[item]), "" if names is None else str(names[item])
        given = given if len(given) <= 80 else shortened(given, 80)
        return key if given in ("", key) else f"{given} ({key})" if with_id else given

    return name


def typical_members(dataset: Dataset, embedding: Any, labels: np.ndarray) -> list[dict[str, list[int]]]:
    """For each cluster and side, the members nearest to the mean or, with links alone, the best connected."""
    data, name = dataset.data, item_namer(dataset, with_id=False)
    if by_links := not data.has_features:
        remoteness = -edges_within(data.edges(), labels).sum(1) - 1e-3 * data.edges().sum(1)

    def by_side(rows: np.ndarray) -> Iterator[tuple[str, list[int]]]:
        rows = rows[np.argsort(remoteness[rows] if by_links else _from_mean(embedding[rows]), kind="stable")]
        sides = np.full(len(rows), "") if dataset.sides is None else dataset.sides[rows]
        for side in sorted(set(sides.tolist())):
            different: dict[str, int] = {}
            for row in rows[sides == side][:SEARCHED].tolist():
                if len(different) < TYPICAL:
                    different.setdefault(name(row).casefold(), row)
            yield side, list(different.values())

    return [dict(by_side(rows)) if len(rows) else {} for rows in members_of(labels)]


def _from_mean(points: Any) -> np.ndarray:
    """Squared distances, less a constant."""
    if not sp.issparse(points):
        return np.square(points - points.mean(0)).sum(1)
    return np.ravel(points.multiply(points).sum(1)) - 2 * (points @ np.ravel(points.mean(0)))
