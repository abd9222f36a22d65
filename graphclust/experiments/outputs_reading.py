"""Finds a stored run again, with its model and its data."""

from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from graphclust.datasets import Dataset, load_dataset
from graphclust.errors import InputError
from graphclust.experiments.identity import fingerprint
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
    if fingerprint(dataset.data, dataset.labels) != record.get("perturbed_fingerprint", record["data_fingerprint"]):
        raise InputError("The data has changed since the run, so its clusters no longer fit. Run it again.")
    return dataset
