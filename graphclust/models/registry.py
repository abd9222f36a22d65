"""Models by name. A name stands for a class and a preset of its parameters.

Importing this module and listing the names do not import torch.
"""

from __future__ import annotations

import ast
from collections.abc import Callable
from dataclasses import dataclass
from functools import cache
from importlib import import_module
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

from graphclust.errors import InputError, unknown

if TYPE_CHECKING:
    from graphclust.models.base import Clusterer

ModelClass = TypeVar("ModelClass", bound="type[Clusterer]")


@dataclass(frozen=True)
class Entry:
    summary: str
    module: str
    class_name: str


_REGISTERED: dict[str, tuple[Entry, type[Clusterer], dict[str, Any]]] = {}


def register(name: str, summary: str, **preset: Any) -> Callable[[ModelClass], ModelClass]:
    """Class decorator: makes `name` stand for the class, with `preset` in place of its defaults."""

    def add(model_class: ModelClass) -> ModelClass:
        entry = Entry(summary, model_class.__module__, model_class.__name__)
        owner = list_models().get(name, entry)
        if (owner.module, owner.class_name) != (entry.module, entry.class_name):
            raise InputError(f"The model name {name!r} is taken by {owner.module}.{owner.class_name}.")
        _REGISTERED[name] = entry, model_class, preset
        return model_class

    return add


@cache
def built_in() -> dict[str, Entry]:
    """This package's `@register` lines, read from the source so that no model need be imported."""
    entries = {}
    for file in sorted(Path(__file__).parent.glob("*.py")):
        source = file.read_text(encoding="utf-8")
        for node in ast.parse(source).body if "\n@register(" in source else ():
            if not isinstance(node, ast.ClassDef):
                continue
            for call in node.decorator_list:
                if isinstance(call, ast.Call) and ast.unparse(call.func) == "register":
                    name, summary = map(ast.literal_eval, call.args)
                    entries[name] = Entry(summary, f"{__package__}.{file.stem}", node.name)
    return entries


def list_models() -> dict[str, Entry]:
    """Every model name, built in or registered by the user."""
    return dict(sorted((built_in() | {name: found[0] for name, found in _REGISTERED.items()}).items()))


def create_model(name: str, **parameters: Any) -> Clusterer:
    """The model called `name`, with `parameters` in place of its preset's values."""
    models = list_models()
    if name not in models:
        raise unknown("model", name, models)
    if name not in _REGISTERED:
        import_module(models[name].module)
    _, model_class, preset = _REGISTERED[name]
    known = model_class._get_param_names()
    for parameter in parameters.keys() - known:
        raise unknown(f"{name} parameter", parameter, known)
    return model_class(**(preset | parameters))
