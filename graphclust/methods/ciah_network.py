"""CIAH's network and losses (Yang et al.; SIGIR 2022). Everything is narrow, so it runs in float32."""

from __future__ import annotations

from functools import partial
from typing import TYPE_CHECKING, Any

import torch
from torch import Tensor, nn

from graphclust.losses.dec import DEC, kl_divergence, soft_assignment, target_distribution
from graphclust.losses.margin import margin_reconstruction
from graphclust.models.interaction_inputs import InteractionInputs, first_few
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer
from graphclust.nn.dense import Linear
from graphclust.nn.feature_attention import FeatureAttention, pool
from graphclust.ops.kmeans import squared_distances
from graphclust.ops.ridge import ridge
from graphclust.ops.sparse import inverse

if TYPE_CHECKING:
    from graphclust.methods.ciah import CIAH

# Explanations are computed once, so they can afford more steps than training takes.
EXPLANATION_STEPS = 16


class CIAHNetwork(Network):
    replayable = True

    def __init__(self, model: CIAH, n_attributes: int, n_types: int, k: int) -> None:
        super().__init__()
        self.model, width = model, model.width

        def stack() -> Any:
            return nn.ModuleList(FeatureAttention(width, model.attention_width) for _ in range(model.layers))

        self.embeddings = nn.Parameter(torch.randn(n_attributes, width) * 0.1)
        self.of_interactions = stack()
        self.of_objects: Any = nn.ModuleList(stack() for _ in range(n_types))
        self.selection = Linear(n_attributes, width)  # maps a_e, as a vector over the vocabulary
        self.dec, self.selection_centres = DEC(k, width, model.nu), Linear(width, width)

    def forward(self, inputs: InteractionInputs, with_objects: bool = True) -> dict[str, Any]:
        """`h` and `objects` summed over the layers, and the first layer's parts."""
        rows, first = inputs.rows_of(self.embeddings), self.of_interactions[0]
        scores = first.scores(rows)
        # h_e and Linear(a_e) are means under the same weights, so they share one product.
        both, sums = pool([(inputs.x, torch.cat([rows, inputs.rows_of(self.selection.weight)], dim=1), scores)])
        pooled, selected = both.chunk(2, dim=1)
        latest = h = own = first.norm(pooled)
        objects: dict[int, Tensor] = {}
        current: dict[int, Tensor] = {}
        for depth in range(self.model.layers):
            if depth:
                parts = [(inputs.types[kind].incidence, vectors) for kind, vectors in current.items()]
                latest = self.of_interactions[depth]((inputs.context, rows), *parts)
                h = h + latest
            if with_objects or depth + 1 < self.model.layers:
                for kind, group in inputs.types.items():
                    around = inputs.once(kind, partial(first_few, group.incidence.T, self.model.max_neighbours))
                    current[kind] = self.of_objects[kind][depth]((group.own, rows), (around, latest))
                    objects[kind] = objects[kind] + current[kind] if depth else current[kind]
        selection = (selected + self.selection.bias).tanh()
        return {
            "h": h,
            "objects": objects,
            "selection": selection,
            "scores": scores,
            "sums": sums,
            "later": h - own,
        }

    def attributions(self, inputs: InteractionInputs, state: dict[str, Any], log_q: Tensor, steps: int) -> Tensor:
        """Integrated gradients of q at each interaction's own cluster, for each entry of `inputs.x`.

        The path runs through the first layer. Later layers and the batch's statistics are held fixed.
        """
        first, cluster = self.of_interactions[0], log_q.argmax(1, keepdim=True)
        later, centres = state["later"].detach(), self.dec.centres.detach()

        def slope(pooled: Tensor) -> Tensor:
            with torch.enable_grad():
                h = (first.norm.frozen(pooled) + later).detach().requires_grad_()
                (grad,) = torch.autograd.grad(
                    soft_assignment(h, centres, self.dec.nu).gather(1, cluster).exp().sum(), h
                )
            return grad * (first.norm.gain / first.norm.spread)

        return first.integrated_gradients(inputs.x, inputs.rows_of(self.embeddings), slope, steps)

    def loss(self, inputs: InteractionInputs) -> Losses:
        model, state = self.model, self(inputs)
        h = state["h"]
        log_q = self.dec(h)
        size = (inputs.rows_of(self.embeddings).square().sum() / (2 * len(inputs))).clamp(min=1e-30).sqrt()
        terms = {"clustering": self._clustering(log_q, state["selection"]), "size": model.size_weight * size}
        for kind, objects in state["objects"].items():
            negatives = torch.randint(len(objects), (model.negatives,), device=h.device)
            error = margin_reconstruction(inputs.types[kind].incidence, h, objects, negatives)
            terms["reconstruction"] = terms.get("reconstruction", 0) + model.reconstruction_weight * error
        if model.saliency_weight:
            terms["saliency"] = model.saliency_weight * self._saliency(inputs, state, log_q)
        return terms

    def _clustering(self, log_q: Tensor, selection: Tensor) -> Tensor:
        log_p = target_distribution(log_q)
        if self.model.co_clustering == "embeddings":
            return kl_divergence(log_p, log_q)
        log_q_a = soft_assignment(selection, self.selection_centres(self.dec.centres), self.dec.nu)
        log_p_a = target_distribution(log_q_a)
        if self.model.co_clustering == "swapped":
            log_p, log_p_a = log_p_a, log_p
        return kl_divergence(log_p, log_q) + kl_divergence(log_p_a, log_q_a)

    def _saliency(self, inputs: InteractionInputs, state: dict[str, Any], log_q: Tensor) -> Tensor:
        """KL(softmax_j |IG_ej| ‖ a_e). Since log a_ej = s_j − log Σ_e, it needs no gradient for each entry."""
        x = inputs.x
        with torch.no_grad():
            # An attribute of weight w counts as w rows.
            sizes = self.attributions(inputs, state, log_q, self.model.saliency_steps).abs_().clamp_(max=50)
            target = x.with_values(sizes.exp().mul_(x.values))
            totals = target.row_sums()
            target, filled = target.scaled(rows=inverse(totals)), totals > 0
            constant = target.values @ sizes - (totals + ~filled).log().sum()
            by_attribute = torch.zeros_like(state["scores"][:, 0]).index_add_(0, x.columns, target.values)
        normalisers = (state["sums"][:, 0] + ~filled).log().sum()
        return (constant - by_attribute @ state["scores"][:, 0] + normalisers) / len(x)

    @torch.no_grad()
    def start_from(self, inputs: InteractionInputs, target: Tensor) -> None:
        """Fits the attributes' embeddings so that h starts as `target`, with k-means centres."""
        model, width = self.model, min(target.shape[1], self.model.width)
        target, means = target[:, :width].float(), inputs.x.row_normalised()
        target = target * inverse(target.std(0)) ** model.whitening
        target *= model.radius * inverse(target.square().sum(1).mean().sqrt())
        self.embeddings.zero_()[:, :width] = ridge(means, target, model.ridge * means.values.square().mean())
        for attention in self.modules():
            if isinstance(attention, FeatureAttention):
                attention.query.mul_(0.01)
                attention.norm.gain.zero_()[:width] = target.std(0)
        for later in self.of_interactions[1:]:
            later.norm.gain.mul_(0.1)
        # The selection's view starts as the same picture, shrunk into tanh's nearly linear range.
        self.selection.weight.copy_(self.embeddings / model.radius)
        self.selection_centres.weight.copy_(torch.eye(model.width) / model.radius)
        for layer in (self.selection, self.selection_centres):
            layer.get_parameter("bias").zero_()
        self.dec.start(self.train()(inputs, with_objects=False)["h"])

    def settle(self, inputs: InteractionInputs) -> None:
        self.train()(inputs, with_objects=False)  # takes the batch statistics from all interactions
        self.eval()

    def distance_ratio(self, inputs: InteractionInputs) -> float:
        """Mean distance to the nearest centre over that to the second nearest. Lower is better."""
        distances = squared_distances(self(inputs, with_objects=False)["h"], self.dec.centres).sqrt()
        nearest = distances.topk(min(2, distances.shape[1]), largest=False).values.mean(0)
        return float(nearest[0] / nearest[-1].clamp(min=1e-30))

    def answer(self, inputs: InteractionInputs) -> Answer:
        state = self(inputs, with_objects=False)
        log_q, x = self.dec(state["h"]), inputs.x
        extras = {
            "attribute_names": inputs.names,
            "attention": x.scaled(inverse(state["sums"][:, 0]), state["scores"][:, 0].exp()),
            "attributions": x.with_values(self.attributions(inputs, state, log_q, EXPLANATION_STEPS)),
        }
        return Answer(state["h"], log_q.exp(), extras)

    def bytes_per_item(self, inputs: InteractionInputs) -> float:
        vectors = 1 + self.model.layers * (1 + len(inputs.object_types) / len(inputs))
        return 48 * len(inputs.x.values) / len(inputs) + 48 * self.model.width * vectors
