import csv
import json
import sys
from dataclasses import dataclass
from pathlib import Path

import pytest

from graphclust.cli.main import main
from graphclust.experiments import identity
from graphclust.models import registry

PROBES = Path(__file__).with_name("probe_models.py")


@dataclass
class Ended:
    code: int
    out: str
    err: str


class Shell:
    """Runs graphclust in this process, in an empty folder."""

    # A tiny dataset, and the probe models.
    small = ("dataset=synthetic", "dataset.n_nodes=90", "dataset.n_clusters=3", "dataset.signal=5")
    probing = ("model=probe", f"plugins=['{PROBES}']", *small)

    def __init__(self, folder, capsys):
        self.results, self._capsys = folder / "results", capsys

    def __call__(self, *arguments, code=0):
        try:
            main(list(arguments))
            ended = 0
        except SystemExit as stop:
            ended = stop.code
        out, err = self._capsys.readouterr()
        assert ended == code, out + err
        return Ended(ended, out, err)

    def probe(self, *arguments, code=0):
        return self(*self.probing, *arguments, code=code)

    @property
    def fits(self):
        return sys.modules["probe_models"].FITS

    def files(self):
        return sorted(self.results.rglob("result.json"))

    def records(self, status="ok"):
        records = (json.loads(file.read_text()) for file in self.files())
        return sorted((r for r in records if r["status"] == status), key=lambda record: record["finished"])

    def leaderboard(self):
        with (self.results / "leaderboard.csv").open(encoding="utf-8") as table:
            return list(csv.DictReader(table))


@pytest.fixture
def shell(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    yield Shell(tmp_path, capsys)
    identity._READ.clear()
    identity.code_digest.cache_clear()
    identity._source_file.cache_clear()
    while registry._REGISTERED:
        sys.modules.pop(registry._REGISTERED.popitem()[1][0].module, None)
