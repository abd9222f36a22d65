"""Finds a stored run again, with its model and its data."""

from pathlib import Path

from graphclust.datasets import Dataset, load_dataset
from graphclust.errors import InputError
from graphclust.experiments.identity import fingerprint
from graphclust.experiments.job import Record
from graphclust.experiments.outputs import MODEL
from graphclust.experiments.store import finished_run, run_folders
from graphclust.models.base import Clusterer
from graphclust.models.saving import load_model


def find_run(folder: Path) -> tuple[Path, Record]:
    """The run in `folder`, or the newest below it that has a saved model."""
    folder = folder.parent if folder.is_file() else folder
    runs = [(found, record) for found in run_folders(folder) if (record := finished_run(found))]
    if not runs:
        raise InputError(f"There is no finished run in {folder}.")
    saved = [(found, record) for found, record in runs if MODEL in record["files"]]
    if not saved:
        raise InputError(f"No run in {folder} kept its model. Run it again with save=true.")
    return max(saved, key=lambda run: str(run[1].get("finished")))


def stored_model(folder: Path, device: str = "auto") -> Clusterer:
    return load_model(folder / MODEL, device)


def stored_dataset(record: Record) -> Dataset:
    """The run's data, read again."""
    try:
        dataset = load_dataset(record["dataset"], **record["config"]["dataset_options"])
    except InputError as error:
        raise InputError(f"The run's data is needed again, at the paths that it was given. {error}") from None
    if fingerprint(dataset.data, dataset.labels) != record["data_fingerprint"]:
        raise InputError("The data has changed since the run, so its clusters no longer fit. Run it again.")
    return dataset
