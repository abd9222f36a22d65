"""A user's file as a stream of bytes: local, unpacked, and small enough for memory."""

import bz2
import gzip
import lzma
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa

from graphclust.errors import InputError
from graphclust.io.tabular.table import listing, name_key
from graphclust.ops.memory import available_memory, require_memory

_UNPACK: dict[str, Callable[[Path], Any]] = {
    ".gz": gzip.open,
    ".bz2": bz2.open,
    ".xz": lzma.open,
    ".zst": lambda path: pa.input_stream(path, compression="zstd"),
}
# What the parts of a .zip, .npz or .mat file are usually called, in whole or after an underscore.
_PART_NAMES = {
    "edges": ("adj", "adj_matrix", "adjacency", "edges", "edge", "edge_index", "graph", "network", "w", "a"),
    "hyperedges": ("hyperedges", "incidence", "h"),
    "features": (
        "feat",
        "feats",
        "feature",
        "features",
        "node_attr",
        "attr",
        "attributes",
        "fea",
        "x",
        "nodes",
    ),
    "labels": ("label", "labels", "gnd", "y", "target", "class"),
}
_CHUNK = 2**24


@dataclass(frozen=True)
class Source:
    path: Path
    role: str
    part: str | None = None  # the member of an archive, or the variable of a .mat file

    @staticmethod
    def at(location: Any, role: str) -> "Source":
        """`archive.npz:name` picks a part. Otherwise the role does."""
        path, part = Path(str(location)).expanduser(), None
        whole, _, name = str(path).rpartition(":")
        if not path.exists() and Path(whole).suffix.lower() in (".zip", ".npz", ".mat"):
            path, part = Path(whole), name
        if not path.is_file():
            raise InputError(f"There is no file {location} (given as {role}).")
        if not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        source = Source(path, role, part)
        if path.suffix.lower() != ".zip":
            return source
        with source.naming_errors(), ZipFile(path) as archive:
            members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        return Source(path, role, source.pick(members))

    def __str__(self) -> str:
        return str(self.path) if self.part is None else f"{self.path}:{self.part}"

    @property
    def suffix(self) -> str:
        """That of the content, inside any compression."""
        outer = self.path.suffix.lower()
        inner = self.part if outer == ".zip" else self.path.stem if outer in _UNPACK else self.path.name
        return PurePosixPath(str(inner)).suffix.lower()

    def pick(self, parts: Iterable[str]) -> str:
        """The part that was asked for, the only one, or the only one with a usual name for the role."""
        parts = fitting = list(parts)
        if self.part is not None:
            fitting = [
                part for part in parts if self.part in (part, PurePosixPath(part).name, PurePosixPath(part).stem)
            ]
        elif len(parts) > 1:
            usual = tuple(f"_{name}" for name in _PART_NAMES.get(self.role, ()))
            fitting = [part for part in parts if f"_{name_key(PurePosixPath(part).stem)}".endswith(usual)]
        if len(fitting) != 1:
            raise InputError(
                f"{self.path} holds {listing(parts) or 'nothing'}. Name the {self.role} as {self.path}:NAME."
            )
        return fitting[0]

    @contextmanager
    def open(self) -> Iterator[IO[bytes]]:
        outer = self.path.suffix.lower()
        with self.naming_errors():
            if outer == ".zip":
                with ZipFile(self.path) as archive, archive.open(str(self.part)) as stream:
                    yield stream
            else:
                with _UNPACK[outer](self.path) if outer in _UNPACK else self.path.open("rb") as stream:
                    yield stream

    def require_memory(self, per_byte: float) -> None:
        """Refuses a file whose reading, at `per_byte` of its content, would not fit."""
        if self.path.suffix.lower() in _UNPACK:  # it may be too large even as it is
            require_memory(self.path.stat().st_size * per_byte, str(self))
        require_memory(self._size * per_byte, str(self))

    @cached_property
    def _size(self) -> int:
        """That of the content. A compressed stream does not state it, so it is counted, as far as need be."""
        outer = self.path.suffix.lower()
        if outer == ".zip":
            with ZipFile(self.path) as archive:
                return archive.getinfo(str(self.part)).file_size
        if outer not in _UNPACK:
            return self.path.stat().st_size
        size, most = 0, available_memory() / 3
        with self.open() as stream:
            while size <= most and (chunk := stream.read(_CHUNK)):
                size += len(chunk)
        return size

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Gives a library's complaint the file's name."""
        try:
            yield
        except InputError:
            raise
        except UnicodeError as error:
            raise InputError(
                f"{self} is not text in the expected encoding ({error}). "
                "Save it as UTF-8, or set encoding, say to cp1252 or utf-16."
            ) from None
        except Exception as error:
            raise InputError(
                f"{self} cannot be read: {' '.join(str(error).split()) or type(error).__name__}"
            ) from error
