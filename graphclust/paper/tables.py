"""The field's usual LaTeX table: a line for each method, and the metrics under each dataset."""

import os
from pathlib import Path

from graphclust.atomic import write_whole
from graphclust.docstrings import sharing
from graphclust.experiments.scores import DIRECTION, LABEL_FREE, WITH_LABELS
from graphclust.paper.bibliography import bibliography, keys_of, references_of
from graphclust.paper.selection import (
    OPTIONS_DOC,
    Chosen,
    Names,
    NothingToShow,
    Runs,
    Selection,
    checked_metric,
    damage_of,
    is_tuned,
    scale_of,
)
from graphclust.report.leaderboard.latex import escape
from graphclust.report.leaderboard.naming import grouped, spell
from graphclust.report.leaderboard.rows import Row
from graphclust.report.leaderboard.tables import MEANINGS, name_cell

ACROSS, DOWN = 12, 56  # numbers across a page, and lines down it
TRACKS = {"raw": "Raw input", "reduced": "Reduced input", "diffused": "Diffused input"}
_HEADINGS = {"modularity": "Mod.", "conductance": "Cond.", "silhouette": "Silh."}


@sharing(OPTIONS_DOC)
def table(
    runs: Runs,
    output: str | os.PathLike[str] | None = None,
    *,
    metrics: Chosen = None,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
    std: bool = True,
    cite: bool = True,
) -> str:
    """Makes the main table as LaTeX, with a line for each method and the scores under each dataset.

    The best score on each input is bold, and the second is underlined.

    Parameters
    ----------
    cite : bool
        Whether to cite each method's paper after its name. The references are written beside `output`, as a .bib file.

    Returns
    -------
    str
        The LaTeX.

    Examples
    --------
    >>> paper.table("results", "paper/table.tex", metrics=["acc"]).count("toprule")
    1
    """
    chosen = Selection.of(runs, models, datasets, names)
    lines = chosen.lines(chosen.rows())
    titles = [chosen.title(line[0]) for line in lines]
    latex = _latex(chosen, lines, titles, metrics, std, cite, "Clustering results", "results")
    if output is not None:
        file = Path(output).expanduser().with_suffix(".tex")
        write_whole(file, latex)
        write_whole(file.with_suffix(".bib"), bibliography([row for line in lines for row in line]))
    return latex


@sharing(OPTIONS_DOC)
def ablation(
    runs: Runs,
    output: str | os.PathLike[str] | None = None,
    *,
    metrics: Chosen = None,
    models: Chosen = None,
    datasets: Chosen = None,
    names: Names = None,
    std: bool = True,
) -> str:
    """Makes a LaTeX table with a line for each configuration of a model, named by what it changes.

    Returns
    -------
    str
        The LaTeX.

    Examples
    --------
    >>> latex = paper.ablation("results", "paper/ablation.tex", names={"epochs=0": "untrained"})
    """
    chosen = Selection.of(runs, models, datasets, names)
    rows = chosen.rows(True, lambda record: not damage_of(record) and not is_tuned(record))
    varied = [own for own in grouped(rows, lambda row: row.model) if len({row.line for row in own}) > 1]
    if not varied:
        raise NothingToShow(
            "No model ran in two configurations. Sweep over a parameter, such as model.consensus=true,false."
        )
    lines, titles = [], []
    for own in varied:
        for line in sorted(grouped(own, lambda row: row.line), key=lambda line: not line[0].is_preset):
            changed = spell(line[0].counted[0].record.get("changed", {}))
            under = changed and any(row.is_preset for row in own)
            title = chosen.shown(changed) + name_cell(line[0]).marks if under else chosen.title(line[0])
            lines.append(line)
            titles.append(
                chosen.shown(line[0].model) + name_cell(line[0]).marks
                if line[0].is_preset
                else "\t" * bool(under) + title
            )
    latex = _latex(chosen, lines, titles, metrics, std, False, "Ablation", "ablation")
    if output is not None:
        write_whole(Path(output).expanduser().with_suffix(".tex"), latex)
    return latex


def _latex(
    chosen: Selection,
    lines: list[list[Row]],
    titles: list[str],
    metrics: Chosen,
    std: bool,
    cite: bool,
    subject: str,
    label: str,
) -> str:
    """Datasets that do not fit across the page go into further blocks, and blocks into further floats."""
    rows = [row for line in lines for row in line]
    usual = WITH_LABELS if any("acc" in row.measures for row in rows) else LABEL_FREE
    metrics = list(map(checked_metric, [metrics] if isinstance(metrics, str) else metrics or usual))
    heads = [r"\quad " * title.startswith("\t") + escape(title) for title in titles]
    if cite:
        keys = (keys_of(references_of(line[0].counted[0].record)) for line in lines)
        heads = [head + rf"~\cite{{{key}}}" * bool(key) for head, key in zip(heads, keys, strict=True)]
    if not (having := [row for row in rows if row.failed or row.measures.keys() & set(metrics)]):
        raise NothingToShow(f"No run has {' or '.join(metrics)}. Without labels, try metrics=[modularity].")
    columns, across = chosen.columns(having), max(1, (ACROSS if std else ACROSS + 4) // len(metrics))
    across = -(-len(columns) // -(-len(columns) // across))  # blocks of like width
    blocks = [
        _block(chosen, lines, heads, columns[at : at + across], metrics, std, across)
        for at in range(0, len(columns), across)
    ]

    counts = sorted({row.runs for row in rows if row.runs})
    runs = f"{counts[0]}{f' to {counts[-1]}' * (len(counts) > 1)} run{'s' * (counts[-1] > 1)}"
    spread = " and standard deviation" * (std and counts[-1] > 1)
    within = " on each input" * (len({row.input for row in rows}) > 1)
    marks = "".join(name_cell(row).marks for row in rows)
    caption = [
        f"{subject}{' (%)' * set(metrics).issubset(WITH_LABELS)}: the mean{spread} over {runs}.",
        f"The best{within} is bold, and the second is underlined.",
        *(f"{mark} {meaning}" for mark, meaning in MEANINGS.items() if mark in marks),
        *["* Some runs failed, and the mean is of the others."] * any(row.runs and row.failed for row in rows),
    ]
    environment, down = "table*" if across * len(metrics) > 4 else "table", max(1, DOWN // (len(lines) + 5))
    parts = ["% Needs \\usepackage{booktabs,graphicx}."]
    for number, at in enumerate(range(0, len(blocks), down)):
        parts += [rf"\begin{{{environment}}}[tp]", r"\centering\small\setlength{\tabcolsep}{3pt}"]
        parts += [
            rf"\caption{{{escape(' '.join(caption))}}}\label{{tab:{label}{f'-{number + 1}' * bool(number)}}}",
            r"\medskip",
        ]
        # The box shrinks a table that is too wide, and leaves any other at its size.
        parts += [r"\resizebox{\ifdim\width>\linewidth\linewidth\else\width\fi}{!}{%"]
        parts += [
            rf"\begin{{tabular}}{{l{'c' * across * len(metrics)}}}",
            r"\toprule",
            "\n\\midrule\n".join(blocks[at : at + down]),
        ]
        parts += [r"\bottomrule", r"\end{tabular}}", rf"\end{{{environment}}}", *[r"\clearpage"] * (number % 12 == 11)]
    return "\n".join(parts) + "\n"


def _block(
    chosen: Selection,
    lines: list[list[Row]],
    heads: list[str],
    datasets: list[str],
    metrics: list[str],
    std: bool,
    across: int,
) -> str:
    width = len(metrics)
    top = [rf"\multicolumn{{{width}}}{{c}}{{{escape(chosen.shown(dataset))}}}" for dataset in datasets]
    rules = "".join(rf"\cmidrule(lr){{{2 + at * width}-{1 + (at + 1) * width}}}" for at in range(len(datasets)))
    headings = [escape(chosen.names.get(metric) or _HEADINGS.get(metric) or metric.upper()) for metric in metrics]
    parts = [_line(["", *top]) + rules, _line(["Method", *headings * len(datasets)])]
    tracks = grouped(range(len(lines)), lambda at: lines[at][0].input)
    for track in tracks:
        parts.append(r"\midrule")
        if len(tracks) > 1:
            parts.append(
                rf"\multicolumn{{{1 + across * width}}}{{l}}{{\emph{{{TRACKS[lines[track[0]][0].input]}}}}} \\"
            )
        found = {
            dataset: [next((row for row in lines[at] if row.dataset == dataset), None) for at in track]
            for dataset in datasets
        }
        cells = [_column(found[dataset], metric, std) for dataset in datasets for metric in metrics]
        parts += [_line([heads[at], *own]) for at, own in zip(track, zip(*cells, strict=True), strict=True)]
    return "\n".join(parts)


def _line(cells: list[str]) -> str:
    return " & ".join(cells) + r" \\"


def _column(rows: list[Row | None], metric: str, std: bool) -> list[str]:
    """Scores that print alike share their mark."""
    scale, digits = scale_of(metric), 1 if metric in WITH_LABELS else 3
    spreads = [row.measures.get(metric) if row else None for row in rows]
    means = [round(scale * spread.mean, digits) if spread else None for spread in spreads]
    rivals = [mean for row, mean in zip(rows, means, strict=True) if row and row.competes and mean is not None]
    best = sorted(set(rivals), reverse=DIRECTION[metric] > 0)[: min(2, len(rivals) - 1)]
    cells = []
    for row, spread, mean in zip(rows, spreads, means, strict=True):
        if row is None or spread is None:
            cells.append("failed" if row and not row.runs else "--")
            continue
        cell = f"{mean:.{digits}f}".replace("-", "$-$")
        if row.competes and mean in best:
            cell = rf"\{('textbf', 'underline')[best.index(mean)]}{{{cell}}}"
        cell += "$^*$" * bool(row.failed)
        cells.append(
            cell + (rf"{{\tiny$\pm${scale * spread.std:.{digits}f}}}" if std and spread.std is not None else "")
        )
    return cells
