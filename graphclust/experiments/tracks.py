"""Which input a run had. Only runs on the same input are ranked against one another."""

from typing import Any

from graphclust.experiments.job import Record

TRACKS = ("diffused", "reduced", "raw")


def input_of(model: str, parameters: dict[str, Any]) -> str:
    """`raw` is the data as given, with whatever scaling or PCA the method's own authors apply."""
    features = "diffused" if model == "auto" else parameters.get("features")
    return str(features) if features in TRACKS else "raw"


def stored_input(record: Record) -> str:
    """Early records of format 1 have the parameters, but no `input`."""
    return str(record.get("input") or input_of(record["model"], record.get("config", {}).get("parameters", {})))
