"""Operators that propagate a nodes x width signal over a hypergraph, at a cost linear in its memberships."""

from collections.abc import Callable
from functools import cached_property
from typing import Any

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.ops.farthest import FarthestPairs
from graphclust.ops.segment import segment_softmax
from graphclust.ops.sparse import Sparse, inverse

type Operator = Callable[[Tensor], Tensor]


class HypergraphOperators:
    """`incidence` is nodes x hyperedges, and each entry holds its hyperedge's weight."""

    def __init__(self, incidence: Sparse) -> None:
        self.incidence, self.members = incidence, incidence.T
        self.sizes = self.members.pattern.offsets.diff()[self.members.rows].float()  # for each entry

    @cached_property
    def farthest_pairs(self) -> FarthestPairs:
        return FarthestPairs(self.members)

    def laplacian(self, signal: Tensor, mediators: bool) -> Operator:
        """HyperGCN's Â_S (Yadati et al. 2019): the graph on each hyperedge's farthest pair in `signal`.

        The pair is joined with weight 1/|e| or, with mediators, to each other and to all other members
        with weight 1/(2|e| − 3). So an end receives the sum of the joined members but itself, and a
        mediator the sum of the ends. That needs no list of edges, and the pattern never changes.
        """
        members, ends = self.members, self.farthest_pairs(signal)
        weights = members.values / (2 * self.sizes - 3 if mediators else self.sizes)
        of_ends, to_ends = members.with_values(ends), members.with_values(weights * ends).T
        if mediators:
            others = weights * (1 - ends) * (self.sizes > 1)
            routes = [
                (to_ends, members.with_values(torch.ones_like(ends))),
                (members.with_values(others).T, of_ends),
            ]
        else:
            routes = [(to_ends, of_ends)]
        own = 1 - to_ends.row_sums()[:, None]  # the self-loop, less what an end would send to itself

        def looped(x: Tensor) -> Tensor:
            total = x * own
            for spread, gather in routes:
                total.add_(spread.pattern.times(spread.values, gather.pattern.times(gather.values, x)))
            return total

        scale = looped(torch.ones_like(own)).rsqrt()
        return lambda x: _Symmetric.apply(x, lambda x: looped(x.float() * scale).mul_(scale).to(x.dtype))

    @cached_property
    def convolution(self) -> Operator:
        """D^-1/2 H W B^-1 Hᵀ D^-1/2 (Bai, Zhang, Torr 2021). An isolated node keeps its own signal."""
        return self._convolution(torch.ones_like(self.incidence.values))

    def attention(self, signal: Tensor, vector: Tensor, centred: bool) -> Operator:
        """The convolution with H's ones replaced by a softmax over each node's hyperedges.

        The score is LeakyReLU(aᵀ[s_i ‖ s_e]), where `vector` holds a's halves as columns. s_e is the
        signal of the hyperedge's centre if it is `centred`, and otherwise its members' mean.
        """
        graph = self.incidence
        of_node, of_hyperedge = (signal @ vector).float().unbind(1)
        if not centred:
            of_hyperedge = (self.members.with_values(1 / self.sizes) @ of_hyperedge[:, None])[:, 0].float()
        scores = F.leaky_relu(of_node.index_select(0, graph.rows) + of_hyperedge.index_select(0, graph.columns), 0.2)
        return self._convolution(segment_softmax(scores, graph.pattern))

    def _convolution(self, memberships: Tensor) -> Operator:
        plain, weighted = (self.incidence.with_values(v) for v in (memberships, memberships * self.incidence.values))
        degrees = weighted.row_sums()
        isolated = degrees == 0
        scale = (degrees + isolated).rsqrt()
        spread, gather = weighted.scaled(rows=scale), plain.T.scaled(inverse(plain.T.row_sums()), scale)
        return lambda x: spread @ (gather @ x) + x * isolated[:, None]


class _Symmetric(torch.autograd.Function):
    """A symmetric linear operator is its own backward pass."""

    @staticmethod
    def forward(ctx: Any, x: Tensor, operator: Operator) -> Tensor:
        ctx.operator = operator
        return operator(x)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        return ctx.operator(grad), None
