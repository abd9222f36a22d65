"""Scores against time, and embeddings in the plane."""

from collections.abc import Sequence
from itertools import pairwise
from statistics import fmean, geometric_mean
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator
from matplotlib.transforms import Bbox

from graphclust.docstrings import sharing
from graphclust.experiments.scores import DIRECTION
from graphclust.paper.selection import (
    OPTIONS_DOC,
    Chosen,
    Names,
    NothingToShow,
    Runs,
    Selection,
    axis_title,
    complete,
    damage_of,
    scale_of,
    scored,
)
from graphclust.paper.style import COLUMN, MOST_PANELS, PAGE, Plot, at_most, legend, look, panels, styled, text
from graphclust.report.leaderboard.naming import grouped

_SIDES = [(1, 0), (-1, 0), (0, 1), (0, -1), (1, 1), (1, -1), (-1, 1), (-1, -1)]


def frontier(seconds: Sequence[float], scores: Sequence[float]) -> list[int]:
    """The points that no other beats in both time and score, the fastest first."""
    found: list[int] = []
    for index in sorted(range(len(scores)), key=lambda at: (seconds[at], -scores[at])):
        found += [index] * (not found or scores[index] > scores[found[-1]])
    return found


@sharing(OPTIONS_DOC)
@styled
def accuracy_against_time(
    runs: Runs,
    *,
    metric: str | None = None,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
) -> Figure:
    """Draws each model's mean score against its geometric mean time, over the datasets that all of them ran on.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.accuracy_against_time("results")
    """
    chosen = Selection.of(runs, models, datasets, names)
    metric = chosen.metric(metric)
    lines = complete(chosen.lines(scored(chosen.rows(), metric)))
    if len(lines) < 2:
        raise NothingToShow("Scores against time need two models on the same datasets.")
    seconds = np.array([geometric_mean(max(row.measures["fit_seconds"].mean, 1e-4) for row in line) for line in lines])
    scores = scale_of(metric) * np.array([fmean(row.measures[metric].mean for row in line) for line in lines])
    figure = Plot((COLUMN, 2.3) if len(lines) <= 12 else (PAGE, 4), layout="constrained")
    axes: Any = figure.subplots()
    key = {}
    for index, track in enumerate(grouped(range(len(lines)), lambda at: lines[at][0].input)):
        [key[f"{lines[track[0]][0].input} input"]] = axes.plot(
            seconds[track], scores[track], **look(index, linestyle="")
        )
    if rivals := [at for at, line in enumerate(lines) if line[0].competes]:
        best = np.take(rivals, frontier(seconds[rivals].tolist(), (DIRECTION[metric] * scores[rivals]).tolist()))
        steps = {"drawstyle": "steps-post", "linestyle": "--", "color": "0.5", "linewidth": 0.7, "zorder": 1}
        [key["frontier"]] = axes.plot([*seconds[best], 1.5 * seconds.max()], [*scores[best], scores[best[-1]]], **steps)
    over = chosen.shown(lines[0][0].dataset) if len(lines[0]) == 1 else f"{len(lines[0])} datasets"
    axes.set(xscale="log", xlabel="seconds to fit", ylabel=text(f"{axis_title(metric)} on {over}"))
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5) if seconds.max() < 300 * seconds.min() else (1,)))
    axes.xaxis.set_major_formatter("{x:g}")
    axes.xaxis.set_minor_formatter("")
    axes.margins(0.08)
    legend(figure, key)
    _label(figure, axes, np.column_stack([seconds, scores]), [chosen.title(line[0]) for line in lines])
    return figure


def _label(figure: Figure, axes: Any, points: np.ndarray, titles: list[str]) -> None:
    """Puts each name at the nearest place that is free, with a line to its point if that is far."""
    figure.draw_without_rendering()
    pixels, point = axes.transData.transform(points), figure.dpi / 72
    taken = [Bbox([centre - 2.5 * point, centre + 2.5 * point]) for centre in pixels]
    for line in (line for line in axes.lines if line.get_drawstyle() != "default"):  # the frontier
        corners = axes.transData.transform(line.get_path().vertices)
        taken += [Bbox(np.sort(pair, axis=0)).padded(point / 2) for pair in pairwise(corners)]
    for place, centre, title in zip(points, pixels, titles, strict=True):
        note = axes.annotate(text(title), place, (0, 0), textcoords="offset points", size=7, ha="center", va="center")
        half = note.get_window_extent().size / 2 + point / 2
        shifts = [(gap, np.multiply(side, half + gap * point)) for gap in (3, 8, 14, 22, 32, 45, 60) for side in _SIDES]
        boxes = [Bbox([centre + shift - half, centre + shift + half]) for _, shift in shifts]
        inside = [axes.bbox.contains(*box.p0) and axes.bbox.contains(*box.p1) for box in boxes]
        best = min(range(len(boxes)), key=lambda at: (not inside[at], boxes[at].count_overlaps(taken)))
        note.remove()
        line = {"arrowstyle": "-", "linewidth": 0.3, "color": "0.5", "shrinkA": 0} if shifts[best][0] > 3 else None
        options = {"textcoords": "offset points", "size": 7, "ha": "center", "va": "center", "in_layout": False}
        axes.annotate(
            text(title), place, shifts[best][1] / point, arrowprops=line, bbox={"pad": 0, "alpha": 0}, **options
        )
        taken.append(boxes[best])


@sharing(OPTIONS_DOC)
@styled
def embeddings(
    runs: Runs,
    *,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
) -> Figure:
    """Draws t-SNE of each model's embedding at its lowest seed, from runs with `save=true`.

    Marks stand for the true classes or, without labels, for each model's own clusters.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.embeddings("results", models=["agcn"], datasets=["first"])
    """
    from graphclust.report.clusters.profile import cluster_map  # it imports torch

    def has_embedding(record: dict[str, Any]) -> bool:
        return not damage_of(record) and any(name.startswith("embedding.") for name in record.get("files", ()))

    chosen = Selection.of(runs, models, datasets, names)
    if not any(map(has_embedding, chosen.records)):
        raise NothingToShow("No run has kept its embedding. Run with save=true.")
    rows = [row for line in chosen.lines(chosen.rows(keep=has_embedding)) for row in line]
    columns = chosen.columns(rows)
    rows = list(at_most(MOST_PANELS, sorted(rows, key=lambda row: columns.index(row.dataset)), "panels"))
    widest = max(map(len, grouped(rows, lambda row: row.dataset)))
    figure, found_axes = panels(len(rows), 1.8, widest if 1 < widest <= 5 else 4)
    for axes, row in zip(found_axes, rows, strict=True):
        folder = min((run.record for run in row.counted), key=lambda record: record["seed"])["folder"]
        dense, labelled = folder / "embedding.npy", (folder / "labels.npy").is_file()
        embedding = np.load(dense, mmap_mode="r") if dense.is_file() else sp.load_npz(folder / "embedding.npz")
        marks = (
            np.load(folder / "labels.npy")
            if labelled
            else pd.read_csv(folder / "assignments.csv")["cluster"].to_numpy()
        )
        sample, places = cluster_map(embedding, marks)
        for mark in np.unique(marks):
            drawn = look(mark) if mark >= 0 else {"color": "0.8", "marker": "."}
            axes.plot(*places[marks[sample] == mark].T, **drawn | {"linestyle": ""}, markersize=1.9, markeredgewidth=0)
        title = chosen.title(row) + f" on {chosen.shown(row.dataset)}" * (len(columns) > 1)
        axes.set_title(text(title + " (its clusters)" * (not labelled)))
        axes.set(xticks=[], yticks=[])
        axes.spines[:].set(visible=True, color="0.7")
    return figure
