"""Turns a table or a named matrix into features, by a plan that can be applied again to new rows."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
import scipy.sparse as sp

from graphclust.data.base import Column, Described
from graphclust.data.validation import Features, canonical, check_features
from graphclust.errors import InputError
from graphclust.io.tabular import columns, scaling
from graphclust.io.tabular.columns import DROPPED, NUMERIC, Plan
from graphclust.io.tabular.copies import copy_weights
from graphclust.io.tabular.numbers import numbers, unit_of
from graphclust.io.tabular.table import TEXT, Table, listing, name_key, transposed
from graphclust.io.tabular.words import as_written
from graphclust.ops.memory import require_memory

_DATE_NAME = r"date|day|time|when|join|creat|updat|born|birth|since|_at$|_on$"
_SAID = {
    "number": "numbers, scaled",
    "amount": "numbers",
    "range": "numbers, in ranges",
    "category": "categories",
    "tags": "lists of values",
    "words": "free text",
    "embedded": "free text, embedded",
    "time": "times",
} | {kind: f"dropped as {kind}" for kind in DROPPED}


@dataclass(frozen=True, eq=False)
class NamedMatrix:
    """Numbers, with a name for each column unless the matrix is bare. An absent name means zeros."""

    name: str
    values: Any  # dense or CSR
    names: list[str] | None = None

    def take(self, index: np.ndarray) -> NamedMatrix:
        """The rows at `index`, where -1 gives zeros."""
        return replace(self, values=selection(index, self.values.shape[0]) @ self.values)

    def as_table(self, names: list[str]) -> Table:
        require_memory(16 * np.prod(self.values.shape, dtype=float), self.name)
        dense = self.values.toarray() if sp.issparse(self.values) else self.values
        return Table(self.name, dict(zip(names, map(pa.array, dense.T), strict=True)), np.arange(len(dense)))


@dataclass(frozen=True)
class Hints:
    """What the user said about the columns."""

    kinds: Mapping[str, str] = field(default_factory=dict)  # by column; "ignore" is one of them
    weights: Mapping[str, float] = field(default_factory=dict)  # by column
    scale: bool | None = None  # None decides from the numbers
    bags: bool = False
    text_encoder: str | bool | None = None


@dataclass(frozen=True, eq=False, slots=True)
class Encoded:
    """Features, with the cells that they came from, so that a fitted model can encode those its own way."""

    source: Table | NamedMatrix = field(repr=False)
    features: Features | None = field(repr=False)
    plan: Plan


def selection(index: np.ndarray, count: int) -> sp.csr_array:
    """The matrix that picks the rows at `index` out of `count`, and zeros for -1."""
    rows = np.flatnonzero(index >= 0)
    return sp.csr_array((np.ones(len(rows), dtype=np.float32), (rows, index[rows])), shape=(len(index), count))


def encode(source: Table | NamedMatrix, hints: Hints | None = None, plan: Plan | None = None) -> Encoded:
    """Follows `plan`, or else makes one."""
    if plan is None and isinstance(source, Table):
        return _encode_table(source, hints or Hints())
    if plan is None:
        assert isinstance(source, NamedMatrix)
        plan = _plan_matrix(source, hints or Hints())
    if plan["columns"] is None:
        features = _aligned(source, plan)
        if plan["divisors"] is not None:
            features = features @ sp.diags_array(1 / np.array(plan["divisors"]))
    else:
        table = source
        if isinstance(table, NamedMatrix):
            table = replace(table, values=_aligned(table, plan)).as_table(plan["inputs"])
        features = _encode_columns(table, plan["columns"])
    return Encoded(source, check_features(features, None, source.name), plan)


def attach[Holder: Described](holder: Holder, encoded: Encoded | None) -> Holder:
    """A container with these features."""
    if encoded is None:
        return holder
    plan = encoded.plan
    parts = plan["columns"] or ()
    widths = [(part, part["kind"], 1) for part in parts if part["kind"] in NUMERIC]
    widths += [(part, "embedded", part["width"]) for part in parts if "encoder" in part]
    widths += [(part, "levels", len(part["levels"])) for part in parts if "levels" in part]
    described = [Column(part["column"], kind, width, part.get("weight", 1) > 1) for part, kind, width in widths]
    if plan["columns"] is None:
        described = [Column("", "matrix", plan["width"])]
    names = feature_names(plan)
    return holder.replace(features=encoded.features, feature_names=names, encoded=encoded, columns=tuple(described))


def plan_as_given(width: int, names: list[str] | None) -> Plan:
    return {"width": width, "inputs": names, "columns": None, "divisors": None}


def input_keys(plan: Plan | None) -> set[str]:
    """The columns that a plan encodes, which no other role may claim in new data."""
    return {name_key(name) for name in (plan and plan["inputs"]) or ()}


def feature_names(plan: Plan) -> np.ndarray:
    if plan["columns"] is None:
        return np.arange(plan["width"]) if plan["inputs"] is None else np.array(plan["inputs"], dtype=object)
    names = [part["column"] for part in plan["columns"] if part["kind"] in NUMERIC]
    names += [f"{part['column']}[{at}]" for part in plan["columns"] if "encoder" in part for at in range(part["width"])]
    for part in plan["columns"]:
        levels = part.get("levels", [])
        names += [f"{part['column']}={level}" for level in (as_written(levels) if "phrases" in part else levels)]
    return np.array(names, dtype=object)


def describe(encoded: Encoded, fitted: bool = False) -> str:
    """Which columns were taken for what. The plan of a `fitted` model can no longer be changed, so less is said."""
    parts, source = encoded.plan["columns"], encoded.source
    if parts is None:
        how = "as given" if encoded.plan["divisors"] is None else "scaled"
        return f"{encoded.plan['width']:,} numeric features, {how}"
    said = [
        f"{words}: {listing(names)}"
        for kind, words in _SAID.items()
        if (names := [part["column"] for part in parts if part["kind"] == kind]) and not (fitted and kind in DROPPED)
    ]
    if languages := list(dict.fromkeys(language for part in parts for language in part.get("languages", ()))):
        said.append(f"without the stop words of {listing(languages)}")
    said += dict.fromkeys(f"by the text encoder {part['encoder']}" for part in parts if "encoder" in part)
    if not fitted and any(part["kind"] == "words" for part in parts):
        said.append("text_encoder=true reads text for its meaning, which often gives far better clusters")
    for steered, words in ((True, "weighted"), (False, "near-copies, which together count once")):
        if weighed := [f"{part['column']} {part['weight']:.2g}" for part in parts if part.get("steered") is steered]:
            said.append(f"{words}: {listing(weighed)}")
    if merged := [part["column"] for part in parts if part.get("merged")]:
        said.append(f"values that differ only in case or form merged in {listing(merged)}")
    if isinstance(source, Table):
        used = [
            (source.column(p["column"]), p["kind"] in (*NUMERIC, "range")) for p in parts if p["kind"] not in DROPPED
        ]
        dated = [name for name, is_number in used if is_number and re.search(_DATE_NAME, name_key(name))]
        if serials := [name for name in dated if (np.abs(numbers(source, name) - 40_000) < 15_000).mean() > 0.9]:
            said.append(f"read as numbers, though they may be a spreadsheet's dates: {listing(serials)}")
        if missing := sum(_count_missing(source, name, is_number) for name, is_number in used):
            said.append(f"{missing:,} missing cell{'s' * (missing > 1)}")
    return "; ".join(said)


def _count_missing(table: Table, column: str, is_number: bool) -> int:
    if is_number and table.columns[column].type != TEXT:
        return table.columns[column].null_count
    return int(np.sum(np.isnan(numbers(table, column)) if is_number else ~table.filled(column)))


def _in_name_order(names: Iterable[str]) -> list[str]:
    """So that the order of a file's columns does not matter. f2 comes before f10."""
    return sorted(names, key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name_key(name)))


def _encode_table(table: Table, hints: Hints) -> Encoded:
    inputs = [column for column in table.columns if hints.kinds.get(column) != "ignore"]
    kinds = {column: hints.kinds.get(column) or columns.kind_of(table, column) for column in _in_name_order(inputs)}
    values = {c: numbers(table, c, columns.NOT_A_NUMBER) for c, kind in kinds.items() if kind == "number"}
    units = {c: unit_of(table, c) for c in values if table.columns[c].type == TEXT}
    parsed = {c: pa.array(values[c], from_pandas=True) for c, unit in units.items() if not unit}
    table, matrix = replace(table, columns=table.columns | parsed), None  # so that no column is parsed again
    if hints.scale is None and len(values) >= scaling.ONE_SCALE_COLUMNS and set(kinds.values()) <= {"number", "empty"}:
        matrix = transposed(list(values.values()), "f4")
        matrix = matrix if np.isfinite([matrix.min(), matrix.max()]).all() and scaling.on_one_scale(matrix) else None
    as_given = hints.scale is False or matrix is not None
    parts = {
        column: {"kind": "amount", "unit": 1.0} if as_given else columns.plan_numbers(found, hints.bags)
        for column, found in values.items()
    }
    parts |= {column: parts[column] | {"measured_in": unit} for column, unit in units.items() if unit}
    signed = any(part["kind"] == "number" for part in parts.values())
    for column in kinds.keys() - values:
        if kinds[column] == "words" and hints.text_encoder:
            parts[column] = columns.plan_embedded(table, column, hints.text_encoder)
        else:
            parts[column] = columns.plan_levels(table, column, kinds[column], hints.bags, signed)
    # In a bag, each attribute is weighed by how rare it is.
    copies = {} if hints.bags or hints.scale is False else _copy_weights(table, parts, values)
    if matrix is not None and min(copies.values(), default=1) > 0.6:  # neighbouring pixels are alike too, but by twos
        copies = {}
    for column in parts.keys() & {*copies, *hints.weights}:
        parts[column] |= {"weight": hints.weights.get(column, copies.get(column)), "steered": column in hints.weights}
    plan = plan_as_given(len(inputs), inputs) | {"columns": [{"column": c} | parts[c] for c in kinds]}
    features = _encode_columns(table, plan["columns"]) if matrix is None or copies or hints.weights else matrix
    return Encoded(table, check_features(features, None, table.name), plan)


def _copy_weights(table: Table, parts: dict[str, Plan], values: dict[str, np.ndarray]) -> dict[str, float]:
    levels = [column for column in sorted(parts) if parts[column]["kind"] == "category"]
    return copy_weights(
        {column: cells for column, cells in values.items() if parts[column]["kind"] in NUMERIC},
        {column: table.text(column).dictionary_encode().indices.to_numpy() for column in levels},
    )


def _plan_matrix(matrix: NamedMatrix, hints: Hints) -> Plan:
    values = matrix.values
    plan = plan_as_given(values.shape[1], matrix.names)
    if sp.issparse(values) and values.shape[1] >= scaling.ONE_SCALE_COLUMNS:
        if hints.scale or (hints.scale is None and not scaling.on_one_scale(values)):
            sizes = scaling.sizes(values)
            plan["divisors"] = np.where(sizes > 0, sizes, 1).tolist()
        return plan
    complete = sp.issparse(values) or np.isfinite([values.min(), values.max()]).all()
    if complete and (hints.scale is False or (hints.scale is None and scaling.on_one_scale(values))):
        return plan
    return _encode_table(matrix.as_table(matrix.names or list(map(str, range(values.shape[1])))), hints).plan


def _aligned(source: Table | NamedMatrix, plan: Plan) -> Features:
    """The source's numbers, in the order of the plan's inputs."""
    inputs = plan["inputs"]
    if isinstance(source, Table):
        wanted = list(source.columns) if inputs is None else [source.column(name) for name in inputs]
        values = np.nan_to_num(np.column_stack([numbers(source, column) for column in wanted]))
        source = NamedMatrix(source.name, values)
    if source.names is None or source.names == inputs:
        if source.values.shape[1] != plan["width"]:
            raise InputError(
                f"{source.name} has {source.values.shape[1]} features, "
                f"but the model is expecting {plan['width']} features as input."
                + " Give it the table's columns or, for features that are encoded already, their feature_names."
                * (plan["columns"] is not None)
            )
        return source.values
    found = pd.Index(source.names).get_indexer(inputs or list(map(str, range(plan["width"]))))
    if found.max() < 0:
        raise InputError(f"{source.name} has none of the model's features. It has {listing(source.names)}.")
    values = source.values @ selection(found, len(source.names)).T
    return canonical(values) if sp.issparse(values) else values


def _encode_columns(table: Table, parts: list[Plan]) -> Features | None:
    """Numbers first, then embedded texts, then levels, as `feature_names` has them."""

    def weighted(encoder: Callable[[Table, Plan], Any], part: Plan) -> Any:
        return encoder(table, part) * part["weight"] if "weight" in part else encoder(table, part)

    dense = [weighted(columns.encode_numbers, part) for part in parts if part["kind"] in NUMERIC]
    blocks: list[Any] = [transposed(dense, "f4")] if dense else []
    blocks += [weighted(columns.encode_text, part) for part in parts if "encoder" in part]
    blocks = [np.hstack(blocks)] if len(blocks) > 1 else blocks
    blocks += [weighted(columns.encode_levels, part) for part in parts if "levels" in part]
    if len(blocks) < 2:
        return blocks[0] if blocks else None
    return sp.hstack(list(map(_as_sparse, blocks)), format="csr", dtype=np.float32)


def _as_sparse(block: Any) -> sp.csr_array:
    """SciPy would search a full block for its zeros, which takes several times as long."""
    if sp.issparse(block):
        return block.astype(np.float32)
    height, width = block.shape
    columns = np.tile(np.arange(width, dtype=np.int32), height)
    return sp.csr_array(
        (block.astype(np.float32, copy=False).ravel(), columns, np.arange(height + 1) * width), block.shape
    )
