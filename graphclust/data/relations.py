"""A graph's edges as they were given: by kind, with their directions and signs."""

from collections.abc import Mapping
from typing import Any

import scipy.sparse as sp

from graphclust.data.validation import canonical, check_weights
from graphclust.errors import InputError, unknown
from graphclust.parameters import check_value


def relations_of(adjacency: Any, type_weights: Mapping[Any, float]) -> tuple[dict[str, sp.csr_array], dict[str, float]]:
    """Each kind's matrix without self-loops, and the weights given. Negative entries are a kind of their own."""
    kinds = {str(kind): links for kind, links in adjacency.items()} if type(adjacency) is dict else {"": adjacency}
    relations, given = {}, {str(kind): weight for kind, weight in type_weights.items()}
    for kind, links in kinds.items():
        links = check_weights(links, name := f"adjacency {kind}".strip(), signed=True)
        if links.shape[0] != links.shape[1]:
            raise InputError(f"{name} must be square, but its shape is {links.shape}.")
        if links.diagonal().any():
            links = canonical(links - sp.diags_array(links.diagonal()))
        if links.data.min(initial=0) >= 0:
            relations[kind] = links
            continue
        relations[kind or "positive"] = canonical(links.maximum(0))
        relations[opposed := f"negative {kind}".strip()] = canonical(-links.minimum(0))
        given.setdefault(opposed, -abs(given.get(kind, 1.0)))
    if list(kinds) == [""] and "positive" in relations and not relations["positive"].nnz:
        raise InputError("The edges' weights cannot all be negative. A larger weight must mean a closer tie.")
    if len(sizes := {links.shape[0] for links in relations.values()}) != 1:
        raise InputError(f"The kinds of edges must be among the same nodes, but their sizes are {sorted(sizes)}.")
    for kind, weight in given.items():
        if kind not in relations:
            raise unknown("type of edge", kind, filter(None, relations))
        check_value(f"type_weights.{kind}", weight, float)
    return relations, {kind: float(weight) for kind, weight in given.items()}
