"""What a model remembers of its data's columns, so that new data is encoded the same way."""

from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.data.containers import Data, Graph, Hypergraph, Objects
from graphclust.data.validation import canonical
from graphclust.errors import InputError
from graphclust.io.tabular.encoding import NamedMatrix, attach, encode, feature_names, plan_as_given, selection

# Plain JSON: the features' `plan` and storage. Each type of `objects` has the same, and its `ids`.
type Schema = dict[str, Any]


def schema_of(data: Data) -> Schema:
    schema = _features_schema(data) | ({"links": data.link_kind} if data.link_kind in ("edges", "hyperedges") else {})
    objects = {
        kind: _features_schema(group) | {"ids": list(map(str, group.ids))} for kind, group in data.objects.items()
    }
    return schema | ({"objects": objects} if objects else {})


def _features_schema(holder: Described) -> Schema:
    plan = None if holder.features is None else plan_as_given(holder.features.shape[1], _names(holder))
    return {"plan": plan and (holder.encoded.plan if holder.encoded else plan), "sparse": sp.issparse(holder.features)}


def conform(data: Data, schema: Schema) -> Data:
    """`data` with the features, and the objects, that `schema` describes."""
    fitted = schema.get("objects", {})
    if fitted.keys() - data.objects.keys():
        raise InputError(f"The model was fitted on interactions of {', '.join(fitted)}.")
    if data.objects and not fitted:
        raise InputError("The model was fitted on another kind of data. Give it new items of the same kind.")
    if "only_ids" in schema and schema["only_ids"] != list(map(str, data.ids)):
        raise InputError("This model was saved by a release in which it cannot place other nodes. Fit it again.")
    if "links" in schema and data.is_vectors:
        # These items have no links yet. As plain vectors they would be given a graph of nearest neighbours.
        n = data.n_items
        alone = Graph(sp.csr_array((n, n))) if schema["links"] == "edges" else Hypergraph(sp.csr_array((n, 1)))
        data = alone.replace(**{name: getattr(data, name) for name in Described.__annotations__})
    objects = {
        kind: _with_objects(_with_features(data.objects[kind], part, kind), part["ids"])
        for kind, part in fitted.items()
    }
    return _with_features(data, schema, "the new data").replace(objects=objects)


def _names(holder: Described) -> list[str] | None:
    numbered = np.array_equal(holder.feature_names, np.arange(len(holder.feature_names)))
    return None if numbered else list(map(str, holder.feature_names))


def _with_features[Holder: Described](holder: Holder, schema: Schema, name: str) -> Holder:
    if (plan := schema["plan"]) is None:
        return holder.with_features(None)
    if holder.encoded is not None:
        if holder.encoded.plan != plan:
            holder = attach(holder, encode(holder.encoded.source, plan=plan))
    elif holder.features is None:
        raise InputError(f"The model was fitted with features, but {name} has none.")
    elif (names := _names(holder)) is None or names != list(map(str, feature_names(plan))):
        by_name = names if plan["inputs"] is not None else None
        holder = attach(holder, encode(NamedMatrix("X", holder.features, by_name), plan=plan))
    # Models prepare sparse and dense features differently, and a few new rows may be fuller or emptier.
    features: Any = holder.features
    if schema["sparse"] == sp.issparse(features):
        return holder
    return holder.replace(features=canonical(features) if schema["sparse"] else features.toarray())


def _with_objects(group: Objects, fitted_ids: list[str]) -> Objects:
    """The fitted objects in their fitted order, and after them the new ones."""
    ids = list(map(str, group.ids))
    known = set(fitted_ids)
    order = fitted_ids + [name for name in ids if name not in known]
    pick, features = selection(pd.Index(ids).get_indexer(order), len(ids)), group.features
    if features is not None:
        features = canonical(pick @ features) if sp.issparse(features) else pick @ features
    incidence = canonical(group.incidence @ pick.T)
    return group.replace(incidence=incidence, ids=np.array(order, dtype=object), features=features, encoded=None)
