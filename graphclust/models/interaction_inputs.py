"""What CIAH is fed."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphclust.models.inputs import HypergraphInputs
from graphclust.ops.sparse import Sparse


@dataclass(frozen=True)
class ObjectType:
    incidence: Sparse  # interactions x these objects
    own: Sparse  # these objects x attributes


class InteractionInputs(HypergraphInputs):
    """`x` is interactions x attributes, the objects' included, and `links` is interactions x objects."""

    x: Sparse
    # Only the whole data has these.
    names: np.ndarray
    n_types: int
    start: Callable[[], Any] | None = None  # gives the embedding to start from

    def __init__(
        self,
        x: Sparse,
        links: Sparse,
        context: Callable[[], Sparse],
        of_objects: Sparse,
        object_types: Tensor,
        attributes: Tensor | None = None,
        items: Tensor | None = None,
    ) -> None:
        super().__init__(x, lambda: links, items)
        self._context, self.of_objects, self.object_types = context, of_objects, object_types
        self.attributes = attributes  # each column's place in the whole vocabulary; None if they are all here

    @cached_property
    def context(self) -> Sparse:
        """The part of `x` that is the interactions' own. Only layers after the first need it."""
        return self._context()

    @cached_property
    def types(self) -> dict[int, ObjectType]:
        """The object types that take part in these interactions, by number."""
        taking_part = self.links.columns.unique()
        kinds = self.object_types[taking_part]
        chosen = {kind: taking_part[kinds == kind] for kind in kinds.unique().tolist()}
        return {kind: ObjectType(self.links.keep_columns(at), self.of_objects[at]) for kind, at in chosen.items()}

    def take(self, index: Tensor) -> InteractionInputs:
        """These interactions, with only the objects and attributes that they use."""
        x, links = self.x[index], self.links[index]
        used, objects = x.columns.unique(), links.columns.unique()
        return InteractionInputs(
            x.keep_columns(used),
            links.keep_columns(objects),
            lambda: self.context[index].keep_columns(used),
            self.of_objects[objects].keep_columns(used),
            self.object_types[objects],
            used if self.attributes is None else self.attributes[used],
            self.items[index],
        )

    def rows_of(self, table: Tensor) -> Tensor:
        """The rows of a vocabulary-wide table that these interactions use."""
        return table if self.attributes is None else table.index_select(0, self.attributes)


def first_few(members: Sparse, limit: int | None) -> Sparse:
    """`members` with at most `limit` entries of each row left non-zero, picked in a fixed random order."""
    if limit is None:
        return members
    noise = torch.rand(len(members.values), generator=torch.Generator().manual_seed(0), dtype=torch.float64)
    rank = (members.rows + noise.to(members.device)).argsort().argsort() - members.pattern.offsets[members.rows]
    return members.with_values(members.values * (rank < limit))
