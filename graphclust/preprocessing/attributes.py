"""Interactions and their objects as weighted bags of named attributes, over one vocabulary."""

from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphclust.data import Data
from graphclust.data.base import Described
from graphclust.data.validation import canonical, like_counts
from graphclust.ops.dense import SOME_ROWS, by_rows, to_matrix
from graphclust.preprocessing.stage import Stage

MEASUREMENTS_KEPT = 24


class Bags(NamedTuple):
    names: np.ndarray
    context: sp.csr_array  # interactions x attributes
    of_objects: sp.csr_array  # objects of every type, in order, x attributes


class Attributes(Stage):
    """Gives CIAH's input: interactions and their objects as weighted bags of named attributes.

    Counts, flags and objects' ids are attributes already. A measurement becomes a "high" and a "low" one.

    Attributes
    ----------
    scales_ : list
        The centre and the unit of the measurements, for the context and for each type of object.

    Examples
    --------
    >>> from graphclust import Interactions
    >>> from graphclust.preprocessing import Attributes
    >>> Attributes().fit_transform(Interactions({"shop": [[1, 0], [0, 1], [0, 1]]})).names.tolist()
    ['shop=0', 'shop=1']
    """

    def _fit(self, data: Data, *more: Any) -> Bags:
        self.counts_ = [len(group.ids) for group in data.objects.values()]
        self.scales_ = [_scales(holder.features) for holder in (data, *data.objects.values())]
        return self._transform(data)

    def _transform(self, data: Data) -> Bags:
        context, names = _bag(data, self.scales_[0], "")
        blocks = [sp.csr_array((0, context.shape[1]))]
        for (kind, group), known, scales in zip(data.objects.items(), self.counts_, self.scales_[1:], strict=True):
            bag, bag_names = _bag(group, scales, f"{kind}.")
            blocks.append(sp.hstack([bag, sp.eye_array(len(group.ids), known)], format="csr"))
            names += bag_names + [f"{kind}={name}" for name in group.ids[:known].tolist()]
        context = sp.csr_array((context.data, context.indices, context.indptr), (data.n_items, len(names)), copy=True)
        return Bags(np.array(names, dtype=object), canonical(context), canonical(sp.block_diag(blocks)))


def _scales(x: Any) -> dict[str, Any] | None:
    """Of measurements: which are `flags`, their `centre`, and the `unit` of deviations from it."""
    if x is None or like_counts(x):
        return None
    flags = (x == 1).sum(0) == (x != 0).sum(0)
    centre = None if sp.issparse(x) else to_matrix(x).to_dense().mean(0).numpy() * ~flags
    deviations = _deviations(x[:: 1 + x.shape[0] // SOME_ROWS], centre).data
    return {"flags": flags, "centre": centre, "unit": float(abs(deviations).mean()) if deviations.any() else 1.0}


def _deviations(x: Any, centre: np.ndarray | None) -> sp.csr_array:
    """Keeping each row's largest keeps the bags sparse."""
    if centre is None:
        return x
    x, middle, count = to_matrix(x).to_dense(), to_matrix(centre).to_dense(), min(MEASUREMENTS_KEPT, x.shape[1])
    columns = by_rows(lambda rows: (rows - middle).abs_().topk(count, sorted=False).indices, x)
    values, starts = x.gather(1, columns).sub_(middle[columns]), np.arange(len(x) + 1) * count
    return sp.csr_array((values.numpy().ravel(), columns.numpy().ravel(), starts), x.shape)


def _bag(holder: Described, scales: dict[str, Any] | None, prefix: str) -> tuple[sp.csr_array, list[str]]:
    x: Any = holder.features
    names = [prefix + (name if isinstance(name, str) else f"feature {name}") for name in holder.feature_names.tolist()]
    if x is None:
        return sp.csr_array((len(holder.ids), 0), dtype=np.float32), names
    if scales is None:
        return sp.csr_array(x).maximum(0), names
    x = _deviations(x, scales["centre"])
    highs = [name if flag else f"{name} high" for name, flag in zip(names, scales["flags"], strict=True)]
    entries = abs(x.data) / scales["unit"], x.indices + (x.data < 0) * x.shape[1], x.indptr.copy()
    bag = sp.csr_array(entries, (x.shape[0], 2 * x.shape[1]))
    return bag, highs + [f"{name} low" for name in names]
