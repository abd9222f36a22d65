"""Tells runs apart: each gets the names of its dataset and configuration, made of what differs."""

import json
from collections import defaultdict
from collections.abc import Callable, Collection, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, NamedTuple

from graphclust.data.perturbation import PERTURBATIONS
from graphclust.experiments.job import Record
from graphclust.experiments.tracks import stored_input

SHORT_DIGEST = 7


class Varied(NamedTuple):
    """For the model and for the dataset: the settings that set a run apart, and all that it has."""

    named: dict[str, Any]
    parameters: dict[str, Any]
    named_options: dict[str, Any]
    options: dict[str, Any]


@dataclass
class NamedRun:
    record: Record
    dataset_settings: dict[str, Any]
    settings: dict[str, Any]

    @property
    def config(self) -> dict[str, Any]:
        return self.record.get("config", {})

    @property
    def dataset(self) -> str:
        return with_settings(self.record["dataset"], spell(self.dataset_settings))

    @property
    def input(self) -> str:
        return stored_input(self.record)

    @property
    def varied(self) -> Varied:
        parameters = self.config.get("parameters", {})
        options = dict.fromkeys(PERTURBATIONS, 0) | self.config.get("dataset_options", {})
        named = self.record.get("changed", {}) | self.settings | ({} if self.split is None else {"known": self.split})
        return Varied(named, parameters | named, self.dataset_settings, options | self.dataset_settings)

    @property
    def split(self) -> int | None:
        known = self.config.get("known")
        return known if isinstance(known, int) else None

    @property
    def row(self) -> tuple[str, str, str, bool]:
        """Runs are averaged only if they agree in this."""
        selected = bool(self.config.get("label_selected"))
        return self.dataset, self.record["model"], spell(self.settings), selected


def grouped[T](items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def spell(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={spell_value(value)}" for name, value in sorted(settings.items()))


def spell_value(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def with_settings(name: str, settings: str) -> str:
    return f"{name} ({settings})" if settings else name


def name_runs(records: Iterable[Record]) -> list[NamedRun]:
    """The runs, oldest first."""
    runs = [NamedRun(record, {}, {}) for record in sorted(records, key=lambda record: record.get("finished", ""))]
    for same in grouped(runs, lambda run: run.record["dataset"]):
        options = [run.config.get("dataset_options", {}) for run in same]
        _add_differences([run.dataset_settings for run in same], options)
        for run, own in zip(same, options, strict=True):  # a perturbed dataset never passes for the plain one
            run.dataset_settings |= {name: own[name] for name in PERTURBATIONS if name in own}
    for same in grouped(runs, lambda run: run.dataset):
        _add_differences([run.dataset_settings for run in same], _digests(same, "data_fingerprint", "data"))

    for run in runs:
        usual = {"device": "auto", "known": None, "threads": None}
        run.settings |= run.record.get("changed", {})
        run.settings |= {
            name: run.config[name] for name, value in usual.items() if run.config.get(name, value) != value
        }
        # A tuned model is one line of a table, though each dataset has its own winner.
        if tuned := run.config.get("tuned"):
            run.settings = {name: value for name, value in run.settings.items() if name not in tuned["searched"]}
            run.settings |= {"tuned": tuned["objective"], "trials": tuned["trials"]}
            run.settings |= {"on": "+".join(tuned["on"])} if tuned["on"] else {}
        # Like seeds, the published splits repeat one experiment.
        if run.split is not None:
            run.settings["known"] = "splits"
    for same in grouped(runs, lambda run: run.record["model"]):
        _name_swept_default([run for run in same if not run.config.get("tuned")])
        _add_differences([run.settings for run in same], _digests(same, "code", "code"))
    # What is left: a preset's settings for a dataset, or a file of known ids, edited between two runs.
    for same in grouped((run for run in runs if run.record["status"] == "ok"), lambda run: run.row):
        settings = [run.settings for run in same]
        _add_differences(settings, [run.config.get("parameters", {}) for run in same])
        if isinstance(same[0].config.get("known"), str):
            _add_differences(settings, _digests(same, "known_fingerprint", "ids"))
    return runs


def parameter_columns(runs: list[Varied], taken: Collection[str]) -> list[dict[str, Any]]:
    """For each run, its value of every setting that any run varies. A name that is `taken` gets its group's prefix."""
    parameters = sorted({name for run in runs for name in run.named} - ({"n_clusters"} & set(taken)))
    options = sorted({name for run in runs for name in run.named_options})
    headed = {name: f"model.{name}" if name in taken else name for name in parameters}
    of_data = {name: f"dataset.{name}" if name in taken or name in parameters else name for name in options}
    return [
        {column: _cell(run.parameters.get(name)) for name, column in headed.items()}
        | {column: _cell(run.options.get(name)) for name, column in of_data.items()}
        for run in runs
    ]


def _cell(value: Any) -> Any:
    """Lists become text, by which a table can be grouped."""
    return spell_value(value) if isinstance(value, list | tuple | dict) else value


def _add_differences(names: list[dict[str, Any]], facts: list[dict[str, Any]]) -> None:
    """Adds to each name those of its facts in which the runs do not all agree."""
    first = facts[0]
    differing = {key for fact in facts if fact != first for key in fact | first if fact.get(key) != first.get(key)}
    for name, fact in zip(names, facts, strict=True):
        name |= {key: fact[key] for key in differing if key in fact}


def _digests(runs: list[NamedRun], field: str, name: str) -> list[dict[str, str]]:
    """A run that failed before it had this digest counts as the newest version's."""
    newest = next((run.record[field] for run in reversed(runs) if field in run.record), "")
    return [{name: str(run.record.get(field, newest))[:SHORT_DIGEST]} for run in runs]


def _name_swept_default(runs: list[NamedRun]) -> None:
    """In a sweep over one parameter, the row that happens to have the default shows its value too."""
    swept = {name for run in runs for name in run.record.get("changed", {})}
    if len(swept) != 1:
        return
    (name,) = swept
    plain = [run for run in runs if name not in run.settings]
    values = [run.config["parameters"][name] for run in plain if name in run.config.get("parameters", {})]
    if values and all(value == values[0] for value in values):
        for run in plain:
            run.settings[name] = values[0]
