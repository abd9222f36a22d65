"""`auto`: a weighted consensus of many cheap clusterings.

    candidates = k-means on each of several views, also with more centres joined to k along walks; and Leiden
    w_c = exp(−H_c / θ)             H_c is the mean entropy of how the candidates cut their cluster c
    s_ij = Σ_{c ∋ i, j} w_c         average linkage on s gives k clusters, and a discriminant mends their borders

preprocessing/rules.py has the constants.
"""

import warnings
from functools import cache
from typing import Any, ClassVar, Literal

import numpy as np
import scipy.sparse as sp
import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import as_walk
from graphclust.errors import NoStructureWarning
from graphclust.methods.auto.views import spectral_view, views_of
from graphclust.models.base import Clusterer
from graphclust.models.run import Answer, Run
from graphclust.ops.block_model import refined
from graphclust.ops.dense import SOME_ROWS, matmul
from graphclust.ops.diffusion import Walk
from graphclust.ops.discriminant import discriminant
from graphclust.ops.linkage import by_size, indicator
from graphclust.ops.progress import progress
from graphclust.ops.reduction import leading_axes
from graphclust.ops.sparse import inverse
from graphclust.parameters import Positive, Size
from graphclust.preprocessing import Diffusion, Preparation, SignalChoice, rules
from graphclust.preprocessing.candidates import (
    joined_three_ways,
    kmeans_candidates,
    leiden_candidates,
    link_candidates,
    walk_ends,
    with_earlier,
)
from graphclust.preprocessing.choose_k import has_structure
from graphclust.preprocessing.consensus import consensus, led_by, support
from graphclust.preprocessing.reading import both_ways
from graphclust.preprocessing.separation import clear_clusters, clear_communities, communities, cores_of, with_strays
from graphclust.preprocessing.structure import link_structure
from graphclust.preprocessing.trust import Trust

DOUBT = 0.95  # the share of the probability that is spread evenly where the data gives no reason for a cluster


class Auto(Clusterer):
    """The recommended method for your own data. `choices_` holds what it decided, and on what evidence."""

    trust: Trust = "auto"
    shrinkage: Positive = rules.SHRINKAGE  # of the discriminant's covariance
    batch_size: Size | Literal["auto"] | None = "auto"  # the most items in the consensus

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
            embedding, probabilities = self._by_features(data, diffusion, run)
        else:
            embedding, probabilities = _by_links(data, run)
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

    def _by_features(self, data: Data, diffusion: Diffusion, run: Run) -> tuple[Tensor, Tensor]:
        k = run.k
        own, diffused, walk = diffusion.reduction_.transform(data), diffusion.transform(data), diffusion.walk(data)
        size = rules.SAMPLE if self.batch_size == "auto" else self.batch_size or data.n_items
        whole, rows = data.n_items <= size, np.arange(data.n_items)
        # Of large data it is made last, when there is room for it.
        embedding = cache(lambda: leading_axes(diffused, 4 * k)[0])
        x = embedding() if whole or data.n_items <= rules.SAMPLE else None
        if (labels := clear_clusters(data, k, x, own.device) if run.start is None else run.start) is not None:
            return embedding(), _with_neighbours(labels, k, walk, own.device)

        steps = data.edges()
        if diffusion.share_:
            steps = sp.diags_array((1 - diffusion.share_) / (steps.sum(1) + 1e-30)) @ steps
            steps += diffusion.share_ * diffusion.similar(data).row_normalised().to_scipy()
        if whole:
            walks = walk_ends(steps)
        else:  # the ends of some walks are the sample
            walks = walk_ends(steps, max(size // 2, 10 * k))
            rows, ends = np.unique(walks.coords, return_inverse=True)
            walks = sp.coo_array((walks.data, ends), (len(rows),) * 2)
        index = torch.from_numpy(rows).long().to(own.device)
        views = views_of(data, diffusion, walk, k, index)
        found = [
            found
            for view in progress(views.values(), "clustering the views")
            for found in kmeans_candidates(view, k, walks)
        ]
        if whole and not data.is_vectors:
            found += leiden_candidates(communities(data), rows, k, walks)
        # A few columns cannot carry all that the links know, so those then speak for themselves.
        narrow = own.shape[1] < rules.FEW_COLUMNS and whole and not data.is_vectors
        if narrow := narrow and link_structure(data)[0] > rules.STRUCTURED:
            found += list(link_candidates(communities(data), rows, k, walks, data.edges())) * rules.LEIDEN_ALONE
        found = with_earlier(found, None if run.earlier is None else run.earlier[rows])
        votes = consensus(found, k, own.device)

        # The views mix an item with its neighbours in fixed shares. A discriminant learns what each is worth.
        sample = [own[index], diffused[index], walk(diffused)[index], *([walk(votes)] if narrow else [])]
        # A mean over neighbours is small, and shrinkage would drown it unless all three had one size.
        scales = torch.cat([inverse(part.std()).expand(part.shape[1]) for part in sample])
        x = torch.cat(sample, dim=1).mul_(scales)
        weights = discriminant(x, clusters := votes.argmax(1), k, self.shrinkage)
        weights[-1] += (clusters.bincount(minlength=k) + 0.1).log()
        blocks = (weights[:-1] * scales[:, None]).split([part.shape[1] for part in sample])
        # A walk is linear, so it may come after the weights, where there are only k columns.
        scores = walk(matmul(diffused, blocks[2]))
        for rows_of, *parts in zip(*(part.split(SOME_ROWS) for part in (scores, own, diffused)), strict=True):
            rows_of += sum(map(matmul, parts, blocks), weights[-1])
        if whole:
            placed = (scores + matmul(sample[3], blocks[3]) if narrow else scores).softmax(1)
            return embedding(), support(found, votes.lerp(placed, rules.DISCRIMINANT_SHARE).argmax(1), k)
        # Outside the sample, an item has the mean support of the cluster that it is placed in.
        typical = scores.new_zeros(k, k).index_add_(0, clusters, support(found, clusters, k))
        typical *= inverse(typical.sum(1))[:, None]
        for rows_of in scores.split(SOME_ROWS):
            rows_of.copy_(led_by(matmul(rows_of.softmax(1), typical), rows_of.argmax(1)))
        return embedding(), scores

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


def _by_links(data: Data, run: Run) -> tuple[Tensor, Tensor]:
    k, edges, walk = run.k, data.edges(), as_walk(data, run.device)
    if (labels := clear_clusters(data, k) if run.start is None else run.start) is not None:
        votes = _with_neighbours(labels, k, walk, run.device)
        return walk(votes), votes

    component, core = cores_of(data)
    rows = np.flatnonzero(core | (core.sum() < 2 * k))
    walks = walk_ends(among := edges if len(rows) == data.n_items else edges[rows][:, rows])
    found = list(link_candidates(communities(data), rows, k, walks, among)) * rules.LEIDEN_ALONE
    if (
        (blocks := clear_communities(data)) is not None
        and blocks.max() + 1 >= rules.K_KEPT * k
        and blocks[rows].min() >= 0
    ):
        found += list(joined_three_ways(by_size(blocks[rows]), k, walks, among)) * rules.LEIDEN_ALONE * rules.BLOCKS
    view = None
    if data.n_items <= rules.VIEWS_UP_TO:
        view = spectral_view(data, walk, k, run.device)
        diffused = Preparation(n_clusters=k, separate=False, trust="both", device=str(run.device)).fit_transform(data)
        found += [found for x in (view, diffused) for found in kmeans_candidates(x[rows], k, walks)]
    found = with_earlier(found, None if run.earlier is None else run.earlier[rows])
    shares = support(found, consensus(found, k, run.device).argmax(1), k).cpu().numpy()
    labels = np.full(data.n_items, -1)
    labels[rows] = shares.argmax(1)
    probabilities = indicator(with_strays(labels, edges), k).toarray() * (1 - DOUBT) + DOUBT / k
    probabilities[rows] = shares
    # Nothing says where to cut a small component, while others have to share a cluster.
    sizes = np.bincount(component)
    small = (sizes[component] <= data.n_items / k) & (len(sizes) >= k)
    probabilities[small] = (indicator(component).T @ probabilities / sizes[:, None])[component[small]]
    members = torch.from_numpy(probabilities)
    return walk(members.to(run.device)) if view is None else view, members


def _with_neighbours(labels: np.ndarray, k: int, walk: Walk, device: torch.device) -> Tensor:
    """Probabilities that are just over half an item's own cluster, and for the rest its neighbours'."""
    members = torch.from_numpy(indicator(labels, k).toarray()).to(device)
    return members.lerp(walk(members), 0.45)
