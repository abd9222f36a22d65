"""Turns a composed configuration into a checked `Job`."""

from dataclasses import fields
from typing import Any

from omegaconf import DictConfig

from graphclust.cli.config import folder, plain
from graphclust.errors import InputError, unknown
from graphclust.experiments.job import Job
from graphclust.experiments.plugins import load_plugins
from graphclust.models.registry import list_models


def plugin_names(plugins: Any) -> list[str]:
    return [str(name) for name in ([plugins] if isinstance(plugins, str | int) else plugins or [])]


def to_job(config: DictConfig) -> Job:
    settings = plain(config)
    plugins = plugin_names(settings["plugins"])
    load_plugins(plugins)

    parameters, options = settings["model"], settings["dataset"]
    model, dataset = parameters.pop("name"), options.pop("name")
    if model not in list_models():
        raise unknown("model", model, list_models())
    per_dataset = parameters.pop("per_dataset", {})
    if not (isinstance(per_dataset, dict) and isinstance(per_dataset.get(dataset, {}), dict)):
        raise InputError("model.per_dataset must map datasets' names to parameters.")
    settings |= {
        "model": model,
        "dataset_parameters": per_dataset.get(dataset, {}),
        "parameters": parameters,
        "dataset": dataset,
        "dataset_options": options,
        "device": str(settings["device"]),
        "results": folder(settings["results"]),
        "plugins": plugins,
    }
    return Job(**{field.name: settings[field.name] for field in fields(Job)})
