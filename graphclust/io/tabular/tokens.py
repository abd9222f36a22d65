"""Splits cells into the attributes that they hold: a category, tags, words, or parts of a time."""

from collections.abc import Collection
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.tabular.table import Table, as_mask, matches
from graphclust.io.tabular.times import parts_of_times
from graphclust.io.tabular.words import split

TAG_SEPARATORS = "|;,"


def tag_separator(table: Table, column: str) -> str:
    texts = table.text(column)
    return next((mark for mark in TAG_SEPARATORS if matches(texts, f"[{mark}]").any()), TAG_SEPARATORS[0])


def tokens(
    table: Table, column: str, plan: dict[str, Any], without: Collection[str] = ()
) -> tuple[np.ndarray, pa.Array]:
    """The row of each attribute, and its text. Free text is `without` those words."""
    texts = table.text(column)
    if plan["kind"] in ("category", "empty"):
        rows, found = np.arange(len(table)), texts
    elif plan["kind"] == "time":
        rows, found = parts_of_times(table, column, plan["day_first"])
    elif plan["kind"] in ("words", "embedded"):
        rows, found = split(texts, plan.get("phrases", False), without)
    else:
        if pa.types.is_list(table.columns[column].type):
            lists = table.columns[column]
        else:
            lists = pc.split_pattern(texts, plan["separator"])
        rows, found = (
            pc.list_parent_indices(lists).to_numpy(),
            pc.utf8_trim_whitespace(pc.list_flatten(lists)),
        )
    filled = as_mask(pc.not_equal(found, ""))
    return rows[filled], found.filter(filled).cast(pa.large_string())


def token_keys(texts: pa.Array) -> pa.Array:
    """What the spellings of one attribute share: Paris, PARIS and "Paris.", 13 and 13.0."""
    keys = pc.utf8_lower(pc.utf8_normalize(texts, "NFKD"))
    return pc.replace_substring_regex(keys, r"^(-?\d+)\.0+$|(\pL)\.$", r"\1\2")
