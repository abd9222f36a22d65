"""Turns Python's estimators and datasets into the settings that the command line would give a job."""

from dataclasses import replace
from typing import Any

import pandas as pd

from graphclust.datasets import CATALOGUE, Dataset
from graphclust.datasets.catalogue import OWN, split_options
from graphclust.errors import InputError, unknown
from graphclust.experiments.conf import read_conf
from graphclust.experiments.identity import present_digest
from graphclust.experiments.plan import RUNNER_SETS, comparable
from graphclust.io.adapters import as_data
from graphclust.metrics.supervised import as_labels, encode_labels
from graphclust.models.base import Clusterer
from graphclust.models.registry import BUILT_IN, Recipe, list_models, recipe_of


def model_settings(model: Any, dataset: str) -> dict[str, Any]:
    """An estimator goes by the name whose preset is nearest to it, or else by its class's."""
    if not isinstance(model, str | Clusterer):
        raise InputError(f"A model is a name or a graphclust estimator, such as AGCN(epochs=20), and not {model!r}.")
    recipes = {model: recipe_of(model)} if isinstance(model, str) else _recipes_of(type(model))
    name = min(recipes, key=lambda name: 0 if isinstance(model, str) else len(_differences(model, recipes[name])))
    published = read_conf(f"model/{name}").get("per_dataset", {}).get(dataset, {}) if name in BUILT_IN else {}
    settings = {"model": name, "parameters": {}, "dataset_parameters": published}
    if isinstance(model, Clusterer):
        # An estimator is run as it is, even where its preset has other settings for this dataset.
        settings["parameters"] = _differences(model, Recipe(type(model), recipes[name].preset | published))
        settings |= {key: vars(model)[key] for key in ("n_clusters", "device") if vars(model)[key] != "auto"}
    if name not in BUILT_IN:
        settings |= {"recipe": recipes[name], "code": present_digest(recipes[name].model_class)}
    return settings


def _recipes_of(model_class: type) -> dict[str, Recipe]:
    place = (model_class.__module__, model_class.__name__)
    names = [name for name, entry in list_models().items() if (entry.module, entry.class_name) == place]
    if not names and model_class.__name__ in list_models():
        raise InputError(f"The model name {model_class.__name__!r} is taken. Rename your class, or register it.")
    # In a notebook, the name may by now stand for a later definition of the class.
    recipes = {name: Recipe(model_class, recipe_of(name).preset) for name in names}
    return recipes or {model_class.__name__: Recipe(model_class, {})}


def _differences(model: Clusterer, recipe: Recipe) -> dict[str, Any]:
    preset, own = vars(recipe.model_class(**recipe.preset)), vars(model)
    names = (name for name in model._get_param_names() if name not in RUNNER_SETS)
    return {name: own[name] for name in names if comparable(own[name]) != comparable(preset[name])}


def dataset_settings(dataset: Any, title: str | None) -> dict[str, Any]:
    if isinstance(dataset, str):
        if dataset not in CATALOGUE and dataset not in OWN:
            raise unknown("dataset", dataset, CATALOGUE)
        return {"dataset": dataset, "dataset_options": {}, "title": title}
    if not isinstance(dataset, Dataset):
        raise InputError(f"A dataset is a name or a Dataset(name, data, labels), and not a {type(dataset).__name__}.")
    own, damage = split_options(dataset.options)
    # What `load_dataset` has perturbed is done, so it is part of the name and no option of the run.
    done = ", ".join(f"{key}={value}" for key, value in damage.items())
    title = title or (f"{dataset.name} [{done}]" if done else None)
    return {"dataset": dataset.name, "dataset_options": own, "title": title, "given_dataset": _checked(dataset)}


def _checked(dataset: Dataset) -> Dataset:
    """One that the user made may hold whatever `fit` takes, and labels of any kind."""
    data, labels = as_data(dataset.data), dataset.labels
    if labels is not None:
        labels = as_labels(labels, f"the labels of {dataset.name}")
        if len(labels) != data.n_items:
            raise InputError(f"{dataset.name} has {len(labels):,} labels for {data.n_items:,} items.")
        if set(pd.unique(labels)) == {-1, 1}:  # two classes, as in a file
            labels = labels > 0
        labels = labels if labels.dtype.kind == "i" and labels.min() >= -1 else encode_labels(labels)[0]
    return replace(dataset, data=data, labels=labels)
