"""`dataset=files`: edges, hyperedges, features and labels, each in a file of its own, matched by id."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import scipy.sparse as sp

from graphclust.data import Data, Graph, Hypergraph
from graphclust.errors import InputError
from graphclust.io.adapters import vectors
from graphclust.io.dataset import Dataset
from graphclust.io.readers import assembly
from graphclust.io.readers.content import Parts
from graphclust.io.readers.features import Rows, read_features
from graphclust.io.readers.formats import Reader
from graphclust.io.readers.header import OpenHeader
from graphclust.io.readers.items import label_column
from graphclust.io.readers.labels import read_labels
from graphclust.io.readers.links import joined, read_edges, read_hyperedges
from graphclust.io.readers.options import TableOptions
from graphclust.io.tabular import roles
from graphclust.io.tabular.edge_list import EdgeOptions, Links
from graphclust.io.tabular.encoding import attach, input_keys, selection
from graphclust.io.tabular.ids import Ids, distinct
from graphclust.io.tabular.table import Table, as_mask, listing, to_texts

ROLES = ("features", "hyperedges", "edges", "labels")


@dataclass(frozen=True, kw_only=True)
class Options(TableOptions, EdgeOptions):
    edges: Any = None
    hyperedges: Any = None
    features: Any = None
    labels: Any = None
    member: Any = None
    group: Any = None
    layout: Literal["wide", "long"] | None = None
    hyperedge_layout: Literal["pairs", "lines"] | None = None
    edge_layout: Literal["pairs", "neighbours"] | None = None
    first_id: Literal[0, 1] | None = None  # the id of a bare matrix's first row
    unknown_ids: Literal["refuse", "keep", "drop"] | None = None

    def roles(self) -> list[str]:
        return sorted(ROLES, key=lambda role: getattr(self, role) is None)


def load(options: Options) -> Dataset:
    notes: list[str] = []
    given = {role: location for role in ROLES if (location := getattr(options, role)) is not None}
    if not given.keys() - {"labels"}:
        raise InputError("dataset=files needs edges, hyperedges or features, as in dataset.edges=edges.csv.")
    reader = Reader()
    brought: Parts = {}
    content: dict[str, Any] = {}
    if several := _edge_files(options):
        del given["edges"]
        content["edges"] = {
            kind: reader.read(at, "edges", options.dialect("edges"))["edges"] for kind, at in several.items()
        }
    for role, location in given.items():
        parts = reader.read(location, role, options.dialect(role))
        content[role], brought = parts[role], parts | brought
    # A graph file brings its nodes, and AnnData a table from which labels may be named.
    unasked = ["features"] + ["labels"] * (options.label not in (None, False))
    content = {role: brought[role] for role in unasked if role in brought} | content
    plan = options.schema()["plan"]

    links, features = _read_links_and_features(content, options, plan)
    known = features.ids if features else next(iter(links.values())).ids
    labelled, column = None, None
    if "labels" in content:
        labelled, column = read_labels(content["labels"], known, options.id, options.label)
    elif features and isinstance(features.cells, Table) and options.like is None:
        column = label_column(features.cells, options.label)
        labelled = features if column else None

    if _first_id(options, [found.ids for found in (features, *links.values(), labelled) if found]):
        features, labelled = features and _from_one(features), labelled and _from_one(labelled)
        links = {role: _from_one(found) for role, found in links.items()}
        notes.append("rows without ids count from 1")
    fitted = _fitted_ids(options.like, features, links)
    items = _items(features, links, labelled, fitted, options.unknown_ids, notes)
    cells, label_cells = _in_order(features, items), _in_order(labelled, items)
    assembly.check_named_columns(options, [cells, label_cells])
    data = _linked(links, items, options, notes)
    if data and len(fitted):
        with_fitted = Ids(pa.concat_arrays([items.texts, fitted]), items.origin, items.place)
        notes.pop()  # it would count the items that link only to fitted ones as having no edge
        data = data.replace(linked=_linked(links, with_fitted, options, notes))
        notes.append(f"the links name {len(fitted):,} items that the model was fitted on")
    if features:
        # The features may hold the labels' column too: they are the same file, or have one of that name.
        shared = labelled and (labelled.ids.origin == features.ids.origin or label_cells.has_header)
        hidden = cells.find([column]) if shared and isinstance(cells, Table) else None
        encoded, note = assembly.encode_cells(cells, options, plan, labels=hidden, unused=[features.id_column])
        notes.append(f"features from {features.ids.origin}: {len(features.ids):,} items, {features.note}; {note}")
        data = (
            vectors(encoded, items.to_numpy(), " If these are new rows to predict, pass like=model.")
            if data is None
            else attach(data, encoded)
        )
    classes: dict[str, Any] = {}
    if labelled and column:
        classes, note = assembly.classes(label_cells, column, guessed=options.label is None and "labels" not in content)
        notes.append(f"labels from {labelled.ids.origin}: {labelled.note}; {note}")
    assert data is not None
    names = assembly.item_names(options, [cells, label_cells])
    sides = None
    if (edges := links.get("edges")) and edges.sides is not None:
        sides = np.append(edges.sides, "")[edges.ids.locate(items.texts)]
    groups = {}
    if "edges" in links and (named := links.get("hyperedges")) and named.names is not None and not named.anonymous:
        groups["hyperedge"] = np.pad(named.names, (0, data.links().shape[1] - len(named.names)), constant_values="")
    rows = next((table for table in (cells, label_cells) if isinstance(table, Table)), None)
    return Dataset(
        "files",
        data,
        notes=(*notes, *reader.notes),
        item_names=names,
        group_names=groups,
        sides=sides,
        rows=rows,
        **classes,
    )


def _edge_files(options: Options) -> dict[str, Any]:
    """Several files of edges, each under the name of its kind."""
    files = options.edges
    if options.side is not None and (files is None or options.hyperedges is not None or isinstance(files, list | dict)):
        raise InputError("side needs one file of edges, and no hyperedges.")
    if not isinstance(files, list | tuple):
        return {str(kind): file for kind, file in files.items()} if isinstance(files, dict) else {}
    named = {re.split("[.]", Path(str(file)).name)[0].rpartition(":")[2]: file for file in files}
    if len(named) < len(files) or not all(isinstance(file, str | Path) for file in files):
        raise InputError("Name each kind of edges, as in dataset.edges.friend=a.csv dataset.edges.blocks=b.csv.")
    return named


def _read_links_and_features(content: Parts, options: Options, plan: Any) -> tuple[dict[str, Links], Rows | None]:
    """The ids of each side settle what the other's first row and id column are."""

    def read_links(known: Ids | None) -> dict[str, Links]:
        links = {}
        if type(edges := content.get("edges")) is dict:
            links["edges"] = joined(
                {k: read_edges(part, known, options, options.edge_layout) for k, part in edges.items()}
            )
        elif edges is not None:
            found = read_edges(edges, known, options, options.edge_layout)
            if options.side is not None and found.names is None:
                raise InputError(f"side needs a row for each edge, but {found.ids.origin} holds {found.note}.")
            links["edges" if options.side is None else "hyperedges"] = found
        if "hyperedges" in content:
            weight = None if links else options.weight
            links["hyperedges"] = read_hyperedges(
                content["hyperedges"], known, options.hyperedge_layout, options.member, options.group, weight
            )
        return links

    def read_rows(known: Ids | None) -> Rows:
        reserved = sorted(input_keys(plan))
        return read_features(content["features"], known, options.id, options.layout, options.count_repeats, reserved)

    try:
        links = read_links(None)
    except OpenHeader:
        if "features" not in content:
            raise
        features = read_rows(None)
        return read_links(features.ids), features
    return links, read_rows(next((found.ids for found in links.values()), None)) if "features" in content else None


def _first_id(options: Options, files: list[Ids]) -> int:
    """Matrix Market, MATLAB and Pajek count from 1, but files beside them may count from 0, as Python does."""
    numbered = next((ids for ids in files if ids.numbered), None)
    others = [ids for ids in files if not ids.numbered]
    from_one = any(re.search(r"(?i)\.(mtx|mat|net|pajek)\b", ids.origin) for ids in files)
    if options.first_id is not None or not (numbered and others and from_one):
        return options.first_id or 0
    rows = Ids.of_rows(len(numbered) + 1, "").locate(pa.concat_arrays([ids.texts for ids in others]))
    if rows.min() > 0 and rows.max() < len(numbered):
        raise InputError(
            f"The ids of {others[0].origin} may count the rows of {numbered.origin} from 0 or from 1. "
            "Set first_id=0 or first_id=1."
        )
    return int(rows.min() > 0)


def _from_one[Found: (Rows, Links)](found: Found) -> Found:
    return replace(found, ids=Ids.of_rows(len(found.ids), found.ids.origin, 1)) if found.ids.numbered else found


def _fitted_ids(model: Any, features: Rows | None, links: dict[str, Links]) -> pa.Array:
    """The ids that only the links name, and that `model` was fitted on."""
    if not (features and links and getattr(model, "recognition", None)):
        return to_texts([])
    named = distinct(*(found.ids.texts for found in links.values()))[1]
    others = named.filter(features.ids.locate(named) < 0)
    return others.filter(Ids(to_texts(model.ids_), "the model", str).locate(others) >= 0)


def _items(
    features: Rows | None,
    links: dict[str, Links],
    labelled: Rows | None,
    fitted: pa.Array,
    policy: str | None,
    notes: list[str],
) -> Ids:
    """The features' ids or, without features, the links'. `policy` says what becomes of other ids."""
    linked = [found.ids for found in links.values()]
    label_ids = [labelled.ids] if labelled else []
    files = ([features.ids] if features else []) + linked + label_ids
    numbered = [ids for ids in files if ids.numbered]
    for ids in numbered[1:]:
        if len(ids) != len(numbered[0]):
            raise InputError(f"{ids.origin} has {len(ids):,} rows, but {numbered[0].origin} has {len(numbered[0]):,}.")
    # Bare rows also count the nodes that an edge list cannot name: those without an edge.
    complete = features is not None and features.lists_every_item
    items = files[0] if complete or not numbered else numbered[0]
    for ids in files:
        if ids is items:
            continue
        strangers = np.flatnonzero((items.locate(ids.texts) < 0) & ~as_mask(pc.is_in(ids.texts, fitted)))
        if not len(strangers):
            continue
        expected = not (complete or numbered) and ids in linked and (features is None or 2 * len(strangers) < len(ids))
        action = policy or ("keep" if expected else "refuse")
        at = int(strangers[0])
        first = f"{ids.place(at)}: the id {ids.texts[at].as_py()!r} is not in {items.origin}"
        first += f", whose rows count from {items.first} (see first_id)" * items.numbered
        if action == "refuse":
            raise InputError(
                f"{first} ({len(strangers):,} unknown in all). Correct it, or set unknown_ids to keep or drop."
                + " If only one side of the edges is to be clustered, set side."
                * any(f.sides is not None for f in links.values())
            )
        notes.append(f"{first}; {len(strangers):,} such ids {'kept' if action == 'keep' else 'dropped'}")
        if action == "keep":
            items = Ids(distinct(items.texts, ids.texts.take(strangers))[1], items.origin, items.place)
    return items


def _positions(ids: Ids, items: Ids) -> np.ndarray:
    """For each item, its position among `ids`, or -1."""
    found = items.locate(ids.texts)
    if len(np.unique(found[found >= 0])) < np.count_nonzero(found >= 0):
        raise InputError(f"{ids.origin} writes one row number in two ways, such as 7 and 07.")
    positions = np.full(len(items), -1)
    positions[found[found >= 0]] = np.flatnonzero(found >= 0)
    return positions


def _in_order(rows: Rows | None, items: Ids) -> Any:
    if rows is None:
        return None
    return rows.cells if rows.ids is items else rows.cells.take(_positions(rows.ids, items))


def _linked(links: dict[str, Links], items: Ids, options: Options, notes: list[str]) -> Data | None:
    """The items and their links. Beside hyperedges, each edge is a hyperedge of two."""

    def among_items(role: str) -> dict[str, Any]:
        if (found := links[role]).ids is items:
            return found.kinds()
        pick = selection(_positions(found.ids, items), len(found.ids))
        return {kind: pick @ part @ pick.T if role == "edges" else pick @ part for kind, part in found.kinds().items()}

    ids, data = items.to_numpy(), None
    if "edges" in links:
        kinds = among_items("edges")
        given = roles.opposed(kinds) | {str(kind): weight for kind, weight in (options.type_weights or {}).items()}
        data = Graph(kinds, ids=ids, type_weights=given, directed=options.directed)
        notes.append(f"edges from {links['edges'].ids.origin}: {links['edges'].note}{_merges(kinds, data)}")
    if "hyperedges" not in links:
        return data
    found, incidence = links["hyperedges"], among_items("hyperedges")[""]
    notes.append(f"hyperedges from {found.ids.origin}: {incidence.shape[1]:,} hyperedges; {found.note}")
    if data is None:
        hypergraph = Hypergraph(incidence, weights=found.weights, ids=ids, hyperedge_names=found.names)
        return hypergraph.replace(anonymous=found.anonymous)
    edges = sp.triu(data.adjacency, format="coo")
    ends = selection(edges.row, len(items)) + selection(edges.col, len(items))
    weights = np.ones(incidence.shape[1]) if found.weights is None else found.weights
    return Hypergraph(sp.hstack([incidence, ends.T]), weights=np.append(weights, edges.data), ids=ids).replace(
        anonymous=True
    )


def _merges(kinds: dict[str, Any], graph: Graph) -> str:
    adjacency: Any = graph.adjacency
    loops = sum(np.count_nonzero(part.diagonal()) for part in kinds.values())
    mutual = np.count_nonzero(next(iter(kinds.values())).data) - loops - adjacency.nnz // 2
    opposed = [kind for kind, weight in graph.type_weights.items() if weight < 0]
    counts = {
        f"edges taken to join opposites ({listing(opposed)})": sum(graph.relations[kind].nnz for kind in opposed),
        "pairs given in both directions": mutual * (len(kinds) == 1 and not opposed),
        "self-loops dropped": loops,
        "items without an edge": np.count_nonzero(np.diff(adjacency.indptr) == 0),
    }
    return "".join(f"; {count:,} {what}" for what, count in counts.items() if count)
