"""Free text as words and phrases of two, without the words that only hold a sentence together."""

import csv
from collections.abc import Collection
from functools import cache
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.tabular.table import TEXT, as_mask, to_texts

# These scripts put no spaces between words, so each character counts as one, and a phrase is two of them.
_UNSPACED = r"[\p{Han}\p{Hiragana}\p{Katakana}]"
_ALL_UNSPACED = _UNSPACED + r"|[\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}]\pM*"
_BREAK = "\x01"  # stands for punctuation, which no phrase reaches across
# A language's stop words are far more than this share of all words, and another's look-alikes are few.
LANGUAGE_SHARE, LANGUAGE_WORDS = 0.02, 2
PHRASE_ROWS, PHRASE_SHARE, PHRASE_WEIGHT = 5, 0.2, 0.25


@cache
def _lists() -> dict[str, list[str]]:
    with Path(__file__).with_name("stop_words.csv").open(encoding="utf-8") as table:
        return {line["language"]: line["words"].split() for line in csv.DictReader(table)}


def stop_words(texts: pa.Array) -> tuple[list[str], list[str]]:
    """The languages that the texts are in, and their stop words. `die` is one in German, and not in English."""
    counts = split(texts[:: 1 + len(texts) // 5000])[1].to_pandas().value_counts()
    least = LANGUAGE_SHARE * counts.sum()
    languages: list[str] = []
    while True:
        found = {language: counts[counts.index.isin(words)] for language, words in _lists().items()}
        needed = LANGUAGE_WORDS + bool(languages)  # a second language needs more proof
        covered = {language: own.sum() * (len(own) >= needed) for language, own in found.items()}
        if covered[language := max(covered, key=covered.__getitem__)] <= least:
            return languages, [word for language in languages for word in _lists()[language]]
        languages.append(language)
        counts = counts[~counts.index.isin(_lists()[language])]


def split(texts: pa.Array, phrases: bool = False, without: Collection[str] = ()) -> tuple[np.ndarray, pa.Array]:
    """The row of each word, and the word. With `phrases`, each two neighbouring words follow."""
    unspaced = _ALL_UNSPACED if phrases else _UNSPACED
    spaced = pc.replace_substring_regex(pc.utf8_lower(texts), f"({unspaced})", r" \1 ")
    lists = pc.utf8_split_whitespace(
        pc.replace_substring_regex(pc.replace_substring_regex(spaced, "['’-]", " "), r"[^\pL\pN\pM\s]+", f" {_BREAK} ")
    )
    rows, words = pc.list_parent_indices(lists).to_numpy(), pc.list_flatten(lists).cast(TEXT)
    kept = ~as_mask(pc.is_in(words, to_texts(["", _BREAK, *without])))
    if not phrases:
        return rows[kept], words.filter(kept)
    first = np.flatnonzero(kept[:-1] & kept[1:] & (rows[:-1] == rows[1:]))
    pairs = pc.binary_join_element_wise(words.take(first), words.take(first + 1), pa.scalar(" ", TEXT))
    return np.append(rows[kept], rows[first]), pa.concat_arrays([words.filter(kept), pairs])


def is_chance_pair(counts: dict[str, int]) -> np.ndarray:
    """For each word or pair with its number of rows: whether it is a pair that is rare, beside its rarer word too."""
    least = [max(PHRASE_ROWS, PHRASE_SHARE * min(counts.get(word, 0) for word in key.split(" "))) for key in counts]
    return np.array([" " in key and count < needed for (key, count), needed in zip(counts.items(), least, strict=True)])


def as_written(phrases: list[str]) -> list[str]:
    """Without the space that `split` puts between two characters of an unspaced script."""
    return pc.replace_substring_regex(to_texts(phrases), f"({_ALL_UNSPACED}) ({_ALL_UNSPACED})", r"\1\2").to_pylist()


def weights_of(levels: list[str]) -> np.ndarray:
    """A phrase repeats its words, and at full weight makes a cluster of its own. Two unspaced characters are a word."""
    return np.where([" " in level for level in as_written(levels)], PHRASE_WEIGHT, 1.0)
