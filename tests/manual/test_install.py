"""The README's commands as they are written, and what an install needs."""

import ast
import os
import re
import shutil
import subprocess
import sys
import tomllib
from importlib.metadata import packages_distributions, requires
from pathlib import Path

import pytest
from hydra.core.config_store import ConfigStore
from hydra.core.plugins import Plugins

from graphclust import __version__
from graphclust.cli.main import main

ROOT = Path(__file__).parents[2]
PROJECT = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]


def names(requirements):
    return {re.match(r"[\w.-]+", line)[0].lower().replace("_", "-") for line in requirements if "extra ==" not in line}


@pytest.mark.skipif(not shutil.which("make") or os.name != "posix", reason="the README's commands are a POSIX shell's")
def test_the_readme_runs_offline(tmp_path, mirror):
    clone, site = tmp_path / "clone", tmp_path / "site"
    shutil.copytree(ROOT, clone, ignore=shutil.ignore_patterns(".*", "tests", "results", "site", "build", "*.egg-info"))
    # The clone's environment stands ready, and is this one. `make test` gets a test, so as not to start this one again.
    (clone / ".venv/bin").mkdir(parents=True)
    (clone / ".venv/bin/activate").write_text(f'export PATH="{site / "bin"}:{clone / ".venv/bin"}:$PATH"')
    for name, module in (("python", ""), ("pip", "-m pip")):
        (clone / ".venv/bin" / name).write_text(f'#!/bin/sh\nexec "{sys.executable}" {module} "$@"')
        (clone / ".venv/bin" / name).chmod(0o755)
    shutil.copy(ROOT / ".python-version", clone)
    (clone / ".venv/installed").touch()
    (clone / "tests").mkdir()
    (clone / "tests/test_first_run.py").write_text("import os\ndef test_it(): assert os.listdir('results/digits')")
    # pip installs a wheel aside, without the network. It reads NO_BUILD_ISOLATION as whether to isolate.
    settings = {"PIP_TARGET": str(site), "PIP_NO_INDEX": "1", "PIP_NO_DEPS": "1", "PIP_NO_BUILD_ISOLATION": "0"}
    blocks = re.findall(r"```(\w+)\n(.*?)```", (ROOT / "README.md").read_text(encoding="utf-8"), re.DOTALL)
    script = [code if language == "sh" else f"python <<'END'\n{code}END\n" for language, code in blocks]
    script.append("cd .. && python -c 'import graphclust; print(graphclust.__file__)' && graphclust --cfg job")
    environment = os.environ | settings | {"PYTHONPATH": str(site)}
    shown = subprocess.check_output(["bash", "-ec", "".join(script)], cwd=clone, env=environment, text=True)

    for line in ("agcn on digits", "agcn on cora", "Chose k = 3", f"graphclust {__version__}", "3 run", "lambda1=0.1"):
        assert line in shown
    assert float(re.search(r"{'acc': ([\d.]+)", shown)[1]) > 0.7 and (clone / "clustered.xlsx").is_file()
    assert str(site / "graphclust/__init__.py") in shown
    for source, installed in (("graphclust", "graphclust"), ("conf", "graphclust/conf")):
        files = (file for file in (ROOT / source).rglob("*.*") if file.suffix != ".pyc")
        assert [file for file in files if not (site / installed / file.relative_to(ROOT / source)).exists()] == []


def test_whatever_is_imported_comes_with_the_install_or_names_its_extra():
    required = names(PROJECT["dependencies"])
    assert len(required) <= 19
    for _ in range(2):
        required |= {
            name for own in required for name in names(line for line in requires(own) or () if ";" not in line)
        }
    extras, owners = PROJECT["optional-dependencies"], packages_distributions()

    def check(node, allowed, file):
        if isinstance(node, ast.With) and (extra := re.match(r"from_extra\('(\w+)'", ast.unparse(node.items[0]))):
            allowed = names(extras[extra[1]])
            assert extra[1] in extras["all"][0]
        if isinstance(node, ast.Import | ast.ImportFrom):
            package = (getattr(node, "module", None) or node.names[0].name).partition(".")[0]
            # submitit is only reached through its launcher, and torch-scatter only if it is there.
            if package not in (*sys.stdlib_module_names, "graphclust", "submitit", "torch_scatter"):
                assert names(owners[package]) & allowed, f"{file} imports {package}"
        for child in ast.iter_child_nodes(node):
            check(child, allowed, file)

    for file in (ROOT / "graphclust").rglob("*.py"):
        check(ast.parse(file.read_bytes()), required, file)


@pytest.mark.parametrize(
    ("extra", "package", "arguments"),
    [
        ("tune", "optuna", "tune model=diffusion"),
        ("formats", "networkx", "dataset=files dataset.edges=graph.gexf"),
        ("text", "sentence_transformers", "dataset=files dataset.features=people.csv dataset.text_encoder=absent"),
        ("slurm", "submitit", "-m hydra/launcher=submitit_slurm"),
    ],
)
def test_a_missing_extra_gives_one_line_with_its_command(extra, package, arguments, tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("GRAPHCLUST_CACHE", str(tmp_path))
    Path("graph.gexf").write_text("<gexf/>")
    shutil.copy(ROOT / "docs/examples/people.csv", tmp_path)
    monkeypatch.setitem(sys.modules, package, None)
    for module in ("tuning", "budgets"):
        monkeypatch.delitem(sys.modules, f"graphclust.experiments.{module}", raising=False)
    Plugins.instance()  # which registers the launchers
    monkeypatch.delitem(ConfigStore.instance().repo["hydra"]["launcher"], "submitit_slurm.yaml")
    with pytest.raises(SystemExit):
        main(arguments.split())
    [line] = capsys.readouterr().err.splitlines()
    assert line.endswith(f'pip install "graphclust[{extra}]"')
