"""`graphclust report`: a page that describes one run's clusters."""

from pathlib import Path

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.jobs import as_names
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins
from graphclust.parameters import Count, check_value

USAGE = """\
graphclust report [run=FOLDER] [results=results] [output=FOLDER] [seeds=2]

Writes report.html, which needs no other file, and each of its plots as a PNG file.

  run       a run's folder. By default, the run shown last, below results
  output    where to write. By default, the run's folder
  seeds     how often the model is fitted again, to see how stable the clusters are. By default twice, if a fit is quick
  plugins   modules or .py files that register the run's model"""


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    settings = simple_settings(
        flags.overrides, {"run": None, "results": "results", "output": None, "seeds": None, "plugins": []}
    )
    check_value("seeds", settings["seeds"], Count | None)
    load_plugins(as_names(settings["plugins"]))

    from graphclust.experiments.outputs_reading import find_run, stored_run
    from graphclust.report.clusters.page import write_report

    folder, record = find_run(Path(str(settings["run"] or settings["results"])).expanduser())
    say(f"{record['model']} on {record['dataset']}, seed {record['seed']}: {folder}")
    output = Path(str(settings["output"] or folder)).expanduser()
    page, *plots = write_report(output, *stored_run(folder, record), record, settings["seeds"])
    say(f"Report: {page}, and beside it {', '.join(plot.name for plot in plots)}")
