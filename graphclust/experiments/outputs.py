"""The files that a fitted model leaves in its run's folder."""

from pathlib import Path

import pandas as pd

from graphclust.datasets import Dataset
from graphclust.models.base import Clusterer


def write_outputs(folder: Path, dataset: Dataset, model: Clusterer) -> None:
    confidence = model.probabilities_.max(axis=1)
    assignments = {"id": dataset.data.ids, "cluster": model.labels_, "confidence": confidence}
    for name, columns in ({"assignments": assignments} | model.tables()).items():
        pd.DataFrame(columns).to_csv(folder / f"{name}.csv", index=False)
