"""Whether a bare matrix is a graph."""

from typing import Any

import scipy.sparse as sp

FEWEST_COLUMNS = 8  # an edge list has no more


def is_adjacency(matrix: Any, holds_edges: bool = False) -> bool:
    """A square is one if it is not negative, and is sparse, at least half zeros, or all 0 and 1.

    Where the user has said that it `holds_edges`, the other reading is a list of a few edges with as many
    columns. A wide or symmetric square is then an adjacency too.
    """
    n, width = matrix.shape
    if n != width or sp.issparse(matrix):
        return n == width and bool(holds_edges or matrix.min() >= 0)
    if holds_edges and (n > FEWEST_COLUMNS or (matrix == matrix.T).all()):
        return True
    stored = matrix[matrix > 0]
    return bool(matrix.min() >= 0 and (2 * len(stored) <= n * n or (stored == 1).all()))
