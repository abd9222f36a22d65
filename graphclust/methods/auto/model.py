"""`auto`: chooses what to trust and how far to diffuse, combines views, and redraws the clusters' borders."""

from typing import Any, ClassVar, Literal

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.methods.auto.merging import split_and_merge, staying_share
from graphclust.methods.auto.views import MultiViewKMeans
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.dense import matmul, some_rows
from graphclust.ops.discriminant import self_trained_discriminant
from graphclust.parameters import Positive, Size
from graphclust.preprocessing import SignalChoice
from graphclust.preprocessing.trust import Trust

STRAYING_BELOW = 0.7  # the share of steps that stay in their cluster
USUAL_MARGIN = 3.0  # the median log-odds of an item's cluster against the next, in the confidences


class Auto(Clusterer):
    """The recommended method for your own data. `choices_` holds what it decided, and on what evidence."""

    trust: Trust = "auto"
    shrinkage: Positive = 4.0  # of the discriminant's covariance
    batch_size: Size | Literal["auto"] | None = "auto"

    search_space: ClassVar[dict[str, Any]] = {"trust": ["auto", "both", "features"], "shrinkage": (0.4, 20.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        data = run.through("signal", SignalChoice(n_clusters=run.k, trust=self.trust), data)
        choices = dict(run.stages["signal"].choices_)
        settings = {"restart": choices["restart"], "similarity_share": choices.get("similarity_share")}
        first = MultiViewKMeans(**settings, trust="both", batch_size=self.batch_size).cluster(data, run)
        diffusion = run.stages["features"].diffusion_
        own, diffused, walk = diffusion.reduction_.transform(data), diffusion.transform(data), diffusion.walk(data)
        choices["similarity_share"] = diffusion.share_

        # A cluster is one piece, except among plain measurements, where it may be several that touch.
        pieces, owners = first.probabilities.argmax(1), torch.arange(run.k, device=run.device)
        if diffusion.reduction_.on_manifold(data):
            pieces, owners = split_and_merge(first.embedding.to_dense(), pieces, run.k, walk)

        # The views mix an item with its neighbours in fixed shares. A discriminant sees them apart, and
        # learns how much each is worth. Diffused neighbours only add something where walks soon stray.
        staying = staying_share(owners[pieces], run.k, walk)
        direct, walked = [diffused, own], [own, diffused] if staying < STRAYING_BELOW else [own]
        # A mean over straying neighbours is small, so it takes less shrinkage to drown it.
        shrinkage = self.shrinkage * (0.1 if len(walked) > 1 else 1)
        sample = torch.cat([*map(some_rows, direct), *(some_rows(walk(part)) for part in walked)], dim=1)
        weights = self_trained_discriminant(sample, some_rows(pieces), len(owners), shrinkage)
        votes = list(map(matmul, direct + walked, weights[:-1].split(own.shape[1])))
        by_piece = votes[0] + votes[1] + walk(sum(votes[3:], votes[2])) + weights[-1]
        scores = torch.stack([by_piece[:, owners == cluster].amax(1) for cluster in range(run.k)], dim=1)
        margin = _median_margin(some_rows(scores))
        return Answer(first.embedding, (scores * (USUAL_MARGIN / margin)).softmax(1), {"choices": choices})

    def summary(self) -> list[str]:
        choices = self.choices_
        believed = "structure and features" if choices["trust"] == "both" else f"the {choices['trust']} alone"
        lines = [
            f"trusted {believed}; diffused over about {1 / choices['restart']:.0f} steps, "
            f"{choices['similarity_share']:.0%} of them to similar items"
        ]
        if "agreement" in choices:
            lines.append(
                f"neighbours share a cluster of the features {100 * choices['agreement']:.1f} points more often "
                f"than by chance ({choices['significance']:.1f} standard deviations)"
            )
        return lines


def _median_margin(scores: Tensor) -> Tensor:
    best = scores.topk(min(2, scores.shape[1])).values
    return (best[:, 0] - best[:, -1]).median().clamp(1e-6, 1e6)
