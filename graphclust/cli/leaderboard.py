"""`graphclust leaderboard`: tables and a page from the stored runs."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from graphclust.cli.config import parse_flags, simple_settings
from graphclust.cli.display import show_table
from graphclust.experiments.lines import say
from graphclust.experiments.store import required_runs
from graphclust.report.leaderboard.export import export
from graphclust.report.leaderboard.published import figures_for
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.suite import suite_tables
from graphclust.report.leaderboard.tables import Table, summary_tables

USAGE = """\
graphclust leaderboard [results=results] [best=METRIC] [published=true|false|FILE] [against=MODEL]

Writes leaderboard.csv, .md, .tex and .html into the results folder.

  best        keep only each model's best configuration on each dataset. A metric that needs labels, such
              as acc, marks the rows as label-selected; modularity, conductance and silhouette do not
  published   show the papers' figures beside ours, or those of a CSV file of your own
  against     show the means over the suite's groups, with each model's wins and losses against this one"""


def main(arguments: list[str]) -> None:
    flags = parse_flags(arguments)
    if flags.help:
        print(USAGE)
        return
    settings = simple_settings(
        flags.overrides, {"results": "results", "best": None, "published": True, "against": None}
    )
    write_leaderboard(Path(str(settings.pop("results"))).expanduser(), **settings, show=not settings["against"])


@contextmanager
def _collector_paused() -> Iterator[None]:
    """Records hold no cycles, and searching thousands of them again and again costs a quarter of the time."""
    gc.disable()
    try:
        yield
    finally:
        gc.enable()


@_collector_paused()
def write_leaderboard(
    results: Path, best: str | None = None, published: bool | str = True, against: str | None = None, show: bool = False
) -> None:
    records = required_runs(results, lambda problem: say(f"warning: {problem}", error=True))
    rows = build_rows(records, best)
    files = export(rows, figures_for(rows, published), results)
    if show:
        show_tables(summary_tables(rows))
    if against:
        show_tables(suite_tables(rows, against))
    say(f"Leaderboard: {files[0]}, and beside it {', '.join(file.suffix for file in files[1:])}")


def show_tables(tables: list[Table]) -> None:
    for table in tables:
        say(table.title)
        show_table(
            [table.header, *([cell.text + cell.marks for cell in line] for line in table.lines)],
            table.text_columns,
        )
        for note in table.notes:
            say(f"  {note}")
        say()
