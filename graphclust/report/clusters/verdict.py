"""The report's first sentences: how many groups there are, how clear they are, and how stable."""

import warnings
from typing import Any

import numpy as np
from sklearn.base import clone

from graphclust.data import Data
from graphclust.experiments.job import Record
from graphclust.models.base import Clusterer
from graphclust.models.lineage import inherited_numbers
from graphclust.ops.linkage import renumbered
from graphclust.ops.reuse import reusing

OTHER_SEEDS, QUICK_SECONDS = 2, 30
# From this share of the way between chance and perfection, each word applies.
CLARITY = {0.9: "very clear", 0.7: "fairly clear", 0.4: "overlapping", -np.inf: "faint"}
STABILITY = {0.95: "very stable", 0.85: "stable", 0.7: "only partly stable", -np.inf: "unstable"}
WHY = {
    "n_clusters": "That number was asked for.",
    "labels": "That is the number of classes in the labels.",
    "data": "That number was chosen from the data.",
}


def kept_over_seeds(model: Clusterer, data: Data, record: Record, seeds: int | None) -> np.ndarray | None:
    """Seeds x items: whether a fit with another seed and the same k puts the item in the matching cluster."""
    seeds = OTHER_SEEDS * (record["fit_seconds"] < QUICK_SECONDS) if seeds is None else seeds
    # A model of format 1 has no `recognition`, and today's code would not fit it as it was fitted.
    if not seeds or model.uses_labels or model.n_clusters_ < 2 or not model.recognition:
        return None
    labels, kept = renumbered(model.labels_), []
    with reusing(), warnings.catch_warnings(action="ignore"):
        for seed in record["seed"] + 1 + np.arange(seeds):
            k = "auto" if model.chooses_k and model.n_clusters == "auto" else model.n_clusters_
            other = clone(model).set_params(n_clusters=k, random_state=int(seed), verbose=False).fit(data).labels_
            kept.append(inherited_numbers(labels, other, other.max() + 1, labels.max() + 1)[other] == labels)
    return np.array(kept)


def sentences(model: Clusterer, record: Record, flow: np.ndarray, tie: str, kept: np.ndarray | None) -> list[str]:
    """`flow` is the weight of the links between each two clusters, and `tie` says what those links are."""
    sizes = np.bincount(model.labels_)
    sizes, n = sizes[sizes > 0], sizes.sum()
    if len(sizes) == 1:
        return [f"The {n:,} items form one group: no clusters were found among them."]
    said = [
        f"The {n:,} items fall into {len(sizes):,} groups. {WHY.get(record.get('k_source', ''), '')} "
        f"The largest has {sizes.max():,} items, and the smallest {sizes.min():,}."
    ]
    if getattr(model, "choices_", {}).get("structured") is False:
        said.append("The data shows no cluster structure, so these groups are arbitrary.")
    elif flow.any():
        inside, chance = flow.trace() / flow.sum(), np.square(flow.sum(1) / flow.sum()).sum()
        said.append(
            f"The groups are {_word(CLARITY, (inside - chance) / (1 - chance + 1e-12))}: {inside:.0%} of the {tie} "
            f"stay within a group, where chance would give {chance:.0%}."
        )
    if kept is None:
        said.append("How much they depend on the random seed was not measured.")
    else:
        said.append(
            f"They are {_word(STABILITY, kept.mean())}: with {len(kept)} other random seed{'s' * (len(kept) > 1)}, "
            f"{kept.mean():.0%} of the items were in the same group."
        )
    if changes := getattr(model, "changes_", None):
        stayed, before = sum(changes["stayed"]), sum(changes["size_before"])
        said.append(f"Of the previous run's {before:,} items, {stayed:,} are under the same number.")
    return said


def _word(scale: dict[float, str], value: Any) -> str:
    return next(word for least, word in scale.items() if value >= least)
