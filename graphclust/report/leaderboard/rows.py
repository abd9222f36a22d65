"""The leaderboard's rows: means over seeds, ranks, and whether a leader's edge is significant."""

import math
from bisect import bisect_left, bisect_right
from collections.abc import Iterable
from dataclasses import dataclass, field
from statistics import fmean

from scipy.special import stdtr

from graphclust.errors import unknown
from graphclust.experiments.job import Record
from graphclust.experiments.scores import DIRECTION, WITH_LABELS
from graphclust.report.leaderboard.naming import NamedRun, grouped, name_runs, with_settings

SIGNIFICANCE = 0.05


@dataclass(frozen=True)
class Spread:
    """One measure over a row's seeds."""

    mean: float
    std: float | None  # the sample's, so None for one run
    count: int

    @classmethod
    def of(cls, values: list[float]) -> Spread:
        # Taken from the first value, so that equal values have exactly no spread. `statistics.stdev` is slow.
        count, mean = len(values), values[0] + fmean([value - values[0] for value in values])
        std = math.dist(values, [mean] * count) / math.sqrt(count - 1) if count > 1 else None
        return cls(mean, std, count)


@dataclass
class Row:
    """One configuration of one model on one dataset."""

    model: str
    config: str
    input: str  # its track
    dataset: str
    name: str  # of its line in a table with a column for each dataset
    runs: int
    failed: int
    failure: str
    label_selected: bool
    semi_supervised: bool
    is_preset: bool
    counted: list[NamedRun] = field(repr=False)  # the runs that its means are of, or else its failures
    measures: dict[str, Spread] = field(default_factory=dict)
    rank: float | None = None
    average_rank: float | None = None
    ranked_datasets: int = 0
    # These two are the leader's only.
    p_value: float | None = None
    best_of: int | None = None  # configurations of its model among which ACC picked it

    @property
    def competes(self) -> bool:
        return not (self.label_selected or self.semi_supervised)

    @property
    def line(self) -> tuple[bool, bool, str, str]:
        return self.semi_supervised, self.label_selected, self.input, self.name

    @property
    def significant(self) -> bool | None:
        return None if self.p_value is None else self.p_value < SIGNIFICANCE


def build_rows(records: Iterable[Record], best: str | None = None) -> list[Row]:
    """With `best`, a model keeps on each dataset only the configuration that is best in that metric."""
    if best is not None and str(best) not in DIRECTION:
        raise unknown("metric", best, DIRECTION)
    rows = [_row(runs) for runs in grouped(name_runs(records), lambda run: run.row)]
    # An early record of a failure does not know its input, which its configuration's other rows do.
    known = {row.name: row.input for row in rows if row.runs}
    for row in rows:
        row.input = row.input if row.runs else known.get(row.name, row.input)
    if best:
        rows = _keep_best(rows, best)
    ranked = [row for row in rows if row.competes and "acc" in row.measures]
    for rivals in grouped(ranked, lambda row: (row.dataset, row.input)):
        _rank(rivals)
    for line in grouped(ranked, lambda row: row.line):
        average = fmean(row.rank or 0 for row in line)
        for row in line:
            row.average_rank, row.ranked_datasets = average, len(line)
    return sorted(rows, key=lambda row: (row.dataset, row.input, row.rank or math.inf, row.line))


def _row(runs: list[NamedRun]) -> Row:
    # A seed counts once: a success over a failure, then a run with the oracle, then the newest.
    ordered = sorted(runs, key=lambda run: (run.record["status"] == "ok", bool(run.config.get("oracle"))))
    counted = list({(run.record["seed"], run.split): run for run in ordered}.values())
    records = [run.record for run in counted]
    failures = [record for record in records if record["status"] != "ok"]
    values: dict[str, list[float]] = {}
    for record in records:
        if record["status"] == "ok":
            for name, value in measures_of(record).items():
                values.setdefault(name, []).append(value)
    dataset, model, config, label_selected = runs[0].row
    return Row(
        model,
        config,
        ordered[-1].input,
        dataset,
        name=with_settings(model, config),
        runs=len(records) - len(failures),
        failed=len(failures),
        failure=failures[-1].get("error", "") if failures else "",
        label_selected=label_selected,
        semi_supervised=runs[0].config.get("known") is not None,
        is_preset=not (runs[0].record.get("changed") or runs[0].config.get("tuned")),
        counted=[run for run in counted if run.record["status"] == "ok"] or counted,
        measures={name: Spread.of(seeds) for name, seeds in values.items()},
    )


def measures_of(record: Record) -> dict[str, float]:
    metrics = record["metrics"]
    costs = {name: record[name] for name in ("fit_seconds", "peak_memory_mb") if name in record}
    started = [name for name in WITH_LABELS if name in metrics and f"start_{name}" in metrics]
    return metrics | costs | {f"lift_{name}": metrics[name] - metrics[f"start_{name}"] for name in started}


def _keep_best(rows: list[Row], metric: str) -> list[Row]:
    kept = []
    # Settings that were tuned on labels, and amounts of known labels, are no candidates for one another.
    for model in grouped(
        (row for row in rows if not row.semi_supervised), lambda row: (row.model, row.input, row.label_selected)
    ):
        choices = grouped(model, lambda row: row.dataset)
        if all(len(choice) == 1 for choice in choices):
            kept += model
            continue
        for choice in choices:
            row = max(choice, key=lambda row: goodness(row, metric))
            row.name = with_settings(row.model, f"best {metric}{' of those tuned on labels' * row.label_selected}")
            row.label_selected |= metric in WITH_LABELS
            kept.append(row)
    return kept + [row for row in rows if row.semi_supervised]


def goodness(row: Row, metric: str) -> float:
    return DIRECTION[metric] * row.measures[metric].mean if metric in row.measures else -math.inf


def _rank(rivals: list[Row]) -> None:
    """Ranks one dataset's rows of one track by mean ACC. Ties share the mean of their places."""
    rivals = sorted(rivals, key=lambda row: -goodness(row, "acc"))
    shortfalls = [round(-goodness(row, "acc"), 12) for row in rivals]
    for row, shortfall in zip(rivals, shortfalls, strict=True):
        row.rank = (bisect_left(shortfalls, shortfall) + 1 + bisect_right(shortfalls, shortfall)) / 2
    leader = rivals[0]
    leader.best_of = sum(row.model == leader.model for row in rivals)
    if len(rivals) > 1:
        leader.p_value = _welch(leader.measures["acc"], rivals[1].measures["acc"])


def _welch(first: Spread, second: Spread) -> float | None:
    """The two-sided p-value of Welch's t-test. Importing `scipy.stats` would take longer than the rest."""
    if first.std is None or second.std is None:
        return None
    a, b = first.std**2 / first.count, second.std**2 / second.count
    if a + b < 1e-24:
        return None  # without any spread the test is undefined
    freedom = (a + b) ** 2 / (a**2 / (first.count - 1) + b**2 / (second.count - 1))
    return float(2 * stdtr(freedom, -abs(first.mean - second.mean) / math.sqrt(a + b)))
