"""`graphclust list`: the models, datasets and experiments, or one model's parameters."""

import json
from shutil import get_terminal_size
from textwrap import wrap
from typing import Any

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.display import show_table
from graphclust.cli.jobs import as_names
from graphclust.datasets import CATALOGUE
from graphclust.docstrings import WIDTH, entries
from graphclust.experiments.conf import CONF, read_conf
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins
from graphclust.models.registry import create_model, list_models

USAGE = """\
graphclust list [model=NAME] [plugins=[my_method]]

Shows the models, datasets and experiments.

  model     shows this model's parameters in their place, with their meaning and default
  plugins   modules or .py files that register more models"""


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    settings = simple_settings(flags.overrides, {"model": None, "plugins": []})
    load_plugins(as_names(settings["plugins"]))
    if settings["model"] is not None:
        _show_parameters(str(settings["model"]))
        return
    say("Models (model=NAME, and `graphclust list model=NAME` for its parameters)")
    show_table(([name, entry.summary] for name, entry in list_models().items()), text_columns=2)
    say()
    say("Datasets (dataset=NAME), with their kind, their group if they are in the suite, and their authors")
    rows = [[name, entry.kind, entry.group or "-", entry.credit] for name, entry in CATALOGUE.items()]
    show_table(rows + [[name, "your own", "-", summary] for name, summary in _described("dataset")], text_columns=4)
    say()
    say("Experiments (experiment=NAME)")
    show_table(_described("experiment"), text_columns=2)


def _show_parameters(name: str) -> None:
    from graphclust.experiments.plan import RUNNER_SETS

    model = create_model(name)
    values = model.get_params(deep=False)
    _wrapped(f"{name}: {list_models()[name].summary}")
    _wrapped(model.citation)
    say()
    _wrapped("Its parameters, with their defaults. Set one with model.NAME=VALUE.")
    for parameter, (kind, text) in entries(model.__doc__).items():
        if parameter in values.keys() - RUNNER_SETS:
            allowed = kind.partition(", default=")[0].replace("None", "null").replace("'", "")
            say()
            say(f"  {parameter}={_as_typed(values[parameter])}  ({allowed})")
            _wrapped(text.replace("None", "null"), " " * 6)
    say()
    _wrapped("The number of clusters, the seed and the device are set with n_clusters=, seed= and device=.")
    if own := read_conf(f"model/{name}").get("per_dataset"):
        _wrapped(f"On these datasets it takes the authors' own settings, which --cfg job shows: {', '.join(own)}.")


def _wrapped(text: str, indent: str = "") -> None:
    for line in wrap(text, min(WIDTH, get_terminal_size().columns) - len(indent)):
        say(indent + line)


def _as_typed(value: Any) -> str:
    return json.dumps(value, separators=(",", ":"), default=str).replace('"', "")


def _described(group: str) -> list[list[str]]:
    """Each file of a group in `conf/`, with its first comment."""
    rows = []
    for file in sorted((CONF / group).glob("*.yaml")):
        lines = file.read_text(encoding="utf-8").splitlines()
        comments = [line[2:] for line in lines if line.startswith("# ") and "@package" not in line]
        rows.append([file.stem, "".join(comments[:1])])
    return rows
