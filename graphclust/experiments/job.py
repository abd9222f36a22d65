"""What a user asks for, and what comes of it."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Annotated, Any, Literal, TypeAlias

from graphclust.parameters import Count, Range, Size, check_parameters, check_value

# The content of a `result.json`.
Record: TypeAlias = dict[str, Any]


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
    plugins: list[str]
    wandb: dict[str, Any]

    def __post_init__(self) -> None:
        check_parameters(self)
        check_value("wandb.mode", self.wandb["mode"], Literal["disabled", "offline", "online"])

    def request(self) -> dict[str, Any]:
        """The settings that can change a result, as they were given."""
        names = ("model", "parameters", "dataset", "dataset_options", "seed", "n_clusters", "known")
        return {name: getattr(self, name) for name in (*names, "oracle", "label_selected", "device", "threads")}


@dataclass(frozen=True)
class Outcome:
    record: Record
    folder: Path | None  # None for a failure that could not be written either
    stored_before: bool = False
    tracking_error: str = ""

    @property
    def ok(self) -> bool:
        return self.record["status"] == "ok"
