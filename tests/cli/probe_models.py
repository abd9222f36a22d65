"""A user's plugin, whose models do what the command line has to cope with."""

import os
import signal
import time
from typing import ClassVar

import numpy as np
import torch

from graphclust import Clusterer, register
from graphclust.models.run import Answer, Epoch
from graphclust.ops.dense import to_matrix
from graphclust.ops.reuse import reused

FITS = []  # the keyword arguments of each fit in this process


def answer(labels, k):
    probabilities = torch.nn.functional.one_hot(torch.as_tensor(labels), k).float()
    return Answer(probabilities, probabilities)


@register("probe", "k-means, with an action on the side")
class Probe(Clusterer):
    action: str = "none"
    noise: float = 0.0
    shape: tuple = (1, 2)

    search_space: ClassVar = {"noise": (0.5, 50.0), "shape": [(1, 2), (3,)]}

    def fit(self, data, y=None, **options):
        FITS.append({"data": data, "y": y, "model": self})
        return super().fit(data, y, **options)

    def cluster(self, data, run):
        if self.action == "raise" or os.environ.get("PROBE_FAILS"):
            raise RuntimeError("the probe\nbroke")
        if self.action == "die":
            os.kill(os.getpid(), signal.SIGKILL)
        if self.action == "interrupt":
            raise KeyboardInterrupt
        if self.action == "prepare":
            reused("slow", lambda: time.sleep(0.2))
        noise = self.noise * np.random.standard_normal(data.features.shape)  # noqa: NPY002
        result = run.kmeans(torch.tensor(data.features + noise, dtype=torch.float32), 2)
        if self.action == "spoil":
            to_matrix(data.features).zero_()  # torch ignores that the array is read-only
            torch.set_default_dtype(torch.float64)
            raise RuntimeError("spoiled")
        if self.action == "forget":  # its one epoch has the clusters, and its final answer does not
            run.history.append({"stage": "train", "epoch": 0, "loss": 0.5})
            for callback in run.callbacks:
                callback(Epoch("train", 0, {"loss": 0.5}, lambda: result.probabilities.argmax(1).numpy()))
            return answer(np.arange(data.n_items) % run.k, run.k)
        return result


@register("parrot", "repeats the known labels, and calls all other items class 0")
class Parrot(Probe):
    uses_labels = True

    def cluster(self, data, run):
        return answer(run.known.clamp(min=0), run.k)
