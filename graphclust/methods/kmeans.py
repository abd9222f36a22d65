"""k-means on prepared features: the baselines that a network has to beat."""

from typing import Any, ClassVar

from graphclust.data import Data
from graphclust.models.base import Presets
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.run import Answer, Run
from graphclust.parameters import Size


class FeatureKMeans(PreparedClusterer):
    """k-means on prepared features: the baseline that a network has to beat.

    The name `diffusion` stands for its defaults, and `kmeans` for `features="raw"`.

    Parameters
    ----------
    n_init
        The number of runs of k-means, of which the tightest is kept.
    """

    n_init: Size = 10

    places_new_items = True
    presets: ClassVar[Presets] = {"kmeans": {"features": "raw"}}
    search_space: ClassVar[dict[str, Any]] = {
        "features": ["raw", "reduced", "diffused"],
        "restart": (0.02, 0.5),
        "similarity_share": [None, 0.0, 0.1, 0.3],
        "axes_per_cluster": [1, 2, 4, 8],
    }

    def cluster(self, data: Data, run: Run) -> Answer:
        return run.kmeans(self.prepared_features(data, run), self.n_init)
