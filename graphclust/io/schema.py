"""What a model remembers of its data's columns, so that new data is encoded the same way."""

import copy
from typing import Any, TypeAlias

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects
from graphclust.data.validation import canonical
from graphclust.errors import InputError
from graphclust.io.tabular.encoding import (
    Holder,
    NamedMatrix,
    attach,
    encode,
    feature_names,
    plan_as_given,
    selection,
)

# Plain JSON: the features' `plan` and storage. Each type of `objects` has the same, and its `ids`.
Schema: TypeAlias = dict[str, Any]


def schema_of(data: Data | Objects) -> Schema:
    schema: Schema = {"plan": None, "sparse": sp.issparse(data.features)}
    if data.features is not None:
        given = plan_as_given(data.features.shape[1], _names(data))
        schema["plan"] = given if data.encoded is None else data.encoded.plan
    if isinstance(data, Hypergraph) or (isinstance(data, Graph) and data.adjacency is not None):
        schema["links"] = "edges" if isinstance(data, Graph) else "hyperedges"
    if isinstance(data, Interactions):
        schema["objects"] = {
            kind: schema_of(group) | {"ids": list(map(str, group.ids))} for kind, group in data.objects.items()
        }
    return schema


def conform(data: Data, schema: Schema) -> Data:
    """`data` with the features, and the objects, that `schema` describes."""
    if "links" in schema and isinstance(data, Graph) and data.adjacency is None:
        data = _unlinked(data, schema["links"])
    data = _with_features(data, schema, "the new data")
    if "objects" in schema:
        if not isinstance(data, Interactions) or schema["objects"].keys() - data.objects.keys():
            raise InputError(f"The model was fitted on interactions of {', '.join(schema['objects'])}.")
        data.objects = {
            kind: _with_objects(_with_features(data.objects[kind], fitted, kind), fitted["ids"])
            for kind, fitted in schema["objects"].items()
        }
    return data


def _unlinked(data: Graph, links: str) -> Data:
    """Items that have no links yet. As plain vectors they would be given a graph of nearest neighbours."""
    n = data.n_items
    alone = Graph(sp.csr_array((n, n))) if links == "edges" else Hypergraph(sp.eye_array(n))
    for name in ("ids", "features", "feature_names", "encoded"):
        setattr(alone, name, getattr(data, name))
    return alone


def _names(holder: Data | Objects) -> list[str] | None:
    numbered = np.array_equal(holder.feature_names, np.arange(len(holder.feature_names)))
    return None if numbered else list(map(str, holder.feature_names))


def _with_features(holder: Holder, schema: Schema, name: str) -> Holder:
    holder, plan = copy.copy(holder), schema["plan"]
    if plan is None:
        holder.features, holder.feature_names, holder.encoded = None, np.arange(0), None
        return holder
    if holder.encoded is not None:
        if holder.encoded.plan != plan:
            attach(holder, encode(holder.encoded.source, plan=plan))
    elif holder.features is None:
        raise InputError(f"The model was fitted with features, but {name} has none.")
    elif (names := _names(holder)) is None or names != list(map(str, feature_names(plan))):
        by_name = names if plan["inputs"] is not None else None
        attach(holder, encode(NamedMatrix(name, holder.features, by_name), plan=plan))
    # Models prepare sparse and dense features differently, and a few new rows may be fuller or emptier.
    features: Any = holder.features
    if schema["sparse"] != sp.issparse(features):
        holder.features = canonical(features) if schema["sparse"] else features.toarray()
    return holder


def _with_objects(group: Objects, fitted_ids: list[str]) -> Objects:
    """The fitted objects in their fitted order, and after them the new ones."""
    ids = list(map(str, group.ids))
    if ids == fitted_ids:
        return group
    known = set(fitted_ids)
    order = fitted_ids + [name for name in ids if name not in known]
    pick = selection(pd.Index(ids).get_indexer(order), len(ids))
    group.incidence, group.ids = canonical(group.incidence @ pick.T), np.array(order, dtype=object)
    if group.features is not None:
        group.features = canonical(pick @ group.features) if sp.issparse(group.features) else pick @ group.features
    group.encoded = None
    return group
