"""What a user asks for, and what comes of it."""

import re
from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal

from graphclust.data.perturbation import PERTURBATIONS, Perturbation
from graphclust.datasets.catalogue import split_options
from graphclust.parameters import Count, Range, Size, check_parameters, check_value

# The content of a `result.json`.
type Record = dict[str, Any]
_ROLES = ("edges", "hyperedges", "features", "path")


@dataclass(frozen=True, kw_only=True)
class Job:
    """One run's settings, as plain values. `conf/config.yaml` has their defaults and meanings."""

    model: str
    parameters: dict[str, Any]
    # The preset's own settings for this dataset, which `parameters` override.
    dataset_parameters: dict[str, Any] = field(default_factory=dict)
    dataset: str
    dataset_options: dict[str, Any]
    seed: Count
    n_clusters: Size | Literal["auto"] | None
    known: int | float | str | None
    oracle: bool
    label_selected: bool
    device: str
    threads: Size | None
    results: Annotated[str, Range("a folder", bool)]
    force: bool
    save: bool | None = None
    previous: str | None = None
    plugins: list[str]
    wandb: dict[str, Any]
    title: str | None = None  # the user's own name for the dataset
    tuned: dict[str, Any] | None = None  # how `tune` found the parameters, for a winner that is run again
    # Objects from Python, which another process could not find by their names.
    given_dataset: Any = None
    recipe: Any = None
    code: str | None = None

    def __post_init__(self) -> None:
        check_parameters(self)
        # No perturbation is the plain dataset, and so the same run.
        own, damage = split_options(self.dataset_options)
        damage = {name: value for name, value in damage.items() if name not in PERTURBATIONS or value not in (0, None)}
        Perturbation(**damage)  # checks them
        object.__setattr__(self, "dataset_options", own | (damage if damage.keys() & set(PERTURBATIONS) else {}))
        check_value("wandb.mode", self.wandb["mode"], Literal["disabled", "offline", "online"])

    def request(self) -> dict[str, Any]:
        """The settings that can change a result, as they were given."""
        names: tuple[str, ...] = ("model", "parameters", "dataset", "dataset_options", "seed", "n_clusters", "known")
        names += (
            "oracle",
            "label_selected",
            "device",
            "threads",
            *(name for name in ("tuned", "previous") if getattr(self, name)),
        )
        return {name: getattr(self, name) for name in names}

    @property
    def dataset_name(self) -> str:
        """Files without a title go by the name of the main one, or by its folder's if that says nothing."""
        files = [self.dataset_options.get(role) for role in _ROLES] if self.dataset in ("files", "table") else []
        path = Path(next((file for file in files if isinstance(file, str)), self.dataset))
        stem = re.split("[.:]", path.name)[0]
        return (
            self.title or (path.parent.name.strip(".~") if stem in (*_ROLES, "nodes") else "") or stem or self.dataset
        )

    @property
    def damage(self) -> dict[str, Any]:
        """The perturbation, which follows the run's seed unless it has its own."""
        damage = split_options(self.dataset_options)[1]
        return damage and {"perturbation_seed": self.seed} | damage


@dataclass(frozen=True)
class Outcome:
    record: Record
    folder: Path | None  # None for a failure that could not be written either
    stored_before: bool = False
    tracking_error: str = ""

    @property
    def ok(self) -> bool:
        return self.record["status"] == "ok"
