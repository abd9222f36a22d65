"""The feature preparation that every model shares, as parameters of the model."""

from typing import Literal

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, NEIGHBOURS
from graphclust.models.base import Clusterer
from graphclust.models.run import Run
from graphclust.ops.dense import Matrix
from graphclust.parameters import Chance, Share, Size
from graphclust.preprocessing import PCA, Features, Placement, Preparation, Reduction, Stage
from graphclust.preprocessing.diffusion import RESTART
from graphclust.preprocessing.features import Shares
from graphclust.preprocessing.trust import Trust

type Input = Literal["raw", "shares", "pca", "reduced", "diffused"]
OF_DIFFUSION = ("trust", "restart", "similarity_share", "axes_per_cluster", "sharpen", "separate", "n_neighbours")


class PreparedClusterer(Clusterer):
    """The base of a method whose features go through the shared preparation first.

    Its `cluster` gets them from `self.prepared_features(data, run)`.

    Parameters
    ----------
    features
        What the model is given. "raw" is the features as they are, and "shares" scales each row to a sum of 1. "pca" is
        their principal components. "reduced" weighs them, as by TF-IDF, and keeps their leading axes. "diffused" also
        averages the reduced features over each item's surroundings.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> from graphclust.models.prepared import PreparedClusterer
    >>> class PreparedKMeans(PreparedClusterer):
    ...     def cluster(self, data, run):
    ...         return run.kmeans(self.prepared_features(data, run))
    >>> PreparedKMeans(n_clusters=5).fit_predict(load_dataset("synthetic", n_nodes=200).data).shape
    (200,)
    """

    features: Input = "diffused"
    n_components: Size = COMPONENTS
    trust: Trust = "auto"
    n_neighbours: Size = NEIGHBOURS
    restart: Chance = RESTART
    similarity_share: Share | None = None
    axes_per_cluster: Size = 4
    sharpen: bool = True
    separate: bool = True

    def preparation(self, k: int) -> Stage:
        """The stage that `features` names, unfitted."""
        if self.features == "diffused":
            settings = {name: getattr(self, name) for name in OF_DIFFUSION}
            return Preparation(n_clusters=k, n_components=self.n_components, **settings)
        if self.features in ("raw", "shares"):
            return Features() if self.features == "raw" else Shares()
        return (PCA if self.features == "pca" else Reduction)(n_components=self.n_components)

    def prepared_features(self, data: Data, run: Run) -> Matrix:
        return run.through("features", self.preparation(run.k), data)

    def is_inductive(self, data: Data) -> bool:
        return self.places_new_items and self.features != "diffused" and data.has_features

    def placement(self) -> Placement:
        # A reduction that the method did not need is kept narrow, so that it adds little to the fit.
        return Placement(n_components=self.n_components if self.features in ("reduced", "diffused") else 16)

    def idle_parameters(self) -> dict[str, str]:
        as_given = (*OF_DIFFUSION, "n_components")
        idle = {"raw": as_given, "shares": as_given, "pca": OF_DIFFUSION, "reduced": OF_DIFFUSION}
        names = idle.get(str(self.features), ())
        return dict.fromkeys(names, f"with features={self.features}. Set features=diffused, or leave it out")
