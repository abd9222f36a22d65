"""Scores with labels (`score`) and without (`score_without_labels`). Inputs are never modified."""

from graphclust.metrics.label_free import conductance, modularity, score_without_labels, silhouette
from graphclust.metrics.supervised import score

__all__ = ["conductance", "modularity", "score", "score_without_labels", "silhouette"]
