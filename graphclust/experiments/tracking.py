"""Logs a run to wandb. It does so from the stored result, so that no wandb failure can cost one."""

import json
import os
import re
from dataclasses import replace
from pathlib import Path

from graphclust.experiments.identity import digest
from graphclust.experiments.job import Job, Outcome
from graphclust.experiments.store import HISTORY

START_SECONDS, FINISH_SECONDS = 15, 20  # left to itself, wandb waits 90 s to start and for ever to finish


class Tracker:
    """Logs one command's runs. After a failure it stops trying, and the next command sends what is left."""

    def __init__(self) -> None:
        self._error = ""

    def track(self, job: Job, outcome: Outcome) -> Outcome:
        """Makes one finished wandb run, unless this result has been logged to the same place before."""
        if job.wandb["mode"] == "disabled":
            return outcome
        place = digest([outcome.record["finished"], *(job.wandb[name] for name in ("mode", "entity", "project"))])
        logged = outcome.folder and outcome.folder / f".wandb-{place}"
        if logged and logged.exists():
            return outcome
        try:
            if not self._error:
                _log(job, outcome)
                if logged:
                    logged.touch()
        except Exception as error:
            self._error = f"{type(error).__name__}: {' '.join(str(error).split())[:200]}"
        return replace(outcome, tracking_error=self._error)


def _log(job: Job, outcome: Outcome) -> None:
    # Otherwise wandb reports its own errors over the network, even when it is offline.
    os.environ.setdefault("WANDB_ERROR_REPORTING", "false")
    import wandb

    record, config = outcome.record, outcome.record["config"]
    marks = {"label-selected": config["label_selected"], "semi-supervised": config["known"] is not None}
    run = wandb.init(
        **{name: value if value is None else str(value) for name, value in job.wandb.items()},  # type: ignore[arg-type]
        name=f"{job.model}-{job.dataset_name}-seed{job.seed}",
        config=config,
        tags=[mark for mark, holds in marks.items() if holds],
        dir=os.environ.get("WANDB_DIR") or Path(job.results),
        reinit="create_new",
        settings=wandb.Settings(
            silent=True,
            console="off",
            x_disable_stats=True,
            x_disable_meta=True,
            init_timeout=START_SECONDS,
            finish_timeout=FINISH_SECONDS,
            finish_timeout_raises=True,
        ),
    )
    exit_code, log = 1, Path(run.settings.log_internal)
    try:
        if outcome.ok and outcome.folder:
            for epoch in json.loads((outcome.folder / HISTORY).read_bytes()):
                stage, index = epoch.pop("stage"), epoch.pop("epoch")
                run.log({f"{stage}/{term}": value for term, value in epoch.items()}, step=index)
        facts = ("status", "error", "id", "input", "fit_seconds", "peak_memory_mb", "n_clusters")
        # The score `error` is a semi-supervised run's, and the fact `error` a failed run's.
        run.summary.update(record["metrics"] | {name: record[name] for name in facts if name in record})
        exit_code = int(not outcome.ok)
    finally:
        run.finish(exit_code)
    # finish returns as usual when the server has rejected the upload. Only this log tells.
    if rejected := re.search(r'filestream: fatal error: ([^"]*)', log.read_text(encoding="utf-8", errors="replace")):
        raise ConnectionError(rejected[1])
