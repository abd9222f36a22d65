"""The base of every method that trains a network."""

from typing import Any, Literal

import numpy as np
from sklearn.utils.validation import check_is_fitted
from torch import Tensor

from graphclust.data import Data
from graphclust.errors import InputError
from graphclust.io.adapters import as_data
from graphclust.models.inputs import Inputs
from graphclust.models.linked import LinkedClusterer
from graphclust.models.network import Network
from graphclust.models.run import Answer, Run
from graphclust.models.training import Trainer
from graphclust.ops.device import available_bytes
from graphclust.parameters import Size

# `batch_size="auto"` keeps a step within these. They are fixed, so that free memory never changes a result.
STEP_BYTES, WHOLE_UP_TO, SAMPLE_SIZE = 2**31, 50_000, 20_000


class DeepClusterer(LinkedClusterer):
    """The base of a method that trains a network.

    A subclass writes `build` and `train`. It gets the preparation, devices, mini-batches, saving and `predict` from
    here.

    Parameters
    ----------
    batch_size
        The number of items in a training step. None is all of them. "auto" is all of up to 50,000 items, if they fit in
        2 GB, and otherwise a sample of at most 20,000.

    Examples
    --------
    >>> from graphclust.models.deep import DeepClusterer
    >>> from graphclust.models.parameters import Count
    >>> class Mine(DeepClusterer):
    ...     epochs: Count = 30
    ...     def build(self, inputs, run):
    ...         return MyNetwork(inputs.x.shape[1], run.k)
    ...     def train(self, network, trainer):
    ...         trainer.stage("train", network.loss, self.epochs, learning_rate=0.01)
    """

    batch_size: Size | Literal["auto"] | None = "auto"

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
        trainer = self.trained(self.trusted_inputs(data, run), run)
        run.learned.keep("network", trainer.network)
        return trainer.evaluate(trainer.network.answer)

    def assign(self, data: Data, run: Run) -> Answer:
        inputs = self.inputs(data, run)
        network = self.build(inputs, run).to(run.device)
        run.learned.keep("network", network)
        return Trainer(network, inputs, run).evaluate(network.answer)

    def start_labels(self, data: Any) -> np.ndarray:
        """Gives the clusters that k-means finds in the fitted network's own input, to show what training added."""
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
        # The final pass takes all items at once, but keeps no activations and makes no gradients. One that
        # answers for each item alone takes dense features in blocks.
        in_blocks = self.places_new_items and isinstance(inputs.x, Tensor)
        needed = item_bytes * max(min(size, n), 0 if in_blocks else n / 4)
        if needed > (free := available_bytes(run.device)):
            raise InputError(
                f"{type(self).__name__} would need about {needed / 1e9:.1f} GB for {n:,} items, and "
                f"{free / 1e9:.1f} GB is free. Use the preset without `_paper`, or `diffusion`, "
                "or narrower layers with batch_size=auto."
            )
        return size if size < n else None
