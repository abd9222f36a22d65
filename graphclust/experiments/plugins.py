"""Imports the files in which users register their own models."""

import sys
from collections.abc import Iterable
from importlib import import_module, invalidate_caches
from pathlib import Path

from graphclust.errors import InputError


def load_plugins(plugins: Iterable[str]) -> None:
    """Each plugin is a `.py` file, or a module that is installed or lies in the current folder."""
    for plugin in plugins:
        file = Path(plugin).expanduser().resolve() if plugin.endswith(".py") else None
        if file and not file.is_file():
            raise InputError(f"There is no plugin file {file}.")
        folder = str(file.parent if file else Path.cwd())
        if folder not in sys.path:
            sys.path.append(folder)
            invalidate_caches()
        try:
            module = import_module(file.stem if file else plugin)
        except Exception as error:
            raise InputError(f"Could not import plugin {plugin}: {type(error).__name__}: {error}") from error
        if file and Path(module.__file__ or "").resolve() != file:
            raise InputError(f"Rename {file}: the module name {file.stem!r} is taken by {module.__file__}.")
