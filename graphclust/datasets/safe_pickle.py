"""Reads the catalogue's verified pickles, allowing only arrays and plain containers in them."""

import pickle
from collections import defaultdict
from pathlib import Path
from typing import IO, Any

import numpy as np
import scipy.sparse as sp

from graphclust.errors import InputError

_ALLOWED: dict[str, Any] = {
    "numpy.dtype": np.dtype,
    "numpy.ndarray": np.ndarray,
    # NumPy moved these two, so they are taken from what it pickles today.
    "numpy.core.multiarray._reconstruct": np.empty(0).__reduce__()[0],
    "numpy.core.multiarray.scalar": np.int64(0).__reduce__()[0],
    "scipy.sparse.csr.csr_matrix": sp.csr_matrix,
    "scipy.sparse._csr.csr_matrix": sp.csr_matrix,
    "collections.defaultdict": defaultdict,
    "__builtin__.list": list,
}


class _AllowListUnpickler(pickle.Unpickler):
    def find_class(self, module: str, name: str) -> Any:
        if f"{module}.{name}" not in _ALLOWED:
            raise InputError(f"The pickle asks for {module}.{name}, which is not allowed.")
        return _ALLOWED[f"{module}.{name}"]


def read_pickle(file: Path) -> Any:
    with file.open("rb") as stream:
        return _AllowListUnpickler(stream, encoding="latin1").load()


def read_pickled_npy(stream: IO[bytes]) -> Any:
    """The one object in a `.npy` stream."""
    np.lib.format.read_magic(stream)
    np.lib.format.read_array_header_1_0(stream)
    return _AllowListUnpickler(stream, encoding="latin1").load().item()
