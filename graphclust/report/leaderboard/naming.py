"""Tells runs apart: each gets the names of its dataset and configuration, made of what differs."""

import json
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable
from dataclasses import dataclass
from typing import Any, TypeVar

from graphclust.experiments.job import Record

T = TypeVar("T")
SHORT_DIGEST = 7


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
    def split(self) -> int | None:
        known = self.config.get("known")
        return known if isinstance(known, int) else None

    @property
    def row(self) -> tuple[str, str, str, bool]:
        """Runs are averaged only if they agree in this."""
        selected = bool(self.config.get("label_selected"))
        return self.dataset, self.record["model"], spell(self.settings), selected


def grouped(items: Iterable[T], key: Callable[[T], Hashable]) -> list[list[T]]:
    groups = defaultdict(list)
    for item in items:
        groups[key(item)].append(item)
    return list(groups.values())


def spell(settings: dict[str, Any]) -> str:
    return ", ".join(f"{name}={_spell_value(value)}" for name, value in sorted(settings.items()))


def _spell_value(value: Any) -> str:
    if isinstance(value, float) and value.is_integer():
        value = int(value)
    return value if isinstance(value, str) else json.dumps(value, separators=(",", ":"), ensure_ascii=False)


def with_settings(name: str, settings: str) -> str:
    return f"{name} ({settings})" if settings else name


def name_runs(records: Iterable[Record]) -> list[NamedRun]:
    """The runs, oldest first."""
    runs = [NamedRun(record, {}, {}) for record in sorted(records, key=lambda record: record.get("finished", ""))]
    for same in grouped(runs, lambda run: run.record["dataset"]):
        _add_differences(
            [run.dataset_settings for run in same], [run.config.get("dataset_options", {}) for run in same]
        )
    for same in grouped(runs, lambda run: run.dataset):
        _add_differences([run.dataset_settings for run in same], _digests(same, "data_fingerprint", "data"))

    for run in runs:
        usual = {"device": "auto", "known": None, "threads": None}
        run.settings |= run.record.get("changed", {})
        run.settings |= {
            name: run.config[name] for name, value in usual.items() if run.config.get(name, value) != value
        }
        # Like seeds, the published splits repeat one experiment.
        if run.split is not None:
            run.settings["known"] = "splits"
    for same in grouped(runs, lambda run: run.record["model"]):
        _name_swept_default(same)
        _add_differences([run.settings for run in same], _digests(same, "code", "code"))
    # What is left: a preset's settings for a dataset, or a file of known ids, edited between two runs.
    for same in grouped((run for run in runs if run.record["status"] == "ok"), lambda run: run.row):
        settings = [run.settings for run in same]
        _add_differences(settings, [run.config.get("parameters", {}) for run in same])
        if isinstance(same[0].config.get("known"), str):
            _add_differences(settings, _digests(same, "known_fingerprint", "ids"))
    return runs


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
