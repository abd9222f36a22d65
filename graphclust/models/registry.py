"""Models by name. A name stands for a class and a preset of its parameters.

Importing this module and listing the names do not import torch.
"""

from collections.abc import Callable
from importlib import import_module
from typing import Any, NamedTuple, TypeVar

from graphclust.errors import InputError, unknown

ModelClass = TypeVar("ModelClass", bound=type)


class Entry(NamedTuple):
    summary: str
    module: str
    class_name: str


# Each class of `methods/` with its names. The class holds their `presets`.
_METHODS = {
    "agcn.AGCN": {
        "agcn": "AGCN: an autoencoder and a GCN fused by attention",
        "agcn_paper": "AGCN with the authors' input, sizes and schedule",
        "sdcn": "SDCN: AGCN with fixed fusion weights and only the last scale",
    },
    "auto.model.Auto": {"auto": "our own method: needs no settings, and decides what to trust"},
    "ciah.CIAH": {
        "ciah": "CIAH: clusters interactions, and explains clusters by their attributes",
        "ciah_paper": "CIAH with the authors' random start, sizes and schedule",
    },
    "dec.DeepEmbeddedClustering": {"dec": "DEC: an autoencoder's code sharpened around centres, on the features alone"},
    "dmon.DMoN": {"dmon": "DMoN: a GCN that maximises modularity"},
    "gcc_lda.GCCLDA": {
        "gcc_lda": "GCC-LDA: contrastive clustering with learned augmentation",
        "gcc_lda_paper": "GCC-LDA with the authors' input, sizes and schedule",
    },
    "hypergcn.HyperGCN": {
        "hypergcn": "HyperGCN, pretrained without labels and then trained on the DEC loss",
        "hypergcn_paper": "HyperGCN with the paper's network on raw features",
        "hgnn": "hypergcn with hypergraph convolution layers",
        "hypergraph_attention": "hypergcn with hypergraph attention layers",
    },
    "hypergcn_semi.SemiSupervisedHyperGCN": {
        "hypergcn_semi": "HyperGCN trained on a few known labels",
        "hypergcn_semi_paper": "hypergcn_semi with the paper's network on raw features",
    },
    "kmeans.FeatureKMeans": {
        "kmeans": "k-means on the raw features",
        "diffusion": "k-means on features diffused over the graph",
    },
    "leiden.Leiden": {"leiden": "Leiden communities of the structure alone"},
    "ns4gc.NS4GC": {"ns4gc": "NS4GC: a GCN whose cross-view similarities follow the graph"},
    "spectral.Spectral": {"spectral": "regularised spectral clustering of the structure alone"},
}
BUILT_IN = {
    name: Entry(summary, *f"graphclust.methods.{path}".rsplit(".", 1))
    for path, names in _METHODS.items()
    for name, summary in names.items()
}
_REGISTERED: dict[str, tuple[Entry, type, dict[str, Any]]] = {}


def register(name: str, summary: str, **preset: Any) -> Callable[[ModelClass], ModelClass]:
    """Class decorator: makes `name` stand for your class, with `preset` in place of its defaults."""

    def add(model_class: ModelClass) -> ModelClass:
        entry = Entry(summary, model_class.__module__, model_class.__name__)
        owner = list_models().get(name, entry)
        if (owner.module, owner.class_name) != (entry.module, entry.class_name):
            raise InputError(f"The model name {name!r} is taken by {owner.module}.{owner.class_name}.")
        _REGISTERED[name] = entry, model_class, preset
        return model_class

    return add


def list_models() -> dict[str, Entry]:
    """Every model name, built in or registered by the user."""
    return dict(sorted((BUILT_IN | {name: found[0] for name, found in _REGISTERED.items()}).items()))


def create_model(name: str, **parameters: Any) -> Any:
    """The `Clusterer` called `name`, with `parameters` in place of its preset's values."""
    model_class: Any
    if name in _REGISTERED:
        _, model_class, preset = _REGISTERED[name]
    elif name in BUILT_IN:
        model_class = getattr(import_module(BUILT_IN[name].module), BUILT_IN[name].class_name)
        preset = model_class.presets.get(name, {})
    else:
        raise unknown("model", name, list_models())
    known = model_class._get_param_names()
    for parameter in parameters.keys() - known:
        raise unknown(f"{name} parameter", parameter, known)
    return model_class(**(preset | parameters))
