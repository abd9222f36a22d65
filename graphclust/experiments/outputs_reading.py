"""Finds a stored run again, with its model and its data."""

from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from os.path import expanduser, isfile
from pathlib import Path
from typing import Any, NamedTuple

import pandas as pd

from graphclust.datasets import Dataset, load_dataset
from graphclust.describing.clusters import describe
from graphclust.errors import InputError
from graphclust.experiments.identity import fingerprint, relations_fingerprint
from graphclust.experiments.job import Record
from graphclust.experiments.outputs import MODEL
from graphclust.experiments.store import last_shown, read_run, run_folders
from graphclust.io.tabular.encoding import attach, encode
from graphclust.models.base import Clusterer
from graphclust.models.saving import load_model


def find_run(folder: Path) -> tuple[Path, Record]:
    """The run in `folder` or, of those below it, the last that was shown or that saved a model."""
    folder, runs = folder.parent if folder.is_file() else folder, []
    for found in run_folders(folder):
        with suppress(InputError):
            if (record := read_run(found))["status"] == "ok":
                saved = record.get("finished", "") if MODEL in record.get("files", ()) else ""
                runs.append((max(saved, last_shown(found)), found, record))
    if not runs:
        raise InputError(f"There is no finished run in {folder}.")
    _, found, record = max(runs, key=lambda run: run[0])
    if not (found / MODEL).is_file():
        raise InputError(f"The run in {found} has not kept its model. Run it again with save=true.")
    return found, record


def stored_model(folder: Path, device: str = "auto") -> Clusterer:
    return load_model(folder / MODEL, device)


class Previous(NamedTuple):
    folder: Path
    model: Clusterer
    clusters: pd.DataFrame | None  # their numbers and names, if the run has any


def previous_run(folder: Path) -> Previous:
    folder, record = find_run(folder)
    if record["config"]["known"] is not None or record["config"]["label_selected"]:
        raise InputError(f"previous={folder} was made with labels, which would reach this run through it.")
    return Previous(folder, stored_model(folder), pd.DataFrame(record["clusters"]) if "clusters" in record else None)


def stored_run(folder: Path, record: Record) -> tuple[Dataset, Clusterer]:
    dataset = stored_dataset(record, model := stored_model(folder))
    model.shown(dataset.data)
    return dataset, model


def stored_clusters(folder: Path, record: Record) -> tuple[Dataset, Clusterer, pd.DataFrame]:
    """Also the table of `describe`, with the names that the run gave."""
    dataset, model = stored_run(folder, record)
    clusters = describe(model, dataset)
    return dataset, model, clusters.assign(name=record["clusters"]["name"]) if "clusters" in record else clusters


def files_of(folder: Path, record: Record) -> Iterator[Path]:
    """The files that the run wrote, and those that its options name."""

    def named(value: Any) -> Iterator[str]:
        if isinstance(value, str):
            yield from (value, value.rpartition(":")[0])  # book.xlsx:sheet
        for part in value.values() if isinstance(value, dict) else value if isinstance(value, list) else ():
            yield from named(part)

    yield from folder.iterdir()
    yield from (Path(name) for name in map(expanduser, named(record["config"]["dataset_options"])) if isfile(name))  # noqa: PTH113


def stored_dataset(record: Record, model: Clusterer) -> Dataset:
    """The run's data, read again."""
    options = {"perturbation_seed": record["seed"]} | record["config"]["dataset_options"]
    try:
        dataset = load_dataset(record["config"]["dataset"], **options)
    except InputError as error:
        raise InputError(f"The run's data is needed again, at the paths that it was given. {error}") from None
    if dataset.data.encoded is not None and (plan := model.schema_["plan"]) not in (None, dataset.data.encoded.plan):
        with suppress(InputError):  # the model knows how its cells were encoded, whatever would be chosen today
            dataset = replace(dataset, data=attach(dataset.data, encode(dataset.data.encoded.source, plan=plan)))
    same = fingerprint(dataset.data, dataset.labels) == record.get("perturbed_fingerprint", record["data_fingerprint"])
    if not same or record.get("relations_fingerprint") not in (None, relations_fingerprint(dataset.data)):
        raise InputError("The data has changed since the run, so its clusters no longer fit. Run it again.")
    return dataset
