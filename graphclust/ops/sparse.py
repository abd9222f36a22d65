"""Sparse matrices with fast, differentiable products on any device."""

import math
import warnings
from functools import cached_property, partial
from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.ops.device import block_rows, compute_dtype, full_precision

LONG_ROW = 48
# A weighted embedding bag is a CSR product, and runs about three times as fast as torch.sparse.mm.
_bag = partial(F.embedding_bag, mode="sum", include_last_offset=True)


def offsets_of(counts: Tensor) -> Tensor:
    return F.pad(counts.cumsum(0), (1, 0))


class Pattern:
    """The positions of a CSR matrix's entries. Matrices that differ only in values share one."""

    def __init__(self, offsets: Tensor, columns: Tensor, n_columns: int) -> None:
        self.offsets, self.columns = offsets, columns
        self.shape = (len(offsets) - 1, n_columns)

    @staticmethod
    def sorting(rows: Tensor, columns: Tensor, shape: tuple[int, int]) -> tuple[Pattern, Tensor]:
        """The pattern of unordered entries, and the order that it keeps them in."""
        rows, order = rows.long().sort(stable=True)
        offsets = torch.searchsorted(rows, torch.arange(shape[0] + 1, device=rows.device))
        return Pattern(offsets, columns[order], shape[1]), order

    @cached_property
    def rows(self) -> Tensor:
        return torch.repeat_interleave(self.offsets.diff().long(), output_size=len(self.columns))

    @cached_property
    def transposed(self) -> tuple[Pattern, Tensor]:
        return Pattern.sorting(self.columns, self.rows, (self.shape[1], self.shape[0]))

    @cached_property
    def _runs(self) -> tuple[Tensor, Pattern] | None:
        """Long rows cut into runs: the runs' offsets, and which runs make up each row. None if no row is long."""
        lengths = self.offsets.diff()
        longest = int(lengths.max()) if len(lengths) else 0
        if longest <= LONG_ROW:
            return None
        size = max(LONG_ROW // 2, math.isqrt(longest))
        firsts = offsets_of((lengths + size - 1) // size)
        runs = Pattern(firsts, torch.arange(int(firsts[-1]), device=firsts.device), int(firsts[-1]))
        starts = self.offsets[runs.rows] + (runs.columns - firsts[runs.rows]) * size
        return torch.cat([starts, self.offsets[-1:]]), runs

    def times(self, values: Tensor, dense: Tensor) -> Tensor:
        dense, weights = dense.detach().contiguous(), values.detach().to(dense.dtype)
        # A GPU gives each row one thread per column, so the whole product would wait for a hub.
        if dense.is_cpu or self._runs is None:
            return _bag(self.columns, dense, self.offsets, per_sample_weights=weights)
        offsets, runs = self._runs
        return _bag(runs.columns, _bag(self.columns, dense, offsets, per_sample_weights=weights), runs.offsets)

    def transposed_times(self, values: Tensor, dense: Tensor) -> Tensor:
        pattern, order = self.transposed
        return pattern.times(values.index_select(0, order), dense)

    def dots(self, left: Tensor, right: Tensor) -> Tensor:
        """left[i] · right[j] for each entry (i, j), in float32. No entries x width matrix is held."""
        # torch refuses more entries than the matrix has cells, which repeated ones can give.
        if left.is_cpu and len(self.columns) <= self.shape[0] * self.shape[1]:
            with warnings.catch_warnings(action="ignore"), full_precision(left):  # torch calls CSR a beta
                blank = left.new_zeros(len(self.columns), dtype=torch.float32)
                mask = torch.sparse_csr_tensor(self.offsets, self.columns, blank, self.shape, check_invariants=False)
                sampled = torch.sparse.sampled_addmm(mask, left.detach().float(), right.detach().float().T)
            return sampled.values()
        step = block_rows(8 * left.shape[1], left.device)
        blocks = zip(self.rows.split(step), self.columns.split(step), strict=True)
        return torch.cat(
            [left.detach().index_select(0, i).mul_(right.detach().index_select(0, j)).sum(1).float() for i, j in blocks]
        )


class Sparse:
    """A CSR matrix. Products give gradients for the dense side and for `values`. Repeated entries add up."""

    def __init__(self, pattern: Pattern, values: Tensor) -> None:
        self.pattern, self.values = pattern, values
        self.shape, self.device = pattern.shape, values.device

    @staticmethod
    def from_scipy(matrix: Any, device: torch.device | str = "cpu") -> Sparse:
        matrix = sp.csr_array(matrix)
        offsets, columns = (torch.tensor(part, device=device).long() for part in (matrix.indptr, matrix.indices))
        values = torch.tensor(matrix.data, dtype=torch.float32, device=device)
        return Sparse(Pattern(offsets, columns, matrix.shape[1]), values)

    @staticmethod
    def sharing(matrix: sp.csr_array, device: torch.device) -> Sparse:
        """On a CPU it takes no memory of its own. Its indices may have 32 bits, and what is made from it has 64."""
        if device.type != "cpu" or matrix.dtype != "float32" or matrix.indptr.dtype != matrix.indices.dtype:
            return Sparse.from_scipy(matrix, device)
        with warnings.catch_warnings(action="ignore"):  # torch has no read-only tensors, and says so
            offsets, columns, values = map(torch.from_numpy, (matrix.indptr, matrix.indices, matrix.data))
        return Sparse(Pattern(offsets, columns, matrix.shape[1]), values)

    @staticmethod
    def from_entries(rows: Tensor, columns: Tensor, values: Tensor, shape: tuple[int, int]) -> Sparse:
        pattern, order = Pattern.sorting(rows, columns, shape)
        return Sparse(pattern, values[order])

    @staticmethod
    def from_table(columns: Tensor, values: Tensor, n_columns: int) -> Sparse:
        """From rows x m tables: the same number of entries in each row."""
        offsets = torch.arange(len(columns) + 1, device=columns.device) * columns.shape[1]
        return Sparse(Pattern(offsets, columns.flatten(), n_columns), values.flatten())

    def __len__(self) -> int:
        return self.shape[0]

    @property
    def rows(self) -> Tensor:
        return self.pattern.rows

    @property
    def columns(self) -> Tensor:
        return self.pattern.columns

    @property
    def T(self) -> Sparse:
        # Learned values are not cached, since a copy made without gradients would be handed out later.
        return self._transpose() if self.values.requires_grad else self._fixed_transpose

    @cached_property
    def _fixed_transpose(self) -> Sparse:
        return self._transpose()

    def _transpose(self) -> Sparse:
        pattern, order = self.pattern.transposed
        return Sparse(pattern, self.values.index_select(0, order))

    def __matmul__(self, dense: Tensor) -> Tensor:
        return _Product.apply(self.values, dense.to(compute_dtype(dense)), self)

    def with_values(self, values: Tensor) -> Sparse:
        return Sparse(self.pattern, values)

    def row_sums(self) -> Tensor:
        if self.values.requires_grad:
            return self.values.new_zeros(len(self)).index_add(0, self.rows, self.values)
        return self.pattern.times(self.values, self.values.new_ones(self.shape[1], 1))[:, 0]

    def scaled(self, rows: Tensor | None = None, columns: Tensor | None = None) -> Sparse:
        """diag(rows) · self · diag(columns)."""
        values = self.values if rows is None else self.values * rows.index_select(0, self.rows)
        return self.with_values(values if columns is None else values * columns.index_select(0, self.columns))

    def row_normalised(self) -> Sparse:
        return self.scaled(rows=inverse(self.row_sums()))

    def with_self_loops(self, weights: Tensor | None = None) -> Sparse:
        """self + diag(weights), or self + I. Each loop is the last entry of its row."""
        nodes = torch.arange(len(self) + 1, device=self.device)
        offsets, nodes = self.pattern.offsets + nodes, nodes[:-1]
        places = torch.cat([torch.arange(len(self.values), device=self.device) + self.rows, offsets[1:] - 1])
        loops = self.values.new_ones(len(self)) if weights is None else weights.to(self.values.dtype)
        columns, values = (
            parts.new_empty(len(parts)).index_copy(0, places, parts)
            for parts in (torch.cat([self.columns, nodes]), torch.cat([self.values, loops]))
        )
        return Sparse(Pattern(offsets, columns, len(self)), values)

    def symmetric_normalised(self) -> Sparse:
        """D^-1/2 · self · D^-1/2."""
        scale = inverse(self.row_sums()).sqrt()
        return self.scaled(scale, scale)

    def __getitem__(self, index: Tensor) -> Sparse:
        """The rows at `index`."""
        starts = self.pattern.offsets[index]
        counts = self.pattern.offsets[index + 1] - starts
        offsets = offsets_of(counts)
        entries = torch.repeat_interleave(starts - offsets[:-1], counts.long())
        entries += torch.arange(len(entries), device=self.device)
        return Sparse(Pattern(offsets, self.columns[entries].long(), self.shape[1]), self.values[entries])

    def keep_columns(self, index: Tensor) -> Sparse:
        """The columns at `index`, which is sorted and has no repeats."""
        position = torch.full((self.shape[1],), -1, dtype=torch.int32, device=self.device)
        position[index] = torch.arange(len(index), dtype=torch.int32, device=self.device)
        columns = position[self.columns].long()
        kept = columns >= 0
        offsets = offsets_of(kept)[self.pattern.offsets]
        return Sparse(Pattern(offsets, columns[kept], len(index)), self.values[kept])

    def random_columns(self, rows: Tensor) -> tuple[Tensor, Tensor]:
        """Whether each of `rows` has entries, and the column of a random one (any column if it has none)."""
        if not len(self.columns):
            return rows < 0, torch.zeros_like(rows)
        starts = self.pattern.offsets[rows]
        counts = self.pattern.offsets[rows + 1] - starts
        entries = starts + torch.randint_like(rows, 2**62) % counts.clamp(min=1)
        return counts > 0, self.columns[entries.clamp_(max=len(self.columns) - 1)].long()

    def to_dense(self) -> Tensor:
        flat = self.values.new_zeros(self.shape[0] * self.shape[1])
        return flat.index_add(0, self.rows * self.shape[1] + self.columns, self.values).view(self.shape)

    def to_scipy(self) -> sp.csr_array:
        parts = (self.values.detach().float(), self.columns, self.pattern.offsets)
        matrix = sp.csr_array(tuple(part.cpu().numpy() for part in parts), shape=self.shape, copy=True)
        matrix.sum_duplicates()
        return matrix


def inverse(values: Tensor) -> Tensor:
    """1 / values, and 0 where a non-negative value is too small to invert."""
    empty = values < torch.finfo(values.dtype).tiny
    return ~empty / (values + empty)


def edge_dots(pattern: Pattern, left: Tensor, right: Tensor) -> Tensor:
    """The entries of left · rightᵀ at `pattern`'s positions, with gradients."""
    return _EdgeDots.apply(left, right.to(left.dtype), pattern)


class _Product(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, values: Tensor, dense: Tensor, matrix: Sparse) -> Tensor:
        ctx.matrix = matrix
        ctx.save_for_backward(dense if values.requires_grad else None)
        return matrix.pattern.times(values, dense)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        matrix, (dense,) = ctx.matrix, ctx.saved_tensors
        wants_values, wants_dense, _ = ctx.needs_input_grad
        return (
            matrix.pattern.dots(grad, dense) if wants_values else None,
            (flipped := matrix.T).pattern.times(flipped.values, grad) if wants_dense else None,
            None,
        )


class _EdgeDots(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor, pattern: Pattern) -> Tensor:
        ctx.pattern = pattern
        ctx.save_for_backward(left, right)
        return pattern.dots(left, right)

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        left, right = ctx.saved_tensors
        return ctx.pattern.times(grad, right), ctx.pattern.transposed_times(grad, left), None
