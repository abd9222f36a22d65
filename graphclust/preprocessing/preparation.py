"""The preparation that the default presets share, from a container to a network's input."""

from typing import Any

import torch
from torch import Tensor
from torch.nn.functional import pad

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, NEIGHBOURS
from graphclust.ops.dense import SOME_ROWS, matmul, some_rows, unit_rows
from graphclust.ops.linkage import indicator
from graphclust.ops.reduction import FEW_DIMENSIONS, even_rows, evenness, leading_axes, project
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Chance, Share, Size
from graphclust.preprocessing.diffusion import RESTART, Diffusion
from graphclust.preprocessing.placement import Placement
from graphclust.preprocessing.separation import clear_clusters
from graphclust.preprocessing.stage import Stage
from graphclust.preprocessing.trust import SignalChoice, Trust

CODE_WIDTH, CONTRACTION = 32, 0.03
SHARPENING_FLOOR = 3.0  # times the mean roughness; the higher, the gentler the damping


class Preparation(Stage):
    """Gives the input of the default presets: the trusted part of the data, diffused, on its leading axes.

    Parameters
    ----------
    n_clusters
        The number of clusters that will be looked for.

    Attributes
    ----------
    signal_ : SignalChoice or None
        The fitted stage that chose what to trust, if there was a choice.
    diffusion_ : Diffusion
        The fitted stage that diffuses the features.

    Examples
    --------
    >>> from graphclust import load_dataset
    >>> from graphclust.preprocessing import Preparation
    >>> len(Preparation(n_clusters=5).fit_transform(load_dataset("synthetic", n_nodes=200).data))
    200
    """

    n_clusters: Size
    trust: Trust = "auto"
    n_components: Size = COMPONENTS
    n_neighbours: Size = NEIGHBOURS
    restart: Chance = RESTART
    similarity_share: Share | None = None
    axes_per_cluster: Size = 4
    sharpen: bool = True
    separate: bool = True

    def _fit(self, data: Data, *more: Any) -> Tensor:
        restart, self.signal_, self.placement_ = self.restart, None, None
        if (self.trust != "both" and not data.is_vectors) or data.relations:
            self.signal_ = SignalChoice(trust=self.trust, device=self.device)
            data = self.signal_.fit_transform(data)
            restart = max(restart, self.signal_.choices_["restart"] * data.is_vectors)
        self.diffusion_ = Diffusion(
            n_components=self.n_components,
            n_neighbours=self.n_neighbours,
            restart=restart,
            similarity_share=self.similarity_share,
            device=self.device,
        )
        x, self.axes_ = leading_axes(self.diffusion_.fit_transform(data), self.axes_per_cluster * self.n_clusters)
        if self.sharpen:
            own, around = some_rows(x), some_rows(self.diffusion_.walk(data)(x))
            damping = _damping(around - own)
            self.smoothness_ = max(0.01, float((around @ damping).norm() / ((own @ damping).norm() + 1e-30)))
            for rows in x.split(SOME_ROWS):
                rows.copy_(matmul(rows, damping))
            self.sharpening_ = {"damping": damping} | evenness(x, len(self.axes_["axes"]))
            even_rows(x, self.sharpening_)
        x = self._padded(x)
        if not self.separate or (labels := clear_clusters(data, self.n_clusters, x, self.place)) is None:
            return x
        self.placement_ = Placement(device=self.device).fit(data, labels)
        return self._drawn_together(x, torch.from_numpy(indicator(labels).toarray()))

    def _transform(self, data: Data) -> Tensor:
        data = self.trusted(data)
        x = project(self.diffusion_.transform(data), self.axes_)
        if self.sharpen:
            x = even_rows(matmul(x, self.sharpening_["damping"]), self.sharpening_)
        x = self._padded(x)
        return x if self.placement_ is None else self._drawn_together(x, self.placement_.transform(data))

    def similar(self, data: Data) -> tuple[Sparse | None, float]:
        """The features' kNN graph, if walks take it beside the data's links, and its share of their steps."""
        share = 0.0 if data.is_vectors else self.diffusion_.share_
        return self.diffusion_.similar(self.trusted(data)) if share else None, share

    def trusted(self, data: Data) -> Data:
        return data if self.signal_ is None else self.signal_.transform(data)

    def _drawn_together(self, x: Tensor, members: Tensor) -> Tensor:
        """`x`, shrunk, after a code for each cluster: an axis of its own, or a random direction if there are many."""
        k = members.shape[1]
        codes = unit_rows(torch.randn(k, CODE_WIDTH, generator=torch.Generator().manual_seed(0)))
        return torch.cat([(members if k <= CODE_WIDTH else members @ codes).to(x.device), x * CONTRACTION], dim=1)

    def _padded(self, x: Tensor) -> Tensor:
        """In few dimensions length tells clusters apart. A constant coordinate keeps it visible to cosines."""
        width = len(self.axes_["axes"])
        return pad(x, (1, 0), value=min(1.5, FEW_DIMENSIONS / width)) if width < 4 * FEW_DIMENSIONS else x


def _damping(differences: Tensor) -> Tensor:
    roughness, directions = torch.linalg.eigh(matmul(differences.T, differences).double())
    factors = (roughness / roughness.mean().clamp(min=1e-30) + SHARPENING_FLOOR).rsqrt()
    return (directions * factors @ directions.T).float()
