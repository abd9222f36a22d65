"""The stages between a container and a method. Each has `fit`, `transform` and `fit_transform`, and works alone."""

from graphclust.preprocessing.attributes import Attributes
from graphclust.preprocessing.diffusion import Diffusion
from graphclust.preprocessing.features import PCA, Features, Reduction, Shares
from graphclust.preprocessing.neighbours import Neighbours
from graphclust.preprocessing.outliers import Outliers
from graphclust.preprocessing.placement import Placement
from graphclust.preprocessing.preparation import Preparation
from graphclust.preprocessing.recognition import Recognition
from graphclust.preprocessing.stage import Stage
from graphclust.preprocessing.trust import SignalChoice

__all__ = [
    "PCA",
    "Attributes",
    "Diffusion",
    "Features",
    "Neighbours",
    "Outliers",
    "Placement",
    "Preparation",
    "Recognition",
    "Reduction",
    "Shares",
    "SignalChoice",
    "Stage",
]
