"""The named datasets: how each is read, and whose work it is."""

import csv
import json
import os
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from importlib import import_module
from inspect import signature
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from graphclust.data.perturbation import PERTURBATIONS, Perturbation
from graphclust.datasets.download import fetch, pinned_files
from graphclust.datasets.safe_pickle import read_pickle
from graphclust.errors import InputError, unknown
from graphclust.io.dataset import Dataset
from graphclust.parameters import check_options


class Entry(NamedTuple):
    kind: str
    group: str  # within the suite on which defaults are judged; empty outside it
    reader: str  # a function of this package that takes the pinned files, or an embedded dataset's options
    credit: str


with Path(__file__).with_name("catalogue.csv").open(encoding="utf-8") as _table:
    CATALOGUE = {row.pop("name"): Entry(**row) for row in csv.DictReader(_table)}
# Each is a module with `Options` and `load(options)`.
OWN = {"files": "io.readers.files", "table": "io.readers.table", "pyg": "datasets.pyg"}


def load_dataset(name: str, **options: Any) -> Dataset:
    """Loads a dataset of the catalogue, which is downloaded on first use, or your own data.

    Parameters
    ----------
    name : str
        A name that `graphclust list` shows, such as "cora". For your own data, it is "files", "table" or "pyg".
    **options
        The options that `dataset.NAME=` sets on the command line, such as `edges` and `features` for "files". The
        manual's pages on your own data and on datasets list them. Every dataset also takes the perturbations, such as
        `drop_edges`.

    Returns
    -------
    Dataset
        The data, and its labels if it has any.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> digits = load_dataset("digits")
    >>> digits.data.n_items, digits.n_classes
    (1797, 10)
    """
    own, damage = split_options(options)
    dataset = perturbed(_load(name, own), damage)
    with suppress(TypeError):  # a DataFrame or a matrix cannot be written down
        dataset = replace(dataset, options=json.loads(json.dumps(options, default=os.fspath)))
    return dataset


def split_options(options: Mapping[str, Any]) -> tuple[dict[str, Any], dict[str, Any]]:
    """The dataset's own options, and those that perturb it."""
    damage = {name: value for name, value in options.items() if name in (*PERTURBATIONS, "perturbation_seed")}
    return {name: value for name, value in options.items() if name not in damage}, damage


def perturbed(dataset: Dataset, damage: Mapping[str, Any]) -> Dataset:
    return replace(dataset, data=Perturbation(**damage)(dataset.data)) if damage else dataset


def _load(name: str, options: dict[str, Any]) -> Dataset:
    if name in OWN:
        module = import_module(f"graphclust.{OWN[name]}")
        check_options(module.Options, options, f"{name} option")
        return module.load(module.Options(**options))
    if name not in CATALOGUE:
        raise unknown("dataset", name, [*CATALOGUE, *OWN])
    source, function = CATALOGUE[name].reader.split(".")
    read, downloaded = getattr(import_module(f"{__package__}.{source}"), function), bool(pinned_files(name))
    check_options(read, options, f"{name} option", given=list(signature(read).parameters)[:downloaded])
    data, labels = read(fetch(name), **options) if downloaded else read(**options)
    # The field's benchmarks are undirected, and published scores are on that.
    data = data.replace(relations={}) if data.relations else data
    return Dataset(name, data, labels.astype(np.int64))


def load_split(name: str, split: int) -> np.ndarray:
    """Loads one of the published semi-supervised splits of HyperGCN's hypergraphs.

    Parameters
    ----------
    name : str
        "cora-coauthorship", "cora-cocitation" or "citeseer-cocitation".
    split : int
        The split's number, from 1 to 10.

    Returns
    -------
    ndarray
        The rows of the nodes whose labels are known.

    Examples
    --------
    >>> from graphclust.datasets import load_split
    >>> len(load_split("cora-coauthorship", 1))
    140
    """
    file = fetch(f"{name}-splits").get(f"{split}.pickle")
    if file is None:
        having = ", ".join(other for other in CATALOGUE if pinned_files(f"{other}-splits"))
        raise InputError(f"{name} has no split {split!r}. Splits 1 to 10 exist for {having}.")
    return np.array(sorted(read_pickle(file)["train"]), dtype=np.int64)
