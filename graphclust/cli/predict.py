"""`graphclust predict`: places new items with a saved model."""

from contextlib import suppress
from pathlib import Path
from typing import Any

from graphclust.cli.config import parse_flags, parse_override, simple_settings
from graphclust.cli.jobs import as_names
from graphclust.errors import InputError
from graphclust.experiments.lines import say
from graphclust.experiments.plugins import load_plugins

USAGE = """\
graphclust predict run=FOLDER dataset.features=new.csv [dataset.edges=...] [output=predictions.csv]
graphclust predict run=FOLDER dataset.path=new_orders.csv

Writes each new item's id, cluster, confidence, probability for every cluster, and outlier score.

  run       a run's folder, or a results folder for the run shown last in it. Its options for columns carry over
  model     in place of run, a file that model.save wrote
  dataset   files or table, with dataset.NAME=VALUE as for a run
  output    the CSV file to write. Only a file of earlier predictions is overwritten
  device    cpu, cuda or cuda:N
  plugins   modules or .py files that register the model"""

DEFAULTS: dict[str, Any] = {
    "run": None,
    "model": None,
    "dataset": None,
    "output": "predictions.csv",
    "device": "auto",
    "plugins": [],
}
# The options that say what the columns mean. Those on how a file was saved do not carry over.
CARRIED = (
    *("id", "source", "target", "weight", "member", "group", "layout", "hyperedge_layout", "count_repeats"),
    *("side", "unknown_ids", "participants", "context", "multi_valued", "attributes"),
)


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    of_dataset = [text for text in flags.overrides if text.lstrip("+").startswith("dataset.")]
    settings = simple_settings([text for text in flags.overrides if text not in of_dataset], DEFAULTS)
    if (settings["run"] is None) == (settings["model"] is None) or not (of_dataset or settings["dataset"]):
        raise InputError("predict needs run= or model=, and new data, as in run=results dataset.features=new.csv.")
    load_plugins(as_names(settings["plugins"]))
    _predict(settings, of_dataset)


def _predict(settings: dict[str, Any], overrides: list[str]) -> None:
    from graphclust.atomic import write_whole
    from graphclust.datasets import load_dataset
    from graphclust.experiments.outputs import MODEL, as_csv, assignments
    from graphclust.experiments.outputs_reading import find_run
    from graphclust.models.fitted import NotKept
    from graphclust.models.saving import load_model

    given = _nested(overrides)
    name = str(settings["dataset"] or ("table" if "path" in given else "files"))
    file, options = Path(str(settings["run"] or settings["model"])).expanduser(), {}
    if settings["run"] is not None or file.is_dir():
        folder, record = find_run(file)
        file, before = folder / MODEL, record["config"]["dataset_options"]
        options = {key: before[key] for key in CARRIED if key in before and name == record["config"]["dataset"]}
    if isinstance(given.get("attributes"), dict):
        given["attributes"] = (options.get("attributes") or {}) | given["attributes"]
    options |= given
    output = Path(str(settings["output"])).expanduser()
    _protect(output)

    model = load_model(file, str(settings["device"]))
    dataset = load_dataset(name, **options | ({"like": model} if name in ("files", "table") else {}))
    say(f"{type(model).__name__} from {file}, on {dataset.data}")
    for note in dataset.notes:
        say(f"  {note}")
    probabilities = model.predict_proba(dataset.data)
    soft = {f"p_{cluster}": column for cluster, column in enumerate(probabilities.T)}
    with suppress(NotKept):
        soft["outlier_score"] = model.score_outliers(dataset.data).round(3)
    write_whole(output, as_csv(assignments(dataset.data.ids, probabilities) | soft))
    say(f"Predictions: {output}")


def _protect(output: Path) -> None:
    """Only earlier predictions are overwritten. Any other file may be the user's one copy of something."""
    if output.is_file() and output.stat().st_size:
        with output.open("rb") as file:
            if not file.readline(100).startswith(b"id,cluster,confidence,p_0"):
                raise InputError(f"output={output} would overwrite a file that holds no predictions. Choose another.")


def _nested(overrides: list[str]) -> dict[str, Any]:
    """`dataset.attributes.user=u.csv` as {"attributes": {"user": "u.csv"}}."""
    options: dict[str, Any] = {}
    for override in map(parse_override, overrides):
        if override.is_sweep_override():
            raise InputError(f"{override.key_or_group} takes one value. Write a list as [a,b].")
        *parents, last = override.key_or_group.split(".")[1:]
        node = options
        for parent in parents:
            node = node.setdefault(parent, {})
        node[last] = override.value()
    return options
