"""Fits a model and scores it. Labels stay on this side of `fit`."""

import time
from typing import Any

import numpy as np

from graphclust.datasets import Dataset
from graphclust.experiments.machine import hardware, peak_memory
from graphclust.metrics import score, score_without_labels
from graphclust.models.base import Clusterer
from graphclust.models.run import Epoch
from graphclust.ops.device import pick_device
from graphclust.ops.reuse import Reuse


class Oracle:
    """A callback that keeps each score's maximum over the epochs, as papers do. Labels select these."""

    def __init__(self, labels: np.ndarray) -> None:
        self.labels = labels
        self.best: dict[str, float] = {}
        self.best_epoch: int | None = None  # of ACC; None for the final answer
        self.by_epoch: dict[int, dict[str, float]] = {}
        self.seconds = 0.0

    def __call__(self, epoch: Epoch) -> None:
        if epoch.labels is not None:
            start = time.perf_counter()
            self.see(scores := score(self.labels, epoch.labels()), epoch.index)
            self.by_epoch[epoch.index] = {f"oracle_{name}": value for name, value in scores.items()}
            self.seconds += time.perf_counter() - start

    def see(self, scores: dict[str, float], epoch: int | None) -> None:
        if scores["acc"] > self.best.get("acc", -1):
            self.best_epoch = epoch
        self.best = {name: max(value, self.best.get(name, value)) for name, value in scores.items()}


def measure(
    model: Clusterer, dataset: Dataset, known: np.ndarray | None, reuse: Reuse, with_oracle: bool, previous: Any = None
) -> tuple[dict[str, Any], dict[int, dict[str, float]]]:
    """Fits `model`, which is given the labels of the `known` rows only, and scores it on the other rows.

    Beside the record's fields, it gives the oracle's scores by epoch.
    """
    given, held_back = _split(dataset.labels, known)
    oracle = Oracle(held_back) if with_oracle and held_back is not None else None
    device = pick_device(model.device)
    with reuse.active():
        with peak_memory(device) as peaks:
            # Reused preprocessing is charged at its first cost, so that warm and cold jobs compare.
            start = time.perf_counter() + reuse.saved_seconds
            model.fit(dataset.data, given, callbacks=[oracle] if oracle else [], previous=previous)
            seconds = time.perf_counter() + reuse.saved_seconds - start - (oracle.seconds if oracle else 0)
        metrics = {} if held_back is None else _with_labels(model, dataset, held_back, oracle)
        metrics |= score_without_labels(dataset.data, model.labels_)
    return {
        "metrics": metrics,
        "fit_seconds": seconds,
        **peaks,
        "n_clusters": model.n_clusters_,
        "k_evidence": getattr(model, "k_evidence_", None),
        "k_reason": getattr(model, "k_reason_", None),
        "oracle": {"label_selected": True, "best_acc_epoch": oracle.best_epoch} if oracle else None,
        "summary": model.summary(),
        "hardware": hardware(device),
    }, oracle.by_epoch if oracle else {}


def _split(labels: np.ndarray | None, known: np.ndarray | None) -> tuple[np.ndarray | None, np.ndarray | None]:
    """The labels for the model and those for scoring, each None if there are none."""
    if labels is None:
        return None, None
    given, held_back = None, labels.copy()
    if known is not None:
        given = np.full_like(labels, -1)
        given[known], held_back[known] = labels[known], -1
    return given, held_back if (held_back >= 0).any() else None


def _with_labels(model: Clusterer, dataset: Dataset, labels: np.ndarray, oracle: Oracle | None) -> dict[str, float]:
    scores = score(labels, model.labels_)
    if oracle:
        oracle.see(scores, None)
        scores |= {f"oracle_{name}": value for name, value in oracle.best.items()}
    if (start := model.start_labels(dataset.data)) is not None:
        at_start = score(labels, start)
        scores |= {f"start_{name}": at_start[name] for name in ("acc", "nmi")}
    if model.uses_labels:
        # Its clusters are classes already, so its error and ACC are counted without any matching.
        scored = labels >= 0
        scores["error"] = float(np.mean(vars(model)["classes_"][model.labels_][scored] != labels[scored]))
        scores["acc"] = 1 - scores["error"]
    return scores
