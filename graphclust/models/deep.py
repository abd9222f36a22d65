"""The base of every method that trains a network."""

from functools import partial
from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data
from graphclust.data.convert import ONE_SIDED_ALONE
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.models.inputs import GraphInputs, Inputs
from graphclust.models.network import Network
from graphclust.models.prepared import PreparedClusterer
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.ops.device import available_bytes
from graphclust.ops.knn import undirected
from graphclust.ops.sparse import Sparse
from graphclust.parameters import Positive, Size
from graphclust.preprocessing import Neighbours

# `batch_size="auto"` keeps a step within these. They are fixed, so that free memory never changes a result.
STEP_BYTES, WHOLE_UP_TO, SAMPLE_SIZE = 2**31, 50_000, 20_000


class DeepClusterer(PreparedClusterer):
    """A method writes `build` and `train`, and `inputs` unless it takes a graph.

    `batch_size` is the number of items in a training step: all of them if None. `edge_weight` is
    the average edge's weight beside a self-loop's 1: features that are diffused already need less of it.
    """

    batch_size: Size | Literal["auto"] | None = "auto"
    edge_weight: Positive = 1.0

    def inputs(self, data: Data, run: Run) -> Inputs:
        def links() -> Sparse:
            if not data.is_vectors:
                return self.weighed(Sparse.from_scipy(data.edges(), run.device))
            raw = self.features == "raw"
            return self.weighed(undirected(self.similar(data, run, raw), 1.0 if raw else ONE_SIDED_ALONE))

        return GraphInputs(self.prepared_features(data, run), links)

    def similar(self, data: Data, run: Run, raw: bool = False) -> Sparse:
        """The directed graph from each item to its nearest, in the reduced or the `raw` features."""
        stage = Neighbours(n_neighbours=self.n_neighbours, n_components=None if raw else self.n_components)
        return run.through("neighbours", stage, data)

    def weighed(self, links: Sparse) -> Sparse:
        """`links` with an average of `edge_weight`, so that the unit of the user's weights does not matter."""
        return links.with_values(links.values * (self.edge_weight / links.values.mean()))

    def build(self, inputs: Any, run: Run) -> Network:
        """The untrained network. When predicting, `inputs` holds new items."""
        raise NotImplementedError

    def train(self, network: Any, trainer: Trainer) -> None:
        """The schedule: one `trainer.stage` for each stage."""
        raise NotImplementedError

    def trained(self, inputs: Inputs, run: Run) -> Trainer:
        """A new network, trained."""
        network = self.build(inputs, run).to(run.device)
        trainer = Trainer(network, inputs, run, self._sample_size(network, inputs, run))
        self.train(network, trainer)
        trainer.evaluate(network.settle)
        return trainer

    def cluster(self, data: Data, run: Run) -> Answer:
        if self.features == "diffused":
            self.prepared_features(data, run)
            # Links that the preparation left out would mislead the network too.
            if (part := run.stages["features"].trusted(data)).is_vectors and not data.objects:
                data = part
        inputs = self.inputs(data, run)
        if self.features == "diffused":
            inputs.similar = partial(run.stages["features"].similar, data)
        trainer = self.trained(inputs, run)
        run.learned.keep("network", trainer.network)
        return trainer.evaluate(trainer.network.answer)

    def assign(self, data: Data, run: Run) -> Answer:
        inputs = self.inputs(data, run)
        network = self.build(inputs, run).to(run.device)
        run.learned.keep("network", network)
        return Trainer(network, inputs, run).evaluate(network.answer)

    def idle_parameters(self) -> dict[str, str]:
        # Plain vectors are given links, whatever the features.
        return {name: reason for name, reason in super().idle_parameters().items() if name != "n_neighbours"}

    def start_labels(self, data: Any) -> np.ndarray:
        check_is_fitted(self, "labels_")
        with self._running(self.n_clusters_) as run:
            answer = run.kmeans(self.prepared_features(as_data(data), run))
        return answer.probabilities.argmax(1).cpu().numpy()

    def _sample_size(self, network: Network, inputs: Inputs, run: Run) -> int | None:
        n, item_bytes = len(inputs), network.bytes_per_item(inputs)
        size = self.batch_size or n
        if size == "auto":
            fitting = max(1024, int(STEP_BYTES / item_bytes))
            size = n if n <= min(WHOLE_UP_TO, fitting) else min(SAMPLE_SIZE, fitting)
        # The final pass takes all items at once, but keeps no activations and makes no gradients.
        needed = item_bytes * max(min(size, n), n / 4)
        if needed > (free := available_bytes(run.device)):
            raise InputError(
                f"{type(self).__name__} would need about {needed / 1e9:.1f} GB for {n:,} items, and "
                f"{free / 1e9:.1f} GB is free. Use the preset without `_paper`, or `diffusion`, "
                "or narrower layers with batch_size=auto."
            )
        return size if size < n else None
