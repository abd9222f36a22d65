"""Compares models over many datasets (Demšar 2006; Benavoli, Corani, Mangili 2016)."""

from dataclasses import dataclass
from itertools import combinations
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from scipy import stats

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
    scored,
)
from graphclust.paper.style import COLUMN, Plot, styled, text
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.rows import SIGNIFICANCE


@dataclass(frozen=True)
class Comparison:
    """The result of `compare`.

    Parameters
    ----------
    metric : str
        The score that was compared.
    scores : DataFrame of shape (n_datasets, n_models)
        The means over the seeds, turned so that higher is better.
    ranks : Series
        Each model's mean rank, the best first.
    friedman : float
        The p-value of Friedman's test that all models are alike.
    pairs : DataFrame
        For each `first` and `second` model, Wilcoxon's two-sided `p`, and `holm`, which is p after Holm's correction.

    Examples
    --------
    >>> list(paper.compare("results").pairs)
    ['first', 'second', 'p', 'holm']
    """

    metric: str
    scores: pd.DataFrame
    ranks: pd.Series
    friedman: float
    pairs: pd.DataFrame

    @classmethod
    def of(cls, metric: str, scores: pd.DataFrame) -> Comparison:
        scores = scores.round(12)  # so that equal means tie
        ranks = scores.rank(axis=1, ascending=False).mean().sort_values(kind="stable")
        pairs = pd.DataFrame(combinations(ranks.index, 2), columns=["first", "second"])
        gaps = [(scores[first] - scores[second]).round(12) for first, second in pairs.to_numpy()]
        pairs["p"] = [stats.wilcoxon(gap).pvalue if gap.any() else 1.0 for gap in gaps]
        rising = pairs["p"].sort_values(kind="stable")
        pairs["holm"] = (rising * np.arange(len(rising), 0, -1)).cummax().clip(upper=1)
        friedman = stats.friedmanchisquare(*scores.to_numpy().T).pvalue if any(gap.any() for gap in gaps) else 1.0
        return cls(metric, scores, ranks, float(friedman), pairs)

    def groups(self, alpha: float = SIGNIFICANCE) -> list[tuple[int, int]]:
        """The longest stretches of `ranks`, as first and last place, in which no two models differ significantly."""
        names = list(self.ranks.index)
        differing = self.pairs[(self.pairs["holm"] < alpha) & (self.friedman < alpha)]
        apart = [
            (names.index(first), names.index(second)) for first, second in differing[["first", "second"]].to_numpy()
        ]
        ends = [
            min((second for first, second in apart if first >= start), default=len(names)) - 1
            for start in range(len(names))
        ]
        return [(start, end) for start, end in enumerate(ends) if end > max([start, *ends[:start]])]


@sharing(OPTIONS_DOC)
def compare(
    runs: Runs,
    *,
    metric: str | None = None,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
) -> Comparison:
    """Tests whether models differ: by Friedman's test over the datasets, and then by Wilcoxon's on each pair.

    It takes the runs that used no labels. Unless `models` are named, it takes those of the input that has the most.

    Returns
    -------
    Comparison
        The ranks and p-values.

    Examples
    --------
    >>> len(paper.compare("results").ranks)
    3
    """
    chosen = Selection.of(runs, models, datasets, names)
    metric = chosen.metric(metric)
    rows = scored([row for row in chosen.rows() if row.competes], metric)
    largest_track = max(grouped(rows, lambda row: row.input), key=len)
    lines = complete(chosen.lines(rows if models else largest_track))
    if len(lines) < 3 or len(lines[0]) < 2:
        raise NothingToShow(
            "Comparing ranks needs three models on one input that used no labels, on two datasets or more."
        )
    scores = [[DIRECTION[metric] * row.measures[metric].mean for row in line] for line in lines]
    titles = [chosen.title(line[0]) for line in lines]
    titles = [line[0].name if titles.count(title) > 1 else title for title, line in zip(titles, lines, strict=True)]
    return Comparison.of(metric, pd.DataFrame(scores, titles, [row.dataset for row in lines[0]]).T)


@sharing(OPTIONS_DOC)
@styled
def critical_difference(
    runs: Runs,
    *,
    metric: str | None = None,
    alpha: float = SIGNIFICANCE,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
) -> Figure:
    """Draws the mean ranks of `compare`, with a bar over models of which no two differ significantly.

    Parameters
    ----------
    alpha : float
        The level of the tests.

    Returns
    -------
    Figure
        The figure, for `save`.

    Examples
    --------
    >>> figure = paper.critical_difference("results", alpha=0.1)
    """
    found = compare(runs, metric=metric, models=models, datasets=datasets, names=names)
    ranks, groups = found.ranks, found.groups(alpha)
    count, half, first_line = len(ranks), (len(ranks) + 1) // 2, 1 + 0.45 * len(groups)
    figure = Plot((COLUMN * (1 if count <= 12 else 2), 0.6 + 0.14 * (first_line + half)), layout="constrained")
    axes: Any = figure.subplots()
    for place, (name, rank) in enumerate(ranks.items()):
        left = place < half
        height, edge = first_line + (place if left else count - 1 - place), 1 if left else count
        axes.plot([rank, rank, edge], [0, height, height], color="0.35", linewidth=0.6, clip_on=False)
        label = f"{text(name)}  {rank:.2f}" if left else f"{rank:.2f}  {text(name)}"
        side = {"xytext": (-3 if left else 3, 0), "textcoords": "offset points", "ha": "right" if left else "left"}
        axes.annotate(label, (edge, height), va="center", fontsize=7, **side)
    for level, ends in enumerate(groups):
        bar = {"color": "black", "linewidth": 2, "solid_capstyle": "round", "clip_on": False}
        axes.plot(ranks.iloc[list(ends)], [0.6 + 0.45 * level] * 2, **bar)
    axes.set(xlim=(1, count), ylim=(first_line + half - 0.5, 0), yticks=[], xticks=range(1, count + 1, 1 + count // 16))
    axes.xaxis.tick_top()
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set_visible(True)
    by = axis_title(found.metric).removesuffix(" (%)")
    figure.suptitle(f"Mean rank by {by} on {len(found.scores)} datasets (Friedman p = {found.friedman:.2g})", size=8)
    return figure
