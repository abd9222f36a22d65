"""Splits cells into the attributes that they hold: a category, tags, words, or parts of a time."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.tabular.table import Table, as_mask, matches
from graphclust.io.tabular.times import parts_of_times

TAG_SEPARATORS = "|;,"
# These scripts put no spaces between words, so each character counts as one.
_UNSPACED = r"([\p{Han}\p{Hiragana}\p{Katakana}])"


def tag_separator(table: Table, column: str) -> str:
    texts = table.text(column)
    return next((mark for mark in TAG_SEPARATORS if matches(texts, f"[{mark}]").any()), TAG_SEPARATORS[0])


def tokens(table: Table, column: str, plan: dict[str, Any]) -> tuple[np.ndarray, pa.Array]:
    """The row of each attribute, and its text."""
    texts = table.text(column)
    if plan["kind"] in ("category", "empty"):
        rows, found = np.arange(len(table)), texts
    elif plan["kind"] == "time":
        rows, found = parts_of_times(table, column, plan["day_first"])
    else:
        if plan["kind"] == "words":
            spaced = pc.replace_substring_regex(pc.utf8_lower(texts), _UNSPACED, r" \1 ")
            lists = pc.split_pattern_regex(spaced, r"[^\pL\pN\pM]+")
        elif pa.types.is_list(table.columns[column].type):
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
