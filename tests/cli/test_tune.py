import shlex
import subprocess
import sys

import pytest


def tried(shell):
    return [(fit["model"].noise, list(fit["model"].shape)) for fit in shell.fits]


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
    winner = pick(shell.records(), key=lambda record: record["metrics"][objective])
    command = shlex.split(ended.out.splitlines()[-1])
    assert command[:3] == ["python", "-m", "graphclust"] and winner["changed"]
    assert winner["id"] in shell(*command[3:]).out and len(shell.fits) == 4


def test_tuning_on_labels_is_marked_and_never_ranked(shell):
    assert "label-selected" in shell("tune", *shell.probing, "trials=2", "objective=acc").out
    shell.probe("model.noise=100")
    assert "†" in shell("leaderboard").out
    marks = [(row["label_selected"], row["rank"]) for row in shell.leaderboard()]
    assert marks == [("False", "1"), ("True", ""), ("True", "")]


def test_failed_trials_are_made_up_for(shell, monkeypatch):
    with monkeypatch.context() as failing:
        failing.setenv("PROBE_FAILS", "1")
        shell("tune", *shell.probing, "trials=2", code=1)
    assert "untuned" in shell("tune", *shell.probing, "trials=2").out
    assert len(shell.records()) == 2


def test_a_parameter_that_is_set_is_not_searched(shell):
    shell("tune", *shell.probing, "trials=4", "model.noise=7")
    assert {noise for noise, _ in tried(shell)} == {7}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["objective=modularty"], "Did you mean 'modularity'?"),
        (["trials=0"], "trials must be"),
        (["seed=0,1"], "one value"),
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
