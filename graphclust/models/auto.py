"""`auto`: chooses what to trust and how far to diffuse, then combines views at several resolutions."""

from collections.abc import Sequence
from typing import Any, ClassVar, Literal

import torch
from torch import Tensor, nn

from graphclust.data import Data, Graph
from graphclust.data.convert import on_manifold, weighted_incidence
from graphclust.data.reduction import FEW_DIMENSIONS, reduced_features
from graphclust.losses.contrastive import nt_xent
from graphclust.models.base import Clusterer
from graphclust.models.deep import DeepClusterer
from graphclust.models.features import diffused_features, mixed_walk, similarity_share
from graphclust.models.inputs import HypergraphInputs, Inputs
from graphclust.models.network import Losses, Network
from graphclust.models.parameters import Count, Positive, Size
from graphclust.models.registry import register
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.models.trust import Trust, trusted
from graphclust.nn.centres import Centres
from graphclust.ops.dense import matmul, unit_rows
from graphclust.ops.discriminant import discriminant
from graphclust.ops.rejoin import rejoined
from graphclust.ops.sparse import Sparse

FITTED_ON = 100_000  # items, for the centres and the discriminant
EMBEDDING_AXES = 4  # for each cluster, in `embedding_`
USUAL_MARGIN = 3.0  # the median log-odds of an item's cluster against the next, in the confidences


class ViewsNetwork(Network):
    """Each view is the input's leading axes under a linear map of its own, on the unit sphere."""

    replayable = True

    def __init__(self, model: "Views", n_features: int, k: int) -> None:
        super().__init__()
        self.model, self.fixed_width = model, min(n_features, model.fixed_axes * k)
        widths = sorted({min(n_features, axes * k) for axes in model.learned_axes})
        self.maps = nn.ParameterList(torch.eye(width + 1) for width in widths)
        self.centres = Centres(k, self.fixed_width + 1 + sum(widths) + len(widths))

    def views(self, x: Tensor) -> list[Tensor]:
        """The fixed view, and then the learned ones."""
        # A constant coordinate keeps length readable on the sphere, which matters in few dimensions.
        x = nn.functional.pad(x, (1, 0), value=FEW_DIMENSIONS / self.model.source_width)
        learned = [matmul(x[:, : len(weight)].contiguous(), weight) for weight in self.maps]
        return [unit_rows(view) for view in (x[:, : self.fixed_width + 1], *learned)]

    def embed(self, x: Tensor) -> Tensor:
        return torch.cat([view.float() for view in self.views(x)], dim=1)

    def loss(self, inputs: Inputs) -> Losses:
        model, views = self.model, self.views(inputs.x.to_dense())[1:]
        around = inputs.surroundings(torch.cat(views, dim=1), model.positive_hops)
        pairs = zip(views, around.split([view.shape[1] for view in views], dim=1), strict=True)
        terms = [
            nt_xent(view, view, model.temperature, model.negatives, positives) for view, positives in pairs
        ]
        return {"contrastive": torch.stack(terms).mean()}

    def settle(self, inputs: Inputs) -> None:
        self.centres.fit(self.embed(_some(inputs.x.to_dense())), restarts=20)

    def answer(self, inputs: Inputs) -> Answer:
        x = inputs.x.to_dense()
        probabilities = torch.cat([self.centres(self.embed(rows)) for rows in x.split(FITTED_ON)])
        return Answer(x[:, : EMBEDDING_AXES * self.centres.centres.shape[0]], probabilities)


class Views(DeepClusterer):
    """k-means on views of the diffused features side by side. Contrast with surroundings sharpens all but one."""

    axes_per_cluster: Size = 32
    source_width: Size = 1  # of the reduced features
    fixed_axes: Size = 2
    learned_axes: Sequence[Size] = (2, 8, 32)
    temperature: Positive = 0.5
    positive_hops: Size = 2
    negatives: Size = 128
    epochs: Count = 25
    learning_rate: Positive = 8e-3

    def inputs(self, data: Data, run: Run) -> Inputs:
        if isinstance(data, Graph):
            return super().inputs(data, run)
        return HypergraphInputs(
            self.prepared_features(data, run), lambda: Sparse.from_scipy(weighted_incidence(data), run.device)
        )

    def build(self, inputs: Inputs, run: Run) -> ViewsNetwork:
        return ViewsNetwork(self, inputs.x.shape[1], run.k)

    def train(self, network: ViewsNetwork, trainer: Trainer) -> None:
        trainer.stage("sharpen", network.loss, self.epochs, self.learning_rate)


@register("auto", "our own method: needs no settings, and decides what to trust")
class Auto(Clusterer):
    """The recommended method for your own data. `choices_` holds what it decided, and on what evidence."""

    trust: Trust = "auto"
    batch_size: Size | Literal["auto"] | None = "auto"
    shrinkage: Positive = 1.0

    places_new_items = True
    search_space: ClassVar[dict[str, Any]] = {"trust": ["auto", "both", "features"], "shrinkage": (0.1, 10.0)}

    def cluster(self, data: Data, run: Run) -> Answer:
        learned = run.learned
        data, choices = trusted(data, run.k, learned, self.trust)
        choices["similarity_share"] = share = similarity_share(data, learned, choices.get("similarity_share"))
        own, restart = reduced_features(data, learned), choices["restart"]
        views = Views(
            restart=restart, similarity_share=share, source_width=own.shape[1], batch_size=self.batch_size
        )
        first = views.cluster(data, run)

        # The views see few axes and no single item. A discriminant fitted to their clusters sees all
        # axes, and the item and its neighbours apart, so it places the borderline items better.
        walk = mixed_walk(data, learned, views.n_components, views.n_neighbours, share)
        parts = [diffused_features(data, learned, restart=restart, share=share), own, walk(own)]

        pieces, owners = first.probabilities.argmax(1), torch.arange(run.k, device=run.device)
        if learned.fitting and on_manifold(data, learned):
            pieces, owners = rejoined(first.embedding.to_dense(), pieces, run.k, walk)
        owners = learned.recall("owners", lambda: owners)
        weights = learned.recall(
            "discriminant",
            lambda: discriminant(
                torch.cat(list(map(_some, parts)), 1), _some(pieces), len(owners), self.shrinkage
            ),
        )
        by_piece = sum(map(matmul, parts, weights[:-1].chunk(len(parts))), weights[-1])
        scores = torch.stack([by_piece[:, owners == cluster].amax(1) for cluster in range(run.k)], dim=1)

        def margin() -> Tensor:
            best = _some(scores).topk(min(2, run.k)).values
            return (best[:, 0] - best[:, -1]).median().clamp(1e-6, 1e6)

        probabilities = (scores * (USUAL_MARGIN / learned.recall("margin", margin))).softmax(1)
        return Answer(first.embedding, probabilities, {"choices": choices})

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


def _some(x: Tensor) -> Tensor:
    """At most `FITTED_ON` rows, the same ones for every tensor of this length."""
    if len(x) <= FITTED_ON:
        return x
    return x[torch.randperm(len(x), generator=torch.Generator().manual_seed(0))[:FITTED_ON].to(x.device)]
