"""Losses that tell linked pairs from random ones, or that fit all pairs' products without holding them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.ops.dense import matmul
from graphclust.ops.sparse import Pattern, Sparse, edge_dots


def logistic(real: Tensor, fake: Tensor) -> Tensor:
    """−mean log s(real) − mean log s(−fake), with s the sigmoid. Without any scores it is 0."""
    return F.softplus(-real.float()).sum() / max(1, len(real)) + F.softplus(fake.float()).sum() / max(1, len(fake))


def table_dots(rows: Tensor, table: Tensor, z: Tensor) -> Tensor:
    """rows[i] · z[j] for each j in table[i], in the shape of `table`."""
    offsets = torch.arange(len(rows) + 1, device=z.device) * table[0].numel()
    return edge_dots(Pattern(offsets, table.flatten(), len(z)), rows, z).view(table.shape)


def strangers(links: Sparse) -> Pattern:
    """About as many uniformly random pairs as there are links."""
    table = torch.randint(len(links), (len(links), max(1, round(len(links.values) / len(links)))), device=links.device)
    return Sparse.from_table(table, table.float(), len(links)).pattern


def link_loss(z: Tensor, links: Sparse, random_pairs: Pattern) -> Tensor:
    """`logistic` on z_i · z_j. Shuffling one side makes the random pairs fresh, with no new pattern to sort."""
    shuffled = z.index_select(0, torch.randperm(len(z), device=z.device))
    return logistic(edge_dots(links.pattern, z, z), edge_dots(random_pairs, z, shuffled))


def squared_products(first: Tensor, second: Tensor) -> Tensor:
    """|first · secondᵀ|², as Σ (firstᵀ first) ⊙ (secondᵀ second)."""
    return (matmul(first.T, first).float() * matmul(second.T, second).float()).sum()


def product_error(first: Tensor, second: Tensor, on_target: Tensor) -> Tensor:
    """MSE(first · secondᵀ, T) for a T of 0 and 1, given the products `on_target`, where T is 1."""
    return (squared_products(first, second) - 2 * on_target.sum() + len(on_target)) / len(first) ** 2
