"""Decides what each column is, and encodes it. A column's plan is plain JSON, which a model stores."""

from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.tabular import roles, scaling
from graphclust.io.tabular.numbers import mostly_numbers, numbers, unit_of
from graphclust.io.tabular.table import TEXT, Table, matches, to_texts
from graphclust.io.tabular.text_encoder import embed, resolved
from graphclust.io.tabular.times import TIME, is_day_first
from graphclust.io.tabular.tokens import tag_separator, token_keys, tokens
from graphclust.io.tabular.words import is_chance_pair, stop_words, weights_of

type Plan = dict[str, Any]

NUMERIC = ("number", "amount")
DROPPED = ("empty", "constant", "all different")
BINS, WHOLE_VALUES = 8, 31  # in a bag of attributes; hours and days of the month stay apart
FEW_LEVELS, MOST_LEVELS = 100, 20_000
FREE_TEXT_WORDS = 2.5
WORDS_BESIDE_EMBEDDING = 1.6  # their variance is spread over far more directions
NOT_A_NUMBER = "Correct it, or list the column under categorical, text or ignore."


def kind_of(table: Table, column: str) -> str:
    """number, category, tags, words, time or empty, from the cells and the name."""
    cells = table.columns[column]
    if pa.types.is_list(cells.type):
        return "tags"
    # The row index of an earlier to_csv is no measurement.
    if column in table.categorical or roles.names_a_code(column) or column.startswith("Unnamed: 0"):
        return "category"
    if (pa.types.is_floating(cells.type) and not cells.null_count) or mostly_numbers(table, column):
        return "category" if _is_padded(cells) else "number"
    texts = table.text(column).filter(table.filled(column))
    if not len(texts):
        return "empty"
    if matches(texts, TIME).mean() > 0.8:
        return "time"
    if matches(texts, r"\S\|\S").mean() > 0.2:
        return "tags"
    if 2 * pc.count_distinct(texts).as_py() <= len(texts):
        return "category"
    if matches(texts, r"^https?://\S+$").all():
        return "category"
    words = len(tokens(table, column, {"kind": "words"})[0]) / len(texts)
    spaced = matches(texts, r"\s|[^\x00-\x7f]").mean() > 0.5
    return "words" if words >= FREE_TEXT_WORDS and spaced else "category"


def _is_padded(cells: pa.Array) -> bool:
    """Whether a cell has leading zeros, as codes do."""
    if cells.type != TEXT:
        return False
    zeros = pc.and_(pc.starts_with(cells, "0"), pc.greater(pc.binary_length(cells), 1))
    return bool(pc.any(pc.and_(zeros, pc.ascii_is_decimal(cells))).as_py())


def plan_numbers(values: np.ndarray, bags: bool) -> Plan:
    """In `bags`, where a row is a weighted set of attributes, a number becomes the range it lies in."""
    values = values[~np.isnan(values)].astype(float, copy=False)
    if not len(values) or values.min() == values.max():
        return {"kind": "constant" if len(values) else "empty"}
    if scaling.is_presence(values):
        return {"kind": "amount", "unit": float(values[values > 0].mean())}
    if not bags:
        return {"kind": "number", **scaling.fit_scaling(values)}
    levels = np.unique(values)
    if len(levels) <= BINS or (len(levels) <= WHOLE_VALUES and (levels == levels.round()).all()):
        starts = levels
    else:
        starts = np.unique(np.quantile(values, np.arange(BINS) / BINS, method="higher"))
    ends = levels[np.append(np.searchsorted(levels, starts[1:]), len(levels)) - 1]
    ranges = [f"{a:.10g}" if a == b else f"{a:.10g}..{b:.10g}" for a, b in zip(starts, ends, strict=True)]
    return {"kind": "range", "starts": starts.tolist(), "levels": ranges}


def plan_levels(table: Table, column: str, kind: str, bags: bool, rare_counts_more: bool) -> Plan:
    """The attributes worth a feature, each under its commonest spelling."""
    plan: Plan = {"kind": kind}
    if kind == "tags":
        plan["separator"] = tag_separator(table, column)
    if kind == "time":
        plan["day_first"] = is_day_first(table, column)
    stop: list[str] = []
    if kind == "words":
        plan["phrases"], (plan["languages"], stop) = True, stop_words(table.text(column))
    rows, texts = tokens(table, column, plan, stop)
    if not len(rows):
        return {"kind": "empty"}
    found = pa.table({"key": token_keys(texts), "text": texts, "row": rows})
    spellings = found.group_by(["key", "text"]).aggregate([("row", "count_distinct")]).to_pandas()
    if kind == "words":  # most pairs occur once, and sorting them would take the longest
        spellings = spellings[(spellings["row_count_distinct"] > 1) | ~spellings["key"].str.contains(" ")]
    by_key = spellings.sort_values(["row_count_distinct", "text"], ascending=[False, True]).groupby("key")
    counts = by_key["row_count_distinct"].sum()
    if counts.max() == 1 and len(table) > 2:
        return {"kind": "all different"}
    least = 2 if len(counts) > FEW_LEVELS else 1
    chance = is_chance_pair(counts.to_dict()) if kind == "words" else False
    kept = counts[(counts >= least) & (counts < len(table)) & np.logical_not(chance)].nlargest(MOST_LEVELS).sort_index()
    if kept.empty:
        return {"kind": "constant"}
    plan |= {"levels": by_key["text"].first()[kept.index].tolist(), "merged": len(spellings) - len(counts)}
    if kind == "words":  # models weigh rare words themselves, unless signed numbers stand beside them
        rarity = np.log(len(table) / kept.to_numpy()) if rare_counts_more else 1
        plan["weights"] = (rarity * weights_of(plan["levels"])).tolist()
    return plan | {"unit_length": kind == "words" or not bags}


def plan_embedded(table: Table, column: str, encoder: str | bool) -> Plan:
    """The words stay beside the embedding: they know a field's own terms, and they describe the clusters."""
    words = plan_levels(table, column, "words", bags=False, rare_counts_more=True)
    plan = words | {"kind": "embedded", "encoder": resolved(encoder)}
    plan["width"] = embed(table.text(column)[:1], plan["encoder"]).shape[1]
    # Among several languages, words would only tell those apart.
    return plan | {"length": WORDS_BESIDE_EMBEDDING if len(words.get("languages", ())) < 2 else 0.01}


def encode_text(table: Table, plan: Plan) -> np.ndarray:
    """Rows x the encoder's width. Like a bag of words, each row has length 1."""
    vectors = embed(table.text(table.column(plan["column"])), plan["encoder"])
    if vectors.shape[1] != plan["width"]:
        raise InputError(f"{plan['encoder']} is no longer the text encoder that the model was fitted with.")
    return vectors


def _planned_numbers(table: Table, plan: Plan) -> np.ndarray:
    column, fitted = table.column(plan["column"]), plan.get("measured_in")
    if fitted and (unit := unit_of(table, column)) not in (None, fitted):
        raise InputError(
            f"{table.name}: column {column!r} is in {unit}, but the model was fitted on {fitted}. Convert it."
        )
    return numbers(table, column).astype(float, copy=False)


def encode_numbers(table: Table, plan: Plan) -> np.ndarray:
    """A missing number is the median, or an absent amount."""
    values = _planned_numbers(table, plan)
    encoded = (values / plan["unit"] if plan["kind"] == "amount" else scaling.scaled(values, plan)).astype(np.float32)
    encoded[np.isnan(encoded)] = 0
    return encoded


def encode_levels(table: Table, plan: Plan) -> sp.csr_array:
    """Rows x levels. A missing cell or an unseen value sets none."""
    column = table.column(plan["column"])
    if plan["kind"] == "range":
        values = _planned_numbers(table, plan)
        rows = np.flatnonzero(~np.isnan(values))
        levels = np.maximum(np.searchsorted(plan["starts"], values[rows], side="right") - 1, 0)
    else:
        rows, texts = tokens(table, column, plan)
        levels = pc.index_in(token_keys(texts), token_keys(to_texts(plan["levels"]))).fill_null(-1).to_numpy()
        rows, levels = rows[levels >= 0], levels[levels >= 0]
    block = sp.csr_array((np.ones(len(rows)), (rows, levels)), shape=(len(table), len(plan["levels"]))).sign()
    if "weights" in plan:
        block.data *= np.take(plan["weights"], block.indices)
    if plan.get("unit_length"):  # so that a long text outweighs no other column
        block.data /= np.repeat(np.sqrt(block.power(2).sum(axis=1)), np.diff(block.indptr))
        block.data *= plan.get("length", 1)
    return block
