"""Scores over one swept parameter or two."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from matplotlib.figure import Figure

from graphclust.docstrings import sharing
from graphclust.errors import InputError, unknown
from graphclust.paper.curves import draw_means, line_key
from graphclust.paper.selection import (
    OPTIONS_DOC,
    Chosen,
    Names,
    NothingToShow,
    Runs,
    Selection,
    axis_title,
    damage_of,
    is_tuned,
    scale_of,
    scored,
)
from graphclust.paper.style import MOST_PANELS, MOST_SERIES, at_most, legend, panels, styled, text
from graphclust.report.leaderboard.naming import grouped, spell, spell_value, with_settings
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.tables import name_cell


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


@sharing(OPTIONS_DOC)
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
    """Draws the score over one swept parameter as a curve, or over two as a heat map, for each dataset.

    Parameters
    ----------
    parameters : list of str
        The one or two parameters. By default, it takes the one with the most values, and a second if they form a grid.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.sensitivity("results", ["epochs"])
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
                draw_means(axes, places, curve, metric, series.index(label))
        axes.set(title=text(chosen.shown(dataset)), xlabel=text(chosen.shown(name)))
        if evenly:
            _ticks(axes.xaxis, values)
        elif values[0] > 0 and values[-1] > 30 * values[0]:
            axes.set_xscale("log")
    figure.supylabel(axis_title(metric))
    legend(figure, line_key(series))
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
