"""What stages and models share, and what every stage has."""

import copy
from collections.abc import Callable
from dataclasses import dataclass, field, fields
from inspect import cleandoc, get_annotations
from textwrap import fill
from typing import Any, ClassVar, Self, dataclass_transform

import torch
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from graphclust.data import Data, Graph
from graphclust.docstrings import WIDTH, completed
from graphclust.ops.device import float32_default, pick_device
from graphclust.ops.reuse import reused, reusing
from graphclust.parameters import check_parameters, in_words
from graphclust.preprocessing.vocabulary import VOCABULARY


@dataclass_transform(kw_only_default=True, eq_default=False, field_specifiers=(field,))
class Estimator(BaseEstimator):
    """Makes a subclass's annotated attributes its parameters, and lists them in its docstring."""

    _example: ClassVar[str] = ""  # for the docstring of each built-in class that has none, with {name} for its name

    def __init_subclass__(cls, **options: Any) -> None:
        cls.__doc__, generated = cls.__doc__ or f"{cls.__name__}.", "__init__" not in vars(cls)
        dataclass(cls, kw_only=True, eq=False, repr=False, init=generated)
        if generated:
            cls.__init__.__annotations__ = {}  # `help` would spell out every range
        types = {part.name: part.type for part in fields(cls)}
        own_first = (name for parent in cls.__mro__ for name in get_annotations(parent) if name in types)
        built_in = cls.__module__.startswith(("graphclust.methods.", "graphclust.preprocessing."))
        cls.__doc__ = completed(
            cls,
            *(parent.__doc__ for parent in cls.__bases__ if issubclass(parent, Estimator)),
            VOCABULARY,
            kinds={name: in_words(types[name]) for name in own_first},
            References=fill(vars(cls).get("citation", ""), WIDTH),
            Examples=cleandoc(cls._example).format(name=cls.__name__) * built_in,
        )
        super().__init_subclass__(**options)


def fitted_state(estimator: Estimator) -> dict[str, Any]:
    return {name: value for name, value in vars(estimator).items() if name.endswith("_") and name[0] != "_"}


class Stage(Estimator):
    """One step of preprocessing, with `fit`, `transform` and `fit_transform`.

    Each takes a container or a matrix of features. No stage depends on a seed. Results may be shared with other stages,
    so do not write to them.

    Parameters
    ----------
    device
        Where to compute, and where the resulting tensors are: "cpu", "cuda" or "cuda:N".

    Examples
    --------
    >>> from graphclust.preprocessing import Stage
    >>> class Centred(Stage):
    ...     def _fit(self, data):
    ...         self.mean_ = data.features.mean(0)
    ...         return self._transform(data)
    ...     def _transform(self, data):
    ...         return data.features - self.mean_
    >>> Centred().fit([[1], [3]]).transform([[5]]).tolist()
    [[3.0]]
    """

    device: str = "cpu"

    costly: ClassVar[bool] = False  # whether the jobs of a sweep should share one fit
    _example = """
        >>> from graphclust import load_dataset
        >>> from graphclust.preprocessing import {name}
        >>> result = {name}().fit_transform(load_dataset("synthetic", n_nodes=200).data)
    """

    def _fit(self, data: Data, *more: Any) -> Any:
        """Sets the state, and gives what `_transform` would give for `data`."""
        raise NotImplementedError

    def _transform(self, data: Data) -> Any:
        raise NotImplementedError

    def fit(self, data: Any, *more: Any) -> Self:
        """Fits the stage to a container or a matrix, and returns the stage."""
        self.fit_transform(data, *more)
        return self

    def fit_transform(self, data: Any, *more: Any) -> Any:
        """Fits the stage, and returns its result for the same data."""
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
        """Applies the fitted stage to other data, or to the same."""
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
