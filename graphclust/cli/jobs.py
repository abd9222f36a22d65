"""Turns a composed configuration into a checked `Job`."""

from collections.abc import Callable
from dataclasses import fields
from typing import Any

from omegaconf import DictConfig

from graphclust.cli.config import plain
from graphclust.errors import InputError, unknown
from graphclust.experiments.job import Job
from graphclust.experiments.plugins import load_plugins
from graphclust.models.registry import list_models

WANDB_MODES = ("disabled", "offline", "online")


def is_count(value: Any, lowest: int) -> bool:
    return type(value) is int and value >= lowest


_FLAG = ("true or false", lambda value: isinstance(value, bool))
_RULES: dict[str, tuple[str, Callable[[Any], bool]]] = {
    "seed": ("a whole number from 0", lambda value: is_count(value, 0)),
    "n_clusters": (
        "a whole number from 1, or auto",
        lambda value: value in (None, "auto") or is_count(value, 1),
    ),
    "threads": ("a whole number from 1", lambda value: value is None or is_count(value, 1)),
    "results": ("a folder", lambda value: type(value) in (str, int) and value != ""),
    "oracle": _FLAG,
    "label_selected": _FLAG,
    "force": _FLAG,
    "save": ("true or false", lambda value: value is None or isinstance(value, bool)),
}


def plugin_names(plugins: Any) -> list[str]:
    return [str(name) for name in ([plugins] if isinstance(plugins, str | int) else plugins or [])]


def to_job(config: DictConfig) -> Job:
    settings = plain(config)
    for name, (description, holds) in _RULES.items():
        if not holds(settings[name]):
            raise InputError(f"{name} must be {description}, not {settings[name]!r}.")
    if settings["wandb"]["mode"] not in WANDB_MODES:
        raise unknown("wandb.mode", settings["wandb"]["mode"], WANDB_MODES)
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
        "results": str(settings["results"]),
        "plugins": plugins,
    }
    return Job(**{field.name: settings[field.name] for field in fields(Job)})
