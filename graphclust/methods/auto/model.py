"""`auto`: a weighted consensus of many cheap clusterings.

candidates = k-means on each of several views, also with more centres joined to k along walks; and Leiden
w_c = exp(−H_c / θ)             H_c is the mean entropy of how the candidates cut their cluster c
s_ij = Σ_{c ∋ i, j} w_c         average linkage on s gives k clusters, and a discriminant mends their borders
"""

import warnings
from typing import Any, ClassVar, Literal

import numpy as np
import torch

from graphclust.data import Data
from graphclust.errors import NoStructureWarning
from graphclust.methods.auto.by_features import by_features
from graphclust.methods.auto.by_links import DOUBT, by_links
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.block_model import refined
from graphclust.ops.dense import SOME_ROWS
from graphclust.parameters import Positive, Size
from graphclust.preprocessing import Diffusion, SignalChoice, rules
from graphclust.preprocessing.choose_k import has_structure
from graphclust.preprocessing.reading import both_ways
from graphclust.preprocessing.trust import Trust


class Auto(Clusterer):
    """The recommended model for your own data: a weighted consensus of many cheap clusterings.

    It needs no settings. It decides whether to trust the links, the features or both, and can choose the number of
    clusters. Its clusters are numbered by size, and `summary()` says what it decided.

    Parameters
    ----------
    shrinkage
        How far the covariance is shrunk in the linear discriminant that redraws the clusters' borders.
    batch_size
        The most items that the consensus is formed on, if there are features. The discriminant places the others.
        "auto" is 50,000, and None is all.

    Attributes
    ----------
    choices_ : dict
        What it decided, and on what evidence.
    """

    trust: Trust = "auto"
    shrinkage: Positive = rules.SHRINKAGE
    batch_size: Size | Literal["auto"] | None = "auto"

    ignores_order = True
    search_space: ClassVar[dict[str, Any]] = {"trust": ["auto", "both", "features"], "shrinkage": (0.1, 10.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        given, data = data, run.through("signal", SignalChoice(trust=self.trust), data)
        choices = dict(run.stages["signal"].choices_)
        choices |= {"similarity_share": 0.0, "structured": has_structure(data, run.stages["signal"])}
        k = run.k
        if k == 1:
            return Answer(torch.zeros(data.n_items, 1), torch.ones(data.n_items, 1), {"choices": choices})
        if data.has_features:
            diffusion = Diffusion(restart=choices["restart"], device=str(run.device)).fit(data)
            choices["similarity_share"] = diffusion.share_
            size = rules.SAMPLE if self.batch_size == "auto" else self.batch_size or data.n_items
            embedding, probabilities = by_features(data, diffusion, run, size, self.shrinkage)
        else:
            embedding, probabilities = by_links(data, run)
        reading = run.stages["signal"].reading_
        if not reading.is_plain and choices["trust"] != "features":
            kinds, members = both_ways(given, reading), probabilities.cpu().numpy()
            members = refined(kinds, members, reading.by_neighbours, held=choices["trust"] == "both")
            if len(np.unique(members.argmax(1))) == k:
                probabilities = torch.from_numpy(members)
        if not choices["structured"]:
            message = f"The data shows no cluster structure, so its {k} clusters are arbitrary."
            warnings.warn(message, NoStructureWarning, stacklevel=3)
            probabilities = probabilities * (1 - DOUBT) + DOUBT / k
        largest_first = probabilities.argmax(1).bincount(minlength=k).argsort(descending=True, stable=True)
        for rows in probabilities.split(SOME_ROWS):
            rows.copy_(rows[:, largest_first])
        return Answer(embedding, probabilities, {"choices": choices})

    def summary(self) -> list[str]:
        choices = self.choices_
        believed = {"both": "structure and features", "neighbours": "the structure alone"}
        lines = [f"trusted {believed.get(choices['trust']) or 'the {trust} alone'.format(**choices)}"]
        if choices.get("structured") is False:
            lines.append("the data shows no cluster structure")
        if "agreement" in choices:
            lines.append(
                f"neighbours' features agree {100 * choices['agreement']:.1f} points more than by chance "
                f"({choices['significance']:.1f} standard deviations)"
            )
        if choices.get("disagree"):
            lines.append(
                "the links and the features each have clusters, but different ones: "
                "model.trust=structure follows the links, and model.trust=features the features"
            )
        return super().summary() + lines
