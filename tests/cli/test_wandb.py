import json
import struct
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

from graphclust.experiments import tracking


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


@pytest.fixture
def server(private_wandb, monkeypatch):
    """Stands in for wandb's, on loopback. `statuses` maps the end of a path to its answer."""
    statuses, started = {}, set()

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            asked, status = self.rfile.read(int(self.headers["Content-Length"])), statuses.get(self.path.split("/")[-1])
            answer = {"viewer": {"id": "1", "entity": "me"}, "serverInfo": {"features": []}}
            if b"upsertBucket" in asked and (name := json.loads(asked)["variables"].get("name")):
                started.add(name)
                project = {"id": "p", "name": "graphclust", "entity": {"id": "e", "name": "me"}}
                bucket = {"id": "b", "name": name, "displayName": name, "project": project}
                answer = {"upsertBucket": {"inserted": True, "bucket": bucket}}
            if b"createRunFiles" in asked:
                answer = {"createRunFiles": {"runID": "b", "uploadHeaders": [], "files": []}}
            self.send_response(status or 200)
            self.end_headers()
            self.wfile.write(json.dumps({"data": answer}).encode())

        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as running:
        threading.Thread(target=running.serve_forever, args=(0.01,), daemon=True).start()
        monkeypatch.setenv("WANDB_BASE_URL", f"http://127.0.0.1:{running.server_port}")
        monkeypatch.setenv("WANDB_API_KEY", "k" * 40)
        monkeypatch.setenv("no_proxy", "127.0.0.1")
        yield statuses, started
        running.shutdown()


@pytest.mark.parametrize("fault", [{"graphql": 503}, {"file_stream": 503}, {"file_stream": 400}])
def test_an_outage_is_tried_once_and_made_up_for_later(shell, server, monkeypatch, fault):
    (statuses, started), sweep = server, ("-m", "seed=0,1", "wandb.mode=online")
    statuses |= fault
    with monkeypatch.context() as short:
        short.setattr(tracking, "START_SECONDS" if "graphql" in fault else "FINISH_SECONDS", 1)
        assert shell.probe(*sweep).err.count("wandb failed") == 1
    assert (len(shell.records()), len(started), list(shell.results.rglob(".wandb-*"))) == (2, 1, [])
    statuses.clear()
    assert "wandb failed" not in shell.probe(*sweep).err
    assert (len(started), len(list(shell.results.rglob(".wandb-*")))) == (3, 2)
