"""Seeded damage to a dataset's links and features, for measuring robustness."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse as sp

from graphclust.data.base import Described
from graphclust.data.containers import Data, Graph, Hypergraph
from graphclust.data.validation import canonical, check_features
from graphclust.errors import InputError
from graphclust.ops.memory import require_memory
from graphclust.parameters import Count, Share, Weight, check_parameters

PERTURBATIONS = ("drop_edges", "rewire_edges", "add_edges", "mask_features", "feature_noise")


@dataclass(frozen=True, kw_only=True)
class Perturbation:
    """In a hypergraph or among interactions, an edge is one item's membership of one group."""

    drop_edges: Share = 0.0
    rewire_edges: Share = 0.0  # these edges swap ends, so that degrees stay about the same
    add_edges: Weight = 0.0  # random new ones, as a share of those that there were
    mask_features: Share = 0.0  # of the entries, which become 0
    feature_noise: Weight = 0.0  # Gaussian, in standard deviations of each column
    perturbation_seed: Count = 0

    def __post_init__(self) -> None:
        check_parameters(self)

    def __call__(self, data: Data) -> Data:
        # Two streams, so that damage to the links does not change that to the features.
        of_links, of_features = np.random.default_rng(self.perturbation_seed).spawn(2)
        if self.drop_edges or self.rewire_edges or self.add_edges:
            data = self._with_links(data, of_links)
        if self.mask_features or self.feature_noise:
            if data.own_features() is None:
                raise InputError("mask_features and feature_noise need features, and this data has none.")
            objects = {kind: self._with_features(group, of_features) for kind, group in data.objects.items()}
            data = self._with_features(data, of_features)
            data = data.replace(objects=objects) if objects else data
        return data

    def _with_links(self, data: Data, rng: np.random.Generator) -> Data:
        if data.is_vectors:
            raise InputError("drop_edges, rewire_edges and add_edges need links, and this data has none.")
        if isinstance(data, Graph):
            upper = self._entries(sp.triu(data.adjacency), rng, symmetric=True)
            return data.replace(adjacency=canonical(upper + upper.T), relations={}, type_weights={})
        if isinstance(data, Hypergraph):
            return data.replace(incidence=self._entries(data.incidence, rng))
        objects = data.objects.items()
        return data.replace(objects={k: g.replace(incidence=self._entries(g.incidence, rng)) for k, g in objects})

    def _entries(self, matrix: Any, rng: np.random.Generator, symmetric: bool = False) -> sp.csr_array:
        """One order serves every share, so that with one seed a larger share drops what a smaller one does."""
        matrix = sp.coo_array(matrix)
        (height, width), count, order = matrix.shape, matrix.nnz, rng.permutation(matrix.nnz)
        kept = order[round(self.drop_edges * count) :]
        ends, weights = np.stack(matrix.coords).astype(np.int64)[:, kept], matrix.data[kept]

        def cells(ends: np.ndarray) -> np.ndarray:
            """Each entry's number, or -1 for a self-loop."""
            rows, columns = np.sort(ends, axis=0) if symmetric else ends
            return np.where(symmetric & (rows == columns), -1, rows * width + columns)

        moved = (ends if symmetric else ends[1:])[:, : round(self.rewire_edges * len(kept))]
        moved[:] = rng.permutation(moved.ravel()).reshape(moved.shape)
        found = cells(ends)
        found, first = np.unique(found, return_index=True)
        found, weights = found[found >= 0], weights[first][found >= 0]

        taken, wanted = (
            np.union1d(found, cells(np.stack(matrix.coords).astype(np.int64))),
            round(self.add_edges * count),
        )
        free = (height * (height - 1) // 2 if symmetric else height * width) - len(taken)
        if wanted > free:
            raise InputError(f"add_edges={self.add_edges} asks for {wanted:,} new edges, but only {free:,} are absent.")
        require_memory(100 * wanted, "add_edges")
        added = np.empty(0, np.int64)
        while len(added) < wanted:
            drawn = cells(rng.integers([[height], [width]], size=(2, wanted + len(taken))))
            added = np.union1d(added, np.setdiff1d(drawn[drawn >= 0], taken))
        found = np.append(found, rng.permutation(added)[:wanted])
        weights = np.append(weights, rng.choice(matrix.data, wanted))
        return canonical(sp.coo_array((weights, np.divmod(found, width)), matrix.shape))

    def _with_features[Holder: Described](self, holder: Holder, rng: np.random.Generator) -> Holder:
        if holder.features is None:
            return holder
        x: Any = holder.features.copy()
        values = x.data if sp.issparse(x) else x
        values[rng.random(values.shape, np.float32) < self.mask_features] = 0
        if not self.feature_noise:
            return holder.replace(features=check_features(x, None), encoded=None)
        require_memory(16 * np.prod(x.shape, dtype=float), "feature_noise, which fills in sparse features,")
        x = x.toarray() if sp.issparse(x) else x
        x += self.feature_noise * x.std(axis=0) * rng.standard_normal(x.shape, np.float32)
        return holder.with_features(x, holder.feature_names)
