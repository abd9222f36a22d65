"""Runs the two leaderboard experiments, which resume, and publishes their results.

    python benchmarks/leaderboard.py [OVERRIDE ...]

It writes benchmarks/leaderboard.csv, docs/leaderboard.png and the last section of docs/leaderboard.md.
Only these sweeps' runs count, so results of older code in the same folder are never published.
"""

import sys
from pathlib import Path
from statistics import fmean, geometric_mean

from hydra.types import RunMode
from matplotlib.figure import Figure

from graphclust.cli.config import Composer, parse_flags
from graphclust.cli.sweep import sweep
from graphclust.report.leaderboard.export import to_csv
from graphclust.report.leaderboard.markdown import to_markdown
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.published import figures_for
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.suite import suite_tables
from graphclust.report.leaderboard.tables import metric_table, published_tables

ROOT = Path(__file__).resolve().parents[1]
SHOWN = ("cora", "citeseer", "acm", "dblp", "amazon-photo", "usps", "cora-coauthorship", "acm-interactions")
GENERATED = "<!-- `make leaderboard` writes everything below this line. -->"


def run_experiment(name, arguments):
    flags = parse_flags([f"experiment={name}", *arguments])
    composer = Composer("config", flags)
    config = composer.compose(composer.spelled_out(flags.overrides), RunMode.MULTIRUN)
    return [outcome.record for outcome in sweep(composer, config)]


def plot(rows, file):
    """Each model's ACC and time on every dataset, and their means. Only models that ran on all are shown."""
    count = len({row.dataset for row in rows})
    lines = grouped((row for row in rows if row.rank), lambda row: row.name)
    lines = [line for line in lines if len(line) == count]
    lines.sort(key=lambda line: (line[0].input != "raw", fmean(row.measures["acc"].mean for row in line)))
    figure = Figure(figsize=(9, 1.2 + 0.22 * len(lines)), layout="constrained")
    accuracy, time = figure.subplots(1, 2, sharey=True, width_ratios=(3, 2))
    panels = ((accuracy, "acc", 100, fmean, "{:.1f}"), (time, "fit_seconds", 1, geometric_mean, "{:.2g}"))
    for axes, measure, scale, average, style in panels:
        for place, line in enumerate(lines):
            values = [scale * row.measures[measure].mean for row in line]
            axes.plot(values, [place] * count, "|", color="0.6")
            axes.plot(average(values), place, "o", color="#0072b2")
            beside = axes.get_yaxis_transform()
            axes.text(1.01, place, style.format(average(values)), va="center", color="#0072b2", transform=beside)
        axes.grid(axis="y", color="0.92")
        axes.spines[["top", "right", "left"]].set_visible(False)
        axes.tick_params(left=False)
    accuracy.set_yticks(range(len(lines)), [f"{line[0].name} ({line[0].input})" for line in lines])
    accuracy.set_xlabel(f"ACC (%) on each of {count} datasets, and the mean")
    time.set(xscale="log", xlabel="seconds to fit, and the geometric mean")
    figure.savefig(file, dpi=130)


def machines(records):
    kinds = {tuple(record["hardware"].items()) for record in records if "hardware" in record}
    described = "{system}, {instructions}, device {device}, {threads} of {cores} threads"
    return "; ".join(sorted({described.format(**dict(kind)) for kind in kinds}))


def publish(defaults, papers, root):
    # The papers' presets cover different datasets, so ranks among them would mean little.
    rows, paper_rows = build_rows(defaults), build_rows(papers)
    for row in paper_rows:
        row.rank = row.average_rank = row.p_value = row.best_of = None
        row.ranked_datasets = 0
    figures = figures_for(paper_rows, True, run_or_not=True)
    (root / "benchmarks/leaderboard.csv").write_text(to_csv(rows + paper_rows, figures), encoding="utf-8")
    plot(rows, root / "docs/leaderboard.png")
    shown = metric_table(build_rows(record for record in defaults if record["dataset"] in SHOWN), "acc")
    tables = [*suite_tables(rows, "diffusion")[:2], shown, *published_tables(paper_rows, figures)]
    page = root / "docs/leaderboard.md"
    sections = [
        page.read_text(encoding="utf-8").partition(GENERATED)[0] + GENERATED,
        "![ACC and time of each model](leaderboard.png)",
        f"Measured on {machines(defaults + papers)}.",
        to_markdown(tables),
    ]
    page.write_text("\n\n".join(sections), encoding="utf-8")


if __name__ == "__main__":
    defaults, papers = (run_experiment(name, sys.argv[1:]) for name in ("leaderboard", "leaderboard_paper"))
    publish(defaults, papers, ROOT)
    if failed := sum(record["status"] != "ok" for record in defaults + papers):
        sys.exit(f"{failed} runs failed, and are published as failed.")
