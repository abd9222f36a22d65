"""CIAH: Co-clustering Interactions via Attentive Hypergraph neural network (Yang et al.; SIGIR 2022).

a_e = softmax_j(qᵀ tanh(W m_j + b)),  h_e = BatchNorm(Σ_j a_ej m_j)     over the attributes m_j of interaction e
L_clu = KL(P^a‖Q^h) + KL(P^h‖Q^a)                                       DEC on h_e and on a_e, targets swapped
L_rec = ½ mean_{v∈e} d² + ½ mean_{negatives} max(0, 1 − d)²             d = |h_e − h_v|, for each type of object
L_IG = KL(softmax_j |IG_ej| ‖ a_e)                                      IG: integrated gradients of max_c q_ec
labels = argmax Q^h
"""

from functools import partial
from typing import Any, ClassVar, Literal, cast

import numpy as np
import scipy.sparse as sp
import torch
from sklearn.utils.validation import check_is_fitted
from torch import Tensor, nn

from graphclust.data import Data
from graphclust.data.convert import as_interactions, as_walk
from graphclust.losses.dec import DEC, kl_divergence, soft_assignment, target_distribution
from graphclust.losses.margin import margin_reconstruction
from graphclust.models.base import Presets
from graphclust.models.deep import DeepClusterer
from graphclust.models.inputs import Inputs
from graphclust.models.interaction_inputs import InteractionInputs, first_few
from graphclust.models.linked import LINKS_BESIDE_LOOP, links_beside_loop
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Run
from graphclust.models.teacher import consensus_target
from graphclust.models.training import Trainer
from graphclust.nn.dense import Linear
from graphclust.nn.feature_attention import FeatureAttention, pool
from graphclust.ops.kmeans import squared_distances
from graphclust.ops.ridge import ridge
from graphclust.ops.sparse import Sparse, inverse
from graphclust.parameters import Chance, Count, Positive, Share, Size, Weight
from graphclust.preprocessing import Attributes

PAPER: dict[str, Any] = {
    "features": "raw",
    "width": 16,
    "max_neighbours": 3,
    "epochs": 200,
    "learning_rate": 5e-3,
    "saliency_weight": 10.0,
    "size_weight": 0.1,
    "consensus": False,
    "n_init": 5,
    "batch_size": None,
}
MOST_OF_NEIGHBOURS = 1.0  # in the start. Unlike a layer's edges, training cannot take it back
SHOWN, LISTED = 5, 20  # attributes of each cluster in the summary, and in the table

# Explanations are computed once, so they can afford more steps than training takes, unless the data is large.
EXPLANATION_STEPS, LEAST_STEPS, STEPS_TIMES_ITEMS = 16, 3, 2**20


class CIAHNetwork(Network):
    replayable = True
    target: Tensor | None = None  # log P^h of every interaction in the data, if it is a consensus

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
        terms = {"clustering": self._clustering(inputs, log_q, state["selection"]), "size": model.size_weight * size}
        for kind, objects in state["objects"].items():
            negatives = torch.randint(len(objects), (model.negatives,), device=h.device)
            error = margin_reconstruction(inputs.types[kind].incidence, h, objects, negatives)
            terms["reconstruction"] = terms.get("reconstruction", 0) + model.reconstruction_weight * error
        if model.saliency_weight:
            terms["saliency"] = model.saliency_weight * self._saliency(inputs, state, log_q)
        return terms

    def _clustering(self, inputs: InteractionInputs, log_q: Tensor, selection: Tensor) -> Tensor:
        log_p = target_distribution(log_q) if self.target is None else self.target[inputs.items]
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
        prepared = target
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
        h = self.train()(inputs, with_objects=False)["h"]
        if not model.consensus:
            return self.dec.start(h)
        self.target = consensus_target([h / model.radius, prepared], inputs, len(self.dec.centres))
        return self.dec.start_at(h, self.target)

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
        steps = min(EXPLANATION_STEPS, max(LEAST_STEPS, STEPS_TIMES_ITEMS // len(inputs)))
        extras = {
            "attribute_names": inputs.names,
            "attention": x.scaled(inverse(state["sums"][:, 0]), state["scores"][:, 0].exp()),
            "attributions": x.with_values(self.attributions(inputs, state, log_q, steps)),
        }
        return Answer(state["h"], log_q.exp(), extras)

    def bytes_per_item(self, inputs: InteractionInputs) -> float:
        vectors = 1 + self.model.layers * (1 + len(inputs.object_types) / len(inputs))
        return 48 * len(inputs.x.values) / len(inputs) + 48 * self.model.width * vectors


class CIAH(DeepClusterer):
    """CIAH: clusters interactions, such as orders, and explains each cluster by its attributes.

    Every attribute has an embedding. An interaction attends over its own attributes and those of its objects, such as
    its user and its shop. The interactions' embeddings and their attention are clustered together.

    Parameters
    ----------
    consensus
        Whether the embeddings' target is a consensus of many cheap clusterings of the prepared features and the first
        embeddings. If not, it is the paper's: the network's own assignments, sharpened.
    width
        The width of the embeddings.
    attention_width
        The hidden width of the attention.
    layers
        The number of layers. After the first, an interaction attends over its context and its objects' vectors.
    max_neighbours
        The most interactions that one object attends to. None is all of its own.
    co_clustering
        Which targets are used. With "swapped", the embeddings and the attention each take the other's. With "own", each
        takes its own. With "embeddings", the attention is not clustered.
    reconstruction_weight
        The weight of the loss that keeps an interaction near its objects.
    saliency_weight
        The weight of the loss that makes the attention agree with the integrated gradients.
    size_weight
        The weight of the penalty on the size of the attributes' embeddings.
    saliency_steps
        The number of steps in which the gradients are integrated in training.
    negatives
        The number of sampled objects that each interaction is pushed away from.
    whitening
        How far the prepared features' axes are brought to one size before the attributes' embeddings are fitted to
        them. With `features="raw"` nothing is fitted, and the embeddings start at random.
    ridge
        The penalty of the ridge regression that fits the attributes' embeddings to the prepared features.
    radius
        The length of the interactions' embeddings when training begins. A larger one makes assignments surer.
    clip
        The largest norm that a step's gradient may have.
    n_init
        The number of networks to train. The one whose items are nearest to their own centres, compared with the next
        nearest, is kept.
    edge_weight
        It has no effect, since an object either takes part in an interaction or does not.

    Attributes
    ----------
    attribute_names_ : ndarray of shape (n_attributes,)
        The attributes' names, such as "shop=Forno".
    attention_ : sparse matrix of shape (n_items, n_attributes)
        How much each interaction attends to each of its attributes.
    attributions_ : sparse matrix of shape (n_items, n_attributes)
        How much each attribute raises the probability of the interaction's own cluster, by integrated gradients.

    Examples
    --------
    >>> from graphclust import CIAH, load_dataset
    >>> data = load_dataset("synthetic", n_nodes=200, kind="interactions").data
    >>> model = CIAH(n_clusters=5, random_state=0).fit(data)
    >>> [len(attributes) for attributes in model.explain_clusters(top=2)]
    [2, 2, 2, 2, 2]
    """

    restart: Chance = 0.05
    axes_per_cluster: Size = 11  # the attributes' embeddings are fitted to the leading `width` of these
    consensus: bool = True
    whitening: Share = 0.4
    width: Size = 32
    attention_width: Size = 8
    layers: Size = 1
    max_neighbours: Size | None = None
    co_clustering: Literal["swapped", "own", "embeddings"] = "swapped"
    reconstruction_weight: Weight = 1.0
    saliency_weight: Weight = 1.0
    size_weight: Weight = 0.0
    saliency_steps: Size = 4
    negatives: Size = 64
    nu: Positive = 1.0
    ridge: Positive = 0.3
    radius: Positive = 2.0
    epochs: Count = 20
    learning_rate: Positive = 1e-3
    clip: Positive = 5.0
    n_init: Size = 1

    citation = "Tianchi Yang et al. Co-clustering Interactions via Attentive Hypergraph Neural Network. SIGIR 2022."
    presets: ClassVar[Presets] = {"ciah_paper": PAPER}
    search_space: ClassVar[dict[str, Any]] = {
        "learning_rate": (5e-4, 2e-2),
        "reconstruction_weight": (0.1, 10.0),
        "saliency_weight": (0.1, 10.0),
        "ridge": (0.1, 30.0),
        "restart": (0.02, 0.3),
    }

    def inputs(self, data: Data, run: Run) -> InteractionInputs:
        interactions = as_interactions(data, partial(self.similar, data, run))
        attributes, incidence = run.through("attributes", Attributes(), interactions), interactions.links()
        counts = torch.tensor([len(group.ids) for group in interactions.objects.values()], device=run.device)
        inputs = InteractionInputs(
            Sparse.from_scipy(attributes.context + incidence @ attributes.of_objects, run.device),
            Sparse.from_scipy(incidence, run.device),
            lambda: Sparse.from_scipy(attributes.context, run.device),
            Sparse.from_scipy(attributes.of_objects, run.device),
            torch.repeat_interleave(counts),
        )
        inputs.names, inputs.n_types = attributes.names, len(counts)
        if self.features != "raw":
            inputs.start = lambda: self._start(data, run)
        return inputs

    def _start(self, data: Data, run: Run) -> Tensor:
        """The prepared features, and among interactions some of their neighbours', where they stay noisy."""
        x: Any = self.prepared_features(data, run)
        extra = min(MOST_OF_NEIGHBOURS, links_beside_loop(run) - LINKS_BESIDE_LOOP)
        return as_walk(data, run.device)(x).mul_(extra).add_(x) if extra and data.objects else x

    def is_inductive(self, data: Data) -> bool:
        return bool(data.objects) and self.layers == 1  # later layers see an object's other interactions

    def idle_parameters(self) -> dict[str, str]:
        idle = {name: reason for name, reason in super().idle_parameters().items() if name != "n_components"}
        of_start = ("whitening", "ridge", "radius") * (self.features == "raw")
        return idle | dict.fromkeys(of_start, "with features=raw") | {"edge_weight": "on CIAH, whose links are binary"}

    def build(self, inputs: InteractionInputs, run: Run) -> CIAHNetwork:
        run.bfloat16 = False  # nothing here is wide enough to gain from it
        return CIAHNetwork(self, inputs.x.shape[1], inputs.n_types, run.k)

    def train(self, network: CIAHNetwork, trainer: Trainer) -> None:
        inputs: Any = trainer.inputs
        if inputs.start is not None:
            network.start_from(inputs, inputs.start())
        trainer.stage("cluster", network.loss, self.epochs, self.learning_rate, clip=self.clip)

    def trained(self, inputs: Inputs, run: Run) -> Trainer:
        """The best of `n_init` networks by their distance ratio, which needs no labels."""
        restarts = (DeepClusterer.trained(self, inputs, run) for _ in range(self.n_init))
        if self.n_init == 1:
            return next(restarts)
        return min(restarts, key=lambda trainer: trainer.evaluate(cast(CIAHNetwork, trainer.network).distance_ratio))

    def explain_clusters(self, top: int = 10) -> list[list[tuple[str, float]]]:
        """Finds the attributes that did most to put each cluster's members there.

        Parameters
        ----------
        top : int
            The most attributes to give for one cluster.

        Returns
        -------
        list of lists of (str, float)
            For each cluster, its attributes' names and mean attributions, the largest first.
        """
        check_is_fitted(self, "labels_")
        (n, k), sizes = self.probabilities_.shape, np.bincount(self.labels_)
        means = sp.csr_array((1 / sizes[self.labels_], (self.labels_, np.arange(n))), shape=(k, n))
        importance = means @ self.attributions_
        return [self._ranked(importance, cluster, top) for cluster in range(k)]

    def explain(self, item: int, top: int = 10) -> list[tuple[str, float]]:
        """Finds the attributes that did most to put one interaction in its cluster.

        Parameters
        ----------
        item : int
            The interaction's row in `labels_`.
        top : int
            The most attributes to give.

        Returns
        -------
        list of (str, float)
            The attributes' names and attributions, the largest first.
        """
        check_is_fitted(self, "labels_")
        return self._ranked(self.attributions_, item, top)

    def _ranked(self, matrix: sp.csr_array, row: int, top: int) -> list[tuple[str, float]]:
        entries = matrix[[row]]
        best = [at for at in np.argsort(-entries.data, kind="stable")[:top] if entries.data[at] > 0]
        return [(self.attribute_names_[entries.indices[at]], float(entries.data[at])) for at in best]

    def summary(self) -> list[str]:
        ranked = self.explain_clusters(SHOWN)
        keys = (f"cluster {c}: {', '.join(name for name, _ in found)}" for c, found in enumerate(ranked) if found)
        return [*super().summary(), *keys]

    def tables(self) -> dict[str, dict[str, Any]]:
        rows = [
            (cluster, rank, name, importance)
            for cluster, keys in enumerate(self.explain_clusters(LISTED))
            for rank, (name, importance) in enumerate(keys, start=1)
        ]
        columns = ("cluster", "rank", "attribute", "importance")
        return {"explanations": {name: [row[at] for row in rows] for at, name in enumerate(columns)}}
