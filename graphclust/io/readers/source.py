"""A user's file as bytes or text: local, unpacked, and small enough for memory."""

import bz2
import gzip
import json
import lzma
import re
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from io import BytesIO
from pathlib import Path, PurePosixPath
from typing import IO, Any
from zipfile import ZipFile

import pyarrow as pa

from graphclust.errors import InputError
from graphclust.io.tabular.table import listing, name_key
from graphclust.ops.memory import available_memory, require_memory

_UNPACK: dict[str, Any] = {".gz": gzip.open, ".bz2": bz2.open, ".xz": lzma.open, ".zst": pa.input_stream}
# What the parts of an archive or a workbook are usually called, in whole or after an underscore.
_PART_NAMES = {
    "edges": "adj|adj_matrix|adjacency|edges?|edge_index|links|graph|network|w|a",
    "hyperedges": "hyperedges|incidence|h",
    "features": "feats?|features?|attr|attributes|fea|x|nodes|vertices",
    "labels": "labels?|gnd|y|target|class",
}


@dataclass(frozen=True)
class Source:
    path: Path
    role: str
    part: str | None = None  # the array or sheet that was asked for
    member: str = ""  # of a .zip file

    @staticmethod
    def at(location: Any, role: str) -> Source:
        """`archive.npz:name` picks a part. Otherwise the role does."""
        path, part = Path(str(location)).expanduser(), None
        whole, _, name = str(path).rpartition(":")
        if not path.exists() and Path(whole).is_file():
            path, part = Path(whole), name
        if not path.exists():
            raise InputError(f"There is no file {location} (given as {role}).")
        if path.is_file() and not path.stat().st_size:
            raise InputError(f"{path} is empty.")
        source = Source(path, role, part)
        if path.suffix.lower() != ".zip":
            return source
        with source.naming_errors(), ZipFile(path) as archive:
            members = [name for name in archive.namelist() if not name.endswith("/") and "__MACOSX" not in name]
        if len(members) == 1 and part not in (members[0], Path(members[0]).name, Path(members[0]).stem):
            return replace(source, member=members[0])  # the part is one of that file's
        return Source(path, role, member=source.pick(members))

    def __str__(self) -> str:
        return ":".join(filter(None, [str(self.path), self.member, self.part]))

    @property
    def suffix(self) -> str:
        """That of the content, inside any compression."""
        inner = self.member or (self.path.stem if self.path.suffix.lower() in _UNPACK else self.path.name)
        return PurePosixPath(inner).suffix.lower()

    def pick(self, parts: Iterable[str]) -> str:
        """The part that was asked for, the only one, or the only one with a usual name for the role."""
        parts = fitting = list(parts)
        if self.part is not None:
            fitting = [name for name in parts if self.part in (name, PurePosixPath(name).name, Path(name).stem)]
        elif len(parts) > 1:
            usual = re.compile(f"(^|_)({_PART_NAMES.get(self.role, self.role)})$")
            fitting = [name for name in parts if usual.search(name_key(PurePosixPath(name).stem))]
        if len(fitting) != 1:
            raise InputError(f"{self.path} holds {listing(parts) or 'nothing'}. Pick one, as {self.path}:NAME.")
        return fitting[0]

    def open(self, memory_per_byte: float) -> IO[bytes]:
        """The content, which libraries may seek in. It is refused if reading it would not fit in memory."""
        require_memory(self.path.stat().st_size * memory_per_byte, str(self))
        if not (unpack := _UNPACK.get(self.path.suffix.lower())) and not self.member:
            return self.path.open("rb")
        content, most = BytesIO(), available_memory() / memory_per_byte
        with unpack(self.path) if unpack else ZipFile(self.path).open(self.member) as stream:
            while content.tell() <= most and content.write(stream.read(2**24)):
                pass
        require_memory(content.tell() * memory_per_byte, str(self))
        content.seek(0)
        return content

    def utf8(self, encoding: str | None, memory_per_byte: float) -> bytes:
        with self.open(memory_per_byte) as stream:
            content = stream.read()
        encoding = encoding or json.detect_encoding(content)  # UTF-8, or what a byte-order mark says
        if control := re.search(r"[\x00-\x06\x0e-\x19]", content[:4096].decode(encoding, "replace")):
            raise InputError(
                f"{self} is a binary file (it has {control[0]!r}), and its extension is of no format that is read."
            )
        try:
            return content if encoding == "utf-8" and content.isascii() else content.decode(encoding).encode()
        except UnicodeError as error:
            remedy = "Save it as UTF-8, or set encoding, say to cp1252."
            raise InputError(f"{self} is not text in the expected encoding ({error}). {remedy}") from None

    @contextmanager
    def naming_errors(self) -> Iterator[None]:
        """Gives a library's complaint the file's name."""
        try:
            yield
        except InputError:
            raise
        except Exception as error:
            cause = " ".join(str(error).split()) or type(error).__name__
            raise InputError(f"{self} cannot be read: {cause}") from error
