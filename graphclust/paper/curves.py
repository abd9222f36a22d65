"""Scores along a parameter, a perturbation, or the epochs."""

import json
from collections.abc import Mapping, Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from graphclust.data.perturbation import PERTURBATIONS
from graphclust.errors import InputError, unknown
from graphclust.experiments.store import HISTORY
from graphclust.paper.selection import NothingToShow, Runs, Selection, axis_title, damage_of, is_tuned, scale_of, scored
from graphclust.paper.style import MOST_PANELS, MOST_SERIES, at_most, legend, look, panels, styled, text
from graphclust.report.leaderboard.naming import grouped, spell, spell_value, with_settings
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.tables import name_cell

Names = Mapping[str, str] | None
Chosen = Sequence[str] | None
AXES = {
    "drop_edges": "edges dropped (%)",
    "rewire_edges": "edges rewired (%)",
    "add_edges": "edges added (%)",
    "mask_features": "features masked (%)",
    "feature_noise": "noise (% of the deviation)",
}


def _draw(axes: Any, places: Sequence[float], rows: Sequence[Row], metric: str, index: int) -> None:
    """Means, with one standard deviation over the seeds."""
    order, spreads = np.argsort(places), [row.measures[metric] for row in rows]
    means, deviations = (
        scale_of(metric) * np.array(part)[order] for part in zip(*((s.mean, s.std or 0) for s in spreads), strict=True)
    )
    axes.errorbar(
        np.array(places)[order], means, deviations, elinewidth=0.5, capsize=1.5 * deviations.any(), **look(index)
    )


def _key(names: Sequence[str]) -> dict[str, Line2D]:
    return {name: Line2D([], [], **look(index)) for index, name in enumerate(names)}


def _value(row: Row, name: str) -> Any:
    value = row.counted[-1].varied.parameters.get(name)
    return value if type(value) in (int, float) else spell_value(value)


def _others(row: Row, swept: Sequence[str]) -> str:
    """What else sets a row apart from its preset."""
    return spell(
        {name: value for name, value in row.counted[-1].record.get("changed", {}).items() if name not in swept}
    )


def _in_order(values: Any) -> list[Any]:
    return sorted(set(values), key=lambda value: (isinstance(value, str), value))


def _along(rows: Sequence[Row], names: Sequence[str]) -> list[list[Row]]:
    """The sets of rows that differ in these parameters alone."""
    return grouped(rows, lambda row: (row.model, row.line[:2], _others(row, names), row.dataset))


def swept(rows: Sequence[Row]) -> list[str]:
    """The parameters that have several values while all else stays the same, that with the most first."""
    names = sorted({name for row in rows for name in row.counted[-1].record.get("changed", {})})
    lengths = {name: max(map(len, _along(rows, [name]))) for name in names}
    return sorted((name for name in names if lengths[name] > 1), key=lambda name: -lengths[name])


@styled
def sensitivity(
    runs: Runs,
    parameters: Chosen = None,
    *,
    metric: str | None = None,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
) -> Figure:
    """A curve over one swept parameter, or a heat map over two, with a panel for each dataset.

    By default it takes the parameter with the most values, and a second one if the two were swept as a grid.
    """
    chosen = Selection.of(runs, models, datasets, names)
    metric = chosen.metric(metric)
    rows = scored(chosen.rows(True, lambda record: not damage_of(record) and not is_tuned(record)), metric)
    if not (found := swept(rows)):
        raise NothingToShow(
            "No parameter was swept. Run a model with several values of one, such as model.epochs=10,40."
        )
    wanted = [
        name.removeprefix("model.") for name in ([parameters] if isinstance(parameters, str) else parameters or ())
    ]
    for name in set(wanted) - set(found):
        raise unknown("swept parameter", name, found)
    if len(wanted) > 2:
        raise InputError("A sensitivity figure takes one parameter or two.")
    wanted = wanted or next(([found[0], name] for name in found[1:] if _grids(rows, [found[0], name])), found[:1])
    if len(wanted) == 2:
        return _heat_maps(chosen, rows, wanted, metric)

    [name] = wanted
    curves = [curve for curve in _along(rows, wanted) if len(curve) > 1]
    labels = [with_settings(chosen.shown(c[0].model), _others(c[0], wanted)) + name_cell(c[0]).marks for c in curves]
    series = at_most(MOST_SERIES, list(dict.fromkeys(labels)), "models")
    columns = at_most(MOST_PANELS, chosen.columns(curve[0] for curve in curves), "panels")
    values = _in_order(_value(row, name) for curve in curves for row in curve)
    # A few values stand evenly, each with its tick, which suits a log scale, a zero and a choice alike.
    evenly = len(values) <= 8 or any(isinstance(value, str) for value in values)
    figure, found_axes = panels(len(columns))
    for axes, dataset in zip(found_axes, columns, strict=True):
        for curve, label in zip(curves, labels, strict=True):
            if curve[0].dataset == dataset and label in series:
                places = [values.index(_value(row, name)) if evenly else _value(row, name) for row in curve]
                _draw(axes, places, curve, metric, series.index(label))
        axes.set(title=text(chosen.shown(dataset)), xlabel=text(chosen.shown(name)))
        if evenly:
            _ticks(axes.xaxis, values)
        elif values[0] > 0 and values[-1] > 30 * values[0]:
            axes.set_xscale("log")
    figure.supylabel(axis_title(metric))
    legend(figure, _key(series))
    return figure


def _ticks(axis: Any, values: Sequence[Any]) -> None:
    labels = [text(value if isinstance(value, str) else f"{value:g}") for value in values]
    slanted = {"rotation": 40, "ha": "right", "rotation_mode": "anchor"}
    axis.set_ticks(
        range(len(values)), labels, **slanted if axis.axis_name == "x" and len("  ".join(labels)) > 30 else {}
    )


def _grids(rows: Sequence[Row], pair: Sequence[str], whole: bool = True) -> list[list[Row]]:
    """The sets of rows that differ in both parameters and in nothing else. A `whole` one has every combination."""
    grids = []
    for grid in _along(rows, pair):
        first, second = (len({_value(row, name) for row in grid}) for name in pair)
        grids += [grid] * (min(first, second) > 1 and (len(grid) == first * second or not whole))
    return grids


def _heat_maps(chosen: Selection, rows: list[Row], pair: Sequence[str], metric: str) -> Figure:
    if not (grids := at_most(MOST_PANELS, _grids(rows, pair, whole=False), "panels")):
        raise NothingToShow(f"No model ran with several values of both {' and '.join(pair)}.")
    figure, found_axes = panels(len(grids), 1.9)
    for axes, grid in zip(found_axes, grids, strict=True):
        across, down = (_in_order(_value(row, name) for row in grid) for name in pair)
        means = np.full((len(down), len(across)), np.nan)
        for row in grid:
            means[down.index(_value(row, pair[1])), across.index(_value(row, pair[0]))] = row.measures[metric].mean
        image = axes.imshow(means * scale_of(metric), cmap="Blues", aspect="auto", origin="lower")
        for place, mean in np.ndenumerate(means * scale_of(metric)):
            if np.isfinite(mean):
                cell, ink = (
                    f"{mean:.{1 if scale_of(metric) > 1 else 2}f}",
                    "white" if image.norm(mean) > 0.6 else "black",
                )
                axes.text(*place[::-1], cell, ha="center", va="center", color=ink, fontsize=min(7, 32 / len(across)))
        _ticks(axes.xaxis, across)
        _ticks(axes.yaxis, down)
        model = with_settings(chosen.shown(grid[0].model), _others(grid[0], pair)) + name_cell(grid[0]).marks
        title = f"{model}\n{axis_title(metric)} on {chosen.shown(grid[0].dataset)}"
        axes.set(
            title="\n".join(map(text, title.split("\n"))),
            xlabel=text(chosen.shown(pair[0])),
            ylabel=text(chosen.shown(pair[1])),
        )
    return figure


@styled
def robustness(
    runs: Runs, *, metric: str | None = None, models: Chosen = None, datasets: Chosen = None, names: Names = None
) -> Figure:
    """Each model's score as its data is damaged, with a panel for each dataset and kind of perturbation."""
    chosen = Selection.of(runs, models, datasets, names)
    metric = chosen.metric(metric)
    rows = scored(chosen.rows(keep=lambda record: len(damage_of(record)) < 2), metric)

    def plain_name(row: Row) -> str:
        run = row.counted[0]
        return with_settings(
            run.record["dataset"], spell({k: v for k, v in run.dataset_settings.items() if k not in AXES})
        )

    def damage(row: Row) -> dict[str, float]:
        return damage_of(row.counted[0].record)

    present = {(plain_name(row), kind) for row in rows for kind in damage(row)}
    if not present:
        raise NothingToShow("No run has a perturbation. Sweep over one, such as dataset.drop_edges=0,0.2,0.4.")
    columns = [pair for pair in product(dict.fromkeys(map(plain_name, rows)), PERTURBATIONS) if pair in present]
    lines = at_most(MOST_SERIES, [line for line in chosen.lines(rows) if any(map(damage, line))], "models")
    figure, found_axes = panels(len(columns := list(at_most(MOST_PANELS, columns, "panels"))))
    for axes, (dataset, kind) in zip(found_axes, columns, strict=True):
        for index, line in enumerate(lines):
            if curve := [row for row in line if plain_name(row) == dataset and damage(row).keys() <= {kind}]:
                _draw(axes, [100 * damage(row).get(kind, 0) for row in curve], curve, metric, index)
        axes.set(title=text(chosen.shown(dataset)), xlabel=AXES[kind])
    figure.supylabel(axis_title(metric))
    legend(figure, _key([chosen.title(line[0]) for line in lines]))
    return figure


@styled
def convergence(
    runs: Runs, *, metric: str | None = None, models: Chosen = None, datasets: Chosen = None, names: Names = None
) -> Figure:
    """Each model's loss by epoch, as the mean over seeds and their range. Runs with `oracle=true` add their scores."""
    chosen = Selection.of(runs, models, datasets, names)
    metric = chosen.metric(metric)
    pieces = []
    for row in (row for row in chosen.rows() if row.runs):
        histories = [json.loads((run.record["folder"] / HISTORY).read_bytes()) for run in row.counted]
        if len(epochs := pd.DataFrame([epoch for history in histories for epoch in history])):
            pieces.append((row, epochs))
    if not pieces:
        raise NothingToShow("None of these models is trained by epochs.")
    score = f"oracle_{metric}"
    pieces = at_most(MOST_PANELS, [piece for piece in pieces if score in piece[1]] or pieces, "panels")
    figure, found_axes = panels(len(pieces), across=3 if len(pieces) > 2 else 1)
    for axes, (row, epochs) in zip(found_axes, pieces, strict=True):
        for _, stage in epochs.groupby("stage", sort=False):  # each stage has its own loss
            _band(axes, stage, "loss", 1, 0)
            if start := stage["epoch"].min():
                axes.axvline(start - 0.5, color="0.7", linewidth=0.5)
        axes.set(title=text(f"{chosen.title(row)} on {chosen.shown(row.dataset)}"), xlabel="epoch", ylabel="loss")
        axes.xaxis.set_major_locator(MaxNLocator(5, integer=True))
        if score in epochs:
            right = axes.twinx()
            _band(right, epochs.dropna(subset=score), score, scale_of(metric), 1)
            right.set_ylabel(axis_title(metric), color=look(1)["color"])
            right.set_ylim(top=min(right.get_ylim()[1], 100.5))
            right.spines["right"].set_visible(True)
    if score in pieces[0][1]:
        curves = {"loss (left)": 0, f"{metric.upper()} (right)": 1}
        legend(figure, {name: Line2D([], [], **look(index, marker="")) for name, index in curves.items()})
    return figure


def _band(axes: Any, epochs: pd.DataFrame, column: str, scale: int, index: int) -> None:
    values = scale * epochs.groupby("epoch")[column].agg(["min", "mean", "max"])
    axes.fill_between(values.index, values["min"], values["max"], color=look(index)["color"], alpha=0.15, linewidth=0)
    axes.plot(values["mean"], **look(index, marker="." * (len(values) < 10)))
