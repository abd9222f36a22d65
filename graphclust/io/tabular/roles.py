"""The column names that conventionally stand for a role."""

import re
from collections.abc import Iterable

from graphclust.io.tabular.table import name_key

UNNAMED = "(unnamed)"  # an empty first header cell, as pandas and R write above their index
ID = ("id", "node", "node_id", "nodeid", "vertex", "vertex_id", "_id")
WEIGHT = ("weight", "edge_weight", "weights", "w", "strength", "value", "count")
FEATURE = ("feature", "feature_id", "feature_name", "attribute", "variable", "term", "word", "tag")
VALUE = ("value", "val", "count", "weight")
HYPEREDGE = ("hyperedge", "hyperedge_id", "edge", "edge_id", "group", "group_id")
MEMBER = ("member", "member_id", *ID[1:], "id")
# The last few are the planted classes of NetworkX's generators and of classic graph files.
LABEL = (
    "label",
    "labels",
    "class",
    "class_label",
    "target",
    "y",
    "gt",
    "ground_truth",
    "club",
    "block",
    "community",
)

_ENDS = (
    *(("source", "target"), ("src", "dst"), ("src", "dest"), ("src", "tgt"), ("src", "trg")),
    *(("source", "destination"), ("origin", "destination"), ("from", "to"), ("start", "end")),
    *(("head", "tail"), ("u", "v"), ("i", "j"), ("row", "col"), ("sender", "receiver"), ("citing", "cited")),
)
_NUMBERED_ENDS = r"((?:node|id|node_id|vertex|user|protein|gene)_?)(1|a)"


def edge_ends(names: Iterable[str]) -> tuple[str, str] | None:
    """The two columns that hold an edge's ends, such as source and target, or id_1 and id_2."""
    by_key = {name_key(name): name for name in names}
    pairs = [(a + tail, b + tail) for a, b in _ENDS for tail in ("", "_id", "_node", "nodeid")]
    for key in by_key:
        if found := re.fullmatch(_NUMBERED_ENDS, key):
            pairs.append((key, found[1] + {"1": "2", "a": "b"}[found[2]]))
    return next(((by_key[a], by_key[b]) for a, b in pairs if a in by_key and b in by_key), None)


def label_columns(names: Iterable[str]) -> list[str]:
    """The columns whose names say that they are labels, the likeliest first. Beside x, y is a coordinate."""
    by_key = {name_key(name): name for name in names}
    return [by_key[key] for key in LABEL if key in by_key and not (key == "y" and "x" in by_key)]


def names_a_code(name: str) -> bool:
    """Whether numbers in this column stand for things, not amounts."""
    return bool(
        re.search(r"(^|_)(id|code|zip|zipcode|postcode|sku)$", name_key(name)) or re.search("[a-z]I[dD]$", name)
    )
