"""Adds the quotes that Hydra's grammar needs, so that users write paths and names as they are."""

import re
from os.path import exists, expanduser
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Quote, QuotedString
from hydra.errors import HydraException

# Their values are text, even where they look like a number, a list or a call.
_TEXTS = re.compile(
    r"results|run|output|previous|"
    r"dataset\.(edges(\..+)?|hyperedges|features|labels|path|attributes\..+|(separator|sheet)(\..+)?)"
)
_ELEMENT = re.compile(r"""'[^']*'(?=\s*[,:\]}])|"[^"]*"|[^\s,:\[\]{}](?:[^,:\[\]{}]|:[\\/])*""")


def as_meant(override: str) -> str:
    """An override that is valid already, and that means what it says, stays as it is."""
    key, equals, value = override.partition("=")
    is_text = bool(_TEXTS.fullmatch(key.lstrip("+")))
    if not equals or not value:
        return override
    if value == "," or (is_text and "," in value and value[0] not in "'\"{" and _is_a_path(value)):
        return f"{key}={_quoted(value)}"
    # An unclosed bracket is a slip, for which Hydra's refusal is right.
    if _is_valid(value, is_text) or (not is_text and sum(map(value.count, "([{")) > sum(map(value.count, ")]}"))):
        return override
    if not is_text and value[0] + value[-1] in ("[]", "{}"):
        return f"{key}={_ELEMENT.sub(lambda found: _element(found[0].rstrip(), False), value)}"
    # A comma makes a sweep, unless a space follows it, as in prose.
    return f"{key}={','.join(_element(part, is_text) for part in re.split(',(?! )', value))}"


def _is_a_path(value: str) -> bool:
    """Whether a value with a comma is one path and no sweep: it exists, or lies in a folder that has the comma."""
    path = Path(value[:4000])
    return ", " in value or any("," in str(place) and _exists(place) for place in (path, *path.parents))


def _exists(path: Path) -> bool:
    return exists(expanduser(path))  # noqa: PTH110, PTH111  these never raise


def _element(value: str, is_text: bool) -> str:
    return value if ("," not in value or value[0] in "'\"") and _is_valid(value, is_text) else _quoted(value)


def _is_valid(value: str, is_text: bool) -> bool:
    try:
        parsed = OverridesParser.create().parse_override(f"key={value}")
    except HydraException:
        return False
    if not is_text:
        return True
    values: Any = parsed.sweep_iterator() if parsed.is_discrete_sweep() else [parsed.value()]
    return all(_keeps_its_spelling(entry, value) for entry in values)


def _keeps_its_spelling(entry: Any, value: str) -> bool:
    """2024_01 would become 202401, and 1.10 would become 1.1."""
    if isinstance(entry, dict | list):  # one value for each file
        return True
    return (
        entry is None
        or isinstance(entry, str | QuotedString)
        or (type(entry) is int and str(entry) in value.split(","))
    )


def _quoted(value: str) -> str:
    return QuotedString(value, Quote.single).with_quotes()
