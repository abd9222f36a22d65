"""The graph of nearest neighbours."""

from typing import Any

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, NEIGHBOURS, compared, nearest_items
from graphclust.ops.knn import choices, nearest_neighbours
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Size
from graphclust.preprocessing.features import Features, Reduction
from graphclust.preprocessing.stage import Stage


class Neighbours(Stage):
    """Gives the directed graph from each item to its nearest among the items that it comes with.

    Parameters
    ----------
    n_components
        The number of axes on which distances are measured. None takes the raw features.

    Attributes
    ----------
    reach_ : float
        The longest squared distance to a neighbour in the fitted data. Other data gets no longer links.
    """

    n_neighbours: Size = NEIGHBOURS
    n_components: Size | None = COMPONENTS

    def _fit(self, data: Data, *more: Any) -> Sparse:
        width, device = self.n_components, self.device
        self.features_ = (Reduction(n_components=width, device=device) if width else Features(device=device)).fit(data)
        chosen, self.reach_ = nearest_items(data, self.n_neighbours, width, self.place)
        self.n_items_ = data.n_items
        return chosen

    def _transform(self, data: Data) -> Sparse:
        x = self.features_.transform(data)
        if isinstance(self.features_, Reduction):
            x = compared(data, x, self.features_.projection_)
        # Among few items, the nearest are strangers. So take fewer, and none beyond the fitted reach.
        count = min(self.n_neighbours, self.n_items_ // 4, 4 * self.n_neighbours * len(x) // self.n_items_)
        found, distances = nearest_neighbours(x, count)
        return choices(found, distances <= self.reach_ * 1.001)
