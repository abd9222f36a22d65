"""Models saved in format 1, which held all their preprocessing in `learned_`, and nothing of their items.

Their stages are rebuilt here. Without the fitted items' features they cannot be given a `Placement`, so they
answer as they did: the fitted stages and read-out run on the data that is given, as a whole. The names and
numbers in this file are that format's, and must not follow later changes.
"""

from typing import Any

import numpy as np
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.errors import InputError
from graphclust.models.deep import DeepClusterer
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.self_supervised import SelfSupervised
from graphclust.ops.dense import matmul
from graphclust.preprocessing import Attributes, Diffusion, Neighbours, Reduction, SignalChoice, Stage
from graphclust.preprocessing.features import Features


class Format1Refusal(Stage):
    def _transform(self, data: Data) -> Tensor:
        raise InputError("This model was saved by a release in which it cannot place new items. Fit it again.")

    def __sklearn_is_fitted__(self) -> bool:
        return True


class Format1Auto(Stage):
    """The read-out of `auto`: a discriminant of pieces, on diffused, own and neighbours' features."""

    def _transform(self, data: Data) -> Tensor:
        state = vars(self)
        diffusion, weights, owners = state["diffusion_"], state["discriminant_"], state["owners_"]
        data = state["signal_"].transform(data)
        own, diffused = diffusion.reduction_.transform(data), diffusion.transform(data)
        votes = list(map(matmul, [diffused, own, own, diffused], weights[:-1].split(own.shape[1]), strict=False))
        by_piece = votes[0] + votes[1] + diffusion.walk(data)(sum(votes[3:], votes[2])) + weights[-1]
        scores = torch.stack([by_piece[:, owners == cluster].amax(1) for cluster in range(int(owners.max()) + 1)], 1)
        return (scores * (3 / state["margin_"])).softmax(1)


def from_format_1(model: Any) -> None:
    old, stages = _Format1(model), {}
    # What its fit did, in the terms of parameters that it did not have.
    for name, value in {"consensus": False, "agreeing_share": 1.0, "weighted_attention": False}.items():
        vars(model).update({name: value} if hasattr(model, name) else {})
    if isinstance(model, SelfSupervised):
        model.identity_start = False
    if "discriminant" in old.learned and hasattr(model, "choices_"):
        choices = model.choices_
        diffusion = old.diffusion(128, 10, choices["restart"], choices["similarity_share"])
        read_out = {f"{name}_": old.learned[name] for name in ("discriminant", "owners", "margin")}
        stages["placement"] = _with(Format1Auto(), signal_=old.signal(), diffusion_=diffusion, **read_out)
    elif not (model.places_new_items or isinstance(model, DeepClusterer)):
        stages["placement"] = Format1Refusal()
    elif isinstance(model, PreparedClusterer):
        stages = old.stages()
    if "links" in old.learned:  # its network has weights for each node, so it answers for its own graph only
        model.schema_ = model.schema_ | {"only_ids": list(map(str, model.ids_))}
    model.stages_ = stages


def _with(stage: Any, **state: Any) -> Any:
    vars(stage).update(state)
    return stage


class _Format1:
    def __init__(self, model: Any) -> None:
        self.model, self.learned, self.objects = model, model.learned_, model.schema_.get("objects", {})
        self.is_vectors = not self.objects and "links" not in model.schema_
        self.trust = self._trust()

    def _trust(self) -> str:
        wanted = getattr(self.model, "trust", "both")
        if "has_both" not in self.learned or self.is_vectors:
            return "both"
        if not self.learned["has_both"]:
            return "structure"
        if wanted != "auto":
            return wanted
        _, significance, _, dependence, communities = self.learned["evidence"].tolist()
        if significance > np.clip(3 * dependence, 4.5, 15) or (
            significance > 3 and dependence < 2 and communities > 1.1
        ):
            return "both"
        return "structure" if dependence < 1.4 and communities > 1.1 else "features"

    def stages(self) -> dict[str, Stage]:
        model, stages = self.model, {}
        if "width" in self.learned:
            stages["features"] = self.features()
        if "items" in self.learned:
            width = None if "reach_None" in self.learned else 128 if "reach_128" in self.learned else model.n_components
            stages["neighbours"] = self.neighbours(model.n_neighbours, width)
        if hasattr(model, "attribute_names_"):
            stages["attributes"] = self.attributes()
        return stages

    def features(self) -> Stage:
        model = self.model
        stage = model.preparation(model.n_clusters_)
        if model.features == "reduced":
            return self.reduction(model.n_components)
        if model.features != "diffused":
            return _with(
                stage, layout_=self.layout(), **{f"{n}_": v for n, v in self.named("pca_", "mean", "axes").items()}
            )
        restart, share = model.restart, model.similarity_share
        if self.trust != "both":
            restart = max(restart, 0.4 if self.learned.get("wordy") else 0.035)
        axes = self.named("leading_", "axes", "mean", "floor", "scale")
        return _with(
            stage,
            signal_=self.signal(),
            placement_=None,
            diffusion_=self.diffusion(model.n_components, model.n_neighbours, restart, share),
            axes_=axes | {"mean": axes["mean"] @ axes["axes"]},
            sharpening_=self.named("sharpened_", "floor", "scale") | self.named("", "damping"),
        )

    def signal(self) -> Stage:
        return _with(SignalChoice(), choices_={"trust": self.trust})

    def layout(self) -> dict[str, Any]:
        plans = [part["plan"] for part in (self.model.schema_, *self.objects.values())]
        own = any(plans) and not self.learned.get("placeholder") and self.trust != "structure"
        counts = [len(part["ids"]) for part in self.objects.values() if self.trust != "features"]
        return {"own": own, "links": not own or bool(self.learned.get("with_ids")), "objects": counts}

    def reduction(self, width: int) -> Reduction:
        projection = self.named("", "idf", "origin", "relevance") | self.named("reduced_", "floor", "scale")
        # Two reductions once shared these names. The narrower one's axes lead the wider one's.
        projection |= {name: self.learned[name][..., :width] for name in ("axes", "mean")}
        return _with(Reduction(n_components=width), layout_=self.layout(), projection_=projection)

    def neighbours(self, count: int, width: int | None) -> Neighbours:
        features = self.reduction(width) if width else _with(Features(), layout_=self.layout())
        reach, items = float(self.learned.get(f"reach_{width}", 0)) / 1.001, int(self.learned.get("items", 1))
        return _with(
            Neighbours(n_neighbours=count, n_components=width), features_=features, reach_=reach, n_items_=items
        )

    def diffusion(self, width: int, count: int, restart: float, share: float | None) -> Diffusion:
        vectors = self.is_vectors or self.trust == "features"
        if share is None:
            share = min(2 * float(self.learned.get("stranded", 0)), 0.35)
            share *= share >= 0.02
        share = 1.0 if vectors else share
        return _with(
            Diffusion(n_components=width, n_neighbours=count, restart=restart),
            reduction_=self.reduction(width),
            neighbours_=self.neighbours(count, width),
            share_=share,
            restart_=0.4 * restart if vectors and not self.learned["like_counts"] else min(1.0, restart + 0.15 * share),
            evenness_=self.named("diffused_", "floor", "scale"),
        )

    def attributes(self) -> Attributes:
        def scales(prefix: str) -> dict[str, Any] | None:
            found = {name: value.numpy() for name, value in self.named(prefix, "flags", "centre", "unit").items()}
            return {"centre": None} | found | {"unit": float(found["unit"]) or 1.0} if found else None

        kinds = list(self.objects) or [kind for kind in ("near", "hyperedge") if f"{kind}.count" in self.learned]
        counts = [int(self.learned[f"{kind}.count"]) for kind in kinds]
        return _with(Attributes(), counts_=counts, scales_=[scales(""), *(scales(f"{kind}.") for kind in kinds)])

    def named(self, prefix: str, *names: str) -> dict[str, Tensor]:
        return {name: self.learned[prefix + name] for name in names if prefix + name in self.learned}
