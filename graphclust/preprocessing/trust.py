"""Decides without labels whether to believe the links, the features or both, and how far to diffuse."""

from dataclasses import replace
from typing import Any, Literal

import numpy as np
import torch

from graphclust.data import Data, Hypergraph
from graphclust.data.convert import as_points, as_walk
from graphclust.data.validation import like_counts
from graphclust.errors import InputError
from graphclust.ops.dense import matmul
from graphclust.ops.device import seeded
from graphclust.ops.progress import progress
from graphclust.ops.reduction import leading_axes
from graphclust.preprocessing import rules
from graphclust.preprocessing.diffusion import RESTART
from graphclust.preprocessing.reading import Reading, as_read, choose_reading
from graphclust.preprocessing.stage import Stage
from graphclust.preprocessing.structure import has_feature_structure, link_structure

type Trust = Literal["auto", "both", "features", "structure"]

SHUFFLES, TESTED_AXES = 24, 12


class SignalChoice(Stage):
    """Gives a container with only the part of the data that is worth clustering by.

    Attributes
    ----------
    choices_ : dict
        What it trusts, how far that should be diffused, and the evidence.
    reading_ : Reading
        How directed edges and edges of several kinds are read.
    """

    trust: Trust = "auto"

    costly = True
    reading_ = Reading(by_neighbours=False, weights={}, directed=[])  # of a model that was saved without one

    def _fit(self, data: Data, *more: Any) -> Data:
        choices: dict[str, Any] = {"trust": "features" if data.is_vectors else "structure", "restart": RESTART}
        self.choices_, self.reading_, given = choices, choose_reading(data), data
        data = as_read(data, self.reading_) if data.has_features else data
        if not data.is_vectors and data.feature_layout()["own"]:
            choices |= self._weighed(data)
        elif self.trust in ("features", "structure") and self.trust != choices["trust"]:
            raise InputError(f"trust={self.trust}, but the data has no {self.trust}.")
        if choices["trust"] == "structure" and data.link_kind == "edges" and not self.reading_.by_neighbours:
            # Groups that link to each other, and not within themselves, are told by whom their nodes link to.
            within, between = link_structure(as_read(given, self.reading_))
            if within < rules.STRUCTURED < between:
                self.reading_ = replace(self.reading_, by_neighbours=True)
        if choices["trust"] == "structure" and self.reading_.by_neighbours:
            choices["trust"] = "neighbours"
        # Similar bags of words are a noisy graph, which bears little diffusion.
        if choices["trust"] == "features" and like_counts(data.own_features()):
            choices["restart"] = rules.SHALLOWEST_RESTART
        return self._transform(given)

    def _transform(self, data: Data) -> Data:
        if (trust := self.choices_["trust"]) == "features":
            return data.without_links()
        if data.link_kind == "edges":
            return as_read(data, self.reading_, with_features=trust == "both")
        return data.without_features() if trust == "structure" else data

    def _weighed(self, data: Data) -> dict[str, Any]:
        found: dict[str, Any] = neighbour_agreement(data, self.place)
        degrees, significance = data.degrees(), found["significance"]
        found["support"] = support = found["agreement"] * float(degrees.sum() / max(1, np.count_nonzero(degrees)))
        trust, restart = "both", 4 * RESTART if support > rules.ABUNDANT_SUPPORT else RESTART
        if significance < rules.CERTAIN or support < rules.AMPLE_SUPPORT:
            # Trees and stars have eigenvalues at both ends.
            within, between = link_structure(data)
            found["communities"] = within / max(1, between)
            structured = found["communities"] > rules.STRUCTURED
            if not structured:  # little support means weak links here, and weak features otherwise
                restart = max(restart, round(rules.SHALLOWEST_RESTART * (1 - max(0, support) / rules.AMPLE_SUPPORT), 3))
            # The eigenvalues miss the communities of sparse links, so weak agreement counts unless they join opposites.
            opposed = not structured and (between > rules.STRUCTURED or found["unlike"] > rules.SIGNIFICANT)
            if significance < rules.CERTAIN and (opposed or max(significance, found["alike"]) < rules.SIGNIFICANT):
                has_both = structured and has_feature_structure(data.without_links())
                trust = "structure" if structured and not has_both else "features"
                found["disagree"] = has_both
        trust = trust if self.trust == "auto" else self.trust
        return found | {"trust": trust, "restart": restart if trust == "both" else RESTART}


def neighbour_agreement(data: Data, device: torch.device) -> dict[str, float]:
    """The correlation of neighbours' features, less that of shuffled ones, and its `significance`.

    That is in standard deviations, as are the directions in which neighbours are most `alike` and most `unlike`.
    """
    # Where an interaction's objects count among its features, the links would be tested against themselves.
    with_ids = data.feature_layout()["links"]
    described = Hypergraph(np.zeros((data.n_items, 1)), data.own_features()) if with_ids else data
    x, walk = leading_axes(as_points(described, device=device)[0], TESTED_AXES)[0], as_walk(data, device)
    x -= x.mean(0)
    squares = x.square().sum(0).cpu().numpy().astype(float)
    found, sizes = [], np.sqrt(squares + 1e-6 * squares.max() + 1e-30)
    with seeded(0, device):
        for shuffle in progress(range(SHUFFLES + 1), "weighing the links"):
            copy = x[torch.randperm(len(x), device=device)] if shuffle else x
            cross = matmul(copy.T, walk(copy)).cpu().numpy()
            directions = np.linalg.eigvalsh((cross + cross.T) / np.outer(sizes, sizes))
            found.append([cross.trace() / (sizes @ sizes), directions[-1], -directions[0]])
            # Chance gives about 1 / √n at the most, so far above that more shuffles would change nothing.
            if shuffle > 2 and found[0][0] - found[-1][0] > rules.CERTAIN / len(x) ** 0.5:
                break
    excess = found[0] - np.mean(found[1:], 0)
    significance, alike, unlike = (excess / np.std(found[1:], 0, ddof=1).clip(min=1e-6)).tolist()
    return {"agreement": float(excess[0]), "significance": significance, "alike": alike, "unlike": unlike}
