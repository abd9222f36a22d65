"""Digests of what a run depends on: its settings, its data and its code."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.experiments.definitions import MAIN, Definition
from graphclust.models.registry import BUILT_IN

DIGITS = 16
DERIVED = ("columns", "anonymous")  # a container's attributes that follow from how its others were read
# The layers that compute a result. The fingerprint stands in for `datasets`.
LAYERS = ("methods", "models", "preprocessing", "nn", "losses", "metrics", "data", "ops")
COMPUTING = tuple(f"graphclust.{layer}" for layer in LAYERS)
SCORING = "graphclust.experiments.measure"


def digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=repr).encode()).hexdigest()[:DIGITS]


def fingerprint(*values: Any) -> str:
    """A digest of the content of containers, arrays and plain values."""
    content = hashlib.sha256()
    for value in values:
        for part in _parts(value):
            content.update(part)
    return content.hexdigest()[:DIGITS]


def _parts(value: Any) -> Iterator[Any]:
    if sp.issparse(value):
        matrix = value.tocsr()
        value = {"shape": value.shape, "rows": matrix.indptr, "columns": matrix.indices, "data": matrix.data}
    if hasattr(value, "__array__"):
        array = np.ascontiguousarray(value)
        yield f"{array.dtype}{array.shape}".encode()
        yield repr(array.tolist()).encode() if array.dtype.hasobject else array.reshape(-1).view(np.uint8)
    elif isinstance(value, Mapping | Described):
        # Stored runs hold these digests, so what they cover, and in which order, is part of the format.
        members = value if isinstance(value, Mapping) else {k: v for k, v in vars(value).items() if k not in DERIVED}
        for name, member in members.items():
            yield repr(name).encode()
            yield from _parts(member)
    else:
        yield repr(value).encode()


def model_digest(model_class: type) -> str:
    """A digest of the code that a model's results depend on, wherever its class is defined."""
    if model_class.__module__ != MAIN:
        return _digest_as_imported(model_class)
    definition = Definition(model_class)
    modules = sorted(module for module in definition.modules if _source_file(module, MAIN))
    return digest([fingerprint(*definition.parts), list(map(code_digest, modules))])


@cache
def _digest_as_imported(model_class: type) -> str:
    """A class that is new to this process may come from a module that was edited and reloaded."""
    if not model_class.__module__.startswith("graphclust."):
        code_digest.cache_clear()
        _read.cache_clear()
    return code_digest(model_class.__module__)


@cache
def code_digest(model_module: str) -> str:
    """A digest of the model's file, the scoring, and all that they import from graphclust or a user's files.

    So editing one method leaves the stored runs of the others valid.
    """
    own_package = model_module.partition(".")[0]
    waiting, sources = [model_module, SCORING], {}
    seen = set(waiting)
    while waiting:
        module = waiting.pop()
        if (file := _source_file(module, own_package)) is None:
            continue
        sources[module], imported = _read(module, file)
        waiting += imported - seen
        seen |= imported
    return digest(sources)


@cache
def _source_file(module: str, own_package: str) -> Path | None:
    """The module's file, found without importing it. None for a library, or what is no module."""
    package, *inner = module.split(".")
    if package == "graphclust" and not (module == SCORING or ".".join([package, *inner[:1]]) in COMPUTING):
        return None
    spec = None if package in sys.stdlib_module_names or package == "__main__" else find_spec(package)
    if spec is None:
        return None
    for root in spec.submodule_search_locations or [str(spec.origin).removesuffix(".py")]:
        if "site-packages" in Path(root).parts and package not in ("graphclust", own_package):
            continue
        path = Path(root, *inner)
        for file in (path / "__init__.py", path.with_name(f"{path.name}.py")):
            if file.is_file():
                return file
    return None


@cache
def _read(module: str, file: Path) -> tuple[str, frozenset[str]]:
    """A file's digest, and every name that it imports anywhere."""
    source = file.read_bytes()
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names: set[str] = set()
    for node in ast.walk(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names.update([parent, *(f"{parent}.{alias.name}" for alias in node.names)])
    # Through these a file can reach any built-in model without importing it.
    if names & {"graphclust", "graphclust.models.registry.create_model"}:
        names.update(entry.module for entry in BUILT_IN.values())
    return hashlib.sha256(source).hexdigest(), frozenset(names)
