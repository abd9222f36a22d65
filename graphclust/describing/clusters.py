"""Each cluster's name, traits and typical members."""

import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from graphclust.describing.members import item_namer, shortened, typical_members
from graphclust.describing.traits import Trait, traits
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.io.dataset import Dataset
from graphclust.models.base import Clusterer

PARTS, LONGEST_PART, LONGEST = 3, 28, 44  # of a name
AROUND, MIXED = "around ", "mixed, like "
FAINT = 0.4  # of the strongest trait; weaker ones do not enter a name


@dataclass(frozen=True)
class Cluster:
    number: int
    name: str
    size: int
    traits: list[Trait]
    members: dict[str, list[str]]  # by side, which is "" unless the edges have two


def clusters_of(
    dataset: Dataset, embedding: Any, labels: np.ndarray, kept: Mapping[int, str] = {}, said: Mapping[int, str] = {}
) -> list[Cluster]:
    """The clusters that have members. `kept` gives some their names, and `said` has words for others to avoid."""
    name, bare_name, sizes = item_namer(dataset), item_namer(dataset, with_id=False), np.bincount(labels)
    found, typical = traits(dataset, labels, bare_name), typical_members(dataset, embedding, labels)
    names = {number: kept[number] for number in kept if number < len(sizes) and sizes[number]}
    names = {number: name for number, name in names.items() if _holds(name, found[number])}
    taken = set(names.values())
    for number in np.argsort(-sizes, kind="stable")[: np.count_nonzero(sizes)].tolist():
        strong = [trait for trait in found[number] if trait.strength >= FAINT * found[number][0].strength]
        parts = _parts(strong)
        members = [bare_name(row) for row in next(reversed(_smaller_side_last(dataset, typical[number])))]
        if not parts and strong and dataset.data.has_features and members[0].isdigit():
            parts = [trait.name for trait in strong]
        lead = "" if parts else MIXED if dataset.data.has_features and not strong else AROUND
        fresh = _name(lead, parts or members, said.get(number, ""), taken, number)
        names.setdefault(number, fresh if sizes[number] < len(labels) else "all items")
        taken.add(names[number])
    return [
        Cluster(
            c, names[c], int(sizes[c]), found[c], {side: list(map(name, rows)) for side, rows in typical[c].items()}
        )
        for c in sorted(names)
    ]


def _holds(name: str, found: list[Trait]) -> bool:
    """Whether half of what an earlier name says is still so. One after members says nothing to check."""
    now = [_words(part) for part in (*_parts(found), *(f"{trait.short} {trait.name}" for trait in found))]
    true = [part.endswith("…") or any(_words(part) <= words for words in now) for part in name.split(", ")]
    return name.startswith((AROUND, MIXED, "all items")) or 2 * sum(true) >= len(true)


def _parts(found: list[Trait]) -> list[str]:
    """Near-copies of a column speak once, in their longest words, and a column's ranges are joined."""
    parts: dict[str, str] = {}
    for trait in (trait for trait in found if trait.short):
        if span := re.fullmatch(r"(.* )(\S+)\.\.(\S+)", trait.short):
            ends = [*parts.get(span[1], trait.short).removeprefix(span[1]).split(".."), span[2], span[3]]
            with suppress(ValueError):  # a category may look like a range
                parts[span[1]] = f"{span[1]}{min(ends, key=float)}..{max(ends, key=float)}"
                continue
        twin = next(
            t for t in found if t is trait or (t.is_copy and trait.is_copy and t.strength < 1.03 * trait.strength)
        )
        parts[twin.name] = max(parts.get(twin.name, ""), trait.short, key=len)
    return list(parts.values())


def _smaller_side_last(dataset: Dataset, members: dict[str, list[int]]) -> list[list[int]]:
    """Products say more of a cluster than its customers do, and are mostly the better connected."""
    degrees = np.diff(dataset.data.links().indptr) if len(members) > 1 else None
    return sorted(members.values(), key=lambda rows: 0 if degrees is None else degrees[rows].mean())


def _name(lead: str, parts: Sequence[str], said: str, taken: set[str], number: int) -> str:
    """The first parts that each bring a new word, and more of them if another cluster has that name."""
    chosen: list[str] = []
    fresh = [part for part in parts if not _words(part) <= _words(said)] or parts
    for part in (shortened(part, LONGEST_PART) for part in fresh):
        name = lead + ", ".join(chosen)
        if chosen and name not in taken and (len(chosen) >= PARTS or len(name) + len(part) > LONGEST):
            break
        if not any(_words(part) <= _words(other) for other in chosen):
            # A phrase stands in for its word.
            chosen = [other for other in chosen if not _words(other) < _words(part)] + [part]
    return f"{name} ({number})" if (name := lead + ", ".join(chosen)) in taken else name


def _words(text: str) -> set[str]:
    return {word.removesuffix("s") for word in re.findall(r"[^\s,]+", text.casefold())}


def describe(model: Clusterer, data: Any, previous: pd.DataFrame | None = None) -> pd.DataFrame:
    """Makes a table of a fitted model's clusters, with their names, as `clusters.csv` has it.

    Parameters
    ----------
    model : Clusterer
        The fitted model.
    data : Dataset, or anything that `fit` takes
        What the model was fitted on. A `Dataset` also knows what its items are called.
    previous : DataFrame
        This table for the model that was passed to `fit` as `previous`. Clusters that continue keep its names.

    Returns
    -------
    DataFrame
        A row for each cluster, with `cluster`, `name`, `size`, the mean `confidence`, `traits` and typical `members`.
        After a fit with `previous`, it also has `size_before` and `change`.

    Examples
    --------
    >>> from graphclust import create_model, describe, load_dataset
    >>> planted = load_dataset("synthetic", n_nodes=200)
    >>> model = create_model("diffusion", n_clusters=5).fit(planted.data)
    >>> int(describe(model, planted)["size"].sum())
    200
    """
    check_is_fitted(model, "labels_")
    dataset = data if isinstance(data, Dataset) else Dataset("", as_data(data, model.schema_))
    if list(map(str, dataset.data.ids[:1000])) != list(map(str, model.ids_[:1000])) or dataset.data.n_items != len(
        model.ids_
    ):
        raise InputError("describe needs the items that the model was fitted on, in the same order.")
    changes = pd.DataFrame(getattr(model, "changes_", {"cluster": []}))
    kept = {} if previous is None or changes.empty else dict(zip(previous["cluster"], previous["name"], strict=True))
    confidence = np.bincount(model.labels_, model.probabilities_.max(1))
    table = pd.DataFrame(
        {
            "cluster": cluster.number,
            "name": cluster.name,
            "size": cluster.size,
            "confidence": round(confidence[cluster.number] / cluster.size, 3),
            "traits": "; ".join(trait.name for trait in cluster.traits),
            "members": "; ".join(name for names in cluster.members.values() for name in names),
        }
        for cluster in clusters_of(dataset, model.embedding_, model.labels_, kept)
    )
    return table if changes.empty else table.merge(changes[["cluster", "size_before", "change"]])
