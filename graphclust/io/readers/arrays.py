"""Files of arrays: .npy, .npz, .mat and Matrix Market. Sizes are read first, and pickles never."""

import math
from io import BytesIO
from typing import IO, Any
from zipfile import ZipFile

import numpy as np
import scipy.io
import scipy.sparse as sp

from graphclust.errors import InputError
from graphclust.io.readers.content import Bare
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.ops.memory import require_memory

BYTES_PER_ENTRY = 24  # the file's numbers, and the checked copies of them
MAPPED_FROM = 2**22  # entries. A smaller file is read, and may then be changed or deleted
BYTES_PER_ROW = 100  # of a sparse matrix, whose rows cost an id each even when they are empty


def read_npy(source: Source, dialect: Dialect) -> Bare:
    """A file of float32 is mapped, and not read into memory."""
    mapped = source.path.suffix.lower() == ".npy"
    with source.open(0 if mapped else 2) as stream:
        return Bare.of(_array(stream, source, mapped), str(source))


def read_npz(source: Source, dialect: Dialect) -> Bare:
    """A SciPy sparse file, or the array or CSR parts (adj_data, adj_indices, ...) that fit the role."""
    with source.open(2) as stream, ZipFile(stream) as archive:
        names = [name.removesuffix(".npy") for name in archive.namelist()]

        def read(name: str) -> np.ndarray:
            return _array(archive.open(f"{name}.npy"), source)

        if {"format", "shape", "data"} <= set(names):
            check_size(source, read("shape"), archive.getinfo("data.npy").file_size // 4)
            stream.seek(0)
            return Bare.of(whole(sp.load_npz(stream)), str(source))
        split = [name.removesuffix("_indptr") for name in names if name.endswith("_indptr")]
        name = source.pick(split + [name for name in names if name.rpartition("_")[0] not in split])
        if name not in split:
            return Bare.of(read(name), str(source))
        *parts, shape = (read(f"{name}_{part}") for part in ("data", "indices", "indptr", "shape"))
        check_size(source, shape, len(parts[0]))
        return Bare.of(whole(sp.csr_array(tuple(parts), shape=tuple(shape))), str(source))


def read_mat(source: Source, dialect: Dialect) -> Bare:
    with source.open(4) as stream:
        if scipy.io.matlab.matfile_version(stream)[0] > 1:
            raise InputError(f"{source} is a MATLAB 7.3 file. Save it with the option -v7.")
        variables = {name: (shape, kind) for name, shape, kind in scipy.io.whosmat(stream)}
        name = "Problem" if "Problem" in variables else source.pick(variables)  # SuiteSparse's one struct
        shape, kind = variables[name]
        check_size(source, shape, 0 if kind in ("sparse", "logical") else math.prod(shape))
        matrix = scipy.io.loadmat(stream, variable_names=[name], spmatrix=False)[name]
    if name == "Problem":
        matrix = matrix[source.pick(matrix.dtype.names) if source.part else "A"].item()
    return Bare.of(whole(matrix), str(source))


def read_matrix_market(source: Source) -> Bare:
    with source.open(4) as stream:
        content = stream.read()  # given an open file, SciPy's mminfo aborts the interpreter
    rows, columns, entries, *_ = scipy.io.mminfo(BytesIO(content))
    check_size(source, (rows, columns), entries)
    return Bare.of(scipy.io.mmread(BytesIO(content), spmatrix=False), str(source))


def _array(stream: IO[bytes], source: Source, mapped: bool = False) -> np.ndarray:
    first = np.lib.format.read_magic(stream) == (1, 0)
    shape, by_column, dtype = (np.lib.format.read_array_header_1_0 if first else np.lib.format.read_array_header_2_0)(
        stream
    )
    if dtype.hasobject:
        raise InputError(f"{source} holds pickled objects, which are never loaded. Save plain numbers or text.")
    if mapped and dtype == np.float32 and not by_column and math.prod(shape) > MAPPED_FROM:
        return np.load(source.path, mmap_mode="r")
    require_memory(math.prod(shape) * max(BYTES_PER_ENTRY, 2 * dtype.itemsize), f"{source}, of shape {shape},")
    stream.seek(0)
    return np.lib.format.read_array(stream, allow_pickle=False)


def check_size(source: Source, shape: Any, entries: int) -> None:
    shape = tuple(map(int, shape))
    rows = 0 if entries == math.prod(shape) else sum(shape)
    require_memory(rows * BYTES_PER_ROW + entries * BYTES_PER_ENTRY, f"{source}, of shape {shape},")


def whole(matrix: Any) -> Any:
    """SciPy does not check a file's indices until asked, and would crash on wrong ones."""
    if hasattr(matrix, "check_format"):
        matrix.check_format()
    return matrix
