"""Data and its labels, held apart."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphclust.data import Data


@dataclass(frozen=True, eq=False)
class Dataset:
    """What a model may see (`data`) and what only scoring may (`labels`, with -1 for unlabelled)."""

    name: str
    data: Data
    labels: np.ndarray | None = None
    notes: tuple[str, ...] = ()  # what was read, merged or dropped, for the user
    class_names: tuple[str, ...] = ()  # what each label stands for, where that is known
    item_names: np.ndarray | None = None  # readable names, where the ids are not
    group_names: dict[str, np.ndarray] = field(default_factory=dict)  # the same for each type of `data.groups()`
    sides: np.ndarray | None = None  # of two-sided edges: what kind of thing each item is
    rows: Any = None  # the user's own `Table`, with a row for each item
    labels_guessed: bool = False  # only a column's name suggests that these are labels, so they never set k
    options: dict[str, Any] = field(default_factory=dict)  # those of `load_dataset`, if they are plain values

    @property
    def n_classes(self) -> int | None:
        return None if self.labels is None else len(np.unique(self.labels[self.labels >= 0]))
