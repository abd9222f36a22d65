"""The catalogue and users' own files. Importing this does not import torch."""

from graphclust.datasets.catalogue import CATALOGUE, load_dataset, load_split
from graphclust.io.dataset import Dataset

__all__ = ["CATALOGUE", "Dataset", "load_dataset", "load_split"]
