"""`graphclust list [plugins=[my_method]]`: the models, datasets and experiments."""

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.display import show_table
from graphclust.cli.jobs import as_names
from graphclust.datasets import CATALOGUE
from graphclust.experiments.conf import CONF
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins
from graphclust.models.registry import list_models


def main(arguments: list[str]) -> None:
    settings = simple_settings(parse_flags(arguments).overrides, {"plugins": []})
    load_plugins(as_names(settings["plugins"]))
    say("Models (model=NAME)")
    show_table(([name, entry.summary] for name, entry in list_models().items()), text_columns=2)
    say()
    say("Datasets (dataset=NAME)")
    rows = [[name, entry.kind, entry.credit] for name, entry in CATALOGUE.items()]
    show_table(rows + [[name, "your own", summary] for name, summary in _described("dataset")], text_columns=3)
    say()
    say("Experiments (experiment=NAME)")
    show_table(_described("experiment"), text_columns=2)


def _described(group: str) -> list[list[str]]:
    """Each file of a group in `conf/`, with its first comment."""
    rows = []
    for file in sorted((CONF / group).glob("*.yaml")):
        lines = file.read_text(encoding="utf-8").splitlines()
        comments = [line[2:] for line in lines if line.startswith("# ") and "@package" not in line]
        rows.append([file.stem, "".join(comments[:1])])
    return rows
