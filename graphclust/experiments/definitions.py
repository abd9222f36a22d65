"""What a class in a notebook or a script is made of, since no file stands for it alone."""

import dis
import re
from collections.abc import Iterator, Mapping
from functools import cached_property, partial
from types import CodeType, FunctionType, ModuleType
from typing import Any

MAIN = "__main__"


class Definition:
    """`parts` change with the class's code and with all that it names in `__main__`. `modules` hold the rest."""

    def __init__(self, defined: type) -> None:
        self.modules: set[str] = set()
        self._seen: dict[int, Any] = {}
        self.parts = list(self._of(defined))

    def _of(self, value: Any) -> Iterator[Any]:
        if isinstance(value, ModuleType):
            self.modules.add(value.__name__)
            yield value.__name__
        elif isinstance(value, type | FunctionType):
            yield value.__module__, value.__qualname__
            if value.__module__ != MAIN:
                self.modules.add(value.__module__)
                # A decorator from elsewhere may hide a function from here.
                yield from self._of(getattr(value, "__wrapped__", None))
            elif self._is_new(value):
                yield from self._of(_of_class(value) if isinstance(value, type) else _of_function(value))
        elif isinstance(value, CodeType):
            self.modules.update(_imported(value))
            yield from self._of([value.co_code, value.co_consts, value.co_names])
        elif isinstance(value, Mapping | list | tuple | set | frozenset):
            entries = value.items() if isinstance(value, Mapping) else value
            for entry in sorted(entries, key=repr) if isinstance(value, set | frozenset) else entries:
                yield from self._of(entry)
        elif isinstance(value, staticmethod | classmethod | property | cached_property | partial):
            yield from self._of(
                [getattr(value, name, None) for name in ("__func__", "fget", "func", "args", "keywords")]
            )
        elif value is None or isinstance(value, int | float | str | bytes) or hasattr(value, "__array__"):
            yield value.detach().float().cpu() if hasattr(value, "detach") else value
        elif self._is_new(value):
            # A library's object says what it is in its repr, and a torch module holds its weights besides.
            own, weights = type(value).__module__ == MAIN, getattr(value, "state_dict", dict)
            state = getattr(value, "__dict__", None) if own else re.sub("0x[0-9a-fA-F]+", "", repr(value))
            yield from self._of([type(value), state, weights()])

    def _is_new(self, value: Any) -> bool:
        if is_new := id(value) not in self._seen:
            self._seen[id(value)] = value  # which keeps its id from being used again
        return is_new


def _of_class(defined: type) -> list[Any]:
    members = vars(defined).items()
    return [defined.__bases__, {k: v for k, v in members if isinstance(v, FunctionType) or not k.startswith("__")}]


def _of_function(function: FunctionType) -> list[Any]:
    used = {name: function.__globals__.get(name) for name in _globals_of(function.__code__)}
    enclosed = [cell.cell_contents for cell in function.__closure__ or ()]
    return [function.__code__, function.__defaults__, function.__kwdefaults__, enclosed, used]


def _imported(code: CodeType) -> Iterator[str]:
    """The modules that a function imports itself, and all names that may be modules within them."""
    parent = ""
    for step in dis.get_instructions(code):
        if step.opname == "IMPORT_NAME" and (parent := step.argval):
            yield parent
        elif step.opname == "IMPORT_FROM" and parent:
            yield f"{parent}.{step.argval}"


def _globals_of(code: CodeType) -> Iterator[str]:
    yield from (step.argval for step in dis.get_instructions(code) if step.opname == "LOAD_GLOBAL")
    for inner in code.co_consts:
        if isinstance(inner, CodeType):
            yield from _globals_of(inner)
