"""MS2CAG: Spectral Subspace Clustering for Attributed Graphs (Lin et al.; KDD 2025).

Y = unit(Σ_{t=0..T} α^t R^t unit(X))        R = D^-1 (A + I)
Z ← QR(Y (Yᵀ Z) − γ w (wᵀ Z) / Σ w)         w = Y Yᵀ 1, from a random items x k start
labels = k-means(Z in unit rows)
"""

from typing import Any, ClassVar

import torch

from graphclust.data import Data
from graphclust.models.base import Presets
from graphclust.models.linked import EdgeWeight, LinkedClusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import matmul, unit_rows
from graphclust.parameters import Count, Positive, Size, Weight

PAPER = {
    "features": "shares",
    "edge_weight": 1.0,
    "hops": 16,
    "decay": 1.2,
    "resolution": 1.0,
    "steps": 100,
    "squared_distances": False,
}


class MS2CAG(LinkedClusterer):
    """MS2CAG: clusters by the leading eigenvectors of the similarities between smoothed features.

    Nothing is trained.

    Parameters
    ----------
    hops
        The longest walks over which the features are averaged.
    decay
        The weight of each further step, beside the one before it.
    resolution
        How much of the similarity that chance would give is taken out. Centred features need none.
    steps
        The number of iterations of the search for eigenvectors.
    """

    edge_weight: EdgeWeight = "auto"
    hops: Count = 5
    decay: Positive = 0.9
    resolution: Weight = 0.0
    steps: Size = 50
    squared_distances: bool = True  # by which k-means picks its seeds and its best restart

    citation = "Xiaoyang Lin et al. Spectral Subspace Clustering for Attributed Graphs. KDD 2025."
    presets: ClassVar[Presets] = {"ms2cag_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {"hops": [1, 2, 5, 12], "edge_weight": (0.03, 1.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        inputs: Any = self.trusted_inputs(data, run)
        y = x = unit_rows(inputs.dense_x)
        for _ in range(self.hops):
            y = (inputs.walk @ y).mul_(self.decay).add_(x)
        y = unit_rows(y)
        # w wᵀ / Σ w is Y m mᵀ Yᵀ for the unit mean m, which stays bounded where Σ w is near 0.
        mean = unit_rows(y.sum(0, keepdim=True))
        z = torch.randn(len(y), min(run.k, y.shape[1]), device=run.device)
        for _ in range(self.steps):
            inner = matmul(z.T, y)
            z = torch.linalg.qr(matmul(y, (inner - self.resolution * inner @ mean.T @ mean).T)).Q
        return run.kmeans(unit_rows(z.contiguous()), squared=self.squared_distances)
