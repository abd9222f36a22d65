"""Turns other libraries' objects into containers. Their labels are left behind."""

import warnings
from pathlib import PurePath
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphclust.data.containers import Data, Graph
from graphclust.errors import InputError
from graphclust.io.adjacency import is_adjacency
from graphclust.io.dataset import Dataset
from graphclust.io.networks import Network, as_network, drawing, is_a
from graphclust.io.schema import Schema, conform
from graphclust.io.tabular import roles
from graphclust.io.tabular.edge_list import MOST_TYPES, EdgeOptions, read_edge_list
from graphclust.io.tabular.encoding import Encoded, Hints, attach, describe, encode, input_keys
from graphclust.io.tabular.table import Table, listing, name_key, unique


class LabelColumnWarning(UserWarning):
    """A column was kept from the model because its name says that it holds labels."""


def as_data(source: Any, schema: Schema | None = None) -> Data:
    """`source` as a container. With a fitted model's `schema`, its columns are encoded as they were then."""
    plan = schema and schema["plan"]
    if isinstance(source, Data):
        data = source
    elif isinstance(source, pd.DataFrame | pd.Series):
        data = _from_frame(pd.DataFrame(source), schema)
    elif network := as_network(source):
        data = _from_network(network, plan)
    elif hasattr(source, "obs_names"):  # AnnData
        data = Graph(None, source.X, ids=list(source.obs_names), feature_names=unique(source.var_names))
    elif is_a(source, "torch_geometric.data.data", "BaseData"):
        from graphclust.data.pyg import from_pyg

        data = from_pyg(source)
    elif isinstance(source, str | PurePath):
        raise InputError(f"To read {source}, pass load_dataset('files', edges=... or features=...).data.")
    elif isinstance(source, Dataset):
        raise InputError("A Dataset holds labels, which no model may see. Pass its .data.")
    else:
        data = _from_matrix(source, may_be_graph=plan is None)
    return data if schema is None else conform(data, schema)


def vectors(encoded: Encoded, ids: Any, remedy: str = "") -> Graph:
    """Items with features and no links."""
    if encoded.features is None:
        raise InputError(
            f"{encoded.source.name} has no column to cluster by ({describe(encoded) or 'none is left'}).{remedy}"
        )
    return attach(Graph(None, encoded.features, ids=ids), encoded)


def _from_matrix(matrix: Any, may_be_graph: bool) -> Graph:
    if (shape := getattr(matrix, "shape", ()))[1:] == (0,):
        raise InputError(f"The matrix has 0 feature(s) (shape={shape}) while a minimum of 1 is required.")
    graph = Graph(None, matrix)
    values = sp.csr_array(graph.features) if sp.issparse(matrix) else graph.features
    return Graph(values) if may_be_graph and is_adjacency(values) else graph


def _from_frame(frame: pd.DataFrame, schema: Schema | None) -> Graph:
    """An edge list if two columns are named as an edge's ends, and otherwise one item a row."""
    plan = schema and schema["plan"]
    if frame.empty:
        raise InputError("The DataFrame is empty.")
    if plan is None and frame.index.equals(frame.columns) and all(t.kind in "biuf" for t in frame.dtypes):
        square = _from_matrix(frame, may_be_graph=True)
        if square.adjacency is not None:
            return Graph(square.adjacency, ids=frame.index.to_numpy())
    table = Table.from_frame(frame, "the DataFrame")
    ends = roles.edge_ends(table.columns)
    # Names like start and end may as well be features, so they count only where nothing else is there.
    if plan is None and ends and (table.find(["source"]) or len(table.without(table.find(roles.WEIGHT)).columns) == 2):
        others = table.without(*ends, table.find(roles.WEIGHT)).columns
        if others and not frame[ends[0]].isin(frame[ends[1]]).any():
            raise InputError(
                f"The DataFrame has {listing(ends)}, which share no id, and {listing(others)}. If it lists "
                "edges, pass only their columns. If it lists items, rename those two."
            )
        links = read_edge_list(table, EdgeOptions())
        whole = all(frame[end].dtype.kind in "iu" for end in ends)
        ids = links.ids.to_numpy().astype(np.int64 if whole else object)
        return Graph(links.matrix, ids=ids, type_weights=roles.opposed(links.matrix))
    id_column = table.find(roles.ID)
    ids = frame.index if id_column is None else frame.rename(columns=str)[id_column]
    return vectors(_encode_unlabelled(table.without(id_column), plan), ids.to_numpy())


def _from_network(network: Network, plan: Any) -> Graph:
    """The nodes keep their order. Parallel edges add up."""
    nodes, edges = network.nodes, network.edges
    if not len(nodes):
        raise InputError("The graph has no nodes.")
    try:
        weights = edges["weight"].fillna(1).to_numpy(np.float32) if "weight" in edges else np.ones(len(edges))
    except (TypeError, ValueError) as error:
        raise InputError(f"The graph's weights must be numbers: {error}") from None
    ends = edges[["source", "target"]].to_numpy(np.int64).T
    typed = next((column for column in edges if name_key(column) in roles.EDGE_TYPE), None)
    rows = edges.groupby(edges[typed].fillna("").astype(str)).indices if typed else {}
    kinds = {
        str(kind): sp.csr_array((weights[at], tuple(ends[:, at])), shape=(len(nodes), len(nodes)))
        for kind, at in (rows if 1 < len(rows) <= MOST_TYPES else {"": slice(None)}).items()
    }
    directed = None if network.directed else False
    graph = Graph(kinds, ids=nodes.index.to_numpy(), type_weights=roles.opposed(kinds), directed=directed)
    drawn = [column for column in drawing(nodes.columns) if name_key(column) not in input_keys(plan)]
    if drawn and plan is None:
        warnings.warn(f"The nodes' {listing(drawn)} are taken for a drawing, and left out.", stacklevel=5)
    return attach(graph, _encode_unlabelled(Table.from_frame(nodes.drop(columns=drawn), "the graph's nodes"), plan))


def _encode_unlabelled(table: Table, plan: Any) -> Encoded:
    labels = roles.label_columns(table.columns)
    if plan is not None:
        labels = [column for column in labels if name_key(column) not in input_keys(plan)]
    elif labels:
        message = f"{listing(labels)} in {table.name} is taken for labels and left out. Rename it to use it."
        warnings.warn(message, LabelColumnWarning, stacklevel=5)
    return encode(table.without(*labels), Hints(), plan)
