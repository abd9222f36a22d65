"""One self-contained page on a run's clusters, and its plots as image files."""

import base64
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from matplotlib.figure import Figure

from graphclust.atomic import write_whole
from graphclust.datasets import Dataset
from graphclust.experiments.job import Record
from graphclust.models.base import Clusterer
from graphclust.report.clusters import plots, profile
from graphclust.report.clusters.traits import SHOWN, traits

PAGE = "report.html"


def write_report(folder: Path, dataset: Dataset, model: Clusterer, record: Record) -> list[Path]:
    """Returns the page, and then the images."""
    labels, k, data = model.labels_, model.n_clusters_, dataset.data
    names = _item_names(dataset)
    sample, places = profile.cluster_map(model.embedding_, labels)
    links = profile.link_shares(data, labels, k)
    figures = {"map": plots.map_plot(places, labels[sample])} | dict(_figures(dataset, model, links))
    images = {name: plots.as_png(figure) for name, figure in figures.items()}

    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    page = environment.get_template("cluster.html.jinja").render(
        record=record,
        n_items=data.n_items,
        clusters=list(_clusters(dataset, model, names, links)),
        points=zip(places.tolist(), labels[sample].tolist(), names[sample], strict=True),
        n_points=len(sample),
        centres=plots.centres(places, labels[sample]),
        colour=plots.colour,
        links_are={None: "nearest neighbours", "edges": "edges"}.get(data.link_kind, "groups"),
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
    )
    write_whole(folder / PAGE, page)
    for name, image in images.items():
        (folder / f"{name}.png").write_bytes(image)
    return [folder / PAGE, *(folder / f"{name}.png" for name in images)]


def _item_names(dataset: Dataset) -> np.ndarray:
    ids = dataset.data.ids
    names = [None] * len(ids) if dataset.item_names is None else dataset.item_names
    return np.array(
        [f"{name} ({key})" if name and name != key else str(key) for name, key in zip(names, ids, strict=True)],
        dtype=object,
    )


def _confusion(dataset: Dataset, model: Clusterer) -> tuple[list[str], np.ndarray]:
    classes = np.full(len(model.labels_), -1) if dataset.labels is None else dataset.labels
    found, counts = profile.confusion(classes, model.labels_, model.n_clusters_)
    return [dataset.class_names[code] if dataset.class_names else str(code) for code in found], counts


def _figures(dataset: Dataset, model: Clusterer, links: np.ndarray) -> Iterator[tuple[str, Figure]]:
    k = model.n_clusters_
    yield "sizes", plots.sizes_plot(np.bincount(model.labels_, minlength=k))
    percents = [[f"{share:.0%}" for share in row] for row in links]
    yield "links", plots.heat_map(links, percents, list(map(str, range(k))), "from cluster", "to cluster")
    classes, counts = _confusion(dataset, model)
    if classes:
        shares = counts / counts.sum(axis=1, keepdims=True)
        yield "confusion", plots.heat_map(shares, counts.astype(str), classes, "class", "cluster")
    if len((evidence := getattr(model, "k_evidence_", {})).get("k", ())) > 1:
        yield "k_evidence", plots.evidence_plot(evidence, k)
    if model.history_:
        yield "training", plots.training_plot(model.history_)
    if (fusion := getattr(model, "fusion_weights_", None)) is not None:
        yield "fusion", plots.fusion_plot(fusion)


def _clusters(dataset: Dataset, model: Clusterer, names: np.ndarray, links: np.ndarray) -> Iterator[dict[str, Any]]:
    labels, k = model.labels_, model.n_clusters_
    distinguishing = traits(dataset.data, labels, k, names)
    typical = profile.typical_members(model.embedding_, labels, k)
    classes, counts = _confusion(dataset, model)
    explanations = pd.DataFrame(model.tables().get("explanations", {"cluster": [], "attribute": []}))
    for cluster, size in enumerate(np.bincount(labels, minlength=k).tolist()):
        shares = counts[:, cluster] / max(1, counts[:, cluster].sum())
        yield {
            "number": cluster,
            "size": size,
            "traits": distinguishing[cluster],
            "attributes": explanations["attribute"][explanations["cluster"] == cluster].tolist()[:SHOWN],
            "typical": names[typical[cluster]].tolist(),
            "inside": links[cluster, cluster] if links[cluster].any() else None,
            "neighbours": _largest(np.where(np.arange(k) == cluster, 0, links[cluster]), list(range(k))),
            "classes": _largest(shares, classes),
        }


def _largest(shares: np.ndarray, names: list[Any]) -> list[tuple[Any, float]]:
    return [(names[at], shares[at]) for at in np.argsort(-shares, kind="stable")[:3] if shares[at] >= 0.01]
