"""Products and row operations that take dense and sparse matrices alike."""

import warnings
from collections.abc import Callable
from functools import cache, reduce
from itertools import starmap
from typing import Any

import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.ops.device import block_rows, compute_dtype, full_precision
from graphclust.ops.sparse import Sparse, inverse

type Matrix = Tensor | Sparse

SOME_ROWS = 100_000  # enough to fit centres or a covariance on

_LONGEST_SUM, _LEAST_BLOCK = 4096, 2**14
_ONEDNN_FROM = 2**22  # multiplications; below this its set-up costs more than it saves


def to_matrix(matrix: Any, device: torch.device | str = "cpu") -> Matrix:
    """A SciPy or NumPy matrix on `device`. A dense one may share its memory, so do not write to it."""
    if sp.issparse(matrix):
        return Sparse.from_scipy(matrix, device)
    with warnings.catch_warnings(action="ignore"):  # torch has no read-only tensors, and says so
        return torch.as_tensor(matrix, dtype=torch.float32, device=device)


def matmul(left: Matrix, right: Tensor, bias: Tensor | None = None) -> Tensor:
    """left · right (+ bias) by the fastest kernel at hand, with gradients."""
    if isinstance(left, Sparse):
        product = left @ right
    elif (
        left.is_cpu
        and compute_dtype(left) == right.dtype == torch.float32
        and left.numel() * right.shape[1] >= _ONEDNN_FROM
        and has_onednn()
    ):
        product = _OneDnnProduct.apply(left, right)
    else:
        product = left @ right
    return product if bias is None else product.add_(bias.to(product.dtype))


def squared_norms(matrix: Matrix) -> Tensor:
    if isinstance(matrix, Sparse):
        return matrix.with_values(matrix.values.square()).row_sums()
    return torch.linalg.vector_norm(matrix, dim=1, dtype=torch.float32).square()


def scale_rows(matrix: Matrix, factors: Tensor) -> Matrix:
    return matrix.scaled(rows=factors) if isinstance(matrix, Sparse) else matrix * factors[:, None]


def scale_columns(matrix: Matrix, factors: Tensor) -> Matrix:
    return matrix.scaled(columns=factors) if isinstance(matrix, Sparse) else matrix * factors


def unit_rows(matrix: Tensor) -> Tensor:
    """Rows scaled to length 1, in their own type. Zero rows stay zero."""
    return matrix * inverse(torch.linalg.vector_norm(matrix, dim=1, keepdim=True)).to(matrix.dtype)


def shares(matrix: Matrix) -> Matrix:
    """Rows scaled so that their absolute values sum to 1."""
    sizes = matrix.with_values(matrix.values.abs()).row_sums() if isinstance(matrix, Sparse) else matrix.abs().sum(1)
    return scale_rows(matrix, inverse(sizes))


def log_softmax_rows(logits: Tensor) -> Tensor:
    # With few columns, torch's CPU kernel is several times faster along the first dimension.
    return logits.float().T.contiguous().log_softmax(0).T


def some_rows(x: Any) -> Any:
    """At most `SOME_ROWS` random rows, the same ones for every tensor of this length."""
    if len(x) <= SOME_ROWS:
        return x
    return x[torch.randperm(len(x), generator=torch.Generator().manual_seed(0))[:SOME_ROWS].to(x.device)]


def by_rows(function: Callable[[Any], Tensor], x: Matrix) -> Tensor:
    """`function(x)`, for one that takes each row alone. In blocks, its working copies stay small and in the cache."""
    step = max(_LEAST_BLOCK, block_rows(x.shape[1], x.device))
    if isinstance(x, Sparse) or len(x) <= 4 * step or x.requires_grad:
        return function(x)
    first = function(x[:step])
    result = first.new_empty(len(x), *first.shape[1:])
    for at in range(0, len(x), step):
        result[at : at + step] = function(x[at : at + step]) if at else first
    return result


@cache
def has_onednn() -> bool:
    """torch sends float32 products to MKL, which leaves AVX-512 unused on AMD processors. oneDNN uses it on all.

    Without AVX-512, MKL is faster. oneDNN's operator is private, so it is only used once it has given a known product.
    """
    left = torch.arange(6, dtype=torch.float32).view(2, 3)
    try:
        with full_precision(left):
            wide = torch.backends.cpu.get_cpu_capability() == "AVX512"
            return wide and _onednn(left, left.T).tolist() == [[5, 14], [14, 50]]
    except AttributeError, RuntimeError, TypeError:
        return False


def _onednn(left: Tensor, right: Tensor) -> Tensor:
    if left.shape[1] > _LONGEST_SUM:
        # The operator repacks its arguments, which is only cheap while they fit in the cache.
        blocks = zip(left.split(_LONGEST_SUM, dim=1), right.split(_LONGEST_SUM), strict=True)
        return reduce(torch.Tensor.add_, starmap(_onednn, blocks))
    # The operator copies a transposed first argument but not a transposed second one.
    if left.T.is_contiguous() and not left.is_contiguous() and right.shape[1] < len(left):
        return _onednn(right.T.contiguous(), left.T).T
    if not (right.is_contiguous() or right.T.is_contiguous()):
        right = right.contiguous()
    return torch.ops.mkldnn._linear_pointwise(left, right.T, None, "none", [], "")


class _OneDnnProduct(torch.autograd.Function):
    @staticmethod
    def forward(ctx: Any, left: Tensor, right: Tensor) -> Tensor:
        ctx.save_for_backward(left, right)
        # Callers write to the product, which autograd forbids if it is a view.
        return _onednn(left, right).contiguous().detach()

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        left, right = ctx.saved_tensors
        wants_left, wants_right = ctx.needs_input_grad
        grad = grad.contiguous()
        return _onednn(grad, right.T) if wants_left else None, _onednn(left.T, grad) if wants_right else None
