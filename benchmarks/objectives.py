"""Which label-free score tracks NMI best, among random draws from models' search spaces. It resumes.

python benchmarks/objectives.py [OVERRIDE ...]
"""

import sys
from dataclasses import replace
from statistics import fmean

import numpy as np
import optuna
from scipy.stats import spearmanr

from graphclust.cli.config import Composer, parse_flags
from graphclust.cli.jobs import to_job
from graphclust.experiments.plan import DatasetCache, build_model
from graphclust.experiments.runner import run
from graphclust.experiments.scores import DIRECTION, LABEL_FREE
from graphclust.experiments.tuning import suggest

KINDS = {
    "graphs": ("cora", "citeseer", "acm", "dblp", "amazon-photo", "blogcatalog"),
    "misleading graphs": ("texas", "wisconsin", "bat", "uat"),
    "vectors": ("digits",),
    "hypergraphs": ("cora-coauthorship", "citeseer-cocitation", "ntu2012"),
    "interactions": ("acm-interactions", "imdb-interactions"),
}
EVERY = [dataset for datasets in KINDS.values() for dataset in datasets]
STUDIES = {
    "diffusion": (20, EVERY),
    "agcn": (10, ["cora", "citeseer", "acm", "dblp", "wisconsin", "digits", "cora-coauthorship"]),
}


def draws(job, count):
    """The scores of the untuned model, and then of random settings."""
    study, datasets = optuna.create_study(sampler=optuna.samplers.RandomSampler(0)), DatasetCache()
    space, scores = build_model(job).search_space, []
    for number in range(count):
        trial = study.ask()
        parameters = {name: suggest(trial, name, values) for name, values in space.items() if number}
        fixed = {"trust": "both"} if job.model == "diffusion" else {}  # to see what the scores make of misleading links
        scores.append(run(replace(job, parameters=fixed | parameters), datasets).record["metrics"])
    return scores


def judge(scores):
    """For each way to pick a draw, its rank correlation with NMI, and the NMI of its pick."""
    nmi = np.array([score["nmi"] for score in scores])
    verdicts = {"untuned": (np.nan, nmi[0]), "a random draw": (np.nan, nmi[1:].mean())}
    for name in (*LABEL_FREE, "nmi"):
        values = [DIRECTION[name] * score[name] if name in score else -np.inf for score in scores]
        verdicts[name] = spearmanr(values, nmi).statistic, nmi[np.argmax(values)]
    return verdicts


def cell(verdicts):
    correlation, nmi = map(fmean, zip(*verdicts, strict=True))
    return f"{100 * nmi:.1f}" + ("" if np.isnan(correlation) else f" ({correlation:.2f})")


def main(arguments):
    optuna.logging.set_verbosity(optuna.logging.WARNING)
    composer, lines = Composer("config", parse_flags([])), {}
    for model, (count, datasets) in STUDIES.items():
        for dataset in datasets:
            config = composer.compose(
                [f"model={model}", f"dataset={dataset}", "results=results/.objectives", *arguments]
            )
            verdicts = judge(draws(to_job(config), count))
            kind = next(kind for kind, members in KINDS.items() if dataset in members)
            for line in (f"`{model}`, {kind}" if datasets is EVERY else f"`{model}`", "all"):
                lines.setdefault(line, []).append(verdicts)
    lines["all"] = lines.pop("all")
    print("NMI (%) of the pick, and in brackets Spearman's correlation with NMI, as means over datasets\n")
    print("| |", " | ".join(verdicts).replace("nmi", "NMI itself"), "|\n|---|" + "--:|" * len(verdicts))
    for line, studies in lines.items():
        cells = (cell([study[name] for study in studies]) for name in verdicts)
        print(f"| {line} ({len(studies)}) |", " | ".join(cells), "|")


if __name__ == "__main__":
    main(sys.argv[1:])
