"""Regularized Spectral Clustering under the Degree-Corrected Stochastic Blockmodel (Qin, Rohe; 2013).

labels = k-means(the k leading eigenvectors of (D + τ)^-1/2 A (D + τ)^-1/2, in unit rows)
"""

from typing import Any, ClassVar

from graphclust.data import Data
from graphclust.data.convert import NEIGHBOURS, as_edges
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import unit_rows
from graphclust.ops.spectrum import leading_eigenvectors
from graphclust.parameters import Size, Weight
from graphclust.preprocessing import Placement


class Spectral(Clusterer):
    """Regularised spectral clustering of the links alone.

    Parameters
    ----------
    regularisation
        The multiple of the mean degree that is added to every degree. Without it, each tiny component would take an
        eigenvector.
    """

    regularisation: Weight = 1.0
    n_neighbours: Size = NEIGHBOURS

    ignores_order = True
    citation = (
        "Tai Qin, Karl Rohe. Regularized Spectral Clustering under the Degree-Corrected Stochastic Blockmodel. "
        "NeurIPS 2013."
    )
    search_space: ClassVar[dict[str, Any]] = {"regularisation": (0.01, 10.0)}

    def placement(self) -> Placement:
        return Placement(use_features=False)

    def cluster(self, data: Data, run: Run) -> Answer:
        links = as_edges(data, self.n_neighbours, run.device)
        return run.kmeans(unit_rows(leading_eigenvectors(links, run.k, self.regularisation)[1]))
