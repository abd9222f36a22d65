"""What each released format stored still opens. A new format gets a folder of its own in tests/released."""

import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphclust import load_dataset, load_model
from graphclust.cli.main import main
from graphclust.errors import InputError
from graphclust.models.storage import FORMAT

RELEASED = Path(__file__).parents[1] / "released"
MODELS = [
    pytest.param(folder, record := json.loads(line), id=f"{folder.name}/{Path(record['file']).stem}")
    for folder in sorted(RELEASED.glob("format_*"))
    for line in (folder / "models.jsonl").read_text().splitlines()
]
KEY = ["model", "dataset", "config"]


def test_the_current_format_has_fixtures():
    assert (RELEASED / f"format_{FORMAT}/models.jsonl").is_file()


@pytest.mark.parametrize(("folder", "record"), MODELS)
def test_a_saved_model_opens_whole_and_predicts_as_it_did(folder, record, monkeypatch, tmp_path):
    monkeypatch.chdir(folder)
    load_model(record["file"]).save(tmp_path / "again")
    for model in (load_model(record["file"]), load_model(tmp_path / "again")):
        assert (
            json.loads(json.dumps({name: getattr(model, name) for name in record["parameters"]}))
            == record["parameters"]
        )
        assert set(record["attributes"]) <= vars(model).keys()
        assert model.labels_.tolist() == record["labels"]
        model.summary()
        data = load_dataset(**record.get("new", record["dataset"])).data
        if record["predicted"] is None:
            with pytest.raises(InputError, match="cannot"):
                model.predict(data)
        else:
            assert np.mean(model.predict(data) == record["predicted"]) >= 0.98


def test_stored_runs_are_ranked_reported_and_used(tmp_path, monkeypatch):
    monkeypatch.chdir(shutil.copytree(RELEASED / "format_1", tmp_path / "copy"))
    before = pd.read_csv("results/leaderboard.csv")
    main(["leaderboard"])
    after = pd.read_csv("results/leaderboard.csv")
    standing = ["rank", "average_rank", "p_value", "significant", "best_of"]  # which is now within a track
    before = before.drop(columns=standing).sort_values(KEY, ignore_index=True)
    pd.testing.assert_frame_equal(
        after.merge(before[["model", "dataset"]].drop_duplicates()).sort_values(KEY, ignore_index=True)[before.columns],
        before,
    )
    assert set(after.input) == {"raw", "reduced", "diffused"}
    for run in ("results/files", "results/synthetic"):
        main(["report", f"run={run}"])
    main(["predict", "run=results/files", "dataset.edges=data/friendships.csv", "dataset.features=data/people.csv"])
    (stored,) = Path("results/files").rglob("assignments.csv")
    assert pd.read_csv("predictions.csv").cluster.equals(pd.read_csv(stored).cluster)
