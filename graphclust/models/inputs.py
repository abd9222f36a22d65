"""What a network is fed: features and structure on the device, whole or as a mini-batch."""

from collections.abc import Callable, Hashable
from functools import cached_property, partial
from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphclust.nn.dropout import keep_mask
from graphclust.nn.graph_convolution import propagate
from graphclust.ops.dense import Matrix, matmul, unit_rows
from graphclust.ops.device import full_precision
from graphclust.ops.diffusion import Walk, blend, graph_walk, hypergraph_walk, neighbour_walk
from graphclust.ops.sparse import Sparse
from graphclust.ops.svd import principal_axes

WALKS = 32  # from each item, among whose ends its allies are
DENSE_ENTRIES, DENSE_WIDTH = 2**29, 256


class Inputs:
    """Items x features `x`, and `links`, which is built when a loss first asks for it."""

    def __init__(self, x: Matrix, links: Callable[[], Sparse], items: Tensor | None = None) -> None:
        self.x, self._links = x, links
        # Each row's position in the whole data.
        self.items = torch.arange(len(x), device=x.device) if items is None else items
        # Gives the features' kNN graph, if walks should also follow it, and the share of steps that do.
        self.similar: Callable[[], tuple[Sparse | None, float]] = lambda: (None, 0.0)
        self.earlier: np.ndarray | None = None  # each item's cluster in the previous model, or -1
        self._kept: dict[Hashable, Any] = {}
        self._whole: Inputs | None = None

    @property
    def whole(self) -> Any:
        """The inputs of which these are a mini-batch, or else themselves."""
        return self if self._whole is None else self._whole

    def once[T](self, key: Hashable, compute: Callable[[], T]) -> T:
        """Keeps something that depends on these inputs alone, so that later steps need not compute it."""
        if key not in self._kept:
            self._kept[key] = compute()
        return self._kept[key]

    def __len__(self) -> int:
        return len(self.x)

    @cached_property
    def links(self) -> Sparse:
        return self._links()

    @cached_property
    def dense_x(self) -> Tensor:
        """`x` filled in, or on its leading axes where that would be items x items or too large."""
        if isinstance(self.x, Tensor):
            return self.x
        if self._whole is not None:
            return self._whole.dense_x[self.items]
        if self.x.shape[1] != len(self) and len(self) * self.x.shape[1] <= DENSE_ENTRIES:
            return self.x.to_dense()
        with full_precision(self.items):
            return matmul(self.x, principal_axes(self.x, DENSE_WIDTH)[1])

    @cached_property
    def edge_index(self) -> Tensor:
        """`links` as PyG's 2 x entries: both directions of each edge, or each item with each of its hyperedges."""
        return torch.stack([self.links.rows, self.links.columns])

    @property
    def edge_weight(self) -> Tensor:
        return self.links.values

    def take(self, index: Tensor) -> Inputs:
        """The items at `index`, which is sorted, and the links among them."""

        def similar() -> tuple[Sparse | None, float]:
            links, share = self.once("similar", self.similar)
            return links and links[index].keep_columns(index), share

        batch = type(self)(self.x[index], lambda: self._links_among(index), self.items[index])
        batch.similar, batch._whole = similar, self.whole
        return batch

    def surroundings(self, x: Tensor, hops: int) -> Tensor:
        """For each item, the mean of `x` over the ends of random walks of `hops` steps."""

        def walk() -> Walk:
            links, share = self.once("similar", self.similar)
            if links is None:
                return self._structure_walk()
            return blend(self._structure_walk, lambda: neighbour_walk(links), share)

        for _ in range(hops):
            x = self.once("walk", walk)(x)
        return x

    def positives(self, view: Tensor, hops: int, share: float) -> Tensor:
        """What each item's row of `view` should resemble: its `allies` or, with a `share` of 1, its `surroundings`."""
        return self.surroundings(view, hops) if share == 1 or not hops else self.allies(hops, share) @ view

    def allies(self, hops: int, share: float) -> Sparse:
        """For each item, the mean over the `share` of the ends of its walks whose features are most like its own."""

        def chosen() -> Sparse:
            ends = torch.arange(len(self), device=self.x.device).repeat_interleave(WALKS)
            for _ in range(hops):
                ends = self._any_step(ends)
            reached = Sparse.from_table(ends.view(-1, WALKS), ends.float(), len(self))
            x = unit_rows(self.x.to_dense())
            best = reached.pattern.dots(x, x).view(-1, WALKS).topk(max(1, round(share * WALKS)), sorted=False).indices
            table = ends.view(-1, WALKS).gather(1, best)
            return Sparse.from_table(table, torch.full_like(table, 1 / best.shape[1], dtype=torch.float32), len(self))

        return self.once(("allies", hops, share), chosen)

    def sample(self, size: int) -> Inputs:
        """At most `size` items, visited by short random walks, so that most keep some neighbours."""
        starts = torch.randint(len(self), (max(1, size // 4),), device=self.x.device)
        return self.take(torch.cat([starts, self.walks(starts, 1, 3).flatten()]).unique())

    def walks(self, starts: Tensor, count: int, steps: int) -> Tensor:
        """Starts x count x steps: the items that `count` uniform random walks from each start visit after it."""
        visited = [starts.repeat_interleave(count)]
        for _ in range(steps):
            visited.append(self._random_step(visited[-1]))
        return torch.stack(visited[1:], dim=1).view(len(starts), count, steps)

    def pairs(self, count: int) -> Tensor:
        """2 x count: the ends of random walks of two steps, which may go to similar items as `surroundings` does."""
        middles = torch.randperm(max(len(self), count), device=self.x.device)[:count].repeat(2) % len(self)
        return self._any_step(middles).view(2, count)

    def _any_step(self, items: Tensor) -> Tensor:
        ends, (similar, share) = self._random_step(items), self.once("similar", self.similar)
        if similar is None:
            return ends
        moved, reached = similar.random_columns(items)
        return reached.where(moved & (torch.rand(len(ends), device=ends.device) < share), ends)

    def _links_among(self, index: Tensor) -> Sparse:
        raise NotImplementedError

    def _structure_walk(self) -> Walk:
        raise NotImplementedError

    def _random_step(self, items: Tensor) -> Tensor:
        raise NotImplementedError


class GraphInputs(Inputs):
    """`links` is the symmetric adjacency A, without self-loops."""

    @cached_property
    def looped(self) -> Sparse:
        """A + I."""
        return self.links.with_self_loops()

    @cached_property
    def normalised(self) -> Sparse:
        """Â = D^-1/2 (A + I) D^-1/2."""
        return self.looped.symmetric_normalised()

    @cached_property
    def walk(self) -> Sparse:
        """D^-1 (A + I)."""
        return self.looped.row_normalised()

    def smoothed(self, weight: Tensor, hops: int) -> Tensor:
        """Â^hops X W. Dense features are smoothed once; sparse ones would fill in."""
        if isinstance(self.x, Sparse):
            return propagate(self.normalised, self.x @ weight, hops)
        return matmul(self.once(("smoothed", hops), partial(propagate, self.normalised, self.x, hops)), weight)

    def view(self, edge_dropout: float, feature_dropout: float) -> tuple[Sparse, Matrix, Tensor]:
        """A `GCN`'s arguments for a random copy: Â without some edges, X, and a mask of its columns."""
        graph = self.looped
        kept = keep_mask(len(graph.values), edge_dropout, graph.values)
        kept.index_fill_(0, graph.pattern.offsets[1:] - 1, 1)  # the self-loops stay
        columns = keep_mask(self.x.shape[1], feature_dropout, graph.values)
        return graph.with_values(graph.values * kept).symmetric_normalised(), self.x, columns

    def _links_among(self, index: Tensor) -> Sparse:
        return self.links[index].keep_columns(index)

    def _structure_walk(self) -> Walk:
        return graph_walk(self.links)

    def _random_step(self, items: Tensor) -> Tensor:
        moved, reached = self.links.random_columns(items)
        return reached.where(moved, items)


class HypergraphInputs(Inputs):
    """`links` is items x hyperedges, and each entry holds its hyperedge's weight."""

    centred = False

    def _links_among(self, index: Tensor) -> Sparse:
        rows = self.links[index]
        return rows.keep_columns(rows.columns.unique())

    def _structure_walk(self) -> Walk:
        return hypergraph_walk(self.links)

    def _random_step(self, items: Tensor) -> Tensor:
        moved, hyperedges = self.links.random_columns(items)
        return self.links.T.random_columns(hyperedges)[1].where(moved, items)


class CentredHypergraphInputs(HypergraphInputs):
    """Hyperedge i is made of item i, its centre, and the items around it."""

    centred = True

    def _links_among(self, index: Tensor) -> Sparse:
        return self.links[index].keep_columns(index)
