"""Loads a saved model, of any released format."""

import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

from safetensors import SafetensorError

from graphclust.errors import InputError
from graphclust.models.base import Clusterer
from graphclust.models.migration import from_format_1
from graphclust.models.registry import BUILT_IN, load_installed
from graphclust.models.storage import class_name, read_model
from graphclust.preprocessing.stage import Estimator


def load_model(path: str | os.PathLike[str], device: str | None = None) -> Clusterer:
    """Loads a model that `model.save` wrote. Nothing in the file is unpickled or run.

    Parameters
    ----------
    path : str or Path
        The file. If the model is of your own class, import that first.
    device : str
        The device to use in place of the one that it was fitted with.

    Returns
    -------
    Clusterer
        The fitted model.

    Examples
    --------
    >>> from graphclust import create_model, load_dataset, load_model
    >>> create_model("kmeans", n_clusters=10).fit(load_dataset("digits").data).save("digits.safetensors")
    >>> load_model("digits.safetensors").n_clusters_
    10
    """
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        model, version = read_model(path, _build)
        if version == 1:
            from_format_1(model)
        return model.set_params(device=device or model.device)
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not a graphclust model ({error!r}).") from None


def _build(module: str | None, name: str, parameters: dict[str, Any], state: dict[str, Any]) -> Estimator:
    """A file never decides what is imported: the class is built in, installed, or imported by the user."""
    if module is not None:
        load_installed()
    for entry in BUILT_IN.values():
        if (None, entry.class_name) == (module, name):
            import_module(entry.module)
    for found in _subclasses(Estimator):
        if class_name(found) == (module, name):
            estimator = found(**parameters)
            estimator.__dict__.update(
                {key: value for key, value in state.items() if key.endswith("_") and key[0] != "_"}
            )
            return estimator
    remedy = "this graphclust has no such model" if module is None else f"import {module} first, or list it in plugins="
    raise InputError(f"it holds a {name}; {remedy}.")


def _subclasses(parent: type[Estimator]) -> Iterator[type[Estimator]]:
    for child in reversed(parent.__subclasses__()):
        yield child
        yield from _subclasses(child)
