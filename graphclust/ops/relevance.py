"""Which of a table's categories take part in its clusters."""

from collections.abc import Sequence

import torch
from torch import Tensor

from graphclust.ops.dense import Matrix

MOST_FEATURES, MOST_ROWS = 2000, 20_000
RELATED = 0.1  # a squared correlation, above what chance gives


def relevance(x: Matrix, columns: Sequence[tuple[int, bool]]) -> Tensor:
    """A weight for each feature: near 0 for a category that no other column relates to, else 1.

    `columns` has the width of each of the table's columns, and whether it is a category.
    Any category cuts a table into perfectly separate islands, so only the other columns can tell that it is
    not noise. If no columns relate to each other at all, nothing tells, and all count.
    """
    weights = torch.ones(x.shape[1], device=x.device)
    if x.shape[1] > MOST_FEATURES or not any(categorical for _, categorical in columns):
        return weights
    widths, categorical = (torch.tensor(part, device=x.device) for part in zip(*columns, strict=True))
    column_of = torch.repeat_interleave(widths)
    rows = x[torch.arange(0, len(x), -(-len(x) // MOST_ROWS), device=x.device)].to_dense().double()
    correlation = torch.atleast_2d(rows.T.corrcoef()).nan_to_num().fill_diagonal_(1 + 1e-3)
    precision = torch.linalg.inv(correlation)
    related = torch.zeros_like(weights)
    for column in column_of.unique():
        own = column_of == column
        # The first canonical correlation of this column's features with all the others.
        inflation = torch.linalg.eigvals(correlation[own][:, own] @ precision[own][:, own]).real.max()
        by_chance = (own.sum().sqrt() + (~own).sum().sqrt() + 1) ** 2 / len(rows)
        related[own] = (1 - 1 / inflation - by_chance).float()
    if related.max() < RELATED:
        return weights
    return (related / RELATED).clamp(0.01, 1).where(categorical[column_of], 1)
