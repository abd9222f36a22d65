"""Every public name is described in full, and its example runs."""

import doctest
import inspect
import re
from collections.abc import Callable
from pathlib import Path
from pkgutil import resolve_name
from typing import Annotated

import pytest

import graphclust
from graphclust import AGCN, Clusterer, Dataset, load_dataset, metrics, paper, preprocessing
from graphclust.docstrings import entries, sections
from graphclust.models import registry

REFERENCE = (Path(__file__).parents[2] / "docs/reference.md").read_text(encoding="utf-8")
PATHS = re.findall(r"^- `(graphclust[\w.]+)`$", REFERENCE, re.MULTILINE)
MODELS = sorted({f"graphclust.{entry.class_name}" for entry in registry.BUILT_IN.values()})
PUBLIC = [path for path in PATHS + MODELS if not inspect.isclass(resolve_name(path.rpartition(".")[0]))]
CALLED = [path for path in PUBLIC if not re.search("(Error|Warning)$", path)]


def test_the_reference_has_every_exported_name():
    modules = (graphclust, graphclust.data, metrics, paper, preprocessing)
    exported = {getattr(module, name) for module in modules for name in module.__all__}
    assert exported <= set(map(resolve_name, PUBLIC))


def test_each_parameter_is_described_and_no_other():
    for path in CALLED:
        target = resolve_name(path)
        described = {name.lstrip("*"): entry for name, entry in entries(target.__doc__).items()}
        assert described.keys() == inspect.signature(target).parameters.keys() - {"args", "kwargs"}, path
        assert all(entry.text.endswith(".") for entry in described.values()), path


def test_the_described_attributes_exist():
    data = load_dataset("synthetic", n_nodes=200).data
    earlier = graphclust.create_model("kmeans", n_clusters=5).fit(data)
    for name in ("agcn", "gcc_lda", "ciah", "auto"):
        model = graphclust.create_model(name).fit(data, previous=earlier)
        assert [key for key in entries(model.__doc__, "Attributes") if not hasattr(model, key)] == []


def test_a_subclass_shows_its_own_defaults_and_any_annotation():
    class Mine(AGCN):
        """My own.

        Parameters
        ----------
        squash
            What is applied
            last.
        """

        squash: Callable[[int], int] | None = None
        note: Annotated[list[int], "free"] = ()
        epochs: int = 3

    described = entries(Mine.__doc__)
    assert Mine.__doc__.startswith("My own.") and "Examples" not in sections(Mine.__doc__)
    assert described["squash"].text == "What is applied last." and described["note"].kind == "list[int], default=()"
    assert described["epochs"] == ("a whole number, default=3", entries(AGCN.__doc__)["epochs"].text)
    assert "lambda" not in str(inspect.signature(Clusterer))


def run_example(path, **names):
    example = sections(resolve_name(path).__doc__)["Examples"]
    failed, tried = doctest.DocTestRunner().run(doctest.DocTestParser().get_doctest(example, names, path, None, 0))
    assert tried and not failed, path


@pytest.mark.parametrize("path", [path for path in CALLED if ".paper." not in path])
def test_the_example_runs(path, tmp_path, monkeypatch, request):
    if path.endswith("load_split"):
        request.getfixturevalue("mirror")
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(registry, "_REGISTERED", {})
    run_example(path)


def test_the_examples_of_tables_and_figures_run(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    planted = [load_dataset("synthetic", n_nodes=60, seed=seed) for seed in range(2)]
    datasets = [Dataset(name, own.data, own.labels) for name, own in zip(("first", "second"), planted, strict=True)]
    graphclust.benchmark(["agcn", "diffusion", "ssgc"], datasets, save=True)
    graphclust.benchmark(["agcn"], datasets[:1], grid={"model.epochs": [0, 2]})
    graphclust.benchmark(["diffusion"], datasets[:1], grid={"dataset.drop_edges": [0, 0.5]})
    for path in CALLED:
        if ".paper." in path:
            run_example(path, paper=paper)
