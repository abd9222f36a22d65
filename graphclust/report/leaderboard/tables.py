"""The leaderboard's tables as text cells, which the terminal, Markdown, LaTeX and HTML all show."""

import math
from dataclasses import dataclass

from graphclust.experiments.scores import LABEL_FREE, WITH_LABELS
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.published import Figure
from graphclust.report.leaderboard.rows import SIGNIFICANCE, Row, goodness

MISSING = "–"
RANK = "average rank"
SIGNIFICANT, LABEL_SELECTED, SEMI_SUPERVISED = "*", "†", "‡"
MEANINGS = {
    SIGNIFICANT: f"A best score has this mark only if its lead is significant (Welch, p < {SIGNIFICANCE}).",
    LABEL_SELECTED: "Label-selected: labels chose the settings or the epoch. Not ranked.",
    SEMI_SUPERVISED: "Semi-supervised, and scored on the items whose labels it was not given. Not ranked.",
}


@dataclass(frozen=True)
class Cell:
    text: str
    marks: str = ""
    bold: bool = False
    value: float | None = None  # what it sorts by


@dataclass(frozen=True)
class Table:
    title: str
    header: list[str]
    lines: list[list[Cell]]
    text_columns: int = 1  # these come first

    @property
    def notes(self) -> list[str]:
        used = "".join([*self.header, *(cell.marks for line in self.lines for cell in line)])
        # In a ranked table the lack of this mark says something too.
        used += SIGNIFICANT * (RANK in self.header and len(self.lines) > 1)
        return [f"{mark} {meaning}" for mark, meaning in MEANINGS.items() if mark in used]


def summary_tables(rows: list[Row]) -> list[Table]:
    """The short view: ACC, and modularity for the datasets that have no labels."""
    labelled = {row.dataset for row in rows if "acc" in row.measures}
    unlabelled = {row.dataset for row in rows if row.runs} - labelled
    parts = {
        "acc": [row for row in rows if row.dataset not in unlabelled],
        "modularity": [row for row in rows if row.dataset in unlabelled],
    }
    return [metric_table(part, metric) for metric, part in parts.items() if part]


def paper_tables(rows: list[Row], figures: list[Figure]) -> list[Table]:
    metrics = [name for name in WITH_LABELS + LABEL_FREE if any(name in row.measures for row in rows)]
    published = published_tables(rows, figures)
    return [*(metric_table(rows, name) for name in metrics or ["acc"]), *published, run_table(rows, COSTS)]


def metric_table(rows: list[Row], metric: str) -> Table:
    """A line for each configuration and a column for each dataset, with the best on each input in bold."""
    datasets = sorted({row.dataset for row in rows})
    cells = {}
    for column in grouped(rows, lambda row: (row.dataset, row.input)):
        rivals = [row for row in column if row.competes and metric in row.measures]
        top = max((goodness(row, metric) for row in rivals), default=math.inf)
        for row in column:
            leads = row.competes and math.isclose(goodness(row, metric), top)
            marks = SIGNIFICANT * (metric == "acc" and bool(row.significant))
            cell = measure_cell(row, metric)
            failures = f" ({row.failed} failed)" if row.runs and row.failed else ""
            cells[row.line, row.dataset] = Cell(cell.text + failures, marks, leads, cell.value)

    ranked = {(row.input, row.dataset) for row in rows if row.rank and metric == "acc"}
    # Each line's most telling row: one that is ranked, if it has any.
    heads = [max(line, key=lambda row: row.ranked_datasets) for line in grouped(rows, lambda row: row.line)]
    heads.sort(key=lambda row: (row.line[:3], -row.ranked_datasets, row.average_rank or 0, row.name))
    lines = [
        [name_cell(head), Cell(head.input), *(cells.get((head.line, dataset), Cell(MISSING)) for dataset in datasets)]
        + [_rank_cell(head, sum(track == head.input for track, _ in ranked))] * bool(ranked)
        for head in heads
    ]
    title = f"{metric.upper()} (%)" if metric in WITH_LABELS else metric.capitalize()
    header = ["model", "input", *datasets] + [RANK] * bool(ranked)
    return Table(f"{title}, mean ± standard deviation over seeds", header, lines, text_columns=2)


def name_cell(row: Row) -> Cell:
    return Cell(row.name, LABEL_SELECTED * row.label_selected + SEMI_SUPERVISED * row.semi_supervised)


def measure_cell(row: Row, name: str, with_std: bool = True) -> Cell:
    if name not in row.measures:
        return Cell(MISSING if row.runs else "failed")
    spread = row.measures[name]
    formats = dict.fromkeys(LABEL_FREE, (1, ".3f")) | {
        "fit_seconds": (1, ".2f"),
        "peak_memory_mb": (1, ".0f"),
    }
    scale, style = formats.get(name, (100, ".1f"))
    text = format(scale * spread.mean, "+" * name.startswith("lift") + style)
    if with_std and spread.std is not None:
        text += f" ± {scale * spread.std:{style}}"
    return Cell(text, value=scale * spread.mean)


def _rank_cell(row: Row, datasets: int) -> Cell:
    if row.average_rank is None:
        return Cell(MISSING)
    partly = f" (on {row.ranked_datasets} of {datasets})" if row.ranked_datasets < datasets else ""
    return Cell(f"{row.average_rank:.1f}{partly}", value=row.average_rank)


COSTS = {
    "lift_acc": "ACC lift",
    "oracle_acc": f"best-epoch ACC{LABEL_SELECTED}",
    "error": "error",
    "fit_seconds": "seconds",
    "peak_memory_mb": "MB",
}
EVERYTHING = {name: name.upper() for name in WITH_LABELS} | {name: name for name in LABEL_FREE} | COSTS


def run_table(rows: list[Row], columns: dict[str, str]) -> Table:
    """A line for each row, with those of `columns` that any row has."""
    columns = {name: title for name, title in columns.items() if any(name in row.measures for row in rows)}
    lines = [
        [
            name_cell(row),
            Cell(row.input),
            Cell(row.dataset),
            Cell(f"{row.runs}{f' ({row.failed} failed)' if row.failed else ''}", value=row.runs),
            *(measure_cell(row, name, with_std=name in WITH_LABELS) for name in columns),
        ]
        for row in rows
    ]
    title = "Runs and means. The lift is over k-means on the network's own input"
    return Table(title, ["model", "input", "dataset", "runs", *columns.values()], lines, text_columns=3)


def published_tables(rows: list[Row], figures: list[Figure]) -> list[Table]:
    """Published, best-epoch and final scores side by side, and where the published ones come from."""
    if not figures:
        return []
    sources = list(dict.fromkeys((figure.source, figure.protocol) for figure in figures))
    lines = []
    for figure in figures:
        scores = " / ".join(MISSING if x is None else f"{100 * x:.1f}" for x in (figure.acc, figure.nmi))
        theirs = Cell(f"{scores} [{sources.index((figure.source, figure.protocol)) + 1}]")
        ours = [_beside(theirs, row, figure.verdict(row)) for row in rows if figure.describes(row)]
        names = (Cell(figure.model), Cell(MISSING), Cell(figure.dataset))
        lines += ours or [[*names, theirs, Cell(MISSING), Cell(MISSING), Cell("0"), Cell("not run")]]
    for row in rows:
        if "oracle_acc" in row.measures and not any(figure.describes(row) for figure in figures):
            lines.append(_beside(Cell(MISSING), row, ""))
    lines.sort(key=lambda line: (line[0].text, line[2].text))
    header = [
        "model",
        "input",
        "dataset",
        "published",
        f"our best epoch{LABEL_SELECTED}",
        "our final",
        "runs",
        "verdict",
    ]
    listed = [[Cell(f"[{number}]"), *map(Cell, source)] for number, source in enumerate(sources, 1)]
    return [
        Table("Published figures beside ours, ACC / NMI (%)", header, lines, text_columns=3),
        Table("Sources of the published figures", ["", "source", "protocol"], listed, text_columns=3),
    ]


def _beside(published: Cell, row: Row, verdict: str) -> list[Cell]:
    ours = [_pair(row, "oracle_"), _pair(row, ""), Cell(str(row.runs)), Cell(verdict or MISSING)]
    return [name_cell(row), Cell(row.input), Cell(row.dataset), published, *ours]


def _pair(row: Row, prefix: str) -> Cell:
    acc, nmi = (measure_cell(row, prefix + name, with_std=False) for name in ("acc", "nmi"))
    return acc if acc.value is None else Cell(f"{acc.text} / {nmi.text}", value=acc.value)
