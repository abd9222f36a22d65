"""Containers and the conversions between them. Importing this does not import torch."""

from graphclust.data.base import Column
from graphclust.data.containers import Data, Graph, Hypergraph, Interactions, Objects

__all__ = ["Column", "Data", "Graph", "Hypergraph", "Interactions", "Objects"]
