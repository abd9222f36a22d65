"""Interactions and their objects as weighted bags of named attributes, over one vocabulary."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch

from graphclust.data.containers import Interactions, Objects
from graphclust.data.reduction import known_objects, like_counts
from graphclust.data.validation import canonical
from graphclust.ops.learned import Learned
from graphclust.ops.sparse import Sparse

MEASUREMENTS_KEPT = 24


@dataclass(frozen=True)
class Attributes:
    names: np.ndarray
    context: sp.csr_array  # interactions x attributes
    of_objects: sp.csr_array  # objects of every type, in order, x attributes


def attributes_of(data: Interactions, learned: Learned) -> Attributes:
    """The context's attributes, then for each type its objects' attributes and their ids."""
    context, context_names = _bag(data, learned, "")
    blocks, names = [], [context_names]
    for kind, group in data.objects.items():
        bag, bag_names = _bag(group, learned, f"{kind}.")
        known = known_objects(kind, group, learned)
        blocks.append(sp.hstack([bag, sp.eye_array(len(group.ids), known)], format="csr"))
        names += [bag_names, [f"{kind}={name}" for name in group.ids[:known].tolist()]]
    whole = sp.block_diag([context, *blocks], format="csr")
    vocabulary = np.array([name for part in names for name in part], dtype=object)
    return Attributes(vocabulary, canonical(whole[: data.n_items]), canonical(whole[data.n_items :]))


def _bag(holder: Interactions | Objects, learned: Learned, prefix: str) -> tuple[sp.csr_array, list[str]]:
    """Counts and flags are attributes already. A measurement becomes a `high` and a `low` one."""
    x: Any = holder.features
    if x is None:
        return sp.csr_array((len(holder.ids), 0), dtype=np.float32), []
    names = [prefix + (name if isinstance(name, str) else f"feature {name}") for name in holder.feature_names.tolist()]
    if learned.recall(f"{prefix}counts", lambda: torch.tensor(like_counts(x))):
        return sp.csr_array(x.maximum(0) if sp.issparse(x) else np.maximum(x, 0)), names
    flags = learned.recall(f"{prefix}flags", lambda: torch.from_numpy((x == 1).sum(0) == (x != 0).sum(0))).cpu()
    if not sp.issparse(x):
        mean = learned.recall(f"{prefix}centre", lambda: torch.from_numpy(x).mean(0) * ~flags).cpu()
        deviations = torch.from_numpy(x) - mean
        # Keeping each row's largest deviations keeps the bags sparse.
        columns = deviations.abs().topk(min(MEASUREMENTS_KEPT, x.shape[1]), sorted=False).indices
        x = Sparse.from_table(columns, deviations.gather(1, columns), x.shape[1]).to_scipy()
    unit = float(learned.recall(f"{prefix}unit", lambda: torch.from_numpy(x.data).abs().mean().nan_to_num()))
    bag = sp.hstack([x.maximum(0), (-x).maximum(0)], format="csr") / (unit or 1)
    highs = [name if flag else f"{name} high" for name, flag in zip(names, flags.tolist(), strict=True)]
    return bag, highs + [f"{name} low" for name in names]
