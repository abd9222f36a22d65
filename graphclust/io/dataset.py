"""Data and its labels, held apart."""

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from graphclust.data import Data


@dataclass(frozen=True, eq=False)
class Dataset:
    """Data and its labels, held apart so that the labels never reach a model.

    `load_dataset` makes one. To make your own for `benchmark`, give the first two or three arguments.

    Parameters
    ----------
    name : str
        The name that tables and folders use.
    data : Graph, Hypergraph or Interactions
        What a model may see.
    labels : ndarray of shape (n_items,)
        Each item's class, or -1 where it has none. Only scoring sees these.
    notes : tuple of str
        What was read, merged or dropped in loading it.
    class_names : tuple of str
        What each class's number stands for, where that is known.
    item_names : ndarray
        Readable names of the items, where their ids are not.
    group_names : dict of ndarray
        The same for the hyperedges, or for each type of object.
    sides : ndarray
        Where edges join two sorts of thing, which sort each item is.
    rows : Table
        The table that was read, with a row for each item.
    labels_guessed : bool
        Whether only a column's name suggests that these are labels. They then never set the number of clusters.
    options : dict
        The options that `load_dataset` was given.

    Attributes
    ----------
    n_classes : int or None
        The number of different labels.

    Examples
    --------
    >>> from graphclust import Dataset, Graph
    >>> import numpy as np
    >>> Dataset("pair", Graph([[0, 1], [1, 0]]), np.array([0, 1])).n_classes
    2
    """

    name: str
    data: Data
    labels: np.ndarray | None = None
    notes: tuple[str, ...] = ()
    class_names: tuple[str, ...] = ()
    item_names: np.ndarray | None = None
    group_names: dict[str, np.ndarray] = field(default_factory=dict)
    sides: np.ndarray | None = None
    rows: Any = None
    labels_guessed: bool = False
    options: dict[str, Any] = field(default_factory=dict)

    @property
    def n_classes(self) -> int | None:
        return None if self.labels is None else len(np.unique(self.labels[self.labels >= 0]))
