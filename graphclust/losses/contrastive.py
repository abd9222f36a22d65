"""Losses over all pairs of two views, which never hold the items x items matrix."""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from graphclust.ops.dense import matmul
from graphclust.ops.device import block_rows, compute_dtype, full_precision

# Takes a block of similarities, which it may overwrite. Gives each row's loss, the derivative with
# respect to the block, and a factor for each row of that derivative.
type BlockLoss = Callable[[Tensor], tuple[Tensor, Tensor, Tensor]]


def row_dots(left: Tensor, right: Tensor) -> Tensor:
    return (left * right).sum(1, dtype=torch.float32)


def nt_xent(
    first: Tensor,
    second: Tensor,
    temperature: float,
    negatives: int | None = None,
    positives: Tensor | None = None,
    with_own: bool = False,
    weights: Tensor | None = None,
) -> Tensor:
    """Gives the contrastive loss −mean_i log[exp(s_ii / T) / Σ_{j≠i} exp(s_ij / T)], with s = first · secondᵀ.

    Parameters
    ----------
    first : Tensor of shape (n_items, width)
        One view, in rows of length 1 or less.
    second : Tensor of shape (n_items, width)
        The other view.
    temperature : float
        T.
    negatives : int
        If there are more items than this, the sum is estimated from so many, drawn for each call.
    positives : Tensor of shape (n_items, width)
        Replaces `second` in the numerator.
    with_own : bool
        Whether the sum includes j = i, which makes the loss InfoNCE.
    weights : Tensor of shape (n_items,)
        The rows' weights, with a mean of 1.

    Returns
    -------
    Tensor
        The loss.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.contrastive import nt_xent
    >>> nt_xent(torch.eye(2), torch.eye(2), temperature=0.5)
    tensor(-2.)
    """

    def log_sum_exp(scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        # Scores lie within ±1/T, so only a very low temperature needs the usual shift.
        shift = scores.amax(1, keepdim=True) if temperature < 0.02 else None
        powers = (scores if shift is None else scores.sub_(shift)).exp_()
        sums = powers.sum(1).float()
        return sums.log() + (0 if shift is None else shift[:, 0]), powers, 1 / sums

    scaled = first / temperature
    spread, drawn = _over_pairs(scaled, second, log_sum_exp, negatives, with_own, weights)
    attraction = row_dots(scaled, second if positives is None else positives)
    return spread - (attraction if weights is None else attraction * weights).mean() + math.log(len(first) / drawn)


def mean_sigmoid(first: Tensor, second: Tensor, threshold: float, scale: float, negatives: int | None) -> Tensor:
    """The mean over i ≠ j of sigmoid((s_ij − threshold) / scale), exact or sampled as in `nt_xent`."""

    def sigmoid_sum(scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        values = scores.sub_(threshold / scale).sigmoid_()
        sums = values.sum(1).float()
        return sums, values.addcmul_(values, values, value=-1), torch.ones_like(sums)

    total, drawn = _over_pairs(first / scale, second, sigmoid_sum, negatives)
    return total * len(first) / (drawn * (len(first) - 1))


def _over_pairs(
    first: Tensor,
    second: Tensor,
    loss: BlockLoss,
    negatives: int | None,
    with_own: bool = False,
    weights: Tensor | None = None,
) -> tuple[Tensor, int]:
    """The mean of `loss` over rows, against all items or a sample of them, and how many that was."""
    items, dtype = drawn_rows(second, negatives), compute_dtype(first)
    second = second if len(items) == len(second) else second.index_select(0, items)
    weights = torch.ones(len(first), device=first.device) if weights is None else weights
    return _Blocks.apply(first.to(dtype), second.to(dtype), None if with_own else items, loss, weights), len(items)


def drawn_rows(x: Tensor, count: int | None) -> Tensor:
    """The positions of `count` random rows, or of all if there are no more."""
    if count is None or len(x) <= max(2, count):
        return torch.arange(len(x), device=x.device)
    return torch.rand(len(x), device=x.device).topk(max(2, count), sorted=False).indices


class _Blocks(torch.autograd.Function):
    """Takes each block's gradient while the block is in cache, so that nothing is stored or recomputed."""

    @staticmethod
    def forward(
        ctx: Any, first: Tensor, second: Tensor, items: Tensor | None, loss: BlockLoss, weights: Tensor
    ) -> Tensor:
        n, step = len(first), max(256, block_rows(len(second), first.device))
        to_first, to_second = torch.empty_like(first), torch.zeros_like(second, dtype=torch.float32)
        total, columns = to_second.new_zeros(()), torch.arange(len(second), device=first.device)
        with full_precision(first):
            for start in range(0, n, step):
                rows = first[start : start + step]
                scores = matmul(rows, second.T)
                if items is not None:  # an item is not its own negative
                    own = (items - start).clamp(0, len(rows) - 1)
                    scores[own, columns] = scores[own, columns].masked_fill(own == items - start, -math.inf)
                values, slopes, factors = loss(scores)
                factors = (factors * weights[start : start + step] / n).to(first.dtype)[:, None]
                total += values @ weights[start : start + step] / n
                to_first[start : start + step] = matmul(slopes, second) * factors
                to_second += matmul(slopes.T, rows * factors)
        ctx.save_for_backward(to_first, to_second)
        return total

    @staticmethod
    def backward(ctx: Any, grad: Tensor) -> Any:
        to_first, to_second = ctx.saved_tensors
        return to_first * grad, to_second * grad, None, None, None
