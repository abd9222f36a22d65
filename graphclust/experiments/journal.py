"""How jobs, in whichever process or machine, tell the sweep that they have started and ended."""

import json
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path

from graphclust.experiments.job import Outcome


class Journal:
    """A file of JSON lines. A line can be lost, on a full disk for one, so no result depends on it."""

    def __init__(self, sweep: Path) -> None:
        self.file, self._read = sweep / "journal.jsonl", 0

    def write(self, job: str, outcome: Outcome | None = None) -> None:
        line = json.dumps([job, outcome and vars(outcome)], default=str)
        with suppress(OSError), self.file.open("ab", buffering=0) as file:
            file.write(f"{line}\n".encode())

    def news(self) -> Iterator[tuple[str, Outcome | None]]:
        """What has been written since the last call: a job, and its outcome unless it has only started."""
        lines = []
        with suppress(OSError), self.file.open("rb") as file:
            file.seek(self._read)
            lines = [line for line in file if line.endswith(b"\n")]
        self._read += sum(map(len, lines))
        for line in lines:
            with suppress(ValueError):
                job, fields = json.loads(line)
                yield (
                    job,
                    fields and Outcome(**fields | {"folder": fields["folder"] and Path(fields["folder"])}),
                )
