"""k-means on prepared features: the baselines that a network has to beat."""

from typing import Any, ClassVar

from graphclust.data import Data
from graphclust.models.base import Clusterer
from graphclust.models.features import diffused_features
from graphclust.models.parameters import Count, Size
from graphclust.models.registry import register
from graphclust.models.run import Answer, Run


@register("kmeans", "k-means on the features alone")
@register("diffusion", "k-means on features diffused over the graph", diffusion_steps=15)
class KMeans(Clusterer):
    diffusion_steps: Count = 0
    restarts: Size = 10

    places_new_items = True
    search_space: ClassVar[dict[str, Any]] = {"diffusion_steps": [0, 2, 5, 15, 30]}

    def cluster(self, data: Data, run: Run) -> Answer:
        return run.kmeans(diffused_features(data, run.learned, self.diffusion_steps), self.restarts)
