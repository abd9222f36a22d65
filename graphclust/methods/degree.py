"""k-means on the logarithm of each item's degree plus 1.

It shows how much of a score needs neither features nor communities. On the airport graphs, that is nearly all.
"""

from graphclust.data import Data
from graphclust.data.convert import NEIGHBOURS, as_edges
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.parameters import Size
from graphclust.preprocessing import Placement


class Degree(Clusterer):
    """Groups items by how many links they have, whatever these weigh.

    It finds levels of activity and no communities, so it shows how much of a score needs nothing more.
    """

    n_neighbours: Size = NEIGHBOURS

    finds_communities = False

    def placement(self) -> Placement:
        return Placement(use_features=False)

    def cluster(self, data: Data, run: Run) -> Answer:
        degrees = as_edges(data, self.n_neighbours, run.device).pattern.offsets.diff()
        return run.kmeans(degrees.log1p()[:, None])
