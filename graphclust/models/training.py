"""The one training loop: precision, mini-batches, progress, callbacks and the stop on NaN."""

import copy
import math
from collections.abc import Callable, Iterator, Mapping
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn
from tqdm import tqdm

from graphclust.errors import TrainingError
from graphclust.models.inputs import Inputs
from graphclust.models.network import Losses, Network
from graphclust.models.run import Answer, Epoch, Run
from graphclust.ops.adam import Adam
from graphclust.ops.device import seeded
from graphclust.ops.replay import Replayed

GPU_EPOCHS_PER_READ = 50  # reading a loss makes the host wait for the device


class Trainer:
    """Trains `network` on `inputs`, or on samples of `sample_size` items if that is not None."""

    def __init__(self, network: Network, inputs: Inputs, run: Run, sample_size: int | None = None) -> None:
        self.network, self.inputs, self.run, self.sample_size = network, inputs, run, sample_size

    def stage(
        self,
        name: str,
        loss: Callable[[Any], Losses],
        epochs: int,
        learning_rate: float,
        *,
        own_rates: Mapping[nn.Module, float] | None = None,
        weight_decay: float = 0.0,
        clip: float | None = None,
        rows_per_step: int | None = None,
        every: tuple[int, Callable[[Any], None]] | None = None,
        has_clusters: bool | int = True,
        patience: int | None = None,
        restore: bool = True,
        sum_gradients: bool = False,
    ) -> None:
        """Trains the network for one stage, with a fresh Adam.

        Parameters
        ----------
        name : str
            The stage's name in `history_`.
        loss : function
            Takes `Inputs`, and gives weighted terms by name. Their sum is minimised.
        epochs : int
            The number of epochs. An epoch is one step, unless `rows_per_step` is given.
        learning_rate : float
            Adam's learning rate.
        own_rates : dict
            Other learning rates for some of the network's modules.
        weight_decay : float
            Adam's penalty on the size of the weights.
        clip : float
            The largest norm that a step's gradient may have.
        rows_per_step : int
            Makes an epoch a pass in shuffled batches of this size.
        every : (int, function)
            Before each so many epochs, the function is called on all inputs, without gradients. It must update buffers
            in place.
        has_clusters : bool or int
            Tells callbacks whether the network has an answer yet. A number means that it has one in every so many
            epochs.
        patience : int
            Ends the stage after this many epochs without a lower loss.
        restore : bool
            With `patience`, whether to go back to the state that had the lowest loss.
        sum_gradients : bool
            Never clears the gradients, as in some authors' programs.
        """
        own = {p: rate for module, rate in (own_rates or {}).items() for p in module.parameters()}
        parameters = list(self.network.parameters())
        groups: dict[float, list[Tensor]] = {}
        for parameter in parameters:
            groups.setdefault(own.get(parameter, learning_rate), []).append(parameter)
        optimiser = Adam([(group, rate) for rate, group in groups.items()], weight_decay)

        def step(batch: Inputs) -> Losses:
            with self.run.mixed_precision():
                terms = loss(batch)
            total = torch.stack([term.float() for term in terms.values()]).sum()
            total.backward()
            if clip is not None:
                nn.utils.clip_grad_norm_(parameters, clip)
            optimiser.step(clear=not sum_gradients)
            return {"loss": total.detach()} | {term: value.detach().float() for term, value in terms.items()}

        on_gpu = self.run.device.type == "cuda"
        same_batch = self.sample_size is None and rows_per_step is None
        take_step = Replayed(step) if on_gpu and same_batch and self.network.replayable else step
        read_every = GPU_EPOCHS_PER_READ if on_gpu and not (self.run.callbacks or patience) else 1
        unread: list[Tensor] = []
        lowest, lowest_at, state = math.inf, 0, {}
        self.network.train()
        for epoch in tqdm(range(epochs), name, leave=False, disable=None if self.run.verbose else True):
            if every is not None and epoch % every[0] == 0:
                self.evaluate(every[1])
            steps = [take_step(batch) for batch in self._batches(rows_per_step)]
            unread.append(torch.stack([torch.stack(list(terms.values())) for terms in steps]).mean(0))
            if len(unread) == read_every or epoch == epochs - 1:
                for values in torch.stack(unread).tolist():
                    shown = bool(has_clusters) and epoch % has_clusters == 0
                    self._record(name, dict(zip(steps[0], values, strict=True)), shown)
                unread.clear()
            if patience and self.run.history[-1]["loss"] < lowest:
                lowest, lowest_at = self.run.history[-1]["loss"], epoch
                state = {key: value.clone() for key, value in self.network.state_dict().items()} if restore else {}
            elif patience and epoch - lowest_at >= patience:
                break
        if state:
            self.network.load_state_dict(state)

    def evaluate(self, function: Callable[[Any], Any]) -> Any:
        """Gives `function(inputs)` for all items, without gradients or dropout."""
        self.network.eval()
        with torch.no_grad(), self.run.mixed_precision():
            result = function(self.inputs)
        self.network.train()
        return result

    def answer(self) -> Answer:
        self.evaluate(self.network.settle)
        return self.evaluate(self.network.answer)

    def _batches(self, rows_per_step: int | None) -> Iterator[Inputs]:
        batch = self.inputs if self.sample_size is None else self.inputs.sample(self.sample_size)
        if rows_per_step is None:
            yield batch
        else:
            for index in torch.randperm(len(batch), device=self.run.device).split(rows_per_step):
                yield batch.take(index.sort().values)

    def _record(self, stage: str, losses: dict[str, float], has_clusters: bool) -> None:
        index = len(self.run.history)
        if not math.isfinite(losses["loss"]):
            terms = ", ".join(term for term, value in losses.items() if term != "loss" and not math.isfinite(value))
            raise TrainingError(
                f"The loss became {losses['loss']} at epoch {index} (stage {stage}, term {terms}). "
                "Lower the learning rate, or bring the features to a smaller scale."
            )
        self.run.history.append({"stage": stage, "epoch": index, **losses})
        for callback in self.run.callbacks:
            # Whatever a callback draws or asks for, training goes on as it would have without it.
            with seeded(index, self.run.device):
                callback(Epoch(stage, index, losses, self._current_labels if has_clusters else None))

    def _current_labels(self) -> np.ndarray:
        answer = Trainer(copy.deepcopy(self.network), self.inputs, self.run).answer()
        return answer.probabilities.argmax(1).cpu().numpy()
