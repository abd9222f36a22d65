"""What the containers share: they never change, and they say what their columns are."""

import copy
from collections.abc import Mapping
from types import MappingProxyType
from typing import Any, Literal, NamedTuple, NoReturn, Self

import numpy as np
import scipy.sparse as sp

from graphclust.data.validation import Features, check_features, check_names


class Column(NamedTuple):
    """Says which features came from one column of a table, or from a bare matrix.

    Parameters
    ----------
    name : str
        The column's name, which is empty for a bare matrix.
    kind : str
        A "number" is signed and centred, and an "amount" is 0 where it is absent. "levels" are categories, tags or
        words. "embedded" is a text's embedding, and "matrix" a bare matrix.
    width : int
        The number of features that it gave.
    steered : bool
        Whether you gave it a weight above 1, which is then never lowered.

    Examples
    --------
    >>> from graphclust import Graph
    >>> Graph(None, [[1, 2], [3, 4]]).columns
    (Column(name='', kind='matrix', width=2, steered=False),)
    """

    name: str
    # A number is signed and centred, an amount is 0 where absent, and levels are categories, tags or words.
    kind: Literal["number", "amount", "levels", "embedded", "matrix"]
    width: int
    steered: bool = False


class Described:
    """Things with ids, and perhaps a row of features each.

    Parameters
    ----------
    features : NumPy, SciPy or torch matrix
        A row of numbers for each item. It is copied as float32.
    ids : sequence
        A name for each item. By default, the items are numbered from 0.
    feature_names : sequence
        A name for each column of `features`.

    Attributes
    ----------
    features : ndarray, sparse matrix or None
        The features, which are read-only. They are sparse if most of them are 0.
    ids : ndarray
        The items' names.
    columns : tuple of Column
        Which features came from which column of a table.
    """

    ids: np.ndarray
    features: Features | None
    feature_names: np.ndarray
    columns: tuple[Column, ...]
    encoded: Any = None  # where the features came from a user's cells: an `io.tabular.encoding.Encoded`

    def _describe(self, count: int, features: Any, ids: Any, feature_names: Any) -> None:
        width = 0 if features is None else features.shape[1]
        self._set(features=features, ids=check_names(ids, count, "ids"))
        self._set(feature_names=check_names(feature_names, width, "feature_names"))
        self._set(columns=(Column("", "matrix", width),) if width else ())

    def _set(self, **values: Any) -> None:
        vars(self).update({name: _frozen(value) for name, value in values.items()})

    def replace(self, **values: Any) -> Self:
        """A copy with other values, which are taken as they are."""
        changed = copy.copy(self)
        changed._set(**values)
        return changed

    def with_features(self, features: Any, feature_names: Any = None) -> Self:
        """Gives a copy with another matrix of features, or with none if that is None."""
        changed = self.replace(encoded=None)
        changed._describe(len(self.ids), check_features(features, len(self.ids)), self.ids, feature_names)
        return changed

    def __setattr__(self, name: str, value: Any = None) -> NoReturn:
        raise AttributeError(f"A {type(self).__name__} cannot be changed. Make a new one, as with_features does.")

    __delattr__ = __setattr__

    def __getstate__(self) -> dict[str, Any]:
        return {name: dict(value) if isinstance(value, Mapping) else value for name, value in vars(self).items()}

    def __setstate__(self, state: dict[str, Any]) -> None:
        self._set(**state)


def _frozen(value: Any) -> Any:
    for array in (value.data, value.indices, value.indptr) if sp.issparse(value) else (value,):
        if isinstance(array, np.ndarray):
            array.setflags(write=False)
    return MappingProxyType({k: _frozen(v) for k, v in value.items()}) if isinstance(value, dict) else value
