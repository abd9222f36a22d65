"""The column names that conventionally stand for a role."""

import re
from collections.abc import Iterable

from graphclust.io.tabular.table import name_key

UNNAMED = "(unnamed)"  # an empty first header cell, as pandas and R write above their index
ID = ("id", "node", "node_id", "nodeid", "vertex", "vertex_id", "_id")
WEIGHT = ("weight", "edge_weight", "weights", "w", "strength", "value", "count")
EDGE_TYPE = ("type", "edge_type", "kind", "relation", "relationship", "sign")
_OPPOSED = (
    r"-|-1(\.0)?|neg(ative)?|block(s|ed)?|mute[sd]?|(distrust|dislike|hate|oppose|downvote|foe|rival)s?|enem(y|ies)"
)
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
# Two columns named for different ones of these hold different things, even where their ids are the same numbers.
_KINDS = (
    "user|customer|member|person|people|author|actor|student|buyer|client|patient|visitor|reviewer|player|employee|uid",
    "item|product|article|sku|movie|film|book|paper|song|track|game|video|post|page|document|doc|recipe|app|iid|asin",
    *("shop|store|business|restaurant|venue|company", "course", "event", "group", "project|repo", "tag", "artist"),
    *("order|basket|invoice|session|playlist", "drug", "disease", "gene"),
)
_NUMBERED_ENDS = r"((?:node|id|node_id|vertex|user|protein|gene)_?)(1|a)"


def opposed(kinds: Iterable[str]) -> dict[str, float]:
    """A negative weight for each type of edge that says by its name that it joins opposites."""
    return {kind: -1.0 for kind in kinds if re.fullmatch(_OPPOSED, kind.casefold())}


def kind_named(name: str) -> int:
    """A number for the kind of thing that a column like user_id or movieId is named for, or else 0."""
    spellings = (f"({kind})s?_?(id|idx|index|key|no|name)?(:token)?" for kind in _KINDS)  # RecBole writes :token
    return next((n for n, spelling in enumerate(spellings, 1) if re.fullmatch(spelling, name_key(name))), 0)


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


def without_neo4j(name: str) -> str:
    """A header of Neo4j's, such as `:START_ID(Person)`, `personId:ID` or `weight:float`, under the usual name."""
    types = "START_ID|END_ID|ID|TYPE|LABEL|int|long|float|double|boolean|string|date|datetime"
    found = ":" in name and re.fullmatch(rf"(.*):({types})(\(.*\)|\[\])?", name)
    if not found:
        return name
    usual = {"START_ID": "source", "END_ID": "target", "ID": "id", "TYPE": "type", "LABEL": "labels"}
    return usual.get(found[2], found[1])
