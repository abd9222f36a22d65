"""The leading singular directions of a dense or sparse matrix."""

from typing import Any

import torch
from torch import Tensor

from graphclust.ops.dense import Matrix, matmul
from graphclust.ops.sparse import Sparse

EXACT_UP_TO = 400  # columns
FULL_FROM = 32  # columns
OVERSAMPLING, POWER_STEPS = 24, 6


def principal_axes(x: Matrix, rank: int, mean: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The `rank` largest singular values of `x` (less `mean`), and its right singular vectors as columns.

    Narrow matrices are solved exactly, and wide ones by subspace iteration from a fixed start, so the
    result depends on no seed. Directions that hold only rounding error are left out.
    """
    width = x.shape[1]
    exact = width <= max(EXACT_UP_TO, rank + OVERSAMPLING)  # the basis is then the identity

    parts = _parts(x)

    def scatter(basis: Tensor) -> Tensor:
        image: Any = (
            x if exact and isinstance(x, Tensor) else sum(matmul(part, basis[columns]) for columns, part in parts)
        )
        product = torch.cat([matmul(part.T, image) for _, part in parts])
        return product if mean is None else product - len(x) * mean.outer(mean @ basis)

    if exact:
        basis = torch.eye(width, device=x.device)
    else:
        start = torch.Generator().manual_seed(0)
        basis = torch.randn(width, rank + OVERSAMPLING, generator=start).to(x.device)
        for _ in range(POWER_STEPS):
            basis = torch.linalg.qr(scatter(basis)).Q
    gram = matmul(basis.T, scatter(basis))
    squares, rotation = torch.linalg.eigh(gram.double())
    rank = max(1, min(rank, int((squares > 1e-6 * squares[-1]).sum())))
    axes = matmul(basis, rotation.flip(1)[:, :rank].float())
    # Solvers differ in sign, so make each axis's largest entry positive.
    axes *= axes.gather(0, axes.abs().argmax(0, keepdim=True)).sign()
    return squares.flip(0)[:rank].clamp(min=0).sqrt().float(), axes


def _parts(x: Matrix) -> list[tuple[slice, Matrix]]:
    """Runs of columns. A table's numbers and embeddings come before its words, and multiply far faster as dense."""
    if isinstance(x, Sparse) and len(x.values) > FULL_FROM * len(x):
        full = int((x.columns.bincount(minlength=x.shape[1]) > len(x) / 2).cumprod(0).sum())
        if FULL_FROM <= full < x.shape[1]:
            rows = x.to_scipy()
            dense = torch.from_numpy(rows[:, :full].toarray()).to(x.device)
            return [(slice(full), dense), (slice(full, None), Sparse.from_scipy(rows[:, full:], x.device))]
    return [(slice(None), x)]
