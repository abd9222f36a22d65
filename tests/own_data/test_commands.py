"""A run's files, `predict`, `report`, and the examples in the docs."""

import io
import re
import shlex
import shutil
import subprocess
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphclust import Graph
from graphclust.cli.main import main
from graphclust.experiments.outputs import as_csv
from graphclust.report.clusters.profile import cluster_map, confusion, link_shares, typical_members
from graphclust.report.clusters.traits import traits

DOCS = Path(__file__).parents[2] / "docs"
MARKUP = "<img src=x onerror=document.title='ran'></title><script>document.title='ran'</script>$\\x{$"
RUN = ("model=kmeans", "dataset=files", "dataset.features=people.csv")


def cells(file):
    return pd.read_csv(file, dtype=str, keep_default_na=False)


def written(name):
    return next(Path("results").rglob(name))


def test_a_run_returns_ids_unchanged_with_arrays_in_their_order(command, people):
    odd = ["007", "NA", "Zoë", "-5", "@ann", 'a,"b"', "1e3"]
    people.loc[:7, "id"] = [*odd, "=HYPERLINK(1)"]
    people.to_csv("people.csv", index=False)
    assert "categories: city" in command(*RUN, "n_clusters=3")
    assignments = cells(written("assignments.csv"))
    assert {*odd, "'=HYPERLINK(1)"} <= set(assignments.id)
    assert (np.load(written("probabilities.npy")).argmax(axis=1) == assignments.cluster.astype(int)).all()
    assert len(np.load(written("embedding.npy"))) == 90
    assert "only 90 items" in command(*RUN, "n_clusters=91", fails=True)


def test_predict_reads_new_files_as_the_run_did(command, people):
    people.rename(columns={"id": "who"}).assign(kind="a").to_csv("people.csv", index=False)
    command(*RUN, "n_clusters=3", "dataset.id=who", "dataset.label=kind")
    people.rename(columns={"id": "who"}).iloc[[5], ::-1].to_csv("new.csv", index=False, sep=";", decimal=",")
    expected = cells(written("assignments.csv")).iloc[5, :2].tolist()
    command("predict", "run=results", "dataset.features=new.csv")
    command("predict", f"model={written('model.safetensors')}", "dataset.features=new.csv", "output=out/p.csv")
    assert cells("predictions.csv").iloc[0, :2].tolist() == cells("out/p.csv").iloc[0, :2].tolist() == expected
    assert "overwrite" in command("predict", "run=results", "dataset.features=new.csv", "output=new.csv", fails=True)
    assert "needs run=" in command("predict", "dataset.features=new.csv", fails=True)


def test_a_sweep_keeps_models_only_when_asked(command, people):
    people.to_csv("people.csv", index=False)
    command("-m", *RUN, "n_clusters=3")
    assert "save=true" in command("report", fails=True)
    command("-m", *RUN, "n_clusters=3", "save=true")
    people[:-1].to_csv("people.csv", index=False)
    assert "data has changed" in command("report", fails=True)


@pytest.fixture
def page(command, people):
    people = people.assign(name=MARKUP + people.id, label=people.city + MARKUP, **{MARKUP: people.city})
    people.to_csv("people.csv", index=False)
    command("model=agcn", "model.epochs=3", "model.pretrain_epochs=3", *RUN[1:], "n_clusters=auto")
    command("report", "output=out")
    return Path("out/report.html").resolve()


def test_the_report_is_whole_and_keeps_text_as_text(page):
    html = page.read_text(encoding="utf-8")
    for plot in ("map", "sizes", "links", "confusion", "training", "fusion"):
        assert f'id="{plot}"' in html
        assert page.with_name(f"{plot}.png").read_bytes().startswith(b"\x89PNG")
    assert "city=Paris" in html and "Typical members" in html
    assert "bio=plays chess" in html and "bio=chess" not in html
    assert "<script" not in html and "&lt;script&gt;" in html
    assert not re.search(r'(src|href)="(?!data:|#)', html)


@pytest.mark.skipif(not shutil.which("chromium"), reason="needs chromium")
def test_the_report_in_a_browser(page):
    offline = ["--disable-background-networking", "--host-resolver-rules=MAP * ~NOTFOUND"]
    browser = ["chromium", "--headless", "--no-sandbox", f"--user-data-dir={page.parent}/profile", *offline]
    dom = subprocess.run(
        [*browser, "--dump-dom", page.as_uri()], capture_output=True, timeout=60, check=True
    ).stdout.decode()
    assert re.search(r"<title>\d+ clusters: agcn on \w+</title>", dom)
    assert (dom.count("<img src="), dom.count(": cluster ")) == (5, 90)


def test_a_k_that_was_weighed_against_others_is_shown_with_its_evidence(command):
    assert "stability" in command("model=diffusion", "dataset=synthetic", "dataset.degree=3", "n_clusters=auto")
    command("report", "output=out")
    assert 'id="k_evidence"' in Path("out/report.html").read_text(encoding="utf-8")


def test_what_the_report_says_of_clusters(read):
    labels = np.array([0, 0, 0, 2, 2, 2])
    data = read(features="id,age,city\na,10,Oslo\nb,20,Oslo\nc,30,Oslo\nd,70,Rome\ne,80,Rome\nf,90,Oslo\n").data
    first, empty, last = ([(t.name, t.inside, t.outside) for t in found] for found in traits(data, labels, 3, data.ids))
    assert (first[0], empty, last[1]) == (("age low", "20", "80"), [], ("city=Rome", "67%", "0%"))
    assert [members[:1].tolist() for members in typical_members(data.features[:, :1], labels, 3)] == [
        [1],
        [],
        [4],
    ]
    chain = Graph(np.eye(6, k=1))
    assert link_shares(chain, labels, 3)[0].tolist() == [0.8, 0, 0.2]
    assert traits(chain, labels, 3, data.ids)[0][0].name == "linked to b"
    assert confusion(np.array([5, 5, -1, 5, 7, 7]), labels, 3)[1].tolist() == [[2, 0, 1], [0, 0, 2]]
    assert np.isfinite(cluster_map(np.ones((6, 1)), labels)[1]).all()


@pytest.mark.parametrize("title", ["An edge list with features", "An order log"])
def test_the_worked_examples_run_and_show_what_the_docs_say(command, capsys, title):
    shutil.copytree(DOCS / "examples", "docs/examples")
    section = (DOCS / "own-data-examples.md").read_text(encoding="utf-8").split(f"## {title}\n")[1].split("\n## ")[0]
    printed = ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", section, re.DOTALL):
        if language == "sh":
            for line in code.replace("\\\n", " ").splitlines():
                printed += command(*shlex.split(line, comments=True)[1:])
        elif language == "python":
            exec(code, {})
        else:
            assert all(line.strip() in printed for line in code.splitlines()), printed
    assert written("report.html") and len(cells("predictions.csv"))


def test_only_named_labels_set_k(command, people):
    people = people.drop(columns="noise")
    people.assign(block=np.arange(90) % 25).to_csv("people.csv", index=False)
    assert "Chose k = 3" in command(*RUN)
    assert "k = 25, the number of classes" in command(*RUN, "dataset.label=block")
    assert "k = 25, as given by n_clusters" in command(*RUN, "dataset.label=block", "n_clusters=25")
    people.assign(label=np.where(people.city == "Rome", 1, -1)).to_csv("people.csv", index=False)
    assert "k = 2, the number of classes" in command(*RUN, "dataset.label=label")


def test_predict_takes_the_run_just_shown_and_overwrites_only_predictions(command, people):
    people.to_csv("people.csv", index=False)
    people[:3].to_csv("new.csv", index=False)
    predict = ("predict", "run=results", "dataset.features=new.csv")
    for k in (3, 6, 3):
        command(*RUN, f"n_clusters={k}")
        command(*predict)
        assert cells("predictions.csv").shape == (3, 3 + k)
    for kept in ("people.csv", "new.csv", written("assignments.csv")):
        before = Path(kept).read_bytes()
        assert "would overwrite" in command(*predict, f"output={kept}", fails=True)
        assert Path(kept).read_bytes() == before
    command(*RUN, "n_clusters=4", "save=false")
    assert "save=true" in command(*predict, fails=True)


def test_a_truncated_output_is_made_again(command, people):
    people.to_csv("people.csv", index=False)
    command(*RUN, "n_clusters=3")
    whole = written("assignments.csv").read_bytes()
    written("assignments.csv").write_bytes(whole[:200])
    assert "Stored before" not in command(*RUN, "n_clusters=3")
    assert written("assignments.csv").read_bytes() == whole


def test_no_formula_reaches_a_csv():
    run = ["+A1+B1", "-2+3", "=1", "@SUM(A1)", "@A1", "-A1", "\t=1", "+cmd|x"]
    kept = ["-5", "-1.5e-3", "+33 1", "@ann", "a=b", "-"]
    found = cells(io.StringIO(as_csv({"=id": np.array(run + kept, dtype=object)})))
    assert found["'=id"].tolist() == [f"'{cell}" for cell in run] + kept


@pytest.mark.parametrize("folder", ["2024_01", "1.10", "Zoë's [old] (2)", "数据, 2024", "~/runs"])
def test_paths_need_no_inner_quotes(command, people, folder, monkeypatch):
    monkeypatch.setenv("HOME", str(Path("home").absolute()))
    (place := Path(folder).expanduser()).mkdir(parents=True)
    people.rename(columns={"city": "ciudad ñ"}).to_csv(place / "p (1).csv", index=False, sep=";")
    data = (f"dataset.features={folder}/p (1).csv", "dataset.separator=;")
    run = ("model=kmeans", "dataset=files", *data, "dataset.ignore=[ciudad ñ,bio]", f"results={folder}", "n_clusters=3")
    assert "ignored: ciudad ñ, bio" in command(*run)
    command("-m", *run, "seed=1,2")
    command("leaderboard", f"results={folder}")
    command("predict", f"run={folder}", *data, f"output={folder}/out.csv")
    assert len(list(place.rglob("result.json"))) == 3 and (place / "out.csv").exists()
    assert [path.name for path in Path().iterdir()] == [folder.replace("~/runs", "home")]


def test_a_terminal_without_the_datas_letters(people, monkeypatch):
    people.rename(columns={"share": "udział"}).to_csv("people.csv", index=False)
    monkeypatch.setattr("sys.stdout", terminal := io.TextIOWrapper(io.BytesIO(), "cp1252"))
    main([*RUN, "n_clusters=3"])
    assert rb"udzia\u0142" in terminal.buffer.getvalue()
