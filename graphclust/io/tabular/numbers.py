"""Reads cells as numbers, and refuses to guess where a spelling has two readings."""

from contextlib import suppress

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.tabular.table import TEXT, Table, as_mask, matches, null_unless

MISSING = r"(?i)^(|na|n/a|nan|null|none|nil|<na>|\\n|\?|\.|-+|—|#n/a|#\w+[!?]|#div/0!)$"
_PLAINLY_MISSING = pa.array(["", "NA"], pa.large_string())
_CURRENCIES = (
    "USD|EUR|GBP|JPY|CHF|CAD|AUD|NZD|CNY|RMB|INR|SEK|NOK|DKK|PLN|CZK|BRL|MXN|ZAR|SGD|HKD|KRW|(US|[ACR])?\\$|[€£¥₹]"
)
_MEASURES = "[kmμ]?g|[kcm]?m[23]?|[mc]l|lbs?|oz|ft|mi|min|ms|km/h|mph|°[CF]?|[kMGT]B|kWh?|kcal|%|zł|kr"
_KNOWN = f"{_CURRENCIES}|{_MEASURES}"
# A word after a space is a unit too, as in 3 years or 5 mg/dL, unless it is a name, as in 3 Broadway.
_UNIT = rf"^([-+]?)(?:{_CURRENCIES}) ?| ?(?:{_KNOWN})$| (?:(?i:{_MEASURES})|\p{{Ll}}\pL{{0,9}}(?:/\pL{{1,3}})?)$"


def spelling(decimal: str) -> str:
    """The pattern of a number with this decimal mark."""
    mark, thousands = (r"\.", "[, '’]") if decimal == "." else (",", "[. '’]")
    whole = rf"(\d+|[1-9]\d{{0,2}}({thousands}\d{{3}})+)"
    return rf"(?i)^[+-]?(({whole}({mark}\d*)?|{mark}\d+)(e[+-]?\d+)?|inf|infinity)$"


def try_numbers(table: Table, column: str) -> tuple[np.ndarray, np.ndarray]:
    """The column's numbers, NaN where there is none, and which cells hold other text."""
    cells = table.columns[column]
    if cells.type in (pa.float64(), pa.float32()):  # without a copy
        return cells.to_numpy(zero_copy_only=False), np.zeros(len(table), dtype=bool)
    numeric = pa.types.is_integer(cells.type) or pa.types.is_floating(cells.type)
    if numeric or not (table.decimal == "," or table.has_decimal_commas):
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _floats(cells), np.zeros(len(table), dtype=bool)
        with suppress(pa.ArrowInvalid, pa.ArrowNotImplementedError):
            return _floats(null_unless(pc.invert(pc.is_in(cells, _PLAINLY_MISSING)), cells)), np.zeros(
                len(table), dtype=bool
            )
    texts = pc.replace_substring(pc.utf8_normalize(table.text(column), "NFKC"), "−", "-")
    present = ~matches(texts, MISSING)
    texts = _without_unit(table, column, texts)
    readings = [_read(texts, decimal) for decimal in table.decimal or ".,"]
    counts = [np.count_nonzero(~np.isnan(values)) for values in readings]
    values = readings[int(np.argmax(counts))]
    if counts[1:] == counts[:1] and (table.has_decimal_commas or matches(texts, ",").any()):
        differ = (readings[0] != readings[1]) & ~np.isnan(values)
        table.refuse(differ, column, "the mark in {} may be a decimal one or not. Set decimal to '.' or ','.")
    return values, present & np.isnan(values)


def numbers(table: Table, column: str, remedy: str = "") -> np.ndarray:
    """The column's finite numbers, NaN where missing."""
    values, other = try_numbers(table, column)
    table.refuse(other, column, f"{{}} is not a number. {remedy}".rstrip())
    table.refuse(np.isinf(values), column, "{} is infinite.")
    return values


def mostly_numbers(table: Table, column: str) -> bool:
    values, other = try_numbers(table, column)
    return bool(np.count_nonzero(~np.isnan(values)) > other.sum())


def has_unit(texts: pa.Array) -> np.ndarray:
    likely = matches(texts, r"^\D{0,5}[\d.,'’ ]*\d(\D{0,11}|\D+[23])$") & matches(texts, r"[^-+\d.,'’ ]")
    # Compiling the units' pattern takes longer than reading a small column.
    return likely & matches(texts, _UNIT) if likely.any() else likely


def unit_of(table: Table, column: str) -> str | None:
    """What a column of numbers is measured in, if its first cells say so."""
    if table.columns[column].type != TEXT:
        return None
    texts = pc.utf8_normalize(table.columns[column][:1000].drop_null(), "NFKC")
    return next(iter(_units(texts.filter(has_unit(texts))).to_pylist()), None)


def _units(texts: pa.Array) -> pa.Array:
    return pc.utf8_rtrim(pc.utf8_lower(pc.replace_substring_regex(texts, r"[-+\d.,'’ ]", "")), "s")


def _without_unit(table: Table, column: str, texts: pa.Array) -> pa.Array:
    """Amounts compare only if they have one unit. Different words after numbers, as in addresses, are text."""
    if not (carries := has_unit(texts)).any():
        return texts
    units = _units(texts)
    other = carries & as_mask(pc.not_equal(units, units[carries.argmax()]))
    if not matches(units.filter(carries), f"(?i)^({_KNOWN})$").all():  # 1 bed, 2 beds and studio are categories
        other |= ~carries & ~matches(texts, rf"{MISSING}|^[-+\d.,'’ ]+$")
    elif carries.mean() > 0.5:
        problem = "{} has another unit than earlier rows. Convert them, or list it under categorical."
        table.refuse(other, column, problem)
    return texts if other.any() else pc.replace_substring_regex(texts, _UNIT, r"\1")


def _floats(cells: pa.Array) -> np.ndarray:
    return cells.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _read(texts: pa.Array, decimal: str) -> np.ndarray:
    valid = null_unless(pc.match_substring_regex(texts, spelling(decimal)), texts)
    bare = pc.replace_substring_regex(valid, "[, '’]" if decimal == "." else "[. '’]", "")
    return _floats(pc.replace_substring(bare, ",", "."))
