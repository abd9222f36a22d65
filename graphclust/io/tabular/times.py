"""Dates and times as the attributes that recur: month, weekday and hour."""

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from graphclust.io.tabular.numbers import MISSING
from graphclust.io.tabular.table import Table, matches

_YEAR_LAST = r"\d\d?/\d\d?/\d\d(?:\d\d)?|\d\d?[-.]\d\d?[-.]\d{4}"
_MONTH = r"(?:jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*"
_DATE = rf"\d{{4}}[-/.]\d\d?[-/.]\d\d?|{_YEAR_LAST}|\d\d?[ -]{_MONTH}[ -]\d{{2,4}}|{_MONTH} \d\d?,? \d{{4}}"
_CLOCK = r"(?P<hour>[01]?\d|2[0-3]):\d\d[\d:.]* ?(?P<half>[ap]m)? ?(?:z|utc|[+-][\d:]+)?"
TIME = rf"(?i)^(?P<date>{_DATE})?[t ,]*(?:{_CLOCK})?$"
_REMEDY = "Write dates as 2024-12-31, or list the column under categorical or ignore."


def is_day_first(table: Table, column: str, assumed: bool | None = None) -> bool | None:
    """What the dates themselves show, or else what is `assumed`. None if no date leaves it open."""
    texts, above_12 = table.text(column), r"(1[3-9]|[23]\d)"
    year_last = matches(texts, f"^({_YEAR_LAST})")
    day_first = year_last & matches(texts, rf"^({above_12}|\d\d?\.)")
    month_first = year_last & matches(texts, rf"^\d\d?[-/]{above_12}")
    table.refuse(month_first & day_first.any(), column, f"{{}} has the month first, unlike others. {_REMEDY}")
    if day_first.any() or month_first.any():
        return bool(day_first.any())
    table.refuse(year_last & (assumed is None), column, f"{{}} may have the day or the month first. {_REMEDY}")
    return assumed


def parts_of_times(table: Table, column: str, day_first: bool | None) -> tuple[np.ndarray, pa.Array]:
    """The row of each part, and its text. Times count as they are written, whatever their zone."""
    texts, day_first = table.text(column), is_day_first(table, column, day_first)
    found = pc.extract_regex(texts, TIME)
    date, hour, half = (part.fill_null("").to_pandas() for part in found.flatten())
    codes, spellings = pd.factorize(date)
    # pandas would swap the day and month even after a leading year.
    days = pd.Series(
        [
            pd.to_datetime(text, dayfirst=bool(day_first) and not text[:4].isdigit(), errors="coerce")
            for text in spellings
        ],
        dtype="datetime64[s]",
    )
    months, weekdays = (pd.Series(part.to_numpy()[codes]) for part in (days.dt.strftime("%Y-%m"), days.dt.day_name()))
    unread = (months.isna() & ((date != "") | (hour == ""))).to_numpy() & ~matches(texts, MISSING)
    table.refuse(unread, column, f"{{}} is not a time. {_REMEDY}")
    hours, half = hour[hour != ""].astype(int), half[hour != ""].str.lower()
    hours = hours.where(half == "", hours % 12 + 12 * (half == "pm"))
    parts = pd.concat([months.dropna(), weekdays.dropna(), "hour " + hours.astype(str).str.zfill(2)])
    return parts.index.to_numpy(), pa.array(parts.to_numpy(dtype=object), pa.large_string())
