"""Means over the suite's groups of datasets, and wins and losses against one model."""

from statistics import fmean, geometric_mean

from graphclust.datasets import CATALOGUE
from graphclust.errors import unknown
from graphclust.experiments.scores import WITH_LABELS
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.tables import MISSING, Cell, Table, measure_cell, name_cell

TIE, FAR = 1.0, 5.0  # points


def suite_tables(rows: list[Row], against: str) -> list[Table]:
    """`against` is the name of a line of the leaderboard. Only the suite's datasets count."""
    rows = [row for row in rows if "acc" in row.measures and row.dataset in CATALOGUE and CATALOGUE[row.dataset].group]
    lines = sorted(grouped(rows, lambda row: row.line), key=_standing)
    rival = next((line for line in lines if line[0].name == against), None)
    if rival is None:
        raise unknown("model with runs on the suite", against, {row.name for row in rows})
    return [_table(lines, rival, metric) for metric in ("acc", "nmi", "ari")]


def _standing(line: list[Row], metric: str = "acc") -> tuple[object, ...]:
    """Within a track, the lines that cover the most datasets come first, and the best of them at the top."""
    return *line[0].line[:3], -len(line), -fmean(row.measures[metric].mean for row in line)


def _table(lines: list[list[Row]], rival: list[Row], metric: str) -> Table:
    def scores(line: list[Row]) -> dict[str, float]:
        return {row.dataset: 100 * row.measures[metric].mean for row in line}

    columns, theirs, cells = _columns([row for line in lines for row in line]), scores(rival), []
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
    return Table(title, ["model", "input", *header, "wins", "losses", f"losses over {FAR:.0f}"], cells, text_columns=2)


def by_group(rows: list[Row]) -> dict[str, list[Row]]:
    """The rows under the catalogue's groups, in its order, and then all others."""
    groups: dict[str, list[Row]] = {entry.group: [] for entry in CATALOGUE.values() if entry.group} | {"other": []}
    for row in rows:
        groups[(row.dataset in CATALOGUE and CATALOGUE[row.dataset].group) or "other"].append(row)
    return {group: own for group, own in groups.items() if own}


def _columns(rows: list[Row]) -> dict[str, set[str]]:
    return {group: {row.dataset for row in own} for group, own in (by_group(rows) | {"all": rows}).items()}


def overview(rows: list[Row], metric: str) -> Table:
    """A line for each configuration, with its means by group. A mean over fewer datasets would not compare."""
    rows = [row for row in rows if metric in row.measures]
    columns, lines = _columns(rows), []
    for line in sorted(grouped(rows, lambda row: row.line), key=lambda line: _standing(line, metric)):
        own = {row.dataset: measure_cell(row, metric).value or 0 for row in line}
        means = [fmean(map(own.__getitem__, names)) if names <= own.keys() else None for names in columns.values()]
        seconds = geometric_mean(max(row.measures["fit_seconds"].mean, 1e-4) for row in line)
        numbers = [(mean, ".1f" if metric in WITH_LABELS else ".3f") for mean in means]
        numbers += [(len(line), "d"), (line[0].average_rank, ".1f"), (seconds, ".2f")]
        cells = [Cell(MISSING if value is None else format(value, style), value=value) for value, style in numbers]
        lines.append([name_cell(line[0]), Cell(line[0].input), *cells])
    header = [f"{group} ({len(names)})" for group, names in columns.items()]
    title = f"Mean {metric.upper() + ' (%)' if metric in WITH_LABELS else metric} by group of datasets"
    return Table(title, ["model", "input", *header, "datasets", "mean rank", "seconds"], lines, text_columns=2)
