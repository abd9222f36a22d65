"""Means over the suite's groups of datasets, and wins and losses against one model."""

from statistics import fmean

from graphclust.datasets import CATALOGUE
from graphclust.errors import unknown
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.tables import Cell, Table, name_cell

TIE, FAR = 1.0, 5.0  # points


def suite_tables(rows: list[Row], against: str) -> list[Table]:
    """`against` is the name of a line of the leaderboard. Only the suite's datasets count."""
    rows = [row for row in rows if "acc" in row.measures and row.dataset in CATALOGUE and CATALOGUE[row.dataset].group]
    lines = sorted(grouped(rows, lambda row: row.line), key=_standing)
    rival = next((line for line in lines if line[0].name == against), None)
    if rival is None:
        raise unknown("model with runs on the suite", against, {row.name for row in rows})
    return [_table(lines, rival, metric) for metric in ("acc", "nmi", "ari")]


def _standing(line: list[Row]) -> tuple[object, ...]:
    """Within a track, the lines that cover the most datasets come first, and the best of them at the top."""
    return *line[0].line[:3], -len(line), -fmean(row.measures["acc"].mean for row in line)


def _table(lines: list[list[Row]], rival: list[Row], metric: str) -> Table:
    def scores(line: list[Row]) -> dict[str, float]:
        return {row.dataset: 100 * row.measures[metric].mean for row in line}

    datasets = {row.dataset for line in lines for row in line}
    groups = {found[0][1].group: dict(found) for found in grouped(CATALOGUE.items(), lambda item: item[1].group)}
    columns = {group: names.keys() & datasets for group, names in groups.items() if names.keys() & datasets}
    columns["all"], theirs, cells = datasets, scores(rival), []
    for line in lines:
        own = scores(line)
        gaps = [own[name] - theirs[name] for name in own.keys() & theirs.keys()]
        counts = (sum(gap > TIE for gap in gaps), sum(gap < -TIE for gap in gaps), sum(gap < -FAR for gap in gaps))
        # A mean over fewer datasets would not compare with the others'.
        means = [
            f"{fmean(map(own.__getitem__, names)):.1f}" if names <= own.keys() else "–" for names in columns.values()
        ]
        cells.append([name_cell(line[0]), *map(Cell, [line[0].input, *means, *map(str, counts)])])
    header = [f"{group} ({len(names)})" for group, names in columns.items()]
    title = f"{metric.upper()} (%) on the suite, and the datasets won or lost by over a point against {rival[0].name}"
    return Table(title, ["model", "input", *header, "wins", "losses", f"by over {FAR:.0f}"], cells, text_columns=2)
