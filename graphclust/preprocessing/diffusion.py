"""Features averaged over each item's surroundings."""

from typing import Any

from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, NEIGHBOURS, ONE_SIDED_ALONE, ONE_SIDED_BESIDE_EDGES, as_walk
from graphclust.ops.diffusion import Walk, blend, diffuse, neighbour_walk, strandedness
from graphclust.ops.knn import undirected
from graphclust.ops.reduction import even_rows, evenness
from graphclust.ops.reuse import reused
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Chance, Share, Size
from graphclust.preprocessing.features import Reduction
from graphclust.preprocessing.neighbours import Neighbours
from graphclust.preprocessing.stage import Stage

RESTART = 0.035
# The share of steps that go to similar items grows with the share of items that the graph leaves stranded.
# Below the least, it does not pay for the search.
LEAST_SIMILARITY_SHARE, MOST_SIMILARITY_SHARE = 0.02, 0.35
# Walks among similar items mix quickly, so they restart sooner.
SIMILARITY_RESTART = 0.15
# Except among plain measurements, whose neighbours are so near that a walk needs longer to cross a cluster.
MANIFOLD_RESTART = 0.4
OWN_SHARE = 0.3  # of an item's own features, put back after diffusion


class Diffusion(Stage):
    """Gives the reduced features, averaged over each item's surroundings by personalised PageRank.

    `transform` diffuses over the links of the data that it is given. To place single items among the fitted ones, use
    `Placement`.

    Attributes
    ----------
    reduction_ : Reduction
        The fitted stage that reduces the features.
    share_ : float
        The `similarity_share` that is used.
    restart_ : float
        The chance of a restart that is used, after it was adapted to the data.
    """

    n_components: Size = COMPONENTS
    n_neighbours: Size = NEIGHBOURS
    restart: Chance = RESTART
    similarity_share: Share | None = None  # None measures it

    costly = True

    def _fit(self, data: Data, *more: Any) -> Tensor:
        self.reduction_ = Reduction(n_components=self.n_components, device=self.device).fit(data)
        self.share_ = self._share(data)
        self.neighbours_ = Neighbours(
            n_neighbours=self.n_neighbours, n_components=self.n_components, device=self.device
        )
        if self.share_:
            self.neighbours_.fit(data)
        self.restart_ = min(1.0, self.restart + self.share_ * SIMILARITY_RESTART)
        if self.reduction_.on_manifold(data):
            self.restart_ = self.restart * MANIFOLD_RESTART
        diffused = self._diffused(data)
        self.evenness_ = evenness(diffused)
        return self._with_own(diffused, data)

    def _transform(self, data: Data) -> Tensor:
        return self._with_own(self._diffused(data), data)

    def _diffused(self, data: Data) -> Tensor:
        # A blend of two walks is not reversible.
        return diffuse(self.walk(data), self.reduction_.transform(data), self.restart_, self.share_ in (0, 1))

    def similar(self, data: Data) -> Sparse:
        """The undirected graph of similar items."""
        return undirected(
            self.neighbours_.transform(data), ONE_SIDED_ALONE if data.is_vectors else ONE_SIDED_BESIDE_EDGES
        )

    def walk(self, data: Data) -> Walk:
        """One step."""
        return blend(lambda: as_walk(data, self.place), lambda: neighbour_walk(self.similar(data)), self.share_)

    def _share(self, data: Data) -> float:
        if data.is_vectors or self.similarity_share is not None:
            return 1.0 if data.is_vectors else self.similarity_share or 0.0
        place = self.place
        stranded = reused(("stranded", data, place), lambda: strandedness(as_walk(data, place), data.n_items, place))
        share = min(2 * float(stranded), MOST_SIMILARITY_SHARE)
        return share if share >= LEAST_SIMILARITY_SHARE else 0.0

    def _with_own(self, diffused: Tensor, data: Data) -> Tensor:
        # Diffusion shrinks rows unequally, so they are made even before a little of the item is put back.
        even_rows(diffused, self.evenness_)
        return diffused if data.is_vectors else diffused.add_(self.reduction_.transform(data), alpha=OWN_SHARE)
