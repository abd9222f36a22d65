"""JSON: tables as pandas writes them, maps from ids, node-link graphs and HIF hypergraphs."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np
import pandas as pd

from graphclust.errors import InputError
from graphclust.io.networks import Network
from graphclust.io.readers.content import Content, Lists, Parts, from_frame
from graphclust.io.readers.graph_files import MEMORY_PER_BYTE, parts_of
from graphclust.io.readers.options import Dialect
from graphclust.io.readers.source import Source
from graphclust.io.tabular.roles import edge_ends
from graphclust.io.tabular.table import name_key


def read_json(source: Source, dialect: Dialect) -> Content | Parts:
    def mapping(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
        if len(found := dict(pairs)) < len(pairs):
            raise InputError(f"{source} has the duplicate key {Counter(k for k, _ in pairs).most_common(1)[0][0]!r}.")
        return found

    name, text = str(source), source.utf8(dialect.encoding, MEMORY_PER_BYTE).decode()
    if source.suffix in (".jsonl", ".ndjson") or re.match(r"\{.*\}\s*\n\{", text):  # Spark calls its lines .json
        text = "[" + ",\n".join(line for line in text.split("\n") if line.strip()) + "]"
    content: Any = json.loads(text, object_pairs_hook=mapping)
    if not content or type(content) not in (list, dict):
        raise InputError(f"{source} has no rows.")
    keys = content.keys() if type(content) is dict else set()
    if "incidences" in keys:
        return _hif(content, name)
    if "elements" in keys or ("nodes" in keys and keys & {"links", "edges"}):
        return parts_of(_node_link(content.get("elements", content), name), name, dialect)
    # Frames hold objects, so that long whole numbers beside a missing one are not rounded.
    if "data" in keys and keys <= {"data", "columns", "index", "schema"}:  # pandas' split and table
        frame = pd.DataFrame(content["data"], content.get("index"), content.get("columns"), dtype=object)
        index = content.get("schema", {}).get("primaryKey") == ["index"]
        return from_frame(frame.set_index("index").rename_axis(None) if index else frame, name)
    entries = list(content.values()) if keys else content
    if keys and dialect.transpose is None and _are_columns(content, name, source.role):
        return from_frame(pd.DataFrame(content, dtype=object), name)
    if all(isinstance(entry, list) for entry in entries):
        if any(isinstance(value, list | dict) for entry in entries for value in entry):
            raise InputError(f"{source} is nested too deeply. It should map each id to a list or a record.")
        if not dialect.transpose and (keys or source.role == "hyperedges"):
            return Lists(name, list(map(str, keys or range(len(content)))), entries)
    elif {type(entry) for entry in entries} & {list, dict} and not all(isinstance(e, dict) for e in entries):
        raise InputError(f"{source} mixes lists, records and values. It should hold one kind for each id.")
    if keys and not dialect.transpose and _are_counts(entries):
        rows = [(key, *pair) for key, entry in content.items() for pair in entry.items()]
        return from_frame(pd.DataFrame(rows, columns=["id", "feature", "value"]), name)
    return from_frame(pd.DataFrame(entries, pd.Index(list(keys), name="id") if keys else None, dtype=object), name)


def _are_columns(content: dict[str, Any], name: str, role: str) -> bool:
    """Whether the keys name columns, as in pandas' default form, and not items."""
    entries = list(content.values())
    if not all(isinstance(entry, list | dict) for entry in entries) or len(set(map(len, entries))) > 1:
        return False
    if edge_ends(content) or "id" in map(name_key, content):
        return True
    of_items, longer = role in ("features", "path"), len(entries[0]) > len(entries)
    if all(isinstance(entry, list) for entry in entries):
        # A vector for each id, unless there are very few of them.
        if not of_items or len(entries[0]) <= 10 * len(entries) or isinstance(entries[0][0], list | dict):
            return False
    elif not all(isinstance(entry, dict) and entry.keys() == entries[0].keys() for entry in entries):
        return False
    # A column holds one kind of value, rows are often numbered, and there are usually more rows than columns.
    frame = pd.DataFrame(content, dtype=object)
    is_text = frame.map(lambda cell: isinstance(cell, str), na_action="ignore")
    mixed_entries, mixed_across = ((is_text.nunique(axis) > 1).any() for axis in (0, 1))
    if mixed_entries != mixed_across:
        return bool(mixed_across)
    outer = all(key.isdecimal() for key in content)
    inner = isinstance(entries[0], dict) and all(key.isdecimal() for key in entries[0])
    if (outer and not inner) or not (longer or inner > outer or all(map(_counts_from_0, (content, entries[0])))):
        return False
    if longer and ((inner and not outer) or not of_items):
        return True
    raise InputError(
        f"{name}: the keys, such as {next(iter(content))!r}, may name columns, as pandas writes them, or items. "
        "Set transpose=true for columns, or transpose=false for items."
    )


def _counts_from_0(keys: Iterable[str]) -> bool:
    return all(key == str(number) for number, key in enumerate(keys))


def _are_counts(records: list[Any]) -> bool:
    """Whether each record has numbers for a few of many features, so that the others are 0 and not missing."""
    if not all(isinstance(r, dict) and all(isinstance(v, int | float) for v in r.values()) for r in records):
        return False
    return 2 * sum(map(len, records)) < len(records) * len(set().union(*records))


def _records(entries: list[Any]) -> pd.DataFrame:
    """HIF, Cytoscape and graphology each keep the attributes one level down. Others write bare ids and pairs."""
    flat = []
    for entry in entries:
        if isinstance(entry, list):
            entry = dict(zip(("source", "target", "weight"), entry, strict=False))
        entry = entry if isinstance(entry, dict) else {"id": entry}
        inner = next((key for key in ("attrs", "data", "attributes") if isinstance(entry.get(key), dict)), None)
        flat.append(entry.pop(inner) | entry if inner else entry)
    return pd.DataFrame(flat, dtype=object)


def _node_link(content: dict[str, Any], name: str) -> Network:
    """Links name their ends by id or, in D3's older form, by position."""
    nodes, edges = _records(content["nodes"]), _records(content.get("links") or content.get("edges", []))
    key = next((key for key in ("id", "key", "name") if key in nodes and nodes[key].astype(str).is_unique), None)
    nodes = nodes if key is None else nodes.set_index(nodes.pop(key).astype(str))
    ends = list(edge_ends(edges) or ("source", "target"))
    given = edges.reindex(columns=ends)
    found = np.array([nodes.index.astype(str).get_indexer(given[end].astype(str)) for end in ends])
    if (found < 0).any():
        if not given.isin(range(len(nodes))).all(axis=None):
            raise InputError(f"{name}: link {(found < 0).any(axis=0).argmax()} has an end that is not among the nodes.")
        found = given.to_numpy().T
    return Network(nodes, edges.drop(columns=ends, errors="ignore").assign(source=found[0], target=found[1]))


def _hif(content: dict[str, Any], name: str) -> Parts:
    pairs = _records(content["incidences"])[["node", "edge"]]
    nodes, edges = _records(content.get("nodes", [])), _records(content.get("edges", []))
    if "weight" in edges:
        pairs["weight"] = pairs["edge"].map(edges.set_index("edge")["weight"]).fillna(1)
    nodes = nodes.set_index("node") if len(nodes) else nodes
    nodes = nodes.reindex(pd.Index([*nodes.index, *pairs["node"]], dtype=object, name="id").unique())
    return {"hyperedges": from_frame(pairs, name), "features": from_frame(nodes, name)}
