"""A run's files, `predict`, and the examples in the docs."""

import io
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from graphclust.cli.main import main
from graphclust.experiments.outputs import as_csv

DOCS = Path(__file__).parents[2] / "docs"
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


def test_the_tutorial_runs_and_shows_what_it_says(command, capsys):
    shutil.copytree(DOCS / "examples", "docs/examples")
    page, printed = (DOCS / "tutorial-own-data.md").read_text(encoding="utf-8"), ""
    for language, code in re.findall(r"```(\w+)\n(.*?)```", page, re.DOTALL):
        if language == "sh":
            lines = code.replace("\\\n", " ").splitlines()
            printed = "".join(command(*shlex.split(line, comments=True)[1:]) for line in lines)
            assert "no cluster structure" not in printed
            assert "predict" not in code or not re.search("dropped|text_encoder", printed)
        elif language == "python":
            exec(code, {})
            assert sorted(capsys.readouterr().out.splitlines()[-1].strip("[]").split()) == ["0", "1", "2"]
        elif language == "csv":
            assert any(file.read_text().startswith(code) for file in Path("docs/examples").glob("*.csv"))
        else:
            assert all(line in printed for line in code.splitlines()), printed
    assert written("report.html") and len(pd.read_excel("clustered.xlsx", engine="openpyxl")) == 120
    assert len(cells("predictions.csv")) == len(cells("placed_orders.csv")) == 3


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
        assert cells("predictions.csv").shape == (3, 4 + k)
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
