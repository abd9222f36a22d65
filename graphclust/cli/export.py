"""`graphclust export`: the user's rows or graph, with their clusters."""

from pathlib import Path
from typing import Any

from graphclust.atomic import write_whole
from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.jobs import as_names
from graphclust.errors import InputError
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins
from graphclust.parameters import check_value

USAGE = """\
graphclust export [run=FOLDER] [results=results] [output=clustered.csv] [force=false]

Writes your own rows with each item's cluster, its name, the confidence and the outlier score.

  run       a run's folder. By default, the run shown last, below results
  output    a .csv, .parquet or .xlsx file of rows, or a .gexf or .graphml file of the graph, coloured for Gephi
  force     true overwrites a file that exists, unless the run read it
  plugins   modules or .py files that register the run's model"""

DEFAULTS: dict[str, Any] = {"run": None, "results": "results", "output": "clustered.csv", "force": False, "plugins": []}
FORMATS = ("csv", "parquet", "xlsx", "gexf", "graphml")


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    settings = simple_settings(flags.overrides, DEFAULTS)
    check_value("force", settings["force"], bool)
    output = Path(str(settings["output"])).expanduser()
    if (kind := output.suffix[1:].lower()) not in FORMATS:
        raise InputError(f"output={output} must end in one of .{', .'.join(FORMATS)}.")
    load_plugins(as_names(settings["plugins"]))

    from graphclust.experiments.outputs_reading import files_of, find_run, stored_clusters
    from graphclust.report.clusters.export import Export

    folder, record = find_run(Path(str(settings["run"] or settings["results"])).expanduser())
    if output.exists() and any(map(output.samefile, files_of(folder, record))):
        raise InputError(f"output={output} is a file that the run read or wrote. Choose another.")
    if output.exists() and not settings["force"]:
        raise InputError(f"output={output} exists. Choose another, or add force=true to overwrite it.")
    say(f"{record['model']} on {record['dataset']}, seed {record['seed']}: {folder}")
    write_whole(output, getattr(Export(*stored_clusters(folder, record)), kind)())
    say(f"Export: {output}")
