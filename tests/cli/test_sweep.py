import errno
import os
import subprocess
import sys
from pathlib import Path

import pytest
from hydra.types import RunMode
from submitit.core.utils import UncompletedJobError

from graphclust.cli.config import Composer, parse_flags
from graphclust.cli.grids import expand
from graphclust.cli.jobs import to_job
from graphclust.experiments import identity
from graphclust.experiments.conf import CONF
from graphclust.experiments.plan import build_model
from graphclust.parameters import check_parameters


def test_a_repeated_sweep_runs_only_what_is_new(shell):
    shell.probe("-m", "seed=range(2)")
    ended = shell.probe("-m", "seed=range(3)", "model.noise=0")  # the default, spelled out
    assert [fit["model"].random_state for fit in shell.fits] == [0, 1, 2]
    assert "1 run, 2 skipped" in ended.out and "[3/3]" in ended.out
    assert [(row["model"], row["runs"]) for row in shell.leaderboard()] == [("probe", "3")]


@pytest.mark.parametrize("change", ["force=true", "model.noise=1", "dataset.seed=1", "n_clusters=2", "threads=1"])
def test_a_changed_setting_is_never_served_a_stored_result(shell, change):
    shell.probe()
    shell.probe(change)
    assert len(shell.fits) == 2


@pytest.mark.parametrize(
    "damage", [lambda file: file.write_text("{"), lambda file: file.with_name("assignments.csv").unlink()]
)
def test_a_damaged_run_is_run_again(shell, damage):
    shell.probe()
    damage(shell.files()[0])
    shell.probe()
    assert len(shell.fits) == 2 and len(shell.records()) == 1


def test_an_edited_plugin_is_run_again_and_gets_a_row_of_its_own(shell, tmp_path):
    source = Path(__file__).with_name("probe_models.py").read_text()
    for edit in ("", "", "\nEDITED = True\n"):
        (tmp_path / "probe_models.py").write_text(source + edit)
        identity.code_digest.cache_clear()  # as in a new process
        identity._READ.clear()
        shell("-m", "plugins=[probe_models]", "model=probe", *shell.small)
    assert len(shell.fits) == 2
    assert [row["config"][:5] for row in shell.leaderboard()] == ["code="] * 2


def test_a_changed_file_is_run_again_and_is_a_dataset_of_its_own(shell, tmp_path):
    for last in (9, 9, 8):
        (tmp_path / "table.csv").write_text(f"id,x,y\na,0.5,1\nb,1.5,0\nc,9.5,9\nd,8.5,{last}\n")
        ended = shell("-m", "model=kmeans", "dataset=files", "dataset.features=table.csv", "n_clusters=2")
    assert len(shell.records()) == 2 and "Modularity" in ended.out
    assert [row["dataset"][:12] for row in shell.leaderboard()] == ["table (data="] * 2


def test_failures_are_listed_and_do_not_stop_the_sweep(shell):
    ended = shell.probe("-m", "model.action=raise,none", "model.noise=0,loud", code=1)
    assert len(shell.records()) == 1 and len(shell.records("failed")) == 3
    assert "model.action=raise model.noise=0: RuntimeError: the probe broke" in ended.err
    assert "3 of 4 jobs failed" in ended.err
    assert sorted(row["failed"] for row in shell.leaderboard()) == ["0", "1", "1", "1"]


def test_a_failure_is_tried_again_and_never_replaces_a_finished_run(shell, monkeypatch):
    with monkeypatch.context() as failing:
        failing.setenv("PROBE_FAILS", "1")
        shell.probe("-m", code=1)
    shell.probe("-m")
    (finished,) = shell.records()
    assert not shell.records("failed")
    monkeypatch.setenv("PROBE_FAILS", "1")
    shell.probe("-m", "force=true", code=1)
    assert shell.records() == [finished]


def test_ctrl_c_keeps_the_finished_runs(shell):
    ended = shell.probe("-m", "model.action=none,interrupt,forget", code=130)
    assert "resumes" in ended.err
    assert [record["changed"] for record in shell.records()] == [{}] and len(shell.files()) == 1


def test_a_full_disk_loses_no_run_and_finishes_none(shell, monkeypatch):
    shell.probe()
    before = shell.files()[0].read_bytes()

    def full(descriptor):
        raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(os, "fsync", full)
    ended = shell.probe("-m", "seed=0,1", "force=true", code=1)
    assert ended.err.count("failed: ") == 2 and "No space left" in ended.err
    assert [file.read_bytes() for file in shell.files()] == [before]
    assert not list(shell.results.rglob(".partial*"))


def test_a_job_does_not_depend_on_the_ones_before_it(shell):
    shell.probe("model.noise=1")
    (alone,) = shell.records()
    shell.probe("-m", "model.noise=1", "model.action=spoil,none", "force=true", code=1)
    (after,) = shell.records()
    assert after["finished"] > alone["finished"] and after["metrics"] == alone["metrics"]


def test_jobs_share_data_and_preprocessing_and_are_each_charged_for_it(shell, monkeypatch):
    waits = []
    shell("list", shell.probing[1])
    real_sleep = sys.modules["probe_models"].time.sleep
    monkeypatch.setattr("time.sleep", lambda seconds: (waits.append(seconds), real_sleep(seconds)))
    shell.probe("-m", "seed=0,1", "dataset.seed=0,1", "model.action=prepare")
    assert len({id(fit["data"]) for fit in shell.fits}) == 2 == waits.count(0.2)
    assert all(record["fit_seconds"] >= 0.2 for record in shell.records())


def test_a_glob_sweeps_over_registered_names(shell):
    shell("-m", "model=glob([kme*,diff*])", *shell.small)
    assert {record["model"] for record in shell.records()} == {"kmeans", "diffusion"}


def test_an_experiment_joins_grids_and_the_command_line_narrows_it(shell, tmp_path):
    (tmp_path / "experiment").mkdir()
    grids = "grids: ['seed=0,1 model.noise=1', 'seed=range(3) model.noise=2', 'seed=0 model.noise=2']"
    (tmp_path / "experiment/mine.yaml").write_text(f"# @package _global_\n{grids}")
    assert "1 skipped" not in shell.probe("experiment=mine", "seed=0", "--config-dir=.").out
    assert "3 run, 2 skipped" in shell.probe("+experiment=mine", "--config-dir=.").out


@pytest.mark.parametrize("experiment", sorted(file.stem for file in (CONF / "experiment").glob("*.yaml")))
def test_every_ready_experiment_names_real_models_and_parameters(experiment):
    composer = Composer("config", parse_flags([]))
    config = composer.compose([f"experiment={experiment}", "seed=0"], RunMode.MULTIRUN)
    # Composing is slow, so each override is tried in one job only.
    seen = set()
    for overrides in expand(composer, config):
        if news := {text for text in overrides if not text.startswith(("dataset=", "known="))} - seen:
            seen |= news
            check_parameters(build_model(to_job(composer.compose(overrides))))
    assert seen


def test_presets_settings_for_datasets_are_real():
    composer = Composer("config", parse_flags([]))
    for file in (CONF / "model").glob("*.yaml"):
        for dataset in composer.compose([f"model={file.stem}"]).model.per_dataset:
            job = to_job(composer.compose([f"model={file.stem}", f"dataset={dataset}"]))
            assert job.dataset_parameters
            check_parameters(build_model(job))


def test_joblib_divides_the_threads_and_outlives_a_killed_worker(shell, monkeypatch):
    from joblib import cpu_count
    from joblib.externals.loky import get_reusable_executor

    for name in ("OMP_NUM_THREADS", "MKL_NUM_THREADS"):
        monkeypatch.delenv(name, raising=False)
    launcher = ("hydra/launcher=joblib", "hydra.launcher.n_jobs=2")
    ended = shell.probe("-m", "model.action=none,forget,die", *launcher, code=1)
    get_reusable_executor().shutdown()
    assert not shell.fits and "model.action=die: The job's process died" in ended.err
    assert [record["hardware"]["threads"] for record in shell.records()] == [max(1, cpu_count() // 2)] * 2
    assert [record["changed"] for record in shell.records("failed")] == [{"action": "die"}]


def test_submitit_runs_a_plugin_and_waits_beyond_a_killed_job(shell, monkeypatch):
    import submitit

    monkeypatch.setattr(submitit.Job, "_results_timeout_s", 0)
    shell.probe("-m", "model.action=die,none", "hydra/launcher=submitit_local", code=1)
    assert not shell.fits
    assert [record["hardware"]["threads"] for record in shell.records()] == [1]
    assert [record["changed"] for record in shell.records("failed")] == [{"action": "die"}]


@pytest.mark.skipif(not os.environ.get("GRAPHCLUST_TEST_SLURM"), reason="starts a SLURM, as root")
def test_a_real_slurm(shell):
    sweep = [
        sys.executable,
        "-m",
        "graphclust",
        "-m",
        *shell.probing,
        "seed=0,1",
        "hydra/launcher=submitit_slurm",
    ]
    subprocess.run([Path(__file__).with_name("one_node_slurm.sh"), *sweep], check=True, timeout=120)
    assert [row["runs"] for row in shell.leaderboard()] == ["2"]


def test_a_launcher_that_cannot_start_says_so(shell, monkeypatch):
    monkeypatch.setenv("PATH", "")
    error = shell.probe("-m", "hydra/launcher=submitit_slurm", code=1).err
    assert "could not start" in error and "srun" in error and not shell.files()


def test_the_suite_gives_means_by_group_and_wins_and_losses(shell, mirror):
    out = shell("experiment=suite", "model=kmeans,leiden", "dataset=zoo,football,ecoli", "seed=0", "against=kmeans").out
    acc = {(row["model"], row["dataset"]): 100 * float(row["acc_mean"]) for row in shell.leaderboard()}
    names = ("ecoli", "football", "zoo")
    own, gaps = [acc["leiden", name] for name in names], [acc["leiden", name] - acc["kmeans", name] for name in names]
    counts = [sum(gap > 1 for gap in gaps), sum(gap < -1 for gap in gaps), sum(gap < -5 for gap in gaps)]
    line = next(line for line in out.splitlines() if line.startswith("  leiden"))
    assert line.split()[1:] == ["raw", *(f"{value:.1f}" for value in (*own, sum(own) / 3)), *map(str, counts)]
    assert "Did you mean 'kmeans'" in shell("leaderboard", "against=kmean", code=1).err


def test_a_job_out_of_time_names_the_setting(shell, monkeypatch):
    def time_out(*_):
        raise UncompletedJobError("Job not requeued because: timed-out and not checkpointable.")

    monkeypatch.setattr("graphclust.experiments.runner.measure", time_out)  # as submitit's signal handler does
    assert "hydra.launcher.timeout_min" in shell.probe("-m", code=1).err
