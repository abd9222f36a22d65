"""A paper's tables and figures, from stored runs. Each function takes a results folder, or a DataFrame of runs."""

from graphclust.paper.curves import convergence, robustness
from graphclust.paper.everything import write_all
from graphclust.paper.parameters import sensitivity
from graphclust.paper.ranks import Comparison, compare, critical_difference
from graphclust.paper.scatter import accuracy_against_time, embeddings
from graphclust.paper.style import save
from graphclust.paper.tables import ablation, table

__all__ = [
    "Comparison",
    "ablation",
    "accuracy_against_time",
    "compare",
    "convergence",
    "critical_difference",
    "embeddings",
    "robustness",
    "save",
    "sensitivity",
    "table",
    "write_all",
]
