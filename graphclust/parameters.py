"""Checks settings against their annotations, so that each stands once, with its range."""

import math
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, fields
from functools import cache
from inspect import formatannotation
from numbers import Integral, Real
from types import NoneType
from typing import Annotated, Any, Literal, TypeAliasType, Union, get_args, get_origin, get_type_hints

import numpy as np

from graphclust.errors import InputError, unknown


@dataclass(frozen=True)
class Range:
    description: str
    holds: Callable[[Any], bool]


Count = Annotated[int, Range("a whole number of 0 or more", lambda value: value >= 0)]
Size = Annotated[int, Range("a whole number of 1 or more", lambda value: value >= 1)]
Weight = Annotated[float, Range("a number of 0 or more", lambda value: value >= 0)]
Positive = Annotated[float, Range("a number above 0", lambda value: value > 0)]
Share = Annotated[float, Range("a number from 0 to 1", lambda value: 0 <= value <= 1)]
Rate = Annotated[float, Range("a number from 0 to below 1", lambda value: 0 <= value < 1)]
Chance = Annotated[float, Range("a number from 0.001 to 1", lambda value: 0.001 <= value <= 1)]

_PLAIN = {int: "a whole number", float: "a number", bool: "true or false", str: "text", NoneType: "None"}
_PLAIN[np.random.RandomState] = "a RandomState"


@cache
def _hints(owner: Any) -> dict[str, Any]:
    return get_type_hints(owner, include_extras=True)


def _opened(hint: Any) -> tuple[Any, Any, tuple[Any, ...]]:
    """What an annotation stands for, if it is a `type` statement's name, with its origin and arguments."""
    while isinstance(hint, TypeAliasType):
        hint = hint.__value__
    return hint, get_origin(hint), get_args(hint)


def check_parameters(settings: Any) -> None:
    """Checks the fields of a dataclass."""
    for field in fields(settings):
        check_value(field.name, getattr(settings, field.name), _hints(settings.__class__)[field.name])


def check_options(owner: Any, options: Mapping[str, Any], what: str, given: Sequence[str] = ()) -> None:
    """Checks the names and values of keyword arguments for a dataclass or function, but for those it is `given`."""
    hints = {name: hint for name, hint in _hints(owner).items() if name not in ("return", *given)}
    for name, value in options.items():
        if name not in hints:
            raise unknown(what, name, hints)
        check_value(name, value, hints[name])


def check_value(name: str, value: Any, hint: Any) -> None:
    if _fits(value, hint):
        return
    _, origin, choices = _opened(hint)
    if origin is Literal and isinstance(value, str):
        raise unknown(name, value, choices)
    raise InputError(f"{name} must be {in_words(hint)}, not {value!r}.")


def _fits(value: Any, hint: Any) -> bool:
    hint, origin, arguments = _opened(hint)
    if origin is Annotated:
        return _fits(value, arguments[0]) and all(r.holds(value) for r in arguments if isinstance(r, Range))
    if origin is Union:
        return any(_fits(value, option) for option in arguments)
    if origin is Literal:
        return isinstance(value, str | int) and value in arguments
    if origin is Sequence:
        return isinstance(value, list | tuple) and bool(value) and all(_fits(v, arguments[0]) for v in value)
    if origin is Mapping:
        return isinstance(value, Mapping) and all(_fits(v, arguments[1]) for v in value.values())
    if hint is bool or isinstance(value, bool | np.bool_):
        return hint not in _PLAIN or (hint is bool and isinstance(value, bool | np.bool_))
    if hint in (int, float):
        return isinstance(value, Integral if hint is int else Real) and math.isfinite(value)
    return hint not in _PLAIN or isinstance(value, hint)


def in_words(hint: Any) -> str:
    """The values that an annotation allows."""
    hint, origin, arguments = _opened(hint)
    if origin is Annotated:
        return next((r.description for r in arguments if isinstance(r, Range)), in_words(arguments[0]))
    if origin is Sequence and arguments:
        return f"a list, each entry {in_words(arguments[0])}"
    if origin is Mapping and arguments:
        return "a mapping" + f", each entry {in_words(arguments[1])}" * (arguments[1] is not Any)
    if origin in (Union, Literal):
        *first, last = map(in_words, arguments)
        return f"{', '.join(first)}{',' * any(' ' in words for words in first)} or {last}" if first else last
    return _PLAIN.get(hint) or formatannotation(hint)
