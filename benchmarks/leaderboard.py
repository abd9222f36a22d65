"""Runs the two leaderboard experiments, which resume, and publishes their results.

    python benchmarks/leaderboard.py [OVERRIDE ...]

It writes benchmarks/leaderboard.csv, two pictures, and the generated parts of the README, docs/results.md and
docs/accuracy.md.
Only these sweeps' runs count, so results of older code in the same folder are never published.
"""

import sys
from pathlib import Path
from statistics import fmean, geometric_mean, median
from tempfile import TemporaryDirectory

from hydra.types import RunMode
from matplotlib.figure import Figure

from graphclust import benchmark, paper
from graphclust.cli.config import Composer, parse_flags
from graphclust.cli.sweep import sweep
from graphclust.report.leaderboard.export import to_csv
from graphclust.report.leaderboard.markdown import to_markdown
from graphclust.report.leaderboard.naming import grouped
from graphclust.report.leaderboard.published import figures_for
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.suite import FAR, suite_tables
from graphclust.report.leaderboard.tables import metric_table, published_tables

ROOT = Path(__file__).resolve().parents[1]
SHOWN = ("cora", "citeseer", "acm", "dblp", "amazon-photo", "usps", "cora-coauthorship", "acm-interactions")
NETWORKS = ("agcn", "gcc_lda", "hypergcn", "ciah")
BEGIN, END = "<!-- generated -->", "<!-- end -->"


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
    described = "{system}, {instructions}, device {device}, {cores} cores, with threads={threads} for each job"
    return "; ".join(sorted({described.format(**dict(kind)) for kind in kinds}))


def markdown(header, lines):
    rule = ["---"] + ["--:"] * (len(header) - 1)
    return "\n".join(f"| {' | '.join(cells)} |" for cells in (header, rule, *lines))


def means(rows, model, measure="acc", scale=100):
    """A model's mean over its seeds, on each dataset."""
    return {row.dataset: scale * row.measures[measure].mean for row in rows if row.name == model and row.runs}


def headline(rows):
    lines = []
    for model in ("auto", *NETWORKS, "diffusion", "kmeans"):
        scores, seconds = means(rows, model), geometric_mean(means(rows, model, "fit_seconds", 1).values())
        cells = [*map(scores.get, SHOWN[:3]), fmean(scores.values()), seconds]
        lines.append([f"`{model}`", *(f"{value:.1f}" for value in cells)])
    return markdown(["model", "Cora", "Citeseer", "ACM", f"mean of {len(scores)} datasets", "typical seconds"], lines)


def gains(rows):
    plain, lines = means(rows, "diffusion"), []
    for model in NETWORKS:
        start, final = means(rows, model, "start_acc"), means(rows, model)
        gaps = {name: final[name] - plain[name] for name in final}
        cells = [fmean(start.values()), fmean(final.values()), fmean(gaps.values()), median(gaps.values())]
        far = ", ".join(sorted(name for name, gap in gaps.items() if gap < -FAR)) or "none"
        lines.append([f"`{model}`", *(f"{value:.1f}" for value in cells), far])
    header = [
        "model",
        "start",
        "final",
        "mean gain over `diffusion`",
        "median gain",
        "datasets lost by over five points",
    ]
    return markdown(header, lines)


def rewrite(page, *parts):
    before, _, rest = page.read_text(encoding="utf-8").partition(BEGIN)
    page.write_text("\n\n".join([before + BEGIN, *parts, END + rest.partition(END)[2]]), encoding="utf-8")


def draw_cora(file):
    with TemporaryDirectory() as folder:
        runs = benchmark(["kmeans", "diffusion", "agcn"], ["cora"], results=folder, save=True, verbose=False)
        names = {"kmeans": "raw features", "diffusion": "smoothed over the graph", "agcn": "AGCN", "cora": "Cora"}
        paper.embeddings(runs, names=names).savefig(file, dpi=130)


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
    picture, machine = "![ACC and time of each model](leaderboard.png)", f"Measured on {machines(defaults + papers)}."
    rewrite(root / "docs/results.md", picture, machine, to_markdown(tables).replace("### ", "## ").rstrip())
    rewrite(root / "docs/accuracy.md", gains(rows))
    rewrite(root / "README.md", headline(rows))


if __name__ == "__main__":
    defaults, papers = (run_experiment(name, sys.argv[1:]) for name in ("leaderboard", "leaderboard_paper"))
    publish(defaults, papers, ROOT)
    draw_cora(ROOT / "docs/cora.png")
    if failed := sum(record["status"] != "ok" for record in defaults + papers):
        sys.exit(f"{failed} runs failed, and are published as failed.")
