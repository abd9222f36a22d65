"""Losses that tell linked pairs from random ones, or that fit all pairs' products without holding them."""

import torch
from torch import Tensor
from torch.nn import functional as F

from graphclust.docstrings import sharing
from graphclust.ops.dense import matmul
from graphclust.ops.sparse import Pattern, Sparse, edge_dots


def logistic(real: Tensor, fake: Tensor) -> Tensor:
    """Gives the loss of telling real pairs from random ones.

    It is −mean log s(real) − mean log s(−fake), with s the sigmoid.

    Parameters
    ----------
    real : Tensor
        The scores of real pairs.
    fake : Tensor
        The scores of random pairs.

    Returns
    -------
    Tensor
        The loss, which is 0 without any scores.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.links import logistic
    >>> logistic(torch.zeros(4), torch.zeros(4))
    tensor(1.3863)
    """
    return F.softplus(-real.float()).sum() / max(1, len(real)) + F.softplus(fake.float()).sum() / max(1, len(fake))


def table_dots(rows: Tensor, table: Tensor, z: Tensor) -> Tensor:
    """rows[i] · z[j] for each j in table[i], in the shape of `table`."""
    offsets = torch.arange(len(rows) + 1, device=z.device) * table[0].numel()
    return edge_dots(Pattern(offsets, table.flatten(), len(z)), rows, z).view(table.shape)


def strangers(links: Sparse) -> Pattern:
    """Draws about as many uniformly random pairs of nodes as there are links, for `link_loss`.

    Parameters
    ----------
    links : Sparse
        The adjacency, as `inputs.links` has it.

    Returns
    -------
    Pattern
        The pairs' positions.

    Examples
    --------
    >>> from graphclust.losses.links import strangers
    >>> from graphclust.ops.sparse import Sparse
    >>> strangers(Sparse.from_scipy([[0, 1], [1, 0]])).shape
    (2, 2)
    """
    table = torch.randint(len(links), (len(links), max(1, round(len(links.values) / len(links)))), device=links.device)
    return Sparse.from_table(table, table.float(), len(links)).pattern


@sharing(strangers.__doc__)
def link_loss(z: Tensor, links: Sparse, random_pairs: Pattern) -> Tensor:
    """Gives the `logistic` loss on the products z_i · z_j, without a copy of z for each edge.

    Parameters
    ----------
    z : Tensor of shape (n_items, width)
        The embedding.
    random_pairs : Pattern
        The result of `strangers(links)`. It may be kept, since one side is shuffled in each call.

    Returns
    -------
    Tensor
        The loss.

    Examples
    --------
    >>> import torch
    >>> from graphclust.losses.links import link_loss, strangers
    >>> from graphclust.ops.sparse import Sparse
    >>> links = Sparse.from_scipy([[0, 1], [1, 0]])
    >>> link_loss(torch.zeros(2, 8), links, strangers(links))
    tensor(1.3863)
    """
    shuffled = z.index_select(0, torch.randperm(len(z), device=z.device))
    return logistic(edge_dots(links.pattern, z, z), edge_dots(random_pairs, z, shuffled))


def squared_products(first: Tensor, second: Tensor) -> Tensor:
    """|first · secondᵀ|², as Σ (firstᵀ first) ⊙ (secondᵀ second)."""
    return (matmul(first.T, first).float() * matmul(second.T, second).float()).sum()


def product_error(first: Tensor, second: Tensor, on_target: Tensor) -> Tensor:
    """MSE(first · secondᵀ, T) for a T of 0 and 1, given the products `on_target`, where T is 1."""
    return (squared_products(first, second) - 2 * on_target.sum() + len(on_target)) / len(first) ** 2
