"""What stages and models share, and what every stage has."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, ClassVar, Self, dataclass_transform

import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data, Graph
from graphclust.ops.device import float32_default, pick_device
from graphclust.ops.reuse import reused, reusing
from graphclust.parameters import check_parameters


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Estimator(BaseEstimator):
    """Makes a subclass's annotated attributes its parameters, so that each default is written once."""

    def __init_subclass__(cls, **options: Any) -> None:
        dataclass(cls, kw_only=True, eq=False, repr=False, init="__init__" not in vars(cls))
        super().__init_subclass__(**options)


def fitted_state(estimator: Estimator) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name.endswith("_") and name[0] != "_"}


class Stage(Estimator):
    """A step that takes a container, or a matrix of features. Its state is its attributes that end in `_`.

    No stage depends on a seed. Results are shared, so do not write to them.
    """

    device: str = "cpu"

    costly: ClassVar[bool] = False  # whether the jobs of a sweep should share one fit

    def _fit(self, data: Data, *more: Any) -> Any:
        """Sets the state, and gives what `_transform` would give for `data`."""
        raise NotImplementedError

    def _transform(self, data: Data) -> Any:
        raise NotImplementedError

    def fit(self, data: Any, *more: Any) -> Self:
        self.fit_transform(data, *more)
        return self

    def fit_transform(self, data: Any, *more: Any) -> Any:
        check_parameters(self)

        def fit(items: Data) -> tuple[Any, dict[str, Any]]:
            def compute() -> tuple[Any, dict[str, Any]]:
                return self._fit(items, *more), fitted_state(self)

            key: Any = (type(self), *self.get_params().values(), items)
            return reused(key, compute) if self.costly else compute()

        result, state = _run(fit, data)
        self.__dict__.update(state, _last=(data if isinstance(data, Data) else None, result))
        return result

    def transform(self, data: Any) -> Any:
        check_is_fitted(self)
        fitted_on, result = vars(self).get("_last", (None, None))
        return result if data is fitted_on and result is not None else _run(self._transform, data)

    @property
    def place(self) -> torch.device:
        return pick_device(self.device)


def _run(step: Callable[[Data], Any], data: Any) -> Any:
    with reusing(), float32_default():
        return step(data if isinstance(data, Data) else Graph(None, data))


def moved(value: Any, device: str) -> Any:
    """Stages and their tensors on `device`. The copies hold nothing of the data but their state."""
    if isinstance(value, Stage):
        stage = copy.copy(value)
        stage.__dict__.clear()
        stage.__dict__.update(value.get_params(), **moved(fitted_state(value), device), device=device)
        return stage
    if isinstance(value, dict):
        return {key: moved(part, device) for key, part in value.items()}
    return value.detach().to(device) if isinstance(value, torch.Tensor) else value
