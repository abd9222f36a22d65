"""A fitted model as one safetensors file: tensors, and JSON for the rest. Loading runs no code from it."""

import json
import os
from collections.abc import Iterator
from importlib import import_module
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from sklearn.utils.validation import check_is_fitted

from graphclust.atomic import write_whole
from graphclust.errors import InputError
from graphclust.models.base import Clusterer
from graphclust.models.registry import BUILT_IN

FORMAT = 1
FORMAT_KEY = "graphclust_format"
# The JSON is stored as bytes, since safetensors limits the size of its header.
MANIFEST = "manifest"

Tensors = dict[str, torch.Tensor]


def save_model(model: Clusterer, path: str | os.PathLike[str]) -> None:
    """An earlier file at `path` stays whole until the new one is."""
    check_is_fitted(model, "labels_")
    tensors: Tensors = {}
    tensors[MANIFEST] = _as_bytes(np.frombuffer(json.dumps(_pack(model, tensors)).encode(), np.uint8))
    write_whole(Path(path).expanduser(), save(tensors, {FORMAT_KEY: str(FORMAT)}))


def load_model(path: str | os.PathLike[str], device: str | None = None) -> Clusterer:
    """The model that `model.save` wrote. `device` replaces the one that it was fitted with."""
    path = Path(path).expanduser()
    if not path.is_file():
        raise InputError(f"There is no model file {path}.")
    try:
        with safe_open(path, "pt") as file:
            version = (file.metadata() or {})[FORMAT_KEY]
            if version != str(FORMAT):
                raise InputError(f"it has format {version}, and this graphclust reads format {FORMAT}.")
            # Copied, since the tensors would otherwise change with the file.
            tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
        model = _unpack(json.loads(tensors[MANIFEST].numpy().tobytes()), tensors)
        return model.set_params(device=device or model.device)
    except InputError as error:
        raise InputError(f"{path} cannot be loaded: {error}") from None
    except (SafetensorError, LookupError, TypeError, ValueError, AttributeError) as error:
        raise InputError(f"{path} is damaged, or is not a graphclust model ({error!r}).") from None


def _as_bytes(array: np.ndarray) -> torch.Tensor:
    return torch.from_numpy(np.ascontiguousarray(array).reshape(-1).view(np.uint8).copy())


def _is_fitted(name: str) -> bool:
    return name.endswith("_") and not name.startswith("_")


def _pack(value: Any, tensors: Tensors) -> Any:
    """JSON in which each object has one key, which names its type. Bulk goes into `tensors`."""

    def stored(tensor: torch.Tensor) -> str:
        tensors[name := str(len(tensors))] = tensor
        return name

    def each(values: Any) -> list[Any]:
        return [_pack(entry, tensors) for entry in values]

    value = value.item() if isinstance(value, np.generic) else value
    if value is None or isinstance(value, str | int | float):
        return value
    if isinstance(value, list):
        return each(value)
    if isinstance(value, tuple):
        return {"tuple": each(value)}
    if isinstance(value, dict):
        return {"dict": [each(value), each(value.values())]}
    if isinstance(value, torch.Tensor):
        return {"tensor": stored(value.detach().cpu().clone(memory_format=torch.contiguous_format))}
    if isinstance(value, np.ndarray) and value.dtype.hasobject:
        # Ids may be any objects, such as dates. Those come back as their text.
        plain = (v if isinstance(v, _PLAIN) else str(v) for v in value.ravel().tolist())
        return {"objects": [each(plain), value.shape]}
    if isinstance(value, np.ndarray):
        return {"array": [stored(_as_bytes(value)), value.dtype.str, value.shape]}
    if sp.issparse(value):
        rows = value.tocsr()
        parts = each([rows.data, rows.indices, rows.indptr])
        return {"sparse": [parts, value.shape, value.format, sp.isspmatrix(value)]}
    if isinstance(value, Clusterer):
        fitted = {name: found for name, found in vars(value).items() if _is_fitted(name)}
        return {"model": each([*_class_name(type(value)), value.get_params(deep=False), fitted])}
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved.")


_PLAIN = (type(None), str, int, float, list, tuple, dict, np.number, np.bool_, np.ndarray)


def _unpack(packed: Any, tensors: Tensors) -> Any:
    if isinstance(packed, list):
        return [_unpack(entry, tensors) for entry in packed]
    if not isinstance(packed, dict):
        return packed
    ((kind, content),) = packed.items()
    match kind, _unpack(content, tensors):
        case "tuple", entries:
            return tuple(entries)
        case "dict", [keys, values]:
            return dict(zip(keys, values, strict=True))
        case "tensor", name:
            return tensors[name]
        case "objects", [entries, shape]:
            return np.fromiter(entries, dtype=object).reshape(shape)
        case "array", [name, dtype, shape]:
            return np.frombuffer(tensors[name].numpy(), dtype).reshape(shape)
        case "sparse", [parts, shape, layout, is_matrix]:
            rows = (sp.csr_matrix if is_matrix else sp.csr_array)(tuple(parts), shape=tuple(shape))
            rows.check_format()
            return rows.asformat(layout)
        case "model", [module, name, parameters, fitted]:
            model = _find_class(module, name)(**parameters)
            for attribute in filter(_is_fitted, fitted):
                setattr(model, attribute, fitted[attribute])
            return model
    raise ValueError(f"unknown entry {kind}")


def _class_name(model_class: type) -> tuple[str | None, str]:
    """A built-in class goes without its module, which a later version may move."""
    module = model_class.__module__
    return None if module.startswith("graphclust.") else module, model_class.__name__


def _subclasses(parent: type[Clusterer]) -> Iterator[type[Clusterer]]:
    for child in reversed(parent.__subclasses__()):
        yield child
        yield from _subclasses(child)


def _find_class(module: str | None, name: str) -> type[Clusterer]:
    """A file never decides what is imported: the class is built in, or the user has imported it."""
    for entry in BUILT_IN.values():
        if (None, entry.class_name) == (module, name):
            import_module(entry.module)
    for model_class in _subclasses(Clusterer):
        if _class_name(model_class) == (module, name):
            return model_class
    remedy = "this graphclust has no such model" if module is None else f"import {module} first, or list it in plugins="
    raise InputError(f"it holds a {name}; {remedy}.")
