"""Checks a model's parameters against their annotations."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, fields
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Annotated, Any, Literal, Union, get_args, get_origin, get_type_hints

import numpy as np

from graphclust.errors import InputError, unknown


@dataclass(frozen=True)
class Range:
    description: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Range("a whole number from 0", lambda value: value >= 0)]
Size = Annotated[int, Range("a whole number from 1", lambda value: value >= 1)]
Weight = Annotated[float, Range("a number from 0", lambda value: value >= 0)]
Positive = Annotated[float, Range("a number above 0", lambda value: value > 0)]
Share = Annotated[float, Range("a number from 0 to 1", lambda value: 0 <= value <= 1)]
Rate = Annotated[float, Range("a number from 0 to below 1", lambda value: 0 <= value < 1)]
Chance = Annotated[float, Range("a number from 0.001 to 1", lambda value: 0.001 <= value <= 1)]

_PLAIN = {int: "a whole number", float: "a number", bool: "true or false", str: "text", NoneType: "None"}


def check_parameters(model: Any) -> None:
    hints = get_type_hints(type(model), include_extras=True)
    for field in fields(model):
        value, hint = getattr(model, field.name), hints[field.name]
        if _fits(value, hint):
            continue
        if get_origin(hint) is Literal and isinstance(value, str):
            raise unknown(field.name, value, get_args(hint))
        raise InputError(f"{field.name} must be {_describe(hint)}, not {value!r}.")


def _fits(value: Any, hint: Any) -> bool:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return _fits(value, arguments[0]) and all(r.holds(value) for r in arguments if isinstance(r, Range))
    if origin in (Union, UnionType):
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is Sequence:
        return isinstance(value, list | tuple) and bool(value) and all(_fits(v, arguments[0]) for v in value)
    if hint is bool or isinstance(value, bool | np.bool_):
        return hint not in _PLAIN or (hint is bool and isinstance(value, bool | np.bool_))
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and math.isfinite(value)
    return hint not in _PLAIN or isinstance(value, hint)


def _describe(hint: Any) -> str:
    origin, arguments = get_origin(hint), get_args(hint)
    if origin is Annotated:
        return str(arguments[1].description)
    if origin is Sequence:
        return f"a list, each entry {_describe(arguments[0])}"
    return " or ".join(map(_describe, arguments)) if arguments else _PLAIN.get(hint, repr(hint))
