import csv
import html
import json
import re
import shutil
import subprocess

import numpy as np
import pytest
from scipy.stats import ttest_ind

from benchmarks.leaderboard import BEGIN, END, publish
from graphclust.errors import InputError
from graphclust.report.leaderboard.export import export
from graphclust.report.leaderboard.published import figures_for
from graphclust.report.leaderboard.rows import build_rows
from graphclust.report.leaderboard.tables import metric_table

AWKWARD = [
    "=1+1",
    "</script><img src=x onerror=\"document.title='ran'\">",
    "[a] | **b** \\input{x} 50% & #1 $_^~ --",
    "Zoë 数据\n🙂",
]


def runs(model, dataset, accuracies, changed=None, config=None, metrics=None, **fields):
    """A record for each accuracy, where None stands for a failure."""
    return [
        {
            "status": "failed" if acc is None else "ok",
            "error": "it broke",
            "model": model,
            "dataset": dataset,
            "seed": seed,
            "metrics": {} if acc is None else {"acc": acc, "nmi": acc / 2, "ari": acc / 3} | (metrics or {}),
            "fit_seconds": 10 * (acc or 0),
            "changed": changed or {},
            "config": config or {},
        }
        | fields
        for seed, acc in enumerate(accuracies)
    ]


def shown(records, **options):
    """The ACC table's lines without their input, with bold cells in angle brackets."""
    lines = metric_table(build_rows(records, **options), "acc").lines
    return [[(f"<{c.text}>" if c.bold else c.text) + c.marks for c in (name, *cells)] for name, _, *cells in lines]


def exported(records, folder, published=True):
    rows = build_rows(records)
    export(rows, figures_for(rows, published), folder)
    with (folder / "leaderboard.csv").open(encoding="utf-8", newline="") as table:
        return list(csv.DictReader(table))


def test_statistics_match_numpy_and_scipy(tmp_path):
    a, b = [0.8, 0.83, 0.9], [0.7, 0.72, 0.71, 0.79]
    first, second = exported(runs("b", "d", b) + runs("a", "d", a, metrics={"start_acc": 0.75}), tmp_path)
    got = [float(first[name]) for name in ("runs", "acc_mean", "acc_std", "lift_acc_mean", "p_value")]
    p_value = ttest_ind(a, b, equal_var=False).pvalue
    assert got == pytest.approx([3, np.mean(a), np.std(a, ddof=1), np.mean(a) - 0.75, p_value])
    assert (first["significant"], second["rank"], second["lift_acc_mean"]) == (str(p_value < 0.05), "2", "")


def test_ranks_ties_significance_and_gaps():
    records = [
        *runs("a", "x", [0.9, 0.91]),
        *runs("b", "x", [0.5, 0.51, None]),
        *runs("c", "x", [None]),
        *runs("a", "y", [0.6]),
        *runs("b", "y", [0.6]),
        *runs("d", "y", [0.1]),
    ]
    assert shown(records) == [
        ["a", "<90.5 ± 0.7>*", "<60.0>", "1.2"],
        ["b", "50.5 ± 0.7 (1 failed)", "<60.0>", "1.8"],
        ["d", "–", "10.0", "3.0 (on 1 of 2)"],
        ["c", "failed", "–", "–"],
    ]


@pytest.mark.parametrize(
    ("one", "other", "names"),
    [
        ({"config": {"parameters": {"rate": 1}}}, {"changed": {"rate": 2}}, ["m (rate=1) d", "m (rate=2) d"]),
        ({"code": "aaa"}, {"code": "bbb"}, ["m (code=aaa) d", "m (code=bbb) d"]),
        ({}, {"config": {"device": "cuda"}}, ["m d", "m (device=cuda) d"]),
        ({"data_fingerprint": "aaa"}, {"data_fingerprint": "bbb"}, ["m d (data=aaa)", "m d (data=bbb)"]),
        ({}, {"config": {"dataset_options": {"n": 5}}}, ["m d", "m d (n=5)"]),
        (*({"config": {"parameters": {"a": a, "b": 0}}} for a in (1, 2)), ["m (a=1) d", "m (a=2) d"]),
    ],
)
def test_what_differs_is_named_and_never_averaged(one, other, names):
    rows = build_rows(runs("m", "d", [0.9, 0.9], **one) + runs("m", "d", [0.1, 0.1], **other))
    assert [f"{row.name} {row.dataset}" for row in rows] == names
    assert [(row.runs, row.measures["acc"].mean) for row in rows] == [(2, 0.9), (2, 0.1)]


def test_ranks_and_significance_stay_within_a_track(tmp_path):
    records = [
        *runs("a", "d", [0.9, 0.91], input="diffused"),
        *runs("b", "d", [0.8, 0.81], config={"parameters": {"features": "diffused"}}),  # as format 1 first had it
        *runs("a_paper", "d", [0.5, 0.52], config={"parameters": {"features": "pca"}}),
        *runs("leiden", "d", [0.5, 0.51]),
    ]
    found = [(row["model"], row["input"], row["rank"], row["significant"]) for row in exported(records, tmp_path)]
    assert found == [
        ("a", "diffused", "1", "True"),
        ("b", "diffused", "2", ""),
        ("a_paper", "raw", "1", "False"),
        ("leiden", "raw", "2", ""),
    ]


def test_a_verdict_compares_like_with_like(tmp_path):
    lucky = {"oracle_acc": 0.9, "oracle_nmi": 0.5}
    records = runs("agcn_paper", "acm", [0.5], metrics=lucky) + runs("dgi_paper", "cora", [0.5], metrics=lucky)
    records += runs("gae_paper", "cora", [0.66])
    verdicts = {row["model"]: row["verdict"] for row in exported(records, tmp_path)}
    assert verdicts == {"agcn_paper": "reproduced", "dgi_paper": "not reproduced", "gae_paper": "reproduced"}


def test_a_seed_counts_once():
    with_oracle = runs("m", "d", [0.5], config={"oracle": True}, metrics={"oracle_acc": 0.7})
    (row,) = build_rows(with_oracle + runs("m", "d", [0.5]) + runs("m", "d", [None]))
    assert (row.runs, row.failed, row.measures["oracle_acc"].mean) == (1, 0, 0.7)


def test_published_splits_are_averaged_like_seeds():
    (row,) = build_rows(run for split in (1, 2) for run in runs("m", "d", [split / 4], config={"known": split}))
    assert (row.name, row.runs, row.measures["acc"].mean) == ("m (known=splits)", 2, 0.375)


def test_whatever_used_labels_is_marked_and_never_ranks():
    records = [
        *runs("honest", "d", [0.5]),
        *runs("peeking", "d", [0.4], metrics={"oracle_acc": 1.0}),
        *runs("tuned", "d", [0.8], config={"label_selected": True}),
        *runs("semi", "d", [0.9], config={"known": 0.1}),
    ]
    assert shown(records) == [
        ["honest", "<50.0>", "1.0"],
        ["peeking", "40.0", "2.0"],
        ["tuned†", "80.0", "–"],
        ["semi (known=0.1)‡", "90.0", "–"],
    ]


def test_picking_a_sweeps_best_row_by_acc_is_marked():
    records = [
        *runs("m", "d", [0.9], {"rate": 1}, metrics={"conductance": 0.5}),
        *runs("m", "d", [0.7], {"rate": 2}, metrics={"conductance": 0.1}),
        *runs("other", "d", [0.6]),
    ]
    assert shown(records)[0] == ["m (rate=1)", "<90.0>", "1.0"]
    assert shown(records, best="acc") == [["other", "<60.0>", "1.0"], ["m (best acc)†", "90.0", "–"]]
    assert shown(records, best="conductance")[0] == ["m (best conductance)", "<70.0>", "1.0"]


def test_published_figures_stand_beside_the_unchanged_preset(tmp_path):
    records = runs("agcn_paper", "acm", [0.8], metrics={"oracle_acc": 0.85, "oracle_nmi": 0.5})
    records += runs("agcn_paper", "acm", [0.3], {"epochs": 1})
    assert [row["published_acc"] for row in exported(records, tmp_path)] == ["0.906", ""]
    page = (tmp_path / "leaderboard.md").read_text(encoding="utf-8")
    assert r"| 90.6 / 68.4 \[1\] | 85.0 / 50.0 | 80.0 / 40.0 |" in page and "(unconfirmed)" in page

    own = tmp_path / "own.csv"
    own.write_text("model,dataset,acc,nmi,source,protocol\nRival,acm,0.927,,A paper,best epoch\n")
    exported(records, tmp_path, str(own))
    assert "| Rival | – | acm | 92.7 / –" in (tmp_path / "leaderboard.md").read_text(encoding="utf-8")
    own.write_text(own.read_text().replace("0.927", "92.7"))
    with pytest.raises(InputError, match="line 2: acc must be a fraction"):
        exported(records, tmp_path, str(own))


def test_publishing_rewrites_only_the_generated_parts(tmp_path):
    for folder in ("docs", "benchmarks"):
        (tmp_path / folder).mkdir()
    pages = [tmp_path / name for name in ("docs/results.md", "docs/accuracy.md", "README.md")]
    for page in pages:
        page.write_text(f"The manual\n{BEGIN}\nolder figures\n{END}\ngoes on")
    scores = {"kmeans": 0.5, "diffusion": 0.6, "agcn": 0.7} | dict.fromkeys(
        ["auto", "gcc_lda", "hypergcn", "ciah"], 0.4
    )
    defaults = [
        run for name in ("cora", "citeseer", "acm") for m, acc in scores.items() for run in runs(m, name, [acc])
    ]
    for run in defaults:
        run["metrics"]["start_acc"] = 0.55
    publish(defaults, runs("agcn_paper", "acm", [0.8]), tmp_path)
    results, accuracy, readme = texts = [page.read_text(encoding="utf-8") for page in pages]
    assert all(text.startswith("The manual") and text.endswith("goes on") and "older" not in text for text in texts)
    assert "90.6 / 68.4" in results and "not run" in results
    assert "| `agcn` | 55.0 | 70.0 | 10.0 | 10.0 | none |" in accuracy and "| -20.0 | acm, citeseer, cora |" in accuracy
    assert "| `diffusion` | 60.0 | 60.0 | 60.0 | 60.0 |" in readme
    with (tmp_path / "benchmarks/leaderboard.csv").open() as table:
        assert [row["rank"] for row in csv.DictReader(table) if row["model"] == "agcn_paper"] == [""]
    assert (tmp_path / "docs/leaderboard.png").stat().st_size


@pytest.fixture
def awkward(tmp_path):
    """A leaderboard whose models and datasets have names that every format could take for its own syntax."""
    pairs = [(i, model, dataset) for i, model in enumerate(AWKWARD) for dataset in AWKWARD]
    return exported([run for i, *names in pairs for run in runs(*names, [0.09 + i / 10])], tmp_path)


def test_names_stay_text_in_csv_and_markdown(awkward, tmp_path):
    assert {row["model"] for row in awkward} == {"'=1+1", *AWKWARD[1:3], "Zoë 数据 🙂"}
    page = (tmp_path / "leaderboard.md").read_text(encoding="utf-8")
    assert "<" not in page and r"\[a\] \| \*\*b\*\*" in page


@pytest.mark.skipif(not (shutil.which("pdflatex") and shutil.which("pdftotext")), reason="needs pdflatex")
def test_the_latex_compiles_and_names_stay_text(awkward, tmp_path):
    document = r"\documentclass{article}\usepackage{booktabs}\begin{document}\input{leaderboard}\end{document}"
    (tmp_path / "paper.tex").write_text(document)
    subprocess.run(["pdflatex", "-halt-on-error", "-interaction=batchmode", "paper"], cwd=tmp_path, check=True)
    text = subprocess.check_output(["pdftotext", tmp_path / "paper.pdf", "-"], text=True)
    assert "input{x} 50% & #1" in " ".join(text.split()) and "[U+6570]" in text
    assert r"\textbf{39.0}" in (tmp_path / "leaderboard.tex").read_text(encoding="utf-8")


USER = """<script>
const table = document.querySelectorAll("table")[1];
const visible = () => [...table.tBodies[0].rows].filter((row) => !row.hidden);
const names = () => visible().map((row) => row.cells[0].textContent);
const seen = { points: document.querySelectorAll("#plot path").length };
const choose = (control, value) => { control.value = value; control.dispatchEvent(new Event("input")); };
choose(document.getElementById("dataset"), "=1+1");
[...table.tHead.rows[0].cells].find((cell) => cell.textContent === "seconds").click();
seen.sorted = names();
choose(document.getElementById("filter"), "ZOË");
Object.assign(seen, { filtered: names(), left: document.querySelectorAll("#plot path").length });
Object.assign(seen, { images: document.images.length, title: document.title });
document.body.textContent = JSON.stringify(seen);
</script>"""


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_page_sorts_filters_and_plots_in_a_browser(awkward, tmp_path):
    page = tmp_path / "leaderboard.html"
    text = page.read_text(encoding="utf-8")
    assert "http" not in text
    page.write_text(text.replace("</body>", f"{USER}</body>"), encoding="utf-8")
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={tmp_path}/profile", *offline]
    dom = subprocess.check_output([*browser, "--dump-dom", page.as_uri()], encoding="utf-8", timeout=60)
    assert json.loads(html.unescape(re.search(r"<body>(.*)</body>", dom, re.S)[1])) == {
        "points": 16,
        "sorted": AWKWARD,
        "filtered": AWKWARD[3:],
        "left": 1,
        "images": 0,
        "title": "graphclust leaderboard",
    }


def test_the_csv_has_a_column_for_each_varied_setting(tmp_path):
    records = runs("m", "d", [0.9], config={"parameters": {"rate": 1, "input": "a", "fixed": 0}})
    records += runs("m", "d", [0.8], {"rate": 2, "input": "b"}, {"dataset_options": {"drop_edges": 0.5}})
    rows = exported(records + runs("other", "d", [0.1]), tmp_path)
    found = [(row["rate"], row["model.input"], row["drop_edges"]) for row in rows]
    assert found == [("1", "a", "0"), ("", "", "0"), ("2", "b", "0.5")] and "fixed" not in rows[0]


def test_a_page_with_many_datasets_begins_with_means_by_group(tmp_path):
    names = ["cora", "acm", "zoo", *(f"own{number}" for number in range(7))]
    records = [run for at, name in enumerate(names) for run in runs("a", name, [0.5 + at / 100])]
    exported(records + runs("b", "zoo", [0.9]), tmp_path)
    summary, *folded = (tmp_path / "leaderboard.html").read_text(encoding="utf-8").split("<details>")
    cells = [re.findall(r">([^<]+)</td>", line)[:6] for line in summary.splitlines() if line.startswith("<tr><td")]
    assert cells == [["a", "raw", "50.5", "52.0", "56.0", "54.5"], ["b", "raw", "–", "90.0", "–", "–"]]
    assert [re.search(r"dataset: (\w+)", part)[1] for part in folded[:3]] == ["attributed", "hypergraph", "other"]
