"""`graphclust report`: a page that describes one run's clusters."""

from pathlib import Path

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.jobs import as_names
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins

USAGE = """\
graphclust report [run=FOLDER] [results=results] [output=FOLDER]

Writes report.html, which needs no other file, and each of its plots as a PNG file.

  run       a run's folder. By default, the run shown last, below results
  output    where to write. By default, the run's folder
  plugins   modules or .py files that register the run's model"""


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    settings = simple_settings(flags.overrides, {"run": None, "results": "results", "output": None, "plugins": []})
    load_plugins(as_names(settings["plugins"]))

    from graphclust.experiments.outputs_reading import find_run, stored_dataset, stored_model
    from graphclust.report.clusters.page import write_report

    folder, record = find_run(Path(str(settings["run"] or settings["results"])).expanduser())
    say(f"{record['model']} on {record['dataset']}, seed {record['seed']}: {folder}")
    output = Path(str(settings["output"] or folder)).expanduser()
    model = stored_model(folder)
    page, *plots = write_report(output, stored_dataset(record, model), model, record)
    say(f"Report: {page}, and beside it {', '.join(plot.name for plot in plots)}")
