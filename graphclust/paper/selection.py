"""Which stored runs a table or a figure shows, in which order, and under which names."""

import os
import warnings
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pandas as pd

from graphclust.data.perturbation import PERTURBATIONS
from graphclust.errors import InputError, unknown
from graphclust.experiments.job import Record
from graphclust.experiments.scores import DIRECTION, WITH_LABELS
from graphclust.experiments.store import asked_code, read_run, required_runs
from graphclust.models.registry import TITLES
from graphclust.report.leaderboard.naming import grouped, with_settings
from graphclust.report.leaderboard.rows import Row, build_rows
from graphclust.report.leaderboard.tables import name_cell

type Runs = str | os.PathLike[str] | pd.DataFrame | list[Record]
type Chosen = Sequence[str] | None
type Names = Mapping[str, str] | None

OPTIONS_DOC = """
Parameters
----------
runs : str, Path or DataFrame
    A results folder, or rows of the DataFrame that `benchmark` or `load_results` gave.
output : str or Path
    The file to write the LaTeX to, if any.
metrics : list of str
    The scores to show. By default, they are ACC, NMI, ARI and F1 or, where no run has labels, modularity, conductance
    and silhouette.
metric : str
    The score to show. By default, it is "acc" or, where no run has labels, "modularity".
models : list of str
    The models to show, in this order. One may also be a line of the leaderboard, such as "agcn (epochs=50)".
datasets : list of str
    The datasets to show, in this order.
names : dict
    The names to show for models, datasets, metrics, parameters, and an ablation's lines such as "epochs=0". They are
    plain text, and may have Greek letters.
std : bool
    Whether to show the standard deviation over the seeds.
"""


class NothingToShow(InputError):
    """The runs lack what this table or figure needs."""


def read(runs: Runs) -> list[Record]:
    """From a folder, only the runs of the code that each model last ran with, since a paper describes one version."""
    if isinstance(runs, list):
        return runs
    if isinstance(runs, pd.DataFrame):
        if "folder" not in runs:
            raise InputError("The DataFrame needs the column folder, which benchmark and load_results give.")
        return [read_run(folder) | {"folder": folder, "picked": True} for folder in map(Path, runs["folder"])]
    records = required_runs(results := Path(runs).expanduser(), warnings.warn)
    finished = sorted((r for r in records if r["status"] == "ok"), key=lambda record: record.get("finished", ""))
    newest = {record["model"]: record.get("code") for record in finished}
    asked = {model: asked_code(results, model) for model in newest}
    newest |= {r["model"]: r["code"] for r in finished if r.get("code") == asked[r["model"]]}
    current = [record for record in records if record.get("code") == newest.get(record["model"], record.get("code"))]
    if older := sorted({record["model"] for record in finished if record.get("code") != newest[record["model"]]}):
        warnings.warn(f"Left out the runs of other versions of {', '.join(older)}.", stacklevel=3)
    return current


def damage_of(record: Record) -> dict[str, Any]:
    options = record.get("config", {}).get("dataset_options", {})
    return {name: options[name] for name in PERTURBATIONS if name in options}


def is_tuned(record: Record) -> bool:
    return bool(record.get("config", {}).get("tuned"))


@dataclass
class Selection:
    """`models` and `datasets` pick and order, by name. `names` maps those names to the ones that are shown."""

    records: list[Record]
    models: Sequence[str] | None = None
    datasets: Sequence[str] | None = None
    names: Mapping[str, str] = field(default_factory=dict)

    @classmethod
    def of(cls, runs: Runs, models: Any = None, datasets: Any = None, names: Any = None) -> Selection:
        records = read(runs)
        if len({str(record.get("changed", {}).get("n_clusters")) for record in records}) == 1:  # it tells none apart
            records = [
                r | {"changed": {k: v for k, v in r.get("changed", {}).items() if k != "n_clusters"}} for r in records
            ]
        models, datasets = ([chosen] if isinstance(chosen, str) else chosen for chosen in (models, datasets))
        for what, chosen in (("model", models), ("dataset", datasets)):
            found = {record[what] for record in records}
            for name in chosen or ():
                if name not in found and name.partition(" (")[0] not in found:
                    raise unknown(f"{what} (among the stored runs)", name, found)
        datasets = datasets or list(dict.fromkeys(record["dataset"] for record in records if record.get("picked")))
        return cls(records, models and list(models), datasets and list(datasets), dict(names or {}))

    def rows(
        self, variants: bool = False, keep: Callable[[Record], Any] = lambda record: not damage_of(record)
    ) -> list[Row]:
        """The rows of the runs to `keep`, in order.

        A model that ran as its preset, or tuned, shows only so, unless `variants` are wanted or the user picked others.
        """
        records = [record for record in self.records if keep(record)]
        main = {record["model"] for record in records if is_tuned(record) or not record.get("changed")}
        main -= {name.partition(" (")[0] for name in self.models or () if " (" in name}
        if not variants:
            records = [
                r for r in records if r.get("picked") or r["model"] not in main or is_tuned(r) or not r.get("changed")
            ]
        rows = build_rows(records)
        for name in self.models or ():
            if " (" in name and all(row.name != name for row in rows):
                raise unknown("configuration (among the stored runs)", name, {row.name for row in rows})
        places = {id(row): (_place(self.models, row.name, row.model), self._dataset_place(row)) for row in rows}
        rows = [row for row in rows if -1 not in places[id(row)]]
        if not any(row.runs for row in rows):
            raise NothingToShow(
                "No run is left to show. Failed runs never show, perturbed ones only in robustness, "
                "and tuned ones not in ablation or sensitivity."
            )
        if failed := [f"{row.name} on {row.dataset}" for row in rows if row.failed and row.runs]:
            warnings.warn(f"The means leave out failed runs of {', '.join(failed)}.", stacklevel=3)
        return sorted(rows, key=lambda row: (places[id(row)], row.dataset, row.name))

    def _dataset_place(self, row: Row) -> int:
        return _place(self.datasets, row.dataset, row.counted[0].record["dataset"])

    def lines(self, rows: Iterable[Row]) -> list[list[Row]]:
        """Each configuration's rows. Unless the user gave an order, the best of a track comes last, as in papers."""
        lines = grouped(rows, lambda row: row.line)
        if self.models:
            return lines
        order = list(dict.fromkeys(record["model"] for record in self.records if record.get("picked")))

        def place(line: list[Row]) -> tuple[object, ...]:
            within = order.index(line[0].model) if order else -(line[0].average_rank or 0)
            return *line[0].line[:2], line[0].input != "raw", within

        return sorted(lines, key=place)

    def metric(self, wanted: str | None) -> str:
        """By default ACC, or modularity if no run had labels."""
        return checked_metric(wanted or ("acc" if any("acc" in r["metrics"] for r in self.records) else "modularity"))

    def columns(self, rows: Iterable[Row]) -> list[str]:
        return list(
            dict.fromkeys(row.dataset for row in sorted(rows, key=lambda r: (self._dataset_place(r), r.dataset)))
        )

    def shown(self, name: str) -> str:
        return self.names.get(name, TITLES.get(name, name))

    def title(self, row: Row) -> str:
        """With the marks of a row that used labels."""
        tuned = is_tuned(row.counted[0].record) and self._tuned_once(row.model)
        usual = with_settings(self.shown(row.model), "tuned" if tuned else row.config)
        return self.names.get(row.name, usual) + name_cell(row).marks

    def _tuned_once(self, model: str) -> bool:
        tuned = (record for record in self.records if record["model"] == model and is_tuned(record))
        return len({row.name for row in build_rows(tuned)}) == 1


def _place(chosen: Sequence[str] | None, *names: str) -> int:
    return next((chosen.index(name) for name in names if name in chosen), -1) if chosen else 0


def checked_metric(metric: str) -> str:
    if metric not in DIRECTION:
        raise unknown("metric", metric, DIRECTION)
    return metric


def scored(rows: list[Row], metric: str) -> list[Row]:
    if not (rows := [row for row in rows if checked_metric(metric) in row.measures]):
        raise NothingToShow(f"No run has the metric {metric}. Without labels, try metric=modularity.")
    return rows


def scale_of(metric: str) -> int:
    return 100 if metric in WITH_LABELS else 1


def axis_title(metric: str) -> str:
    return f"{metric.upper()} (%)" if metric in WITH_LABELS else metric


def complete(lines: list[list[Row]]) -> list[list[Row]]:
    """The most lines x datasets in which nothing is missing, among the sets of datasets that some line has."""
    covered = [frozenset(row.dataset for row in line) for line in lines]
    best = max(
        dict.fromkeys(covered), key=lambda own: (len(own) * (sum(own <= other for other in covered) - 1), len(own))
    )
    if left := [line[0].name for line, own in zip(lines, covered, strict=True) if not best <= own]:
        warnings.warn(f"Left out for want of runs on all {len(best)} datasets: {', '.join(left)}.", stacklevel=3)
    kept = (line for line, own in zip(lines, covered, strict=True) if best <= own)
    return [sorted((row for row in line if row.dataset in best), key=lambda row: row.dataset) for line in kept]
