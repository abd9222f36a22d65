"""Digests of what a run depends on: its settings, its data and its code."""

import ast
import hashlib
import json
import sys
from collections.abc import Iterator, Mapping
from functools import cache
from importlib.util import find_spec, resolve_name
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.errors import InputError
from graphclust.experiments.definitions import MAIN, Definition
from graphclust.models.registry import BUILT_IN

DIGITS = 16
RELATIONS = ("relations", "type_weights", "directed")  # they have a digest of their own
DERIVED = ("columns", "anonymous", *RELATIONS)  # a container's attributes that its fingerprint leaves out
# The layers that compute a result. The fingerprint stands in for `datasets`.
LAYERS = ("methods", "models", "preprocessing", "nn", "losses", "metrics", "data", "ops")
COMPUTING = tuple(f"graphclust.{layer}" for layer in LAYERS)
SCORING = "graphclust.experiments.measure"


class _Source(NamedTuple):
    spec: Any  # of the module, if it was imported when its file was read. A reload makes a new one
    digest: str
    imported: frozenset[str]


_READ: dict[str, _Source] = {}


def digest(settings: Any) -> str:
    return hashlib.sha256(json.dumps(settings, sort_keys=True, default=repr).encode()).hexdigest()[:DIGITS]


def fingerprint(*values: Any) -> str:
    """A digest of the content of containers, arrays and plain values."""
    content = hashlib.sha256()
    for value in values:
        for part in _parts(value):
            content.update(part)
    return content.hexdigest()[:DIGITS]


def relations_fingerprint(data: Described) -> str:
    return fingerprint(*(getattr(data, name) for name in RELATIONS))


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
        return code_digest(model_class.__module__)
    definition = Definition(model_class)
    modules = sorted(module for module in definition.modules if _source_file(module, MAIN))
    return digest([fingerprint(*definition.parts), list(map(code_digest, modules))])


def present_digest(model_class: type) -> str:
    """`model_digest` in a process that lives through edits, such as a notebook's."""
    for cached in (code_digest, _source_file):
        cached.cache_clear()
    earlier = {module: _READ.pop(module) for module in list(_READ) if not module.startswith("graphclust.")}
    found = model_digest(model_class)
    # A module that was not imported when it was last read may have been imported by the run that followed.
    stale = {
        module: before._replace(spec=now.spec)
        for module, before in earlier.items()
        if (now := _READ.get(module)) and now.spec and before.digest != now.digest
        if before.spec is None or before.spec is now.spec
    }
    _READ.update(earlier | _READ | stale)
    for source in stale.values():  # the old code would run, and its results be stored as the new code's
        raise InputError(f"{source.spec.origin} has changed since it was imported. Reload it, or restart Python.")
    return found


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


def _read(module: str, file: Path) -> tuple[str, frozenset[str]]:
    if module not in _READ:
        _READ[module] = _Source(getattr(sys.modules.get(module), "__spec__", None), *_parse(module, file))
    return _READ[module][1:]


def _statements(node: ast.AST) -> Iterator[ast.AST]:
    """At any depth. An import is never within an expression, and those are most of a tree."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.expr):
            yield child
            yield from _statements(child)


def _parse(module: str, file: Path) -> tuple[str, frozenset[str]]:
    """A file's digest, and every name that it imports anywhere."""
    source = file.read_bytes()
    package = module if file.name == "__init__.py" else module.rpartition(".")[0]
    names: set[str] = set()
    for node in _statements(ast.parse(source)):
        if isinstance(node, ast.Import):
            names.update(alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom) and (package or not node.level):
            parent = resolve_name("." * node.level + (node.module or ""), package)
            names.update([parent, *(f"{parent}.{alias.name}" for alias in node.names)])
    # Through these a file can reach any built-in model without importing it.
    if names & {"graphclust", "graphclust.models.registry.create_model"}:
        names.update(entry.module for entry in BUILT_IN.values())
    return hashlib.sha256(source).hexdigest(), frozenset(names)
