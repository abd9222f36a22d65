import shlex
import subprocess
import sys
from collections import Counter

import pytest

from graphclust import load_results


def tried(shell):
    """The trials, which have seed 0, and not the winners' runs on later seeds."""
    return [(fit["model"].noise, list(fit["model"].shape)) for fit in shell.fits if fit["model"].random_state == 0]


def trials(shell):
    return [record for record in shell.records() if "tuned" not in record["config"]]


def test_a_resumed_study_goes_on_as_an_unbroken_one(shell):
    shell("tune", *shell.probing, "trials=2")
    assert "2 trials are done" in shell("tune", *shell.probing, "trials=4").out
    resumed = tried(shell)
    shell("tune", *shell.probing, "trials=4", "results=unbroken")
    assert tried(shell) == resumed * 2
    assert resumed[0] == (0, [1, 2]) and len({noise for noise, _ in resumed}) == 4
    assert not any(record["config"]["label_selected"] for record in shell.records())


@pytest.mark.parametrize(("objective", "pick"), [("conductance", min), ("nmi", max)])
def test_the_printed_command_reruns_the_winner(shell, tmp_path, objective, pick):
    # An untuned model that loses, so that the command has to carry parameters.
    (tmp_path / "model").mkdir()
    (tmp_path / "model/noisy.yaml").write_text("name: probe\nper_dataset: {synthetic: {noise: 1000}}")
    ended = shell("tune", *shell.probing, "model=noisy", "--config-dir=.", "trials=4", f"objective={objective}")
    winner = pick(trials(shell), key=lambda record: record["metrics"][objective])
    command = shlex.split(ended.out.splitlines()[-1])
    assert command[:3] == ["python", "-m", "graphclust"] and winner["changed"]
    shell(*command[3:])
    assert shell.records()[-1]["changed"] == winner["changed"]
    assert shell.records()[-1]["config"]["label_selected"] == (objective == "nmi")


def test_models_get_equal_trials_and_only_their_winners_fresh_runs_are_ranked(shell):
    models = "model=probe,diffusion,degree"
    shell("tune", *shell.probing, models, "dataset.signal=2,5", "seed=0,1", "trials=3", "reruns=2")
    tuning = [record for record in shell.records() if record["seed"] < 2]
    assert Counter(record["model"] for record in tuning) == {"probe": 12, "diffusion": 12}
    runs = load_results(shell.results)
    assert len(runs) == 12 and set(runs.seed) == {2, 3}
    for signal, rerun in runs[runs.model == "probe"].groupby("signal"):
        own = [r for r in tuning if r["model"] == "probe" and r["config"]["dataset_options"]["signal"] == signal]
        means = Counter()
        for record in own:
            means[record["config"]["parameters"]["noise"]] += record["metrics"]["modularity"]
        assert set(rerun.get("noise", [0])) == {max(means, key=means.get)}
    rows = shell.leaderboard()
    assert {row["config"] for row in rows} == {"", "trials=3, tuned=modularity"} and len(rows) == 6
    assert all(row["rank"] for row in rows)


def test_a_shorter_budget_gains_nothing_from_a_longer_study(shell):
    for count in (4, 1):
        out = shell(
            "tune", *shell.probing, "model.shape=[1]", "objective=conductance", f"trials={count}", "reruns=1"
        ).out
    assert "fresh seeds: untuned" in out


def test_only_the_datasets_whose_labels_chose_the_winner_are_marked(shell):
    tune = ("tune", *shell.probing, "trials=2", "reruns=1", "objective=acc")
    out = shell(*tune, "report_on=[digits,synthetic]").out
    marks = {row["dataset"]: (row["label_selected"], row["rank"]) for row in shell.leaderboard()}
    assert marks == {"digits": ("False", "1"), "synthetic": ("True", "")} and "†" in out
    assert dict(load_results(shell.results)[["dataset", "label_selected"]].to_numpy()) == {
        "digits": False,
        "synthetic": True,
    }


def test_failed_trials_are_made_up_for(shell, monkeypatch):
    with monkeypatch.context() as failing:
        failing.setenv("PROBE_FAILS", "1")
        shell("tune", *shell.probing, "trials=2", code=1)
    assert "untuned" in shell("tune", *shell.probing, "trials=2").out
    assert len(trials(shell)) == 2


def test_a_parameter_that_is_set_is_not_searched(shell):
    shell("tune", *shell.probing, "trials=4", "model.noise=7")
    assert {noise for noise, _ in tried(shell)} == {7}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["objective=modularty"], "Did you mean 'modularity'?"),
        (["trials=0"], "trials must be"),
        (["trials=1,2"], "one value"),
        (["model.noise=1", "model.shape=[1]"], "nothing to tune"),
        (["model.action=raise", "trials=2"], "No trial"),
    ],
)
def test_a_study_that_cannot_work_says_why(shell, arguments, message):
    assert message in shell("tune", *shell.probing, *arguments, code=1).err


def test_a_study_resumes_after_a_kill_in_the_middle_of_a_line(shell):
    tune = ("tune", *shell.probing)
    shell(*tune, "trials=2")
    [journal] = shell.results.glob("studies/*.log")
    holding = f"import filelock, os; held = filelock.FileLock({str(journal.with_suffix('.lock'))!r}); held.acquire()"
    subprocess.run([sys.executable, "-c", f"{holding}; os._exit(9)"], check=False)
    journal.write_bytes(journal.read_bytes()[:-20])
    assert "1 trials are done" in shell(*tune, "trials=3").out
    assert "3 trials are done" in shell(*tune, "trials=3").out
