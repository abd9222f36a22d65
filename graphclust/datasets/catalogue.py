"""The named datasets: how each is read, and whose work it is."""

from collections.abc import Callable
from dataclasses import dataclass
from importlib import import_module
from typing import Any

import numpy as np

from graphclust.datasets import embedded, graph_sources, hypergraph_sources
from graphclust.datasets.download import fetch, pinned_files
from graphclust.datasets.graph_sources import Loaded
from graphclust.datasets.safe_pickle import read_pickle
from graphclust.errors import InputError, unknown
from graphclust.io.dataset import Dataset
from graphclust.parameters import check_options


@dataclass(frozen=True)
class Entry:
    kind: str
    read: Callable[..., Loaded]  # takes the pinned files, or an embedded dataset's options
    credit: str


_PLANETOID = "Yang, Cohen, Salakhutdinov 2016"
_AIRPORTS = Entry("graph", graph_sources.npy_zip, "Ribeiro, Saverese, Figueiredo 2017")
_COAUTHOR = Entry("graph", graph_sources.pickled_npz, "Shchur et al. 2018")
_WEBKB = Entry("graph", graph_sources.geom_gcn, "Craven et al. 1998; Pei et al. 2020")
_CITATIONS = Entry("hypergraph", hypergraph_sources.hypergcn, "Sen et al. 2008; Yadati et al. 2019")
_MUSAE = "Rozemberczki, Allen, Sarkar 2019"
_CHODROW = "Chodrow, Veldt, Benson 2021"

CATALOGUE = {
    "digits": Entry("vectors", embedded.digits, "Alpaydin, Kaynak 1998 (UCI), from scikit-learn"),
    "synthetic": Entry("graph", embedded.synthetic, "generated: an attributed block model"),
    "cora": Entry("graph", graph_sources.planetoid, f"McCallum et al. 2000; Sen et al. 2008; {_PLANETOID}"),
    "citeseer": Entry("graph", graph_sources.planetoid, f"Giles et al. 1998; Sen et al. 2008; {_PLANETOID}"),
    "pubmed": Entry("graph", graph_sources.planetoid, f"Namata et al. 2012; {_PLANETOID}"),
    "dblp": Entry("graph", graph_sources.npy_zip, "Gao et al. 2009; Ji et al. 2010; Bo et al. 2020"),
    "acm": Entry("graph", graph_sources.acm, "Wang et al. 2019; Bo et al. 2020"),
    "wiki": Entry("graph", graph_sources.wiki, "Yang et al. 2015; Zhang et al. 2019"),
    "amazon-photo": Entry("graph", graph_sources.pickled_npz, "McAuley et al. 2015; Shchur et al. 2018"),
    "coauthor-cs": _COAUTHOR,
    "coauthor-physics": _COAUTHOR,
    "bat": _AIRPORTS,
    "eat": _AIRPORTS,
    "uat": _AIRPORTS,
    "texas": _WEBKB,
    "wisconsin": _WEBKB,
    "actor": Entry("graph", graph_sources.geom_gcn, "Tang et al. 2009; Pei et al. 2020"),
    "blogcatalog": Entry("graph", graph_sources.blogcatalog, "Li et al. 2015; Meng et al. 2019"),
    "facebook-pages": Entry("graph", graph_sources.facebook_pages, _MUSAE),
    "twitch-engb": Entry("graph", graph_sources.twitch, _MUSAE),
    "usps": Entry("vectors", graph_sources.usps, "Hull 1994; LeCun et al. 1990"),
    "pendigits": Entry("vectors", graph_sources.pendigits, "Alpaydin, Alimoglu 1998 (UCI)"),
    "cora-coauthorship": _CITATIONS,
    "cora-cocitation": _CITATIONS,
    "citeseer-cocitation": _CITATIONS,
    "zoo": Entry("hypergraph", hypergraph_sources.zoo, "Forsyth 1990 (UCI); Yang et al. 2022"),
    "mushroom": Entry("hypergraph", hypergraph_sources.legcn, "Schlimmer 1987 (UCI); Yang et al. 2022"),
    "20news": Entry("hypergraph", hypergraph_sources.legcn, "Lang 1995; Roweis; Yang et al. 2022"),
    "ntu2012": Entry("hypergraph", hypergraph_sources.legcn, "Chen et al. 2003; Feng et al. 2019"),
    "house-committees": Entry("hypergraph", hypergraph_sources.hyperedge_lines, f"Stewart, Woon; {_CHODROW}"),
    "walmart-trips": Entry("hypergraph", hypergraph_sources.hyperedge_lines, "Amburg, Veldt, Benson 2020"),
    "acm-interactions": Entry(
        "interactions",
        hypergraph_sources.acm_interactions,
        "Wang et al. 2019; Zhao et al. 2020; Wang et al. 2021",
    ),
    "imdb-interactions": Entry(
        "interactions", hypergraph_sources.imdb_interactions, "Sun 2016 (from IMDb); Yun et al. 2019"
    ),
}
# Each is a module with `Options` and `load(options)`.
OWN = {"files": "io.readers.files", "table": "io.readers.table", "pyg": "datasets.pyg"}


def load_dataset(name: str, **options: Any) -> Dataset:
    """A dataset of the catalogue, downloaded on first use, or your own `files`, `table` or `pyg` dataset.

    Those three and `synthetic` have options.
    """
    if name in OWN:
        module = import_module(f"graphclust.{OWN[name]}")
        check_options(module.Options, options, f"{name} option")
        return module.load(module.Options(**options))
    if name not in CATALOGUE:
        raise unknown("dataset", name, [*CATALOGUE, *OWN])
    read, downloaded = CATALOGUE[name].read, bool(pinned_files(name))
    check_options(object if downloaded else read, options, f"{name} option")
    data, labels = read(fetch(name)) if downloaded else read(**options)
    return Dataset(name, data, labels.astype(np.int64))


def load_split(name: str, split: int) -> np.ndarray:
    """The nodes whose labels are known in one of HyperGCN's semi-supervised splits, numbered 1 to 10."""
    file = fetch(f"{name}-splits").get(f"{split}.pickle")
    if file is None:
        having = ", ".join(other for other in CATALOGUE if pinned_files(f"{other}-splits"))
        raise InputError(f"{name} has no split {split!r}. Splits 1 to 10 exist for {having}.")
    return np.array(sorted(read_pickle(file)["train"]), dtype=np.int64)
