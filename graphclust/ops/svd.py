"""The leading singular directions of a dense or sparse matrix."""

import torch
from torch import Tensor

from graphclust.ops.dense import Matrix, matmul

EXACT_UP_TO = 400  # columns
OVERSAMPLING, POWER_STEPS = 24, 6


def principal_axes(x: Matrix, rank: int, mean: Tensor | None = None) -> tuple[Tensor, Tensor]:
    """The `rank` largest singular values of `x` (less `mean`), and its right singular vectors as columns.

    Narrow matrices are solved exactly, and wide ones by subspace iteration from a fixed start, so the
    result depends on no seed. Directions that hold only rounding error are left out.
    """
    width = x.shape[1]
    exact = width <= max(EXACT_UP_TO, rank + OVERSAMPLING)  # the basis is then the identity

    def scatter(basis: Tensor) -> Tensor:
        product = matmul(x.T, x if exact and isinstance(x, Tensor) else matmul(x, basis))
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
