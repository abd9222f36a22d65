"""Deep clustering of graphs, hypergraphs and interactions, without labels."""

import os
from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from graphclust.benchmarking import benchmark as benchmark
    from graphclust.benchmarking import load_results as load_results
    from graphclust.data import Graph as Graph
    from graphclust.data import Hypergraph as Hypergraph
    from graphclust.data import Interactions as Interactions
    from graphclust.data import Objects as Objects
    from graphclust.datasets import Dataset as Dataset
    from graphclust.datasets import load_dataset as load_dataset
    from graphclust.describing.clusters import describe as describe
    from graphclust.errors import NoStructureWarning as NoStructureWarning
    from graphclust.models.base import Clusterer as Clusterer
    from graphclust.models.registry import create_model as create_model
    from graphclust.models.registry import list_models as list_models
    from graphclust.models.registry import register as register
    from graphclust.models.saving import load_model as load_model

__version__ = "0.2.0"

# Large tensors then get huge pages, as NumPy's arrays do, which saves a quarter of a large fit. Torch reads this at
# its first allocation, and would warn where the system has no such pages.
if os.path.isdir("/sys/kernel/mm/transparent_hugepage"):  # noqa: PTH112
    os.environ.setdefault("THP_MEM_ALLOC_ENABLE", "1")

# Names load on first use, so that `graphclust --help` does not wait for torch.
_MODULE_OF = {
    "benchmark": "benchmarking",
    "load_results": "benchmarking",
    "Graph": "data",
    "Hypergraph": "data",
    "Interactions": "data",
    "Objects": "data",
    "Dataset": "datasets",
    "load_dataset": "datasets",
    "describe": "describing.clusters",
    "NoStructureWarning": "errors",
    "Clusterer": "models.base",
    "create_model": "models.registry",
    "list_models": "models.registry",
    "register": "models.registry",
    "load_model": "models.saving",
}


def _modules() -> dict[str, str]:
    from graphclust.models.registry import BUILT_IN

    return _MODULE_OF | {entry.class_name: entry.module.partition(".")[2] for entry in BUILT_IN.values()}


def __dir__() -> list[str]:
    return sorted(_modules())


def __getattr__(name: str) -> Any:
    if name == "__all__":
        return __dir__()
    module = _MODULE_OF.get(name) or (name[0].isupper() and _modules().get(name))
    if not module:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{module}"), name)
