"""`auto`: chooses what to trust and how far to diffuse, combines views, and redraws the clusters' borders."""

from typing import Any, ClassVar, Literal

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import on_manifold
from graphclust.data.reduction import reduced_features
from graphclust.methods.auto.views import Views
from graphclust.models.base import Clusterer
from graphclust.models.features import diffused_features, mixed_walk, similarity_share
from graphclust.models.parameters import Positive, Size
from graphclust.models.run import Answer, Run
from graphclust.models.trust import Trust, trusted
from graphclust.ops.dense import matmul, some_rows
from graphclust.ops.discriminant import redrawn
from graphclust.ops.rejoin import rejoined, staying_share

STRAYING_BELOW = 0.7  # the share of steps that stay in their cluster
USUAL_MARGIN = 3.0  # the median log-odds of an item's cluster against the next, in the confidences


class Auto(Clusterer):
    """The recommended method for your own data. `choices_` holds what it decided, and on what evidence."""

    trust: Trust = "auto"
    shrinkage: Positive = 4.0  # of the discriminant's covariance
    batch_size: Size | Literal["auto"] | None = "auto"

    places_new_items = True
    search_space: ClassVar[dict[str, Any]] = {"trust": ["auto", "both", "features"], "shrinkage": (0.4, 20.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        learned = run.learned
        data, choices = trusted(data, run.k, learned, self.trust)
        choices["similarity_share"] = share = similarity_share(data, learned, choices.get("similarity_share"))
        own, restart = reduced_features(data, learned), choices["restart"]
        views = Views(restart=restart, similarity_share=share, trust="both", batch_size=self.batch_size)
        first = views.cluster(data, run)

        # A cluster is one piece, except among plain measurements, where it may be several that touch.
        walk = mixed_walk(data, learned, views.n_components, views.n_neighbours, share)
        pieces, owners = first.probabilities.argmax(1), torch.arange(run.k, device=run.device)
        if learned.fitting and on_manifold(data, learned):
            pieces, owners = rejoined(first.embedding.to_dense(), pieces, run.k, walk)
        owners = learned.recall("owners", lambda: owners)

        # The views mix an item with its neighbours in fixed shares. A discriminant sees them apart, and
        # learns how much each is worth. Diffused neighbours only add something where walks soon stray.
        diffused = diffused_features(data, learned, restart=restart, share=share)
        staying = learned.recall("staying", lambda: staying_share(owners[pieces], run.k, walk))
        direct, walked = [diffused, own], [own, diffused] if staying < STRAYING_BELOW else [own]

        def fitted() -> Tensor:
            # A mean over straying neighbours is small, so it takes less shrinkage to drown it.
            shrinkage = self.shrinkage * (0.1 if len(walked) > 1 else 1)
            sample = [*map(some_rows, direct), *(some_rows(walk(part)) for part in walked)]
            return redrawn(torch.cat(sample, dim=1), some_rows(pieces), len(owners), shrinkage)

        weights = learned.recall("discriminant", fitted)
        votes = list(map(matmul, direct + walked, weights[:-1].split(own.shape[1])))
        by_piece = votes[0] + votes[1] + walk(sum(votes[3:], votes[2])) + weights[-1]
        scores = torch.stack([by_piece[:, owners == cluster].amax(1) for cluster in range(run.k)], dim=1)
        margin = learned.recall("margin", lambda: _median_margin(some_rows(scores)))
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
