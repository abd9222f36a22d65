"""`dataset=pyg`: any dataset class of PyG, which does its own downloading and caching."""

import inspect
import random
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
import torch_geometric.datasets
from torch_geometric.data import Dataset as PygDataset
from torch_geometric.data import HeteroData

from graphclust.cache import cache_folder
from graphclust.data.pyg import clustered_type, from_pyg
from graphclust.errors import DownloadError, InputError, unknown
from graphclust.io.dataset import Dataset
from graphclust.parameters import Count


@dataclass(frozen=True, kw_only=True)
class Options:
    cls: str | None = None
    args: Mapping[str, Any] | None = None  # the class's own arguments; `root` defaults to the cache
    index: Count = 0  # of the graph, where the dataset has several
    node_type: str | None = None


def load(options: Options) -> Dataset:
    graphs = _construct(options)
    if options.index >= len(graphs):
        raise InputError(f"index must be from 0 to {len(graphs) - 1} for {options.cls}, not {options.index!r}.")
    graph = nodes = graphs[options.index]
    notes = [f"PyG's {options.cls}, graph {options.index} of {len(graphs):,}"]
    if isinstance(graph, HeteroData):
        nodes = graph[kind := clustered_type(graph, options.node_type)]
        notes.append(f"clustering the nodes of type {kind}")
    data = from_pyg(graph, options.node_type)
    labels = _labels(getattr(nodes, "y", None), data.n_items)
    notes.append("no labels: y is not one class for each node" if labels is None else "labels from y")
    return Dataset("pyg", data, labels, tuple(notes))


def _construct(options: Options) -> Any:
    classes = {
        name: found
        for name, found in vars(torch_geometric.datasets).items()
        if isinstance(found, type) and issubclass(found, PygDataset)
    }
    if options.cls is None:
        raise InputError(
            "dataset=pyg needs a class and its arguments, as in dataset.cls=Planetoid dataset.args.name=Cora."
        )
    by_case = {name.lower(): found for name, found in classes.items()}
    if (dataset_class := by_case.get(str(options.cls).lower())) is None:
        raise unknown("PyG dataset", options.cls, classes)
    arguments, signature = dict(options.args or {}), inspect.signature(dataset_class)
    if "root" in signature.parameters:
        arguments.setdefault("root", str(cache_folder() / "pyg" / dataset_class.__name__))
    try:
        with _seeded():
            return dataset_class(**arguments)
    except (TypeError, ValueError, AssertionError, ImportError) as error:
        takes = ", ".join(signature.parameters)
        raise InputError(f"PyG's {dataset_class.__name__}({takes}) failed on args: {error!r}") from error
    except Exception as error:  # PyG passes on the errors of several network libraries
        raise DownloadError(f"PyG could not fetch or read {dataset_class.__name__}: {error!r}") from error


@contextmanager
def _seeded() -> Iterator[None]:
    """Generated datasets come out the same each time, and the caller's random state stays as it was."""
    states = random.getstate(), np.random.get_state()  # noqa: NPY002
    with torch.random.fork_rng([]):
        random.seed(0)
        np.random.seed(0)  # noqa: NPY002
        torch.default_generator.manual_seed(0)
        try:
            yield
        finally:
            random.setstate(states[0])
            np.random.set_state(states[1])  # noqa: NPY002


def _labels(y: Any, n_items: int) -> np.ndarray | None:
    if not isinstance(y, torch.Tensor) or y.numel() != n_items:
        return None
    values = y.reshape(-1).double().nan_to_num(-1).numpy()
    return np.maximum(values, -1).astype(np.int64) if (values == values.round()).all() else None
