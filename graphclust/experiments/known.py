"""Which labels a semi-supervised run is given."""

from pathlib import Path

import numpy as np
import pandas as pd

from graphclust.datasets import Dataset, load_split
from graphclust.errors import InputError

CHOICES = "a split's number, a share of the labels between 0 and 1, or a file with one id on each line"


def known_items(dataset: Dataset, known: object, seed: int) -> np.ndarray:
    """The rows whose labels the model may see."""
    if dataset.labels is None:
        raise InputError(f"A semi-supervised model needs labels, and {dataset.name} has none.")
    if isinstance(known, str):
        return _listed(Path(known).expanduser(), dataset.data.ids, dataset.labels)
    if isinstance(known, float) and 0 < known < 1:
        return _drawn(dataset.labels, known, seed)
    if type(known) is int:
        return load_split(dataset.name, known)
    raise InputError(f"A semi-supervised model needs known= to be {CHOICES}, not {known}.")


def _drawn(labels: np.ndarray, share: float, seed: int) -> np.ndarray:
    """That share of each class, and at least one item of it."""
    rng = np.random.default_rng(seed)
    classes = (np.flatnonzero(labels == label) for label in np.unique(labels[labels >= 0]))
    return np.concatenate([rng.permutation(rows)[: max(1, round(share * len(rows)))] for rows in classes])


def _listed(file: Path, ids: np.ndarray, labels: np.ndarray) -> np.ndarray:
    try:
        listed = [line for line in file.read_text(encoding="utf-8-sig").splitlines() if line]
    except (OSError, UnicodeError) as error:
        raise InputError(f"known must be {CHOICES}, but {file} cannot be read: {error}") from None
    rows = pd.Index(ids).astype(str).get_indexer(listed)
    for name, row in zip(listed, rows, strict=True):
        if row < 0 or labels[row] < 0:
            raise InputError(f"{file} lists {name!r}, which is not the id of a labelled item.")
    return np.unique(rows)
