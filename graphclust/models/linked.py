"""The base of every method that takes prepared features together with links."""

from functools import partial
from typing import Literal

from graphclust.data import Data
from graphclust.data.convert import FULL_WIDTH_UP_TO, ONE_SIDED_ALONE
from graphclust.models.inputs import GraphInputs, Inputs
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.run import Run
from graphclust.ops.knn import undirected
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Positive
from graphclust.preprocessing import Neighbours

type EdgeWeight = Positive | Literal["auto"]

LINKS_BESIDE_LOOP, MOST_BESIDE_LOOP, SMOOTH = 0.3, 6.0, 0.7


class LinkedClusterer(PreparedClusterer):
    """The base of a method that takes prepared features together with links.

    Parameters
    ----------
    edge_weight
        The weight of an average edge, where an item's loop to itself weighs 1. With "auto", all of an item's edges
        together weigh 0.3, since diffused features need little more smoothing. They weigh up to 6 where the features
        are still noisy.
    """

    edge_weight: EdgeWeight = 1.0

    def inputs(self, data: Data, run: Run) -> Inputs:
        def links() -> Sparse:
            if not data.is_vectors:
                held = Sparse.sharing if data.n_items > FULL_WIDTH_UP_TO else Sparse.from_scipy
                return self.weighed(held(data.edges(), run.device), run)
            raw = self.features in ("raw", "shares")
            return self.weighed(undirected(self.similar(data, run, raw), 1.0 if raw else ONE_SIDED_ALONE), run)

        return GraphInputs(self.prepared_features(data, run), links)

    def similar(self, data: Data, run: Run, raw: bool = False) -> Sparse:
        """The directed graph from each item to its nearest, in the reduced or the `raw` features."""
        stage = Neighbours(n_neighbours=self.n_neighbours, n_components=None if raw else self.n_components)
        return run.through("neighbours", stage, data)

    def weighed(self, links: Sparse, run: Run) -> Sparse:
        """`links` with an average of `edge_weight`, so that the unit of the user's weights does not matter."""
        automatic = links_beside_loop(run) * len(links) / max(len(links), len(links.values))
        weight = automatic if self.edge_weight == "auto" else self.edge_weight
        return links.with_values(links.values * (weight / links.values.mean()))

    def trusted_inputs(self, data: Data, run: Run) -> Inputs:
        """`inputs` for fitting. Links that the preparation left out or weighed down would mislead the method too."""
        if self.features != "diffused":
            return self.inputs(data, run)
        self.prepared_features(data, run)
        part = run.stages["features"].trusted(data)
        if (part.is_vectors and not data.objects) or (data.relations and part.links() is not data.links()):
            data = part
        inputs = self.inputs(data, run)
        inputs.earlier = run.earlier
        if data.has_features:  # or else the items without links would all be alike
            inputs.similar = partial(run.stages["features"].similar, data)
        return inputs

    def idle_parameters(self) -> dict[str, str]:
        # Plain vectors are given links, whatever the features.
        return {name: reason for name, reason in super().idle_parameters().items() if name != "n_neighbours"}


def links_beside_loop(run: Run) -> float:
    """What the average item's edges weigh together with `edge_weight="auto"`."""
    smoothness = getattr(run.stages.get("features"), "smoothness_", 1.0)
    return min(MOST_BESIDE_LOOP, LINKS_BESIDE_LOOP * max(1, SMOOTH / smoothness) ** 3)
