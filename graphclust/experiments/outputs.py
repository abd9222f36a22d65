"""The files that a fitted model leaves in its run's folder."""

import re
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
import scipy.sparse as sp

from graphclust.datasets import Dataset
from graphclust.models.base import Clusterer

ROWS_AT_ONCE = 200_000
MODEL = "model.safetensors"
# What a spreadsheet would run. Ids such as -5, +33 1 and @alice call nothing, and must come back unchanged.
_FORMULA = re.compile(r"\s*(?!(?:[-+][\d .,]*(?:e[-+]?\d+)?|@(?![a-z]{1,3}\d+\Z)\w*)\Z)[-+=@]", re.IGNORECASE)


def write_outputs(folder: Path, dataset: Dataset, model: Clusterer, save: bool, clusters: pd.DataFrame | None) -> None:
    """`save` adds the large files: the model, and arrays whose rows are those of `assignments.csv`.

    A run whose `clusters` have been described also gets its levels and outlier scores.
    """
    tables = {"assignments": assignments(dataset.data.ids, model.probabilities_)} | model.tables()
    if clusters is not None:
        levels = {f"level_{number}": labels for number, labels in enumerate(model.levels_.T)}
        tables["assignments"] |= {"outlier_score": model.outlier_scores_.round(3)} | levels
        tables["clusters"] = dict(clusters.items())
    for name, columns in tables.items():
        with (folder / f"{name}.csv").open("wb") as file:
            frame = pd.DataFrame(columns, copy=False)
            for first in range(0, max(1, len(frame)), ROWS_AT_ONCE):
                text = as_csv(dict(frame[first : first + ROWS_AT_ONCE].items()))
                file.write((text.partition("\n")[2] if first else text).encode())
    if save:
        model.save(folder / MODEL)
        np.save(folder / "probabilities.npy", model.probabilities_)
        if dataset.labels is not None:
            np.save(folder / "labels.npy", dataset.labels)
        if sp.issparse(model.embedding_):
            sp.save_npz(folder / "embedding.npz", model.embedding_)
        else:
            np.save(folder / "embedding.npy", model.embedding_)


def assignments(ids: np.ndarray, probabilities: np.ndarray) -> dict[str, Any]:
    return {"id": ids, "cluster": probabilities.argmax(axis=1), "confidence": probabilities.max(axis=1)}


def as_csv(columns: dict[str, Any], **marks: str) -> str:
    frame = pd.DataFrame(columns)
    for name in frame.columns[[kind.kind == "O" for kind in frame.dtypes]]:
        frame[name] = list(map(inert, frame[name].tolist()))
    return frame.rename(columns=inert).to_csv(index=False, lineterminator="\n", **marks)


def inert(cell: Any) -> Any:
    """A cell that no spreadsheet takes for a formula."""
    return f"'{cell}" if isinstance(cell, str) and _FORMULA.match(cell) else cell
