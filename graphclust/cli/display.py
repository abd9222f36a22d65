"""What the terminal shows of a run."""

from collections.abc import Iterable, Sequence
from typing import Any

from graphclust.experiments.job import Outcome, Record
from graphclust.experiments.lines import percent, say
from graphclust.experiments.scores import LABEL_FREE, WITH_LABELS
from graphclust.experiments.store import mark_shown

STAGES = {"": "final", "start_": "k-means on its input", "oracle_": "best epoch (label-selected)"}
K_SOURCES = {
    "n_clusters": "as given by n_clusters",
    "labels": "the number of classes in the labels (n_clusters sets another)",
    "data": "chosen from the data",
}
EVIDENCE_ROWS, CLUSTER_ROWS = 8, 30


def show_table(rows: Iterable[Sequence[str]], text_columns: int = 1) -> None:
    """Text columns come first and align left. The others align right."""
    rows = list(rows)
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        cells = (
            cell.ljust(width) if index < text_columns else cell.rjust(width)
            for index, (cell, width) in enumerate(zip(row, widths, strict=True))
        )
        say(f"  {'  '.join(cells)}".rstrip())


def show_run(outcome: Outcome) -> None:
    record, metrics = outcome.record, outcome.record["metrics"]
    marks = ", settings selected with labels" if record["config"]["label_selected"] else ""
    say(f"{record['model']} on {record['dataset']}, seed {record['seed']}{marks}: {record['data']}")
    for line in (*record["notes"], *record["summary"]):
        say(f"  {line}")
    say(f"  input: {record['input']}")
    if record["k_evidence"]:
        _show_evidence(record)
    else:
        say(f"  k = {record['n_clusters']}, {K_SOURCES[record['k_source']]}")
    if "clusters" in record:
        say()
        _show_clusters(record)
    if "acc" in metrics:
        say()
        rows = [
            [stage, *(percent(metrics.get(prefix + name)) for name in WITH_LABELS)]
            for prefix, stage in STAGES.items()
            if f"{prefix}acc" in metrics
        ]
        show_table([["", *map(str.upper, WITH_LABELS)], *rows])
    say()
    if "error" in metrics:
        say(f"  semi-supervised: {percent(metrics['error'])}% error on the items whose labels were not given")
    say("  " + ", ".join(f"{name} {metrics[name]:.3f}" for name in LABEL_FREE if name in metrics))
    count = f"{record['n_clusters']} cluster{'s' * (record['n_clusters'] > 1)}"
    say(f"  {count}, {record['fit_seconds']:.2f} s, {record['peak_memory_mb']:.0f} MB")
    for warning in record["warnings"]:
        say(f"warning: {warning}", error=True)
    say()
    heading = "Stored before (force=true runs it again)" if outcome.stored_before else "Files"
    say(f"{heading}: {outcome.folder}")
    if outcome.folder:
        mark_shown(outcome.folder)


def _show_clusters(record: Record) -> None:
    """The largest ones, in the order of their numbers."""
    table, changes = record["clusters"], record.get("changes")
    rows = [dict(zip(table, values, strict=True)) for values in zip(*table.values(), strict=True)]
    shown = sorted(sorted(rows, key=lambda row: -row["size"])[:CLUSTER_ROWS], key=lambda row: row["cluster"])
    width = len(f"{max(table['size']):,}")
    for row in shown:
        change = f"  ({row['change']}; {row['size_before']:,} before)" if changes else ""
        size = f"{row['size']:>{width},} {'items' if row['size'] > 1 else 'item '}"
        say(f"  {row['cluster']:>3}  {size}  {row['name']}{change}")
    if len(rows) > len(shown):
        say(f"  and {len(rows) - len(shown):,} smaller clusters, which clusters.csv has")
    if changes:
        for cluster, size, change in zip(changes["cluster"], changes["size"], changes["change"], strict=True):
            if not size:
                say(f"  {cluster:>3}  {change}")
        say(f"  {sum(changes['stayed']):,} of {sum(changes['size_before']):,} earlier items are under the same number")


def _show_evidence(record: Record) -> None:
    """The rows around the chosen k. `result.json` has them all."""
    evidence: dict[str, list[Any]] = record["k_evidence"]
    rows = [dict(zip(evidence, values, strict=True)) for values in zip(*evidence.values(), strict=True)]
    chosen = next((index for index, row in enumerate(rows) if row.get("k") == record["n_clusters"]), 0)
    first = max(0, chosen - EVIDENCE_ROWS // 2)
    say(f"  Chose k = {record['n_clusters']} without labels{f': {why}' if (why := record.get('k_reason')) else ''}")
    if len(rows) == 1:
        return
    shown = [
        ["*" * (index == chosen), *(f"{v:.3f}" if isinstance(v, float) else str(v) for v in row.values())]
        for index, row in enumerate(rows)
    ]
    show_table([["", *evidence], *shown[first : first + EVIDENCE_ROWS]])
