"""Any kind of data's features as one matrix: as given, on principal axes, or weighted and reduced."""

from typing import Any

import torch
from torch import Tensor

from graphclust.data import Data
from graphclust.data.convert import COMPONENTS, as_points
from graphclust.errors import InputError
from graphclust.ops.dense import Matrix, matmul, shares, to_matrix
from graphclust.ops.reduction import project
from graphclust.ops.svd import principal_axes
from graphclust.parameters import Size
from graphclust.preprocessing.stage import Stage


class Features(Stage):
    """Gives the items' features as a tensor. Sparse ones stay sparse.

    Data without features gives each item's neighbours or memberships in their place.

    Attributes
    ----------
    layout_ : dict
        Whether the result is made of the features, the links or both.
    """

    def _fit(self, data: Data, *more: Any) -> Matrix:
        self.layout_ = data.feature_layout()
        return to_matrix(data.feature_matrix(self.layout_), self.place)

    def _transform(self, data: Data) -> Matrix:
        if not (self.layout_["own"] or self.layout_["objects"]):  # a row of an adjacency means nothing in other data
            raise InputError("Items without features cannot be placed. Fit on old and new items together.")
        return to_matrix(data.feature_matrix(self.layout_), self.place)


class Shares(Features):
    """Gives the features in rows whose absolute values sum to 1."""

    def _fit(self, data: Data, *more: Any) -> Matrix:
        return shares(super()._fit(data))

    def _transform(self, data: Data) -> Matrix:
        return shares(super()._transform(data))


class PCA(Features):
    """Gives the features' plain principal components.

    Attributes
    ----------
    mean_ : Tensor of shape (n_features,)
        The mean of each feature.
    axes_ : Tensor of shape (n_features, n_components)
        The principal axes.
    """

    n_components: Size = COMPONENTS

    def _fit(self, data: Data, *more: Any) -> Tensor:
        x = super()._fit(data)
        self.mean_ = matmul(x.T, torch.ones(len(x), 1, device=x.device))[:, 0] / len(x)
        self.axes_ = principal_axes(x, self.n_components, self.mean_)[1]
        return matmul(x, self.axes_, -self.mean_ @ self.axes_)

    def _transform(self, data: Data) -> Tensor:
        return matmul(super()._transform(data), self.axes_, -self.mean_ @ self.axes_)


class Reduction(Features):
    """Gives the features on their leading axes, weighted so that distances suit clustering.

    Flags and sparse counts are weighted by TF-IDF. The axes are centred and brought a little closer to one size, and
    the rows to about one length.

    Attributes
    ----------
    projection_ : dict
        The weights, axes and scales.
    """

    n_components: Size = COMPONENTS

    def _fit(self, data: Data, *more: Any) -> Tensor:
        self.layout_ = data.feature_layout()
        points, self.projection_ = as_points(data, self.n_components, self.place)
        return points

    def _transform(self, data: Data) -> Tensor:
        return project(super()._transform(data), self.projection_)

    def on_manifold(self, data: Data) -> bool:
        """Whether the data is plain measurements, whose nearest items are truly near."""
        return data.is_vectors and "idf" not in self.projection_
