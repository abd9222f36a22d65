"""An estimator as one safetensors file: tensors, and JSON for the rest. Reading runs no code from it."""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save_file

from graphclust.atomic import write_whole
from graphclust.errors import InputError
from graphclust.preprocessing.stage import Estimator, fitted_state

FORMAT = 2
FORMAT_KEY = "graphclust_format"
# The JSON is stored as bytes, since safetensors limits the size of its header.
COPIED_UP_TO = 2**26
MANIFEST = "manifest"
_PLAIN = (type(None), str, int, float, list, tuple, dict, np.number, np.bool_, np.ndarray)

Tensors = dict[str, torch.Tensor]
Build = Callable[[str | None, str, dict[str, Any], dict[str, Any]], Any]  # from module, class, parameters, state


def write_model(model: Estimator, path: Path) -> None:
    """An earlier file at `path` stays whole until the new one is."""
    tensors: Tensors = {}
    tensors[MANIFEST] = _as_bytes(np.frombuffer(json.dumps(_pack(model, tensors)).encode(), np.uint8))

    def write(file: Path) -> None:
        try:
            save_file(tensors, file, {FORMAT_KEY: str(FORMAT)})
        except SafetensorError as error:  # such as a full disk
            raise OSError(f"{path} cannot be written: {error}") from None

    write_whole(path, write)


def read_model(path: Path, build: Build) -> tuple[Any, int]:
    """The file's estimator, and its format."""
    with safe_open(path, "pt") as file:
        if not 1 <= (version := int((file.metadata() or {})[FORMAT_KEY])) <= FORMAT:
            raise InputError(f"it has format {version}, and this graphclust reads formats up to {FORMAT}.")
        # Copied, since the tensors would otherwise change with the file.
        tensors = {name: file.get_tensor(name).clone() for name in file.keys()}  # noqa: SIM118
    return _unpack(json.loads(tensors[MANIFEST].numpy().tobytes()), tensors, build), version


def class_name(estimator: type) -> tuple[str | None, str]:
    """A built-in class goes without its module, which a later version may move."""
    module = estimator.__module__
    return None if module.startswith("graphclust.") else module, estimator.__name__


def _as_bytes(array: np.ndarray) -> torch.Tensor:
    """Only a table of fractions goes uncopied, since safetensors refuses two tensors that share their memory."""
    flat = np.ascontiguousarray(array).reshape(-1).view(np.uint8)
    return torch.from_numpy(
        flat
        if flat.size > COPIED_UP_TO and flat.flags.writeable and array.ndim == 2 and array.dtype.kind == "f"
        else flat.copy()
    )


def _pack(value: Any, tensors: Tensors) -> Any:
    """JSON in which each object has one key, which names its type. Bulk goes into `tensors`."""

    def stored(tensor: torch.Tensor) -> str:
        tensors[name := str(len(tensors))] = tensor
        return name

    def each(values: Any) -> list[Any]:
        return [entry if type(entry) is str else _pack(entry, tensors) for entry in values]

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
    if isinstance(value, np.random.RandomState):
        return {"random": each(value.get_state())}
    if isinstance(value, Estimator):
        return {"model": each([*class_name(type(value)), value.get_params(deep=False), fitted_state(value)])}
    raise InputError(f"A model that holds a {type(value).__name__} cannot be saved.")


def _unpack(packed: Any, tensors: Tensors, build: Build) -> Any:
    if isinstance(packed, list):
        return [_unpack(entry, tensors, build) for entry in packed]
    if not isinstance(packed, dict):
        return packed
    ((kind, content),) = packed.items()
    match kind, _unpack(content, tensors, build):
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
            return build(module, name, parameters, fitted)
        case "random", state:
            (generator := np.random.RandomState()).set_state(tuple(state))
            return generator
    raise ValueError(f"unknown entry {kind}")
