"""Models by name. A name stands for a class and a preset of its parameters.

Importing this module and listing the names do not import torch.
"""

import warnings
from collections.abc import Callable
from functools import cache
from importlib import import_module
from importlib.metadata import entry_points
from typing import Any, NamedTuple

from graphclust.errors import InputError, unknown


class Entry(NamedTuple):
    summary: str
    module: str
    class_name: str


class Recipe(NamedTuple):
    """What a name stands for."""

    model_class: Any
    preset: dict[str, Any]

    def create(self, name: str, /, **parameters: Any) -> Any:
        known = self.model_class._get_param_names()
        for parameter in parameters.keys() - known:
            raise unknown(f"{name} parameter", parameter, known)
        return self.model_class(**(self.preset | parameters))


# Each published method's class in `methods/`, with its name and what it is. It also has a preset NAME_paper.
_PUBLISHED = {
    "agcn.AGCN": ("agcn", "AGCN", "an autoencoder and a GCN fused by attention"),
    "ahcka.AHCKA": ("ahcka", "AHCKA", "eigenvectors of a walk over hyperedges and similar items"),
    "cca_ssg.CCASSG": ("cca_ssg", "CCA-SSG", "a GCN whose two views agree in unrelated columns"),
    "ccgc.CCGC": ("ccgc", "CCGC", "two linear views, contrasted by confident clusters"),
    "ciah.CIAH": ("ciah", "CIAH", "clusters interactions, and explains clusters by their attributes"),
    "daegc.DAEGC": ("daegc", "DAEGC", "a graph attention autoencoder with the DEC loss"),
    "dcrn.DCRN": ("dcrn", "DCRN", "DFCN on two views, with their correlation reduced"),
    "dec.DeepEmbeddedClustering": ("dec", "DEC", "an autoencoder's code sharpened around centres"),
    "dfcn.DFCN": ("dfcn", "DFCN", "an autoencoder and a graph autoencoder with one fused code"),
    "dgi.DGI": ("dgi", "DGI", "a GCN that tells the graph from a shuffled copy"),
    "dink_net.DinkNet": ("dink_net", "Dink-Net", "DGI's encoder with centres that are pushed apart"),
    "dmon.DMoN": ("dmon", "DMoN", "a GCN that maximises modularity"),
    "gae.GAE": ("gae", "GAE", "a GCN that reconstructs the edges"),
    "gae.VGAE": ("vgae", "VGAE", "the variational GAE"),
    "gcc_lda.GCCLDA": ("gcc_lda", "GCC-LDA", "contrastive clustering with learned augmentation"),
    "hgnn.HGNN": ("hgnn", "HGNN", "hypergraph convolution, trained as hypergcn is"),
    "hgnn.HypergraphAttention": ("hypergraph_attention", "Hypergraph attention", "trained as hypergcn is"),
    "hsan.HSAN": ("hsan", "HSAN", "two linear views, contrasted with more weight on hard pairs"),
    "hypergcn.HyperGCN": ("hypergcn", "HyperGCN", "pretrained without labels, then trained on the DEC loss"),
    "hypergcn_semi.SemiSupervisedHyperGCN": ("hypergcn_semi", "Semi-supervised HyperGCN", "needs a few known labels"),
    "magi.MAGI": ("magi", "MAGI", "a GCN that contrasts often visited neighbours with all nodes"),
    "mincut.MinCutPool": ("mincut", "MinCutPool", "a GCN that minimises a relaxed normalised cut"),
    "ms2cag.MS2CAG": ("ms2cag", "MS2CAG", "eigenvectors of smoothed features' similarities"),
    "node2vec.Node2Vec": ("node2vec", "Node2Vec", "a free vector for each node, trained on random walks"),
    "ns4gc.NS4GC": ("ns4gc", "NS4GC", "a GCN whose cross-view similarities follow the graph"),
    "s3gc.S3GC": ("s3gc", "S3GC", "a one-layer encoder, trained on random walks"),
    "scgc.SCGC": ("scgc", "SCGC", "two linear views whose products fit the adjacency"),
    "sdcn.SDCN": ("sdcn", "SDCN", "an autoencoder that feeds a GCN, with the DEC loss"),
    "ssgc.SSGC": ("ssgc", "SSGC", "k-means on features averaged over several hops"),
    "tricl.TriCL": ("tricl", "TriCL", "contrasts a hypergraph's nodes, hyperedges and memberships"),
}
# Each class with its names. The class holds their `presets`.
_METHODS = {
    path: {name: f"{title}: {summary}", f"{name}_paper": f"{title} with the published input, sizes and schedule"}
    for path, (name, title, summary) in _PUBLISHED.items()
} | {
    "auto.model.Auto": {"auto": "our own method: needs no settings, and decides what to trust"},
    "degree.Degree": {"degree": "k-means on the logarithm of the degree"},
    "kmeans.FeatureKMeans": {
        "kmeans": "k-means on the raw features",
        "diffusion": "k-means on features diffused over the graph",
    },
    "leiden.Leiden": {"leiden": "Leiden communities of the structure alone"},
    "spectral.Spectral": {"spectral": "regularised spectral clustering of the structure alone"},
}
BUILT_IN = {
    name: Entry(summary, *f"graphclust.methods.{path}".rsplit(".", 1))
    for path, names in _METHODS.items()
    for name, summary in names.items()
}
TITLES = {name: title for name, title, _ in _PUBLISHED.values()}
TITLES |= {f"{name}_paper": f"{title} (paper)" for name, title in TITLES.items()}
TITLES |= {"kmeans": "k-means"} | {name: name.title() for name in ("auto", "degree", "diffusion", "leiden", "spectral")}
ENTRY_POINTS = "graphclust.models"
_REGISTERED: dict[str, tuple[Entry, Recipe]] = {}


def register[ModelClass: type](name: str, summary: str, **preset: Any) -> Callable[[ModelClass], ModelClass]:
    """Makes a class decorator that gives your model a name, for `create_model` and the command line.

    Parameters
    ----------
    name : str
        The name. Stack several decorators to give one class several presets.
    summary : str
        The line that `graphclust list` shows.
    **preset
        Parameters that this name sets in place of the class's defaults.

    Returns
    -------
    function
        The decorator.

    Examples
    --------
    >>> from graphclust import AGCN, create_model, register
    >>> @register("short_agcn", "AGCN with a short schedule", epochs=10)
    ... class ShortAGCN(AGCN):
    ...     pass
    >>> create_model("short_agcn").epochs
    10
    """

    def add(model_class: ModelClass) -> ModelClass:
        entry = Entry(summary, model_class.__module__, model_class.__name__)
        owner = _entries().get(name, entry)
        if (owner.module, owner.class_name) != (entry.module, entry.class_name):
            raise InputError(f"The model name {name!r} is taken by {owner.module}.{owner.class_name}.")
        _REGISTERED[name] = entry, Recipe(model_class, preset)
        return model_class

    return add


@cache
def load_installed() -> None:
    """Imports the models of other packages. One that is broken leaves the others usable."""
    for point in entry_points(group=ENTRY_POINTS):
        try:
            found = point.load()
            if isinstance(found, type) and point.name not in _REGISTERED:
                register(point.name, (found.__doc__ or "").strip().partition("\n")[0])(found)
        except Exception as error:
            warnings.warn(f"Could not load the model {point.name} from {point.value}: {error!r}", stacklevel=2)


def _entries() -> dict[str, Entry]:
    return BUILT_IN | {name: entry for name, (entry, _) in _REGISTERED.items()}


def list_models() -> dict[str, Entry]:
    """Lists every model's name: built in, installed with another package, or registered by you.

    Returns
    -------
    dict
        For each name, its `summary`, `module` and `class_name`.

    Examples
    --------
    >>> from graphclust import list_models
    >>> list_models()["kmeans"].summary
    'k-means on the raw features'
    """
    load_installed()
    return dict(sorted(_entries().items()))


def check_name(name: str) -> None:
    """Other packages are only imported for a name that is not known without them."""
    if name not in _entries() and name not in list_models():
        raise unknown("model", name, list_models())


def recipe_of(name: str) -> Recipe:
    check_name(name)
    if name in _REGISTERED:
        return _REGISTERED[name][1]
    model_class = getattr(import_module(BUILT_IN[name].module), BUILT_IN[name].class_name)
    return Recipe(model_class, model_class.presets.get(name, {}))


def create_model(name: str, **parameters: Any) -> Any:
    """Makes the model that a name stands for.

    Parameters
    ----------
    name : str
        One of the names of `list_models`, such as "agcn" or "agcn_paper".
    **parameters
        Values that replace the preset's. `graphclust list model=NAME` shows the parameters.

    Returns
    -------
    Clusterer
        The model, not yet fitted.

    Examples
    --------
    >>> from graphclust import create_model
    >>> model = create_model("agcn_paper", n_clusters=7, epochs=20)
    >>> model.epochs, model.features
    (20, 'raw')
    """
    return recipe_of(name).create(name, **parameters)
