"""One self-contained page on a run's clusters, and its plots as image files."""

import base64
import hashlib
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jinja2 import Environment, FileSystemLoader
from matplotlib.figure import Figure

from graphclust.atomic import write_whole
from graphclust.datasets import Dataset
from graphclust.describing.clusters import Cluster, clusters_of
from graphclust.describing.members import item_namer
from graphclust.describing.traits import SHOWN
from graphclust.experiments.job import Record
from graphclust.models.base import Clusterer
from graphclust.ops.linkage import members_of
from graphclust.report.clusters import plots, profile, verdict
from graphclust.report.clusters.colours import colour

PAGE = "report.html"
STRANGEST, SEARCHED, NAMED_PARTS = 10, 200_000, 3


def write_report(
    folder: Path, dataset: Dataset, model: Clusterer, record: Record, seeds: int | None = None
) -> list[Path]:
    """Returns the page, and then the images. Stability is measured by fits with as many other `seeds`."""
    labels, data, name, here = model.labels_, dataset.data, item_namer(dataset), Path(__file__).parent
    given = record.get("clusters", {"cluster": [], "name": []})
    clusters = clusters_of(dataset, model.embedding_, labels, dict(zip(given["cluster"], given["name"], strict=True)))
    sample, places = profile.cluster_map(model.embedding_, labels)
    flow, tie = profile.link_flow(data, model)
    kept, directions = verdict.kept_over_seeds(model, data, record, seeds), profile.own_flow(data, model)
    links = flow if directions is None else directions
    links = links / np.maximum(links.sum(1, keepdims=True), 1e-30)
    figures = {"map": plots.map_plot(places, labels[sample])} | dict(_figures(dataset, model, links))
    images = {name: plots.as_png(figure) for name, figure in figures.items()}
    confidence, scores = (100 * model.probabilities_.max(1)).round().astype(int), model.outlier_scores_.astype(float)

    def items(rows: np.ndarray) -> list[tuple[Any, ...]]:
        columns = (column[rows].tolist() for column in (labels, confidence, scores.round(1)))
        return list(zip(map(name, rows.tolist()), *columns, strict=True))

    script = (here / "search.js").read_text(encoding="utf-8")
    environment = Environment(loader=FileSystemLoader(here), autoescape=True, trim_blocks=True)
    environment.policies["json.dumps_kwargs"] = {"separators": (",", ":"), "ensure_ascii": False}
    page = environment.get_template("cluster.html.jinja").render(
        record=record,
        n_items=data.n_items,
        sentences=verdict.sentences(model, record, flow, tie, kept),
        clusters=list(_cards(dataset, model, clusters, links, kept)),
        names={cluster.number: cluster.name for cluster in clusters},
        ended=[row for row in pd.DataFrame(getattr(model, "changes_", {})).to_dict("records") if not row["size"]],
        tree=_tree(dataset, model, clusters),
        strangest=items(np.argsort(-scores, kind="stable")[:STRANGEST]),
        searched=items(np.arange(min(data.n_items, SEARCHED))),
        script=script,
        script_hash=base64.b64encode(hashlib.sha256(script.encode()).digest()).decode(),
        points=zip(places.tolist(), labels[sample].tolist(), map(name, sample.tolist()), strict=True),
        n_points=len(sample),
        centres=plots.centres(places, labels[sample]),
        colour=colour,
        tie=tie if directions is None else "links",
        by_neighbours=directions is not None,
        by_links=not data.has_features,
        images={name: base64.b64encode(image).decode() for name, image in images.items()},
    )
    write_whole(folder / PAGE, page)
    for title, image in images.items():
        (folder / f"{title}.png").write_bytes(image)
    return [folder / PAGE, *(folder / f"{title}.png" for title in images)]


def _tree(dataset: Dataset, model: Clusterer, clusters: list[Cluster]) -> list[dict[str, Any]]:
    """The groups of the coarsest level, each with its `parts` on the next. A group of one part is that part."""
    root: dict[str, Any] = {"parts": [], "said": ""}
    names = {cluster.number: cluster.name for cluster in clusters}
    above, parents = np.zeros(len(model.labels_), int), {0: root}
    for level, labels in enumerate(model.levels_.T):
        own = np.array_equal(labels, model.labels_)
        parent = dict(zip(labels.tolist(), (parents[number] for number in above.tolist()), strict=True))
        said = {number: node["said"] for number, node in parent.items()}
        if len(parent) > len(clusters):
            found = clusters_of(dataset, model.embedding_, labels, said=said)
        else:
            found = clusters if own else list(_unions(model.labels_, labels, names))
        nodes = {}
        for cluster in sorted(found, key=lambda cluster: -cluster.size):
            node = {"name": cluster.name, "size": cluster.size, "level": level, "parts": []}
            node |= {
                "cluster": cluster.number if own else None,
                "said": f"{said[cluster.number] * (not own)}, {cluster.name}",
            }
            if parent[cluster.number].get("size") != cluster.size:
                parent[cluster.number]["parts"].append(node)
            else:
                parent[cluster.number] |= node if own else {}
                node = parent[cluster.number]
            nodes[cluster.number] = node
        above, parents = labels, nodes
    return root["parts"]


def _unions(labels: np.ndarray, coarser: np.ndarray, names: dict[int, str]) -> Iterator[Cluster]:
    """A group of clusters is called after the largest of them."""
    for number, rows in enumerate(members_of(coarser)):
        parts = [names[part].partition(", ")[0] for part in pd.Series(labels[rows]).value_counts().index]
        more = f" and {len(parts) - NAMED_PARTS} more" * (len(parts) > NAMED_PARTS)
        yield Cluster(number, " + ".join(parts[:NAMED_PARTS]) + more, len(rows), [], {})


def _confusion(dataset: Dataset, model: Clusterer) -> tuple[list[str], np.ndarray]:
    classes = np.full(len(model.labels_), -1) if dataset.labels is None else dataset.labels
    found, counts = profile.confusion(classes, model.labels_, model.labels_.max() + 1)
    return [dataset.class_names[code] if dataset.class_names else str(code) for code in found], counts


def _figures(dataset: Dataset, model: Clusterer, links: np.ndarray) -> Iterator[tuple[str, Figure]]:
    k = len(links)
    yield "sizes", plots.sizes_plot(np.bincount(model.labels_, minlength=k))
    percents = [[f"{share:.0%}" for share in row] for row in links]
    yield "links", plots.heat_map(links, percents, list(map(str, range(k))), "from cluster", "to cluster")
    classes, counts = _confusion(dataset, model)
    if classes:
        shares = counts / counts.sum(axis=1, keepdims=True)
        yield "confusion", plots.heat_map(shares, counts.astype(str), classes, "class", "cluster")
    if len((evidence := getattr(model, "k_evidence_", {})).get("k", ())) > 1:
        yield "k_evidence", plots.evidence_plot(evidence, model.n_clusters_)
    if model.history_:
        yield "training", plots.training_plot(model.history_)
    if (fusion := getattr(model, "fusion_weights_", None)) is not None:
        yield "fusion", plots.fusion_plot(fusion)


def _cards(
    dataset: Dataset, model: Clusterer, clusters: list[Cluster], links: np.ndarray, kept: np.ndarray | None
) -> Iterator[dict[str, Any]]:
    classes, counts = _confusion(dataset, model)
    explanations = pd.DataFrame(model.tables().get("explanations", {"cluster": [], "attribute": []}))
    changes = {row["cluster"]: row for row in pd.DataFrame(getattr(model, "changes_", {})).to_dict("records")}
    k, stable = len(links), None if kept is None else np.bincount(model.labels_, kept.mean(0))
    for found in clusters:
        cluster = found.number
        shares = counts[:, cluster] / max(1, counts[:, cluster].sum())
        yield vars(found) | {
            "change": changes.get(cluster),
            "stable": None if stable is None else stable[cluster] / found.size,
            "attributes": explanations["attribute"][explanations["cluster"] == cluster].tolist()[:SHOWN],
            "inside": links[cluster, cluster] if links[cluster].any() else None,
            "neighbours": _largest(np.where(np.arange(k) == cluster, 0, links[cluster]), list(range(k))),
            "classes": _largest(shares, classes),
        }


def _largest(shares: np.ndarray, names: list[Any]) -> list[tuple[Any, float]]:
    return [(names[at], shares[at]) for at in np.argsort(-shares, kind="stable")[:3] if shares[at] >= 0.01]
