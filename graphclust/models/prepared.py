"""The feature preparation that every model shares, as parameters of the model."""

from typing import Literal, TypeAlias

from torch.nn.functional import pad

from graphclust.data import Data
from graphclust.data.containers import is_vectors
from graphclust.data.convert import NEIGHBOURS, similarity_graph
from graphclust.data.reduction import COMPONENTS, FEW_DIMENSIONS, pca_features, raw_features, reduced_features
from graphclust.models.base import Clusterer
from graphclust.models.features import RESTART, diffused_features, leading, mixed_walk, sharpened, similarity_share
from graphclust.models.parameters import Chance, Share, Size
from graphclust.models.run import Run
from graphclust.models.trust import Trust, trusted
from graphclust.ops.dense import Matrix
from graphclust.ops.sparse import Sparse

Preparation: TypeAlias = Literal["raw", "pca", "reduced", "diffused"]


class PreparedClusterer(Clusterer):
    """A method whose features go through the shared preparation first. docs/methods.md describes it."""

    features: Preparation = "diffused"
    n_components: Size = COMPONENTS
    trust: Trust = "both"
    n_neighbours: Size = NEIGHBOURS
    restart: Chance = RESTART
    similarity_share: Share | None = None
    axes_per_cluster: Size = 4
    sharpen: bool = True

    def prepared_features(self, data: Data, run: Run) -> Matrix:
        learned, sizes = run.learned, (self.n_components, self.n_neighbours)
        if self.features == "raw":
            return raw_features(data, learned)
        if self.features == "pca":
            return pca_features(data, learned, self.n_components)
        if self.features == "reduced":
            return reduced_features(data, learned, self.n_components)
        data, restart, share = self._diffusion(data, run)
        diffused = diffused_features(data, learned, *sizes, restart, share)
        x, width = leading(diffused, self.axes_per_cluster * run.k, learned), diffused.shape[1]
        if self.sharpen:
            x = sharpened(x, mixed_walk(data, learned, *sizes, share), learned, width)
        # In few dimensions length tells clusters apart. A constant coordinate keeps it visible to cosines.
        return pad(x, (1, 0), value=min(1.5, FEW_DIMENSIONS / width)) if width < 4 * FEW_DIMENSIONS else x

    def similar_links(self, data: Data, run: Run) -> tuple[Sparse | None, float]:
        """The features' kNN graph, if the diffusion uses one beside the structure, and its share of steps."""
        if self.features != "diffused" or is_vectors(data):
            return None, 0.0
        data, _, share = self._diffusion(data, run)
        return similarity_graph(data, run.learned, self.n_neighbours, self.n_components) if share else None, share

    def _diffusion(self, data: Data, run: Run) -> tuple[Data, float, float]:
        """The part of the data to diffuse, the restart, and the share of steps that go to similar items."""
        restart, share = self.restart, self.similarity_share
        if self.trust != "both" and not is_vectors(data):
            data, choices = trusted(data, run.k, run.learned, self.trust)
            if choices["trust"] != "both":
                restart, share = max(restart, choices["restart"]), choices.get("similarity_share", share)
        return data, restart, similarity_share(data, run.learned, share)
