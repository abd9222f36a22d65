import csv
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from graphclust import load_dataset
from graphclust.metrics import score

SMALL = {"n_nodes": 90, "n_clusters": 3, "signal": 5}


def test_a_run_stores_what_it_prints(shell):
    ended = shell(*shell.small, "model.epochs=3", "seed=4")
    (record,), (file,) = shell.records(), shell.files()
    with file.with_name("assignments.csv").open() as table:
        rows = list(csv.DictReader(table))
    assert list(rows[0])[:5] == ["id", "cluster", "confidence", "outlier_score", "level_0"]
    scores = score(load_dataset("synthetic", **SMALL).labels, [row["cluster"] for row in rows])
    assert scores.items() <= record["metrics"].items()
    assert {"start_acc", "start_nmi", "modularity"} <= record["metrics"].keys()
    assert (record["format"], record["model"], record["seed"], record["n_clusters"]) == (1, "agcn", 4, 3)
    assert record["config"]["parameters"]["epochs"] == 3
    assert record["peak_memory_mb"] > 50 and record["versions"]["torch"] and record["hardware"]["threads"]
    assert f"{100 * scores['acc']:.1f}" in ended.out and file.parent.name in ended.out


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["model=agnc"], "Did you mean 'agcn'?"),
        (["dataset=kora"], "Did you mean 'cora'?"),
        (["model.epoch=3"], "Did you mean 'epochs'?"),
        (["-m", "seed=0,1", "model.epoch=3"], "Did you mean 'epochs'?"),
        (["-m", "model=kmeans,agnc"], "Did you mean 'agcn'?"),
        (["sed=1"], "Did you mean 'seed'?"),
        (["modle=agcn"], "Did you mean 'model'?"),
        (["wandb.mod=offline"], "Did you mean 'wandb.mode'?"),
        (["wandb.mode=ofline"], "Did you mean 'offline'?"),
        (["experiment=agcn_tabel"], "Did you mean 'agcn_table'?"),
        (["-m", "hydra/launcher=joblip"], "Did you mean 'joblib'?"),
        (["leaderbord"], "Did you mean 'leaderboard'?"),
        (["leaderboard"], "no runs in results"),
        (["seed=0,1"], "Add -m"),
        (["model=3"], "Unknown model '3'"),
        (["~seed"], "cannot be removed"),
        (["seed=-1"], "seed must be"),
        (["n_clusters=2.5"], "n_clusters must be"),
        (["model.random_state=1"], "seed="),
        (["results=${nowhere}"], "nowhere"),
        (["plugins=[absent]"], "plugin absent"),
        (["plugins=[absent.py]"], "no plugin file"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_no_run(shell, arguments, message):
    error = shell(*arguments, code=1).err
    assert message in error and error.count("\n") == 1
    assert not shell.files()


@pytest.mark.parametrize(
    ("flags", "shown"),
    [
        ("-c job -p model model=diffusion", "name: diffusion"),
        ("--cfg all --resolve -p hydra.sweep results=here", "dir: here/.sweeps/2"),
        ("--info defaults model=diffusion", "model/diffusion"),
        ("--hydra-help", "--config-dir,-cd"),
        ("--shell-completion install=bash", "hydra_bash_completion"),
    ],
)
def test_hydras_flags_answer_without_running(flags, shown, tmp_path):
    command = [sys.executable, "-m", "graphclust", *flags.split()]
    assert shown in subprocess.check_output(command, cwd=tmp_path, text=True)
    assert not list(tmp_path.iterdir())


def test_a_bug_in_a_model_gets_one_line_and_its_traceback_is_kept(shell):
    error = shell.probe("model.action=raise", code=1).err
    assert "RuntimeError: the probe broke" in error and error.count("\n") == 1
    assert "probe_models.py" in "".join(shell.records("failed")[0]["traceback"])


def test_help_and_list_need_neither_torch_nor_an_installation():
    check = (
        "import sys; from graphclust.cli.main import main;"
        "main(['--help']); main(['list']); main(['--cfg', 'job', 'model=diffusion']);"
        "assert 'torch' not in sys.modules"
    )
    # -S leaves out the editable installation's hook, and PYTHONPATH brings the libraries back.
    environment = os.environ | {"PYTHONPATH": str(Path(np.__file__).parents[1])}
    ended = subprocess.run(
        [sys.executable, "-S", "-c", check],
        cwd=Path(__file__).parents[2],
        env=environment,
        capture_output=True,
        text=True,
    )
    assert ended.returncode == 0, ended.stderr
    for expected in ("oracle=false", "agcn_paper", "amazon-photo", "agcn_table", "name: diffusion"):
        assert expected in ended.stdout


def test_list_shows_a_plugins_models(shell):
    assert "parrot" in shell("list", shell.probing[1]).out


def test_the_oracle_has_its_own_scores_and_the_model_gets_no_labels(shell):
    ended = shell.probe("model.action=forget", "oracle=true", "known=0.5")
    (record,) = shell.records()
    assert record["metrics"]["oracle_acc"] > 0.9 and record["metrics"]["acc"] < 0.5
    assert record["oracle"] == {"label_selected": True, "best_acc_epoch": 0}
    assert "label-selected" in ended.out
    assert shell.fits[0]["y"] is None and record["config"]["known"] is None


def test_the_oracle_does_not_change_a_networks_answer(shell):
    for oracle in ("false", "true"):
        shell(*shell.small, "dataset.signal=1", "model.epochs=5", f"oracle={oracle}")
    without, watched = (record["metrics"] for record in shell.records())
    assert without.items() < watched.items() and watched["oracle_nmi"] >= watched["nmi"]


def test_a_chosen_k_comes_with_its_evidence(shell):
    ended = shell("model=kmeans", *shell.small, "n_clusters=auto")
    (record,) = shell.records()
    assert f"Chose k = {record['n_clusters']}" in ended.out and record["k_evidence"]


def test_a_presets_settings_for_a_dataset_yield_to_the_command_line(shell, tmp_path):
    (tmp_path / "conf/model").mkdir(parents=True)
    (tmp_path / "conf/model/mine.yaml").write_text("name: probe\nper_dataset: {synthetic: {noise: 2}}")
    for more in ([], ["model.noise=3"]):
        shell.probe("model=mine", *more, "--config-dir", "conf")
    assert [(r["config"]["parameters"]["noise"], r["changed"]) for r in shell.records()] == [
        (2, {}),
        (3, {"noise": 3}),
    ]


def test_a_semi_supervised_model_is_scored_on_the_other_items_only(shell):
    shell.probe("model=parrot", "known=0.5")
    given, labels = shell.fits[0]["y"], load_dataset("synthetic", **SMALL).labels
    assert np.bincount(given + 1).tolist() == [45, 15, 15, 15]
    assert (given == labels)[given >= 0].all()
    metrics = shell.records()[0]["metrics"]
    assert (metrics["acc"], metrics["error"]) == pytest.approx((1 / 3, 2 / 3))


def test_known_ids_come_from_a_file_whose_content_is_part_of_the_identity(shell, tmp_path):
    for count in (10, 12):
        (tmp_path / "ids.txt").write_text("\r\n".join(map(str, range(count))))
        shell.probe("model=parrot", "known=ids.txt")
        assert np.flatnonzero(shell.fits[-1]["y"] >= 0).tolist() == list(range(count))
    shell("leaderboard")
    assert [row["runs"] for row in shell.leaderboard()] == ["1", "1"]
    (tmp_path / "ids.txt").write_text("1\n007\n")
    assert "'007'" in shell.probe("model=parrot", "known=ids.txt", code=1).err
    assert "known=" in shell.probe("model=parrot", code=1).err


def test_known_can_name_a_published_split(shell, mirror):
    shell("model=parrot", shell.probing[1], "dataset=cora-coauthorship", "known=3")
    assert (shell.fits[0]["y"] >= 0).sum() == 140


def test_a_stored_run_is_shown_without_torch_until_its_data_changes(shell):
    np.save("x.npy", x := np.random.default_rng(0).normal(size=(60, 20)))
    run = ["model=kmeans", "dataset=files", "dataset.features=x.npy", "n_clusters=2"]
    shell(*run)
    check = f"import sys; from graphclust.cli.main import main; main({run}); assert 'torch' not in sys.modules"
    assert "Stored before" in subprocess.check_output([sys.executable, "-c", check], text=True)
    assert "Stored before" not in shell(*run, "model.n_init=2").out
    np.save("x.npy", x[::-1])
    assert "Stored before" not in shell(*run).out


def test_list_shows_the_parameters_that_a_preset_takes(shell):
    shown = shell("list", "model=agcn_paper").out
    assert "widths=[500,500,2000,10]" in shown and "consensus=false" in shown and "KL(P‖Q)" in shown
    assert "restart=" not in shown and "random_state" not in shown and "usps" in shown
    settings = re.findall(r"^  (\w+=\S+)  \(", shown, re.MULTILINE)
    quick = ("model.epochs=1", "model.pretrain_epochs=0")
    shell("model=agcn_paper", *shell.small, *(f"model.{s}" for s in settings if "epochs=" not in s), *quick)
    assert shell.records()[0]["changed"] == {"epochs": 1, "pretrain_epochs": 0}
    assert "Did you mean 'agcn'" in shell("list", "model=agnc", code=1).err
