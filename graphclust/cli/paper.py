"""`graphclust paper`: LaTeX tables, their bibliography, and figures from the stored runs."""

import warnings
from pathlib import Path

import yaml

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.jobs import as_names
from graphclust.errors import InputError
from graphclust.experiments.lines import say

USAGE = """\
graphclust paper [results=results] [output=paper] [only=[table,robustness]] [models=[a,b]] [datasets=[x,y]]

Writes each of these that the runs allow: table (with its .bib) and ablation as LaTeX, and sensitivity, convergence,
robustness, critical_difference, accuracy_against_time and embeddings as PDF, SVG and PNG.

  only              the ones to write
  models, datasets  which to show, and in which order
  names             the names to show: {my_method:Ours,cora:Cora}, or a YAML file of them
  metrics           the tables' metrics. By default, [acc,nmi,ari,f1]
  metric            the figures' metric. By default, acc
  parameters        one or two swept parameters, for sensitivity
  std, cite         false leaves the standard deviations or the \\cite commands out of the tables
  alpha             the level of the tests in critical_difference. By default, 0.05"""
LISTS = ("only", "models", "datasets", "metrics", "parameters")


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    from graphclust.paper.everything import OPTIONS, write_all

    given = simple_settings(
        flags.overrides, dict.fromkeys([*OPTIONS, "only"]) | {"results": "results", "output": "paper"}
    )
    settings = {name: as_names(value) if name in LISTS else value for name, value in given.items() if value is not None}
    if "names" in settings:
        settings["names"] = _names(settings["names"])
    with warnings.catch_warnings(record=True) as caught:
        made = write_all(str(settings.pop("results")), str(settings.pop("output")), **settings)
    for name, files in made.items():
        say(f"No {name}: {files}" if isinstance(files, str) else f"{name}: {', '.join(map(str, files))}")
    for message in dict.fromkeys(str(warning.message) for warning in caught):
        say(f"warning: {message}", error=True)


def _names(given: object) -> dict[str, str]:
    """A file can hold names that the command line's grammar cannot, such as `epochs=0`."""
    try:
        found = yaml.load(Path(given).expanduser().read_bytes(), yaml.BaseLoader) if isinstance(given, str) else given
    except yaml.YAMLError as error:
        raise InputError(f"{given} is not YAML: {error}") from None
    if not isinstance(found, dict):
        raise InputError("names must map names to those that are shown, as in names={my_method:Ours}.")
    return {str(name): str(shown) for name, shown in found.items()}
