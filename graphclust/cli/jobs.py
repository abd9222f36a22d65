"""Turns a composed configuration into a checked `Job`."""

from dataclasses import fields
from typing import Any

from hydra.core.hydra_config import HydraConfig
from omegaconf import DictConfig

from graphclust.cli.config import folder, plain
from graphclust.datasets.catalogue import CATALOGUE, OWN, split_options
from graphclust.errors import InputError, unknown
from graphclust.experiments.job import Job
from graphclust.experiments.plugins import load_plugins
from graphclust.models.registry import check_name


def as_names(names: Any) -> list[str]:
    """A setting that takes a list of names also takes one, or none."""
    return [str(name) for name in ([names] if isinstance(names, str | int) else names or [])]


def to_job(config: DictConfig) -> Job:
    settings = plain(config)
    plugins = as_names(settings["plugins"])
    load_plugins(plugins)

    parameters, options = settings["model"], settings["dataset"]
    check_name(model := parameters.pop("name"))
    hydra = config.hydra if "hydra" in config else HydraConfig.get()  # a launcher keeps it apart
    dataset, title = _dataset_and_title(str(options.pop("name")), hydra.runtime.choices.get("dataset"), options)
    shown = title or dataset
    per_dataset = parameters.pop("per_dataset", {})
    if not (isinstance(per_dataset, dict) and isinstance(per_dataset.get(shown, {}), dict)):
        raise InputError("model.per_dataset must map datasets' names to parameters.")
    settings |= {
        "model": model,
        "dataset_parameters": per_dataset.get(shown) or per_dataset.get(dataset, {}),
        "title": title,
        "parameters": parameters,
        "dataset": dataset,
        "dataset_options": options,
        "device": str(settings["device"]),
        "results": folder(settings["results"]),
        "previous": settings.get("previous") and str(settings["previous"]),
        "plugins": plugins,
    }
    return Job(**{field.name: settings[field.name] for field in fields(Job) if field.name in settings})


def _dataset_and_title(name: str, chosen: str | None, options: dict[str, Any]) -> tuple[str, str | None]:
    """What loads the data, and the user's name for it: that of their own `dataset/NAME.yaml`, or `dataset.name`."""
    if chosen in OWN and name != chosen and name not in OWN:
        return str(chosen), name
    if name not in CATALOGUE and name not in OWN:
        if not split_options(options)[0]:
            raise unknown("dataset", name, CATALOGUE)
        return ("table" if "path" in options else "pyg" if "cls" in options else "files"), name
    return name, None if chosen in (*CATALOGUE, *OWN) else chosen
