"""SSGC: Simple Spectral Graph Convolution (Zhu, Koniusz; ICLR 2021).

Z = α X + ((1 − α) / K) Σ_{t=1..K} Â^t X
labels = k-means(Z in unit rows)
"""

from typing import Any, ClassVar

from graphclust.data import Data
from graphclust.models.base import Presets
from graphclust.models.linked import LinkedClusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import unit_rows
from graphclust.parameters import Share, Size

PAPER = {"features": "shares", "edge_weight": 1.0, "hops": 12, "squared_distances": False}


class SSGC(LinkedClusterer):
    """SSGC: k-means on features that are averaged over the neighbours.

    Nothing is trained.

    Parameters
    ----------
    hops
        The average is over walks of 1 to this many steps.
    own_share
        The share that an item's own features keep.
    """

    hops: Size = 1
    own_share: Share = 0.05
    squared_distances: bool = True  # by which k-means picks its seeds and its best restart

    citation = "Hao Zhu, Piotr Koniusz. Simple Spectral Graph Convolution. ICLR 2021."
    presets: ClassVar[Presets] = {"ssgc_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {"hops": [1, 2, 5, 12], "edge_weight": (0.03, 1.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        inputs: Any = self.trusted_inputs(data, run)
        step = inputs.dense_x
        z = self.own_share * step
        for _ in range(self.hops):
            z.add_(step := inputs.normalised @ step, alpha=(1 - self.own_share) / self.hops)
        return run.kmeans(unit_rows(z), squared=self.squared_distances)
