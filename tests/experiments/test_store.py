import json
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from graphclust.experiments.store import RESULT, finished_run, read_runs, save_run

RECORD = {"status": "ok", "model": "m", "dataset": "d", "seed": 0, "metrics": {"acc": 0.5}, "fit_seconds": 1}


def write(folder):
    (folder / "assignments.csv").write_text("x" * 100_000)


def test_a_run_that_many_write_at_once_is_always_whole(tmp_path):
    folder = tmp_path / "run"

    def save_and_read(_):
        save_run(folder, RECORD, write)
        return finished_run(folder) is not None and (folder / "assignments.csv").stat().st_size

    with ThreadPoolExecutor(6) as pool:
        assert set(pool.map(save_and_read, range(30))) == {100_000}
    assert [path.name for path in tmp_path.iterdir()] == ["run"]


@pytest.mark.parametrize("renames", [0, 1])
def test_a_kill_at_any_step_loses_no_run_and_finishes_none(tmp_path, renames):
    killed_writer = f"""
import os, pathlib, sys
from graphclust.experiments.store import save_run
steps = iter([os.replace] * {renames} + [lambda *_: os.kill(os.getpid(), 9)])
pathlib.Path.replace = lambda source, target: next(steps)(source, target)
save_run(pathlib.Path(sys.argv[1]), {RECORD | {"seed": 9}}, lambda aside: (aside / "assignments.csv").touch())
"""
    old = save_run(tmp_path / "old", RECORD, write)
    for name in ("old", "new"):
        assert subprocess.run([sys.executable, "-c", killed_writer, tmp_path / name]).returncode == -9
    # With another run's file among its own, the old one keeps its scores and is made again when it is asked for.
    assert finished_run(tmp_path / "old") == (None if renames else old)
    assert read_runs(tmp_path) == ([old | {"folder": tmp_path / "old"}], []) and len(list(tmp_path.rglob(RESULT))) == 1


def test_a_record_is_standard_json(tmp_path):
    record = save_run(tmp_path / "run", RECORD | {"evidence": [np.float32("nan"), np.int64(2), np.ones(1)]})
    assert record["evidence"] == [None, 2, [1.0]] and "NaN" not in (tmp_path / "run" / RESULT).read_text()


@pytest.mark.parametrize(
    "damage",
    [
        b"",
        b'{"format": 1, "sta',
        b"\xff\xfe\x00",
        b"[1]",
        b'{"format": 1}',
        {"format": 2},
        {"status": "running"},
        {"metrics": {"acc": "high"}},
        {"metrics": {"acc": float("nan")}},
        {"fit_seconds": None},
        {"config": []},
        {"config": {"parameters": 3}},
    ],
)
def test_a_damaged_result_is_named_and_skipped(tmp_path, damage):
    good = save_run(tmp_path / "good", RECORD)
    (tmp_path / "bad").mkdir()
    content = damage if isinstance(damage, bytes) else json.dumps(good | damage).encode()
    (tmp_path / "bad" / RESULT).write_bytes(content)
    records, (problem,) = read_runs(tmp_path)
    assert records == [good | {"folder": tmp_path / "good"}] and str(tmp_path / "bad" / RESULT) in problem
