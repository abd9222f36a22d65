"""Files of arrays: .npy, .npz, .mat and Matrix Market. Sizes are read first, and pickles never."""

import math
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import scipy.io
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.readers.source import Source
from graphclust.ops.memory import require_memory

BYTES_PER_ENTRY = 24  # the file's numbers, and the checked copies of them
BYTES_PER_ROW = 100  # of a sparse matrix, whose rows cost an id each even when they are empty
_CSR_PARTS = ("data", "indices", "indptr", "shape")


def read_npy(source: Source) -> np.ndarray:
    with source.open() as stream:
        _check_npy(stream, str(source))
    with source.open() as stream:
        return np.lib.format.read_array(stream, allow_pickle=False)


def read_npz(source: Source) -> Any:
    """A SciPy sparse file, or the array or CSR parts (adj_data, adj_indices, ...) that fit the role."""
    with source.open() as stream, ZipFile(stream) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]

        def read(name: str) -> np.ndarray:
            _check_npy(archive.open(f"{name}.npy"), f"{source.path}:{name}")
            return np.lib.format.read_array(archive.open(f"{name}.npy"), allow_pickle=False)

        if {"format", "shape", "data"} <= set(names):
            _check_sparse(source, read("shape"), archive.getinfo("data.npy").file_size // 4)
            stream.seek(0)
            return _whole(sp.load_npz(stream))
        split = [name.removesuffix("_indptr") for name in names if name.endswith("_indptr")]
        name = source.pick(split + [name for name in names if name.rpartition("_")[0] not in split])
        if name not in split:
            return read(name)
        *parts, shape = (read(f"{name}_{part}") for part in _CSR_PARTS)
        _check_sparse(source, shape, len(parts[0]))
        return _whole(sp.csr_array(tuple(parts), shape=tuple(shape)))


def read_mat(source: Source) -> Any:
    source.require_memory(4)
    with source.open() as stream:
        if scipy.io.matlab.matfile_version(stream)[0] > 1:
            raise InputError(f"{source} is a MATLAB 7.3 file. Save it with the option -v7.")
        variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(stream)}
        name = source.pick(variables)
        shape, kind = variables[name]
        _check_sparse(source, shape, 0 if kind in ("sparse", "logical") else math.prod(shape))
        return _whole(scipy.io.loadmat(stream, variable_names=[name], spmatrix=False)[name])


def read_matrix_market(source: Source) -> Any:
    with source.open() as stream:
        rows, columns, entries, *_ = scipy.io.mminfo(stream)
    _check_sparse(source, (rows, columns), entries)
    with source.open() as stream:
        return scipy.io.mmread(stream, spmatrix=False)


def _check_npy(stream: IO[bytes], name: str) -> None:
    first = np.lib.format.read_magic(stream) == (1, 0)
    shape, _, dtype = (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(stream)
    if dtype.hasobject:
        raise InputError(f"{name} holds pickled objects, which are never loaded. Save plain numbers or text.")
    require_memory(math.prod(shape) * max(BYTES_PER_ENTRY, 2 * dtype.itemsize), f"{name}, of shape {shape},")


def _check_sparse(source: Source, shape: Any, entries: int) -> None:
    shape = tuple(map(int, shape))
    require_memory(sum(shape) * BYTES_PER_ROW + entries * BYTES_PER_ENTRY, f"{source}, of shape {shape},")


def _whole(matrix: Any) -> Any:
    """SciPy does not check a file's indices until asked, and would crash on wrong ones."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix
