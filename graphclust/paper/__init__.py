"""A paper's tables and figures, from stored runs.

The functions' examples take `from graphclust import paper` as done, and a folder "results" that a sweep has filled.
"""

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
