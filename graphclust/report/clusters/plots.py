"""The report's plots. They are drawn on plain figures, so no display is needed."""

import io
import warnings
from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from graphclust.report.clusters.colours import colour

ANNOTATED_UP_TO, NAMED_UP_TO, LONGEST_NAME = 15, 40, 24


def as_png(figure: Figure) -> bytes:
    with warnings.catch_warnings(), io.BytesIO() as image:
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the page has those names as text
        figure.savefig(image, format="png", dpi=130)
        return image.getvalue()


def _panels(count: int = 1, width: float = 5.2, height: float = 3.6) -> tuple[Figure, Any]:
    figure = Figure((width * count, height), layout="constrained")
    panels = figure.subplots(1, count, squeeze=False)[0]
    for axes in panels:
        axes.spines[["top", "right"]].set_visible(False)
    return figure, panels


def centres(places: np.ndarray, labels: np.ndarray) -> dict[int, np.ndarray]:
    """For each cluster, the place of the member nearest to its median, which lies among its points."""
    groups = {int(cluster): places[labels == cluster] for cluster in np.unique(labels)}
    return {c: own[np.abs(own - np.median(own, axis=0)).sum(axis=1).argmin()] for c, own in groups.items()}


def map_plot(places: np.ndarray, labels: np.ndarray) -> Figure:
    figure, (axes,) = _panels(width=6, height=6)
    axes.scatter(*places.T, c=list(map(colour, labels)), s=12, linewidths=0, alpha=0.8)
    for cluster, place in centres(places, labels).items():
        box = {"boxstyle": "circle", "facecolor": "white", "edgecolor": colour(cluster)}
        axes.text(*place, str(cluster), ha="center", va="center", bbox=box)
    axes.set_axis_off()
    return figure


def sizes_plot(sizes: np.ndarray) -> Figure:
    figure, (axes,) = _panels()
    axes.bar(range(len(sizes)), sizes, color=list(map(colour, range(len(sizes)))))
    axes.set(xlabel="cluster", ylabel="items")
    axes.xaxis.set_major_locator(MaxNLocator(20, integer=True))
    return figure


def heat_map(shares: np.ndarray, texts: Any, rows: Sequence[str], row_title: str, column_title: str) -> Figure:
    figure, (axes,) = _panels(height=4.4)
    image = axes.imshow(shares, cmap="Blues", vmin=0, vmax=1, aspect="auto")
    figure.colorbar(image, label="share of the row")
    axes.set(xlabel=column_title, ylabel=row_title)
    axes.xaxis.set_major_locator(MaxNLocator(ANNOTATED_UP_TO, integer=True))
    if len(rows) <= NAMED_UP_TO:
        names = ["".join(filter(str.isprintable, name))[:LONGEST_NAME] for name in rows]
        axes.set_yticks(range(len(rows)), names, parse_math=False, fontsize=9 if len(rows) <= 20 else 6)
    if max(shares.shape) <= ANNOTATED_UP_TO:
        for (row, column), share in np.ndenumerate(shares):
            ink = "white" if share > 0.6 else "black"
            axes.text(column, row, texts[row][column], ha="center", va="center", color=ink, fontsize=8)
    return figure


def training_plot(history: list[dict[str, Any]]) -> Figure:
    """A panel for each stage, with a curve for each term of the loss."""
    stages = list(pd.DataFrame(history).groupby("stage", sort=False))
    figure, panels = _panels(len(stages))
    for axes, (stage, epochs) in zip(panels, stages, strict=True):
        losses = epochs.set_index("epoch").select_dtypes("number").dropna(axis=1, how="all")
        for term in losses:
            style = {"color": "black"} if term == "loss" else {"linewidth": 1}
            axes.plot(
                losses[term],
                label="total" if term == "loss" else term,
                marker="." * (len(losses) < 10),
                **style,
            )
        axes.set(title=stage, xlabel="epoch", ylabel="loss")
        axes.xaxis.set_major_locator(MaxNLocator(6, integer=True))
        axes.legend(frameon=False)
    return figure


def evidence_plot(evidence: dict[str, list[Any]], chosen: int) -> Figure:
    table = pd.DataFrame(evidence).set_index("k").sort_index().select_dtypes("number")
    figure, (axes,) = _panels()
    for name in table:
        axes.plot(table[name], marker=".", label=name)
    axes.axvline(chosen, color="grey", linestyle=":", label=f"chosen: {chosen}")
    axes.set(xlabel="number of clusters")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))
    axes.legend(frameon=False)
    return figure


def fusion_plot(weights: dict[str, np.ndarray]) -> Figure:
    """Each fusion's weights, as their mean and standard deviation over the items."""
    figure, panels = _panels(len(weights), width=max(2.2, 5.2 / len(weights)), height=3)
    for axes, (name, values) in zip(panels, weights.items(), strict=True):
        parts = [str(index + 1) for index in range(values.shape[1])] if name == "scales" else ["GCN", "autoencoder"]
        axes.bar(parts, values.mean(axis=0), yerr=values.std(axis=0), color=colour(name == "scales"), capsize=3)
        axes.set(title=name.replace("_", " "), ylim=(0, 1.05))
    return figure
