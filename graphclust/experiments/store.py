"""The run store: a folder for each run, which is finished once it holds a `result.json`.

Files are written aside and renamed into place, `result.json` last. So no lock is needed, a killed process
leaves nothing that reads as finished, and a run that is being replaced stays readable throughout.
"""

import json
import math
import os
import re
from collections.abc import Callable, Iterator
from contextlib import suppress
from datetime import UTC, datetime
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from graphclust.atomic import move, write_whole
from graphclust.errors import InputError
from graphclust.experiments.job import Job, Record

FORMAT = 1
RESULT = "result.json"
HISTORY = "history.json"
SHOWN, CODE = ".shown", ".code"

_NUMBER = (int, float)
_REQUIRED = {"status": str, "model": str, "dataset": str, "seed": int, "metrics": dict}
_OPTIONAL: dict[str, Any] = {
    "config": dict,
    "changed": dict,
    "code": str,
    "data_fingerprint": str,
    "finished": str,
    "files": list,
    "sizes": dict,
    "error": str,
    "peak_memory_mb": _NUMBER,
}
_OF_CONFIG = {"parameters": dict, "dataset_options": dict}


def run_folder(job: Job, key: str) -> Path:
    return Path(job.results, _as_name(job.title or job.dataset), _as_name(job.model), f"seed{job.seed}-{key}")


def _as_name(text: str) -> str:
    return re.sub(r"[^\w-]", "_", text)[:60]


def save_run(folder: Path, record: Record, write: Callable[[Path], object] = lambda folder: None) -> Record:
    """Stores the files that `write` makes, and then the record that lists them, which is returned."""
    folder.parent.mkdir(parents=True, exist_ok=True)
    with TemporaryDirectory(prefix=".partial-", dir=folder.parent) as temporary:
        aside = Path(temporary)
        write(aside)
        names = sorted(file.relative_to(aside).as_posix() for file in aside.rglob("*") if file.is_file())
        sizes = {name: (aside / name).stat().st_size for name in names}
        for name in names:
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            move(aside / name, folder / name)
    text = as_json({"format": FORMAT} | record | {"files": names, "sizes": sizes}, indent=1)
    write_whole(folder / RESULT, text)
    return json.loads(text)


def as_json(value: Any, indent: int | None = None) -> str:
    """Standard JSON: arrays become lists, and numbers that are not finite become null."""
    loose = json.dumps(value, default=lambda other: other.tolist() if hasattr(other, "tolist") else repr(other))
    return json.dumps(json.loads(loose, parse_constant=lambda _: None), indent=indent)


def read_run(folder: Path) -> Record:
    file = folder / RESULT
    try:
        record = json.loads(file.read_bytes())
    except (OSError, ValueError) as error:
        raise InputError(f"{file} cannot be read: {error}") from None
    if not isinstance(record, dict) or record.get("format") != FORMAT:
        raise InputError(f"{file} is not a result of format {FORMAT}.")
    for name in _damaged_fields(record):
        raise InputError(f"{file} has no valid {name!r}.")
    return record


def _damaged_fields(record: Record) -> Iterator[str]:
    yield from (name for name, kind in _REQUIRED.items() if not isinstance(record.get(name), kind))
    for part, kinds in ((record, _OPTIONAL), (record.get("config", {}), _OF_CONFIG)):
        yield from (name for name in kinds if name in part and not isinstance(part[name], kinds[name]))
    if record["status"] not in ("ok", "failed"):
        yield "status"
    if record["status"] == "ok":
        numbers = record["metrics"] | {"fit_seconds": record.get("fit_seconds")}
        yield from (name for name, x in numbers.items() if not (isinstance(x, _NUMBER) and math.isfinite(x)))


def finished_run(folder: Path) -> Record | None:
    """The folder's record, if the run succeeded and all its files are still there, at their full size."""
    try:
        record = read_run(folder)
        whole = record["sizes"] == {name: (folder / name).stat().st_size for name in record["files"]}
    except InputError, OSError, KeyError, TypeError:
        return None
    return record if whole and record["status"] == "ok" else None


def mark_shown(folder: Path) -> None:
    """Notes that the user has just seen this run, so that `predict` and `report` take it."""
    with suppress(OSError):  # stored results may be read-only
        write_whole(folder / SHOWN, datetime.now(UTC).isoformat())


def last_shown(folder: Path) -> str:
    """When, in the form of a record's `finished`. Empty for a run that only a sweep has listed."""
    return (folder / SHOWN).read_text(encoding="utf-8") if (folder / SHOWN).is_file() else ""


def mark_code(results: Path, model: str, code: str) -> None:
    """Notes which version of a model was asked for last. After an edit is undone, that is not the newest run's."""
    with suppress(OSError):
        if asked_code(results, model) != code:
            write_whole(results / CODE / _as_name(model), code)


def asked_code(results: Path, model: str) -> str:
    file = results / CODE / _as_name(model)
    return file.read_text(encoding="utf-8") if file.is_file() else ""


def run_folders(results: Path) -> Iterator[Path]:
    """Every folder below `results` that has a result file. Hidden folders hold no runs."""
    for folder, children, files in os.walk(results):
        children[:] = sorted(child for child in children if not child.startswith("."))
        if RESULT in files:
            yield Path(folder)


def read_runs(results: Path) -> tuple[list[Record], list[str]]:
    """The records below `results`, each with its `folder`, and what is wrong with each damaged one."""
    records, damaged = [], []
    for folder in run_folders(results):
        try:
            records.append(read_run(folder) | {"folder": folder.absolute()})
        except InputError as error:
            # A failure's folder goes when another process finishes the run.
            if (folder / RESULT).exists():
                damaged.append(str(error))
    return records, damaged


def required_runs(results: Path, warn: Callable[[str], object]) -> list[Record]:
    """The records below `results`, of which there must be one. `warn` hears of each damaged one."""
    records, damaged = read_runs(results)
    for problem in damaged:
        warn(f"skipped a damaged result: {problem}")
    if not records:
        raise InputError(f"There are no runs in {results}.")
    return records
