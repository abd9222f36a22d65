"""The commands of docs/adding-a-method.md, as written."""

import csv
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

DOCS = Path(__file__).parents[2] / "docs"


def test_the_documented_method_runs_is_ranked_and_keeps_the_contract(tmp_path):
    shutil.copytree(DOCS / "examples", tmp_path / "docs/examples")
    script = re.search(r"```sh\n(.*?)```", (DOCS / "adding-a-method.md").read_text(encoding="utf-8"), re.S)[1]
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    subprocess.run(["bash", "-ec", script], cwd=tmp_path, env=os.environ | {"PATH": path}, check=True)
    with (tmp_path / "docs/examples/results/leaderboard.csv").open(encoding="utf-8") as table:
        rows = {(row["model"], row["dataset"]): row for row in csv.DictReader(table)}
    assert rows["my_method", "digits"]["runs"] == "2"
    assert float(rows["my_method", "synthetic"]["acc_mean"]) > 0.9
    assert len((DOCS / "examples/my_method.py").read_text(encoding="utf-8").splitlines()) < 60
