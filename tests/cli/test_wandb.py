import json
import struct
import sys

import pytest


def logged(file):
    """The records of an offline run. A short log is a 7-byte header and then length-prefixed records."""
    from wandb.proto.wandb_internal_pb2 import Record

    content, position, records = file.read_bytes(), 7, []
    while position < len(content):
        (length,) = struct.unpack_from("<H", content, position + 4)
        records.append(Record.FromString(content[position + 7 : position + 7 + length]))
        position += 7 + length
    return records


def values(items):
    return {item.key or "/".join(item.nested_key): json.loads(item.value_json) for item in items}


@pytest.fixture
def private_wandb(tmp_path, monkeypatch):
    for name in ("CONFIG", "CACHE", "DATA"):
        monkeypatch.setenv(f"WANDB_{name}_DIR", str(tmp_path / "home"))
    monkeypatch.delenv("WANDB_DIR", raising=False)
    yield
    sys.modules["wandb"].teardown()


def test_each_job_is_one_finished_run_of_the_sweeps_group(shell, private_wandb):
    shell.probe("model.action=forget")
    assert not list(shell.results.parent.rglob("*wandb*"))
    sweep = ("-m", "seed=0,1", "model.action=forget", "wandb.mode=offline")
    shell.probe(*sweep)
    shell.probe(*sweep)  # both are logged already
    runs = [logged(file) for file in shell.results.glob("wandb/offline-run-*/*.wandb")]
    assert len(runs) == 2
    groups = set()
    for records in runs:
        start = next(record.run for record in records if record.HasField("run"))
        groups.add(start.run_group)
        stored = shell.records()[values(start.config.update)["seed"]]
        summary = values(item for record in records for item in record.summary.update)
        assert summary["acc"] == stored["metrics"]["acc"]
        assert values(item for record in records for item in record.history.item)["train/loss"] == 0.5
        assert [record.exit.exit_code for record in records if record.HasField("exit")] == [0]
    assert len(groups) == 1 and groups != {""}


def test_a_wandb_failure_loses_no_result(shell, monkeypatch):
    monkeypatch.setitem(sys.modules, "wandb", None)
    ended = shell.probe("-m", "seed=0,1", "wandb.mode=offline")
    assert len(shell.records()) == 2 and ended.err.count("wandb failed") == 1
