import json
import os
import re
import shutil
import subprocess
import sys
from itertools import combinations, product
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from graphclust import create_model, list_models, load_results, paper
from graphclust.datasets import CATALOGUE
from graphclust.errors import InputError
from graphclust.paper import bibliography
from graphclust.paper.scatter import frontier
from graphclust.paper.style import COLUMN
from tests.report.test_leaderboard import AWKWARD, runs

DOCS = Path(__file__).parents[2] / "docs"


def cells(latex):
    """Each method's cells, in the order of the lines."""
    lines = [line.removesuffix(r" \\").split(" & ") for line in latex.splitlines() if " & " in line]
    return {line[0]: line[1:] for line in lines if line[0] not in ("", "Method")}


def test_the_table_marks_the_best_two_of_each_input_and_never_what_used_labels():
    records = [run for name, acc in zip("abcd", (0.7, 0.9, 0.9004, 0.6), strict=True) for run in runs(name, "x", [acc])]
    records += runs("peeking", "x", [0.99], config={"label_selected": True}) + runs("a", "y", [None])
    records += runs("e", "x", [0.3], input="diffused") + runs("f", "x", [0.2], input="diffused")
    assert cells(paper.table(records, metrics=["acc"])) == {
        "a": [r"\underline{70.0}", "failed"],
        "b": [r"\textbf{90.0}", "--"],
        "c": [r"\textbf{90.0}", "--"],
        "d": ["60.0", "--"],
        r"peeking$^\dagger$": ["99.0", "--"],
        "e": [r"\textbf{30.0}", "--"],
        "f": ["20.0", "--"],
    }


def test_the_user_chooses_metrics_order_and_names():
    records = [run for m, d in product("abc", "xy") for run in runs(m, d, [0.4, 0.6 + 0.2 * (d == "y")])]
    latex = paper.table(
        records, metrics=["nmi", "acc"], models=["c", "a"], datasets=["y", "x"], names={"c": "Ours", "y": "Y&Z"}
    )
    found = cells(latex)
    assert list(found) == ["Ours", "a"] and latex.index(r"Y\&Z") < latex.index("{x}")
    assert [re.findall(r"[\d.]+", cell) for cell in found["a"]][:3] == [
        ["30.0", "14.1"],
        ["60.0", "28.3"],
        ["25.0", "7.1"],
    ]
    with pytest.raises(InputError, match=r"Unknown model \(among the stored runs\) 'z'"):
        paper.table(records, models=["z"])


def test_variants_and_damaged_data_stay_out_of_the_main_table():
    records = runs("m", "x", [0.5]) + runs("m", "x", [0.9], {"rate": 2}) + runs("other", "x", [0.4])
    records += runs("m", "x", [0.1], config={"dataset_options": {"drop_edges": 0.5}})
    assert cells(paper.table(records, metrics="acc")) == {"m": [r"\textbf{50.0}"], "other": ["40.0"]}
    assert cells(paper.ablation(records, metrics="acc")) == {"m": ["50.0"], r"\quad rate=2": [r"\textbf{90.0}"]}


def test_a_folder_gives_only_each_models_newest_code(tmp_path):
    old, new = (runs("m", "x", [acc], code=str(acc), finished=day, format=1) for acc, day in ((0.9, "1"), (0.2, "2")))
    for number, record in enumerate(old + new):
        (tmp_path / str(number)).mkdir()
        (tmp_path / f"{number}/result.json").write_text(json.dumps(record))
    with pytest.warns(UserWarning, match="other versions of m"):
        assert cells(paper.table(tmp_path, metrics="acc")) == {"m": ["20.0"]}


def test_the_statistics_are_scipys_with_holms_steps():
    scores = pd.DataFrame(
        np.random.default_rng(0).normal([0.6, 0.61, 0.64, 0.7, 0.71], 0.025, (14, 5)), columns=list("abcde")
    )
    found = paper.compare([run for (d, m), acc in scores.stack().items() for run in runs(m, f"d{d}", [acc])])
    assert found.friedman == pytest.approx(stats.friedmanchisquare(*scores.to_numpy().T).pvalue)
    assert found.ranks.sort_index().tolist() == pytest.approx(stats.rankdata(-scores, axis=1).mean(0))
    plain = sorted((stats.wilcoxon(scores[a], scores[b]).pvalue, a + b) for a, b in combinations(scores, 2))
    for alpha in (0.001, 0.01, 0.05, 0.3):
        steps = next((at for at, (p, _) in enumerate(plain) if p >= alpha / (10 - at)), 10)
        rejected = {
            "".join(sorted(pair)) for pair in found.pairs.query("holm < @alpha")[["first", "second"]].to_numpy()
        }
        assert rejected == {pair for _, pair in plain[:steps]}
        order = "".join(found.ranks.index)
        alike = [
            (a, b)
            for a, b in combinations(range(5), 2)
            if rejected.isdisjoint(map("".join, combinations(sorted(order[a : b + 1]), 2)))
        ]
        assert found.groups(alpha) == [(a, b) for a, b in alike if sum(c <= a and b <= d for c, d in alike) == 1]


def test_models_that_always_tie_are_one_group():
    found = paper.compare([run for m, d in product("abc", "xyz") for run in runs(m, d, [0.5])])
    assert (found.friedman, found.groups()) == (1, [(0, 2)])


def test_the_frontier_is_what_nothing_beats():
    seconds, scores = np.random.default_rng(0).integers(30, size=(2, 40)).tolist()
    points = set(zip(seconds, scores, strict=True))
    unbeaten = {p for p in points if not any(q != p and q[0] <= p[0] and q[1] >= p[1] for q in points)}
    assert [(seconds[at], scores[at]) for at in frontier(seconds, scores)] == sorted(unbeaten)


def swept(**grid):
    records = []
    for values in product(*grid.values()):
        parameters = dict(zip(grid, values, strict=True))
        changed = {name: value for name, value in parameters.items() if value != 1}
        records += runs("m", "x", [sum(values) / 100], changed, {"parameters": parameters})
    return records


def test_curves_and_heat_maps_show_the_stored_means():
    [axes] = paper.sensitivity(swept(a=[10, 1, 2])).axes
    assert axes.lines[0].get_ydata().tolist() == pytest.approx([1, 2, 10])
    assert [label.get_text() for label in axes.get_xticklabels()] == ["1", "2", "10"]
    [axes] = paper.sensitivity(swept(a=[1, 2, 3], b=[20, 1])).axes
    assert np.asarray(axes.images[0].get_array()) == pytest.approx(np.array([[2, 3, 4], [21, 22, 23]]))

    records = runs("m", "x", [0.9, 0.7])
    for kind, share in product(("drop_edges", "feature_noise"), (0.5, 0.25)):
        records += runs("m", "x", [0.8 - share], config={"dataset_options": {kind: share}})
    figure = paper.robustness(records)
    assert [axes.lines[0].get_xydata().round().tolist() for axes in figure.axes] == [[[0, 80], [25, 55], [50, 30]]] * 2
    assert figure.get_figwidth() == COLUMN


@pytest.mark.filterwarnings("ignore:Glyph", "ignore:constrained_layout")
def test_names_stay_text_in_every_table_and_figure(tmp_path):
    names = [*AWKWARD, r"$\frac$"]
    records = [run for (i, m), d in product(enumerate(names), names) for run in runs(m, d, [0.1 + i / 10], citation=m)]
    made = paper.write_all(records, tmp_path, ["table", "critical_difference", "accuracy_against_time"])
    assert all(file.stat().st_size for files in made.values() for file in files)
    assert r"\input" not in (tmp_path / "table.tex").read_text(encoding="utf-8")
    assert "<img" not in re.sub("<!--.*?-->", "", (tmp_path / "critical_difference.svg").read_text(encoding="utf-8"))


def test_every_method_and_dataset_has_a_whole_reference():
    assert bibliography._of_datasets().keys() == CATALOGUE.keys() - {"synthetic"}
    entries = {entry for own in bibliography._of_datasets().values() for entry in own}
    entries |= {bibliography.as_entry(cited) for name in list_models() if (cited := create_model(name).citation)}
    assert all(re.search(r"author = .*title = .*year = \{\d{4}\}", entry, re.S) for entry in entries)
    titles = {re.search("title = .*", entry)[0] for entry in entries}
    assert len({bibliography.keys_of([entry]) for entry in entries}) == len(titles)
    agcn = bibliography.as_entry(create_model("agcn").citation)
    assert "{Zhihao Peng and Hui Liu and Yuheng Jia and Junhui Hou}" in agcn and "booktitle = {ACM MM}" in agcn


def test_the_tutorial_gives_its_paper(tmp_path, mirror):
    shutil.copytree(DOCS / "examples", tmp_path, dirs_exist_ok=True)
    page = (DOCS / "tutorial-paper.md").read_text(encoding="utf-8")
    python, (latex, commands) = (re.findall(f"```{kind}\n(.*?)```", page, re.S) for kind in ("python", "sh"))
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}

    def run(*command):
        return subprocess.check_output(command, cwd=tmp_path, env=environment, stdin=subprocess.DEVNULL, text=True)

    run(sys.executable, "-c", "".join(python))
    assert "0 run, 12 skipped" in run("bash", "-ec", commands)
    stored = load_results(tmp_path / "results")
    ours = stored.query("model == 'gcn_dec' and oracle and width == 128 and dec_weight == 1 and pretrain_epochs == 20")
    mean = 100 * ours[ours.dataset == "cora"].acc.mean()
    assert mean > 65 and f"{mean:.1f}" in cells((tmp_path / "paper/table.tex").read_text(encoding="utf-8"))["Ours"][0]
    for name in ("convergence", "sensitivity", "robustness"):
        assert all(
            (tmp_path / folder / f"{name}.{end}").is_file()
            for folder in ("paper", "everything")
            for end in ("pdf", "svg", "png")
        )
    if shutil.which("pdflatex"):
        run("bash", "-ec", latex)
        log = (tmp_path / "article.log").read_text(errors="replace")
        assert "(2 pages" in log and "undefined" not in log


def test_a_mean_without_its_failed_runs_is_marked():
    with pytest.warns(UserWarning, match="failed runs of m on x"):
        latex = paper.table(runs("m", "x", [0.5, None]), metrics="acc", names={"m": "λ"})
    assert cells(latex) == {r"$\lambda$": ["50.0$^*$"]} and "Some runs failed" in latex
