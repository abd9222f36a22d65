"""Several embeddings of the same items. Each is good on some data and poor on other."""

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_edges, as_walk
from graphclust.losses.contrastive import nt_xent
from graphclust.ops.adam import Adam
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.diffusion import Walk, blend, diffuse, neighbour_walk
from graphclust.ops.knn import undirected
from graphclust.ops.reduction import leading_axes, project
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.preprocessing import Diffusion, Neighbours, rules

MOST_EIGENVECTORS, COLUMNS_AT_ONCE = 128, 32
STEPS, BATCH, NEGATIVES, RATE, TEMPERATURE = 20, 2048, 256, 0.003, 0.5  # of the learned view


def views_of(data: Data, diffusion: Diffusion, walk: Walk, k: int, rows: Tensor) -> dict[str, Tensor]:
    """`rules.VIEWS` of the items at `rows`. Those that need a search of the whole data are only made for all."""
    own, diffused = diffusion.reduction_.transform(data), diffusion.transform(data)
    # The directions in which neighbours differ least weigh most.
    differences = walk(own)[rows] - own[rows]
    roughness = matmul(differences.T, differences).double()
    roughness.diagonal().add_(roughness.diagonal().mean() / 2 + 1e-9)
    metric = torch.linalg.cholesky(roughness).inverse().T.float()
    smooth, axes = leading_axes(matmul(diffused[rows], metric), 8 * k)

    def twice_walked() -> Tensor:
        width = diffused.shape[1] if len(rows) == data.n_items else COLUMNS_AT_ONCE
        return torch.cat([walk(walk(part))[rows] for part in diffused.split(width, dim=1)], dim=1)

    def on_both_graphs() -> Tensor:
        similar = neighbour_walk(undirected(Neighbours(device=diffusion.device).fit_transform(data), 0.5))
        step = blend(lambda: as_walk(data, own.device), lambda: similar, 1 if data.is_vectors else 0.5)
        return leading_axes(diffuse(step, own, 0.1), 4 * k)[0]

    makers = {
        "diffused": lambda: leading_axes(diffused[rows], 4 * k)[0],
        "smooth": lambda: leading_axes(smooth, 2 * k)[0],
        "learned": lambda: learned(smooth, project(matmul(twice_walked(), metric), axes)),
    }
    if len(rows) == data.n_items:
        makers |= {"both graphs": on_both_graphs, "eigenvectors": lambda: spectral_view(data, walk, k, own.device)}
    return {name: make() for name, make in makers.items() if name in rules.VIEWS}


def spectral_view(data: Data, walk: Walk, k: int, device: torch.device) -> Tensor:
    """The first k eigenvectors as they are and 2k by their strength, diffused."""
    edges, regularisation = as_edges(data, device=device), 0.1 if data.is_vectors else 1.0
    values, vectors = leading_eigenvectors(edges, min(2 * k, MOST_EIGENVECTORS), regularisation, 0.01)
    x = torch.cat([unit_rows(vectors[:, :k]), 0.7 * unit_rows(vectors * values.clamp(min=0) ** 2)], dim=1)
    return leading_axes(diffuse(walk, x, 0.1), 4 * k)[0]


def learned(x: Tensor, around: Tensor) -> Tensor:
    """A linear map, trained to bring each item close to its surroundings and away from the others."""
    if x.shape[1] < 16:  # in few dimensions, length tells clusters apart
        return x
    weight = torch.eye(x.shape[1], device=x.device, requires_grad=True)
    optimiser = Adam([([weight], RATE)])
    for _ in range(STEPS):
        batch = torch.randperm(len(x), device=x.device)[:BATCH]
        mapped = matmul(x[batch], weight)
        view = unit_rows(mapped)
        nt_xent(view, view, TEMPERATURE, NEGATIVES, unit_rows(matmul(around[batch], weight))).backward()
        optimiser.step()
    return unit_rows(matmul(x, weight.detach()))
