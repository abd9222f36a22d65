"""Writes the leaderboard's files."""

import csv
import io
from pathlib import Path
from typing import Any

from jinja2 import Environment, FileSystemLoader

from graphclust.atomic import write_whole
from graphclust.experiments.scores import LABEL_FREE, WITH_LABELS
from graphclust.report.leaderboard import tables
from graphclust.report.leaderboard.latex import to_latex
from graphclust.report.leaderboard.markdown import to_markdown
from graphclust.report.leaderboard.naming import parameter_columns
from graphclust.report.leaderboard.published import Figure
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.suite import by_group, overview

MOST_COLUMNS = 8  # with more datasets, the page begins with means

_FACTS = ("model", "input", "config", "dataset", "runs", "failed", "label_selected", "semi_supervised")
_STANDING = ("rank", "average_rank", "ranked_datasets", "p_value", "significant", "best_of", "failure")
_MEASURES = (
    *WITH_LABELS,
    *LABEL_FREE,
    *(f"{stage}_{name}" for stage in ("start", "lift") for name in ("acc", "nmi")),
    *(f"oracle_{name}" for name in WITH_LABELS),
    "error",
    "fit_seconds",
    "peak_memory_mb",
)
_PUBLISHED = ("acc", "nmi", "source", "protocol")


def export(rows: list[Row], figures: list[Figure], folder: Path) -> list[Path]:
    for_papers = tables.paper_tables(rows, figures)
    texts = {
        "csv": to_csv(rows, figures),
        "md": f"# Leaderboard\n\n{to_markdown(for_papers)}",
        "tex": to_latex(for_papers),
        "html": to_html(rows, figures),
    }
    files = {folder / f"leaderboard.{suffix}": text for suffix, text in texts.items()}
    for file, text in files.items():
        write_whole(file, text)
    return list(files)


def to_csv(rows: list[Row], figures: list[Figure]) -> str:
    """Scores are fractions here, as in `result.json`."""
    lines = []
    for row in rows:
        figure = next((figure for figure in figures if figure.describes(row)), None)
        line = {name: getattr(row, name) for name in _FACTS}
        for name in _MEASURES:
            line |= {f"{name}_{part}": getattr(row.measures.get(name), part, None) for part in ("mean", "std")}
        line |= {name: getattr(row, name) for name in _STANDING}
        line |= {f"published_{name}": getattr(figure, name, None) for name in _PUBLISHED}
        lines.append(line | {"verdict": figure and figure.verdict(row)})
    varied = parameter_columns([row.counted[-1].varied for row in rows], lines[0])
    lines = [line | columns for line, columns in zip(lines, varied, strict=True)]
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(
        [map(_field, lines[0]), *(map(_field, line.values()) for line in lines)]
    )
    return text.getvalue()


def _field(value: Any) -> Any:
    if isinstance(value, float):
        return f"{value:.10g}"
    if isinstance(value, str):
        value = " ".join(value.split())
        # A spreadsheet would run these as formulas.
        return f"'{value}" if value.startswith(("=", "+", "-", "@")) else value
    return value


def to_html(rows: list[Row], figures: list[Figure]) -> str:
    environment = Environment(loader=FileSystemLoader(Path(__file__).parent), autoescape=True, trim_blocks=True)
    metric = "acc" if any("acc" in row.measures for row in rows) else "modularity"
    points = [
        {
            "name": tables.name_cell(row).text + tables.name_cell(row).marks,
            "model": row.model,
            "dataset": row.dataset,
            "competes": row.competes,
            "seconds": row.measures["fit_seconds"].mean,
            "score": tables.measure_cell(row, metric).value,
        }
        for row in rows
        if metric in row.measures
    ]
    datasets = sorted({row.dataset for row in rows})
    many = len(datasets) > MOST_COLUMNS and bool(points)
    return environment.get_template("leaderboard.html.jinja").render(
        summaries=[overview(rows, metric)] if many else tables.summary_tables(rows),
        groups={group: tables.summary_tables(own) for group, own in by_group(rows).items()} if many else {},
        details=[
            tables.run_table(rows, tables.EVERYTHING),
            *tables.published_tables(rows, figures),
        ],
        datasets=datasets,
        failures=[row for row in rows if row.failed],
        points=points,
        axis="ACC (%)" if metric == "acc" else metric,
    )
