"""CUDA graphs: a small graph's training step is hundreds of tiny kernels, bound by their launches."""

from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

WARM_UP_STEPS = 3  # these fill the caches and workspaces, which cannot be made while recording


class Replayed[T]:
    """Calls `step` a few times, then records it and replays the recording. The argument must not change.

    Each replay overwrites the tensors that the last one returned.
    """

    def __init__(self, step: Callable[[Any], T]) -> None:
        self.step, self.calls = step, 0
        self.stream, self.graph = torch.cuda.Stream(), torch.cuda.CUDAGraph()

    def __call__(self, argument: Any) -> T:
        self.calls += 1
        if self.calls <= WARM_UP_STEPS + 1:
            self.stream.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(self.stream):
                self.result = self._record(argument) if self.calls > WARM_UP_STEPS else self.step(argument)
            torch.cuda.current_stream().wait_stream(self.stream)
        if self.calls > WARM_UP_STEPS:
            self.graph.replay()
        return self.result

    def _record(self, argument: Any) -> T:
        self.graph.capture_begin()
        try:
            result = self.step(argument)
        except BaseException:
            # An open capture would fail every later job of this process. Ending a broken one raises too.
            with suppress(RuntimeError):
                self.graph.capture_end()
            raise
        self.graph.capture_end()
        return result
