"""Scores along a perturbation or the epochs."""

import json
from collections.abc import Sequence
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from graphclust.data.perturbation import PERTURBATIONS
from graphclust.docstrings import sharing
from graphclust.experiments.store import HISTORY
from graphclust.paper.selection import (
    OPTIONS_DOC,
    Chosen,
    Names,
    NothingToShow,
    Runs,
    Selection,
    axis_title,
    damage_of,
    scale_of,
    scored,
)
from graphclust.paper.style import MOST_PANELS, MOST_SERIES, at_most, legend, look, panels, styled, text
from graphclust.report.leaderboard.naming import spell, with_settings
from graphclust.report.leaderboard.rows import Row

AXES = {
    "drop_edges": "edges dropped (%)",
    "rewire_edges": "edges rewired (%)",
    "add_edges": "edges added (%)",
    "mask_features": "features masked (%)",
    "feature_noise": "noise (% of the deviation)",
}


def draw_means(axes: Any, places: Sequence[float], rows: Sequence[Row], metric: str, index: int) -> None:
    """Means, with one standard deviation over the seeds."""
    order, spreads = np.argsort(places), [row.measures[metric] for row in rows]
    means, deviations = (
        scale_of(metric) * np.array(part)[order] for part in zip(*((s.mean, s.std or 0) for s in spreads), strict=True)
    )
    axes.errorbar(
        np.array(places)[order], means, deviations, elinewidth=0.5, capsize=1.5 * deviations.any(), **look(index)
    )


def line_key(names: Sequence[str]) -> dict[str, Line2D]:
    return {name: Line2D([], [], **look(index)) for index, name in enumerate(names)}


@sharing(OPTIONS_DOC)
@styled
def robustness(
    runs: Runs, *, metric: str | None = None, models: Chosen = None, datasets: Chosen = None, names: Names = None
) -> Figure:
    """Draws each model's score as its data is damaged, for each dataset and kind of perturbation.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.robustness("results", metric="nmi")
    """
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
                draw_means(axes, [100 * damage(row).get(kind, 0) for row in curve], curve, metric, index)
        axes.set(title=text(chosen.shown(dataset)), xlabel=AXES[kind])
    figure.supylabel(axis_title(metric))
    legend(figure, line_key([chosen.title(line[0]) for line in lines]))
    return figure


@sharing(OPTIONS_DOC)
@styled
def convergence(
    runs: Runs, *, metric: str | None = None, models: Chosen = None, datasets: Chosen = None, names: Names = None
) -> Figure:
    """Draws each model's loss by epoch, with its range over the seeds. Runs with `oracle=true` add their scores.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.convergence("results", models=["agcn"])
    """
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
