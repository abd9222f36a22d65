"""The options that `files` and `table` share."""

from collections.abc import Mapping
from dataclasses import dataclass, fields
from typing import Any, Literal

from graphclust.errors import InputError, unknown
from graphclust.parameters import Count, Weight

Mark = Literal[".", ","]


def as_list(value: Any) -> list[Any]:
    return [] if value is None else list(value) if isinstance(value, list | tuple) else [value]


@dataclass(frozen=True)
class Dialect:
    """How one file is written. None leaves it to the reader."""

    header: bool | None
    skip: int | None
    separator: str | None
    decimal: str | None
    encoding: str | None
    quotes: bool | None
    sheet: Any
    transpose: bool | None
    drawing: bool


@dataclass(frozen=True, kw_only=True)
class TableOptions:
    """A column is given by its name, or by its position from 0."""

    id: Any = None  # false: the row number is the id
    label: Any = None  # false: no column holds labels
    display: Any = None  # the column that names items in a report
    ignore: Any = None
    categorical: Any = None
    text: Any = None
    multi_valued: Any = None
    column_weights: Mapping[Any, Weight] | None = None
    scale: bool | None = None
    text_encoder: str | bool | None = None  # a sentence-transformers model's name or folder; true for the default
    like: Any = None  # a fitted model, whose encoding of the columns is used
    drawing: bool = False  # true: a graph's positions, sizes and colours are features
    # Each of these is one value for all files, or a mapping from a file's role to its own.
    header: bool | Mapping[str, bool | None] | None = None
    skip: Count | Mapping[str, Count | None] | None = None
    separator: Any = None
    decimal: Mark | Mapping[str, Mark | None] | None = None
    encoding: Any = None
    quotes: bool | Mapping[str, bool | None] | None = None
    sheet: Any = None
    transpose: bool | Mapping[str, bool | None] | None = None  # one value is for the first of `roles` alone

    def roles(self) -> list[str]:
        """The roles that files may have, with those that are given first."""
        raise NotImplementedError

    def dialect(self, role: str) -> Dialect:
        given = {field.name: getattr(self, field.name) for field in fields(Dialect)}
        for name, value in given.items():
            if isinstance(value, Mapping):
                for other in value.keys() - self.roles():
                    raise unknown(f"file in {name}", other, self.roles())
                given[name] = value.get(role)
            elif name == "transpose" and role != self.roles()[0]:
                given[name] = None
        separator = given["separator"] = {"tab": "\t", "\\t": "\t", "space": " "}.get(
            str(given["separator"]), given["separator"]
        )
        if separator is not None and not (isinstance(separator, str) and len(separator) == 1):
            raise InputError(f"separator must be one character, tab or space, not {separator!r}.")
        return Dialect(**given)

    def named_kinds(self) -> list[tuple[Any, str]]:
        """Each column that the user gave a kind."""
        kinds = {
            "category": self.categorical,
            "words": self.text,
            "tags": self.multi_valued,
            "ignore": self.ignore,
        }
        return [(column, kind) for kind, columns in kinds.items() for column in as_list(columns)]

    def schema(self) -> dict[str, Any]:
        if self.like is not None and not hasattr(self.like, "schema_"):
            raise InputError("like must be a fitted model.")
        return {"plan": None} if self.like is None else self.like.schema_
