"""A sweep's overall progress: a line for each job that ends, and a bar on a terminal."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager

from tqdm import tqdm

from graphclust.cli.display import describe, say
from graphclust.cli.journal import Journal
from graphclust.experiments.job import Outcome

POLL_SECONDS = 0.3


class Progress:
    """Collects the outcomes of the jobs in `names`, which maps each job's key to what the user sees."""

    def __init__(self, names: dict[str, str]) -> None:
        self.names = names
        self.started: set[str] = set()
        self.outcomes: dict[str, Outcome] = {}
        self._bar = tqdm(total=len(names), unit="job", leave=False, disable=None)

    def end(self, job: str, outcome: Outcome) -> None:
        if job in self.outcomes or job not in self.names:
            return
        self.outcomes[job] = outcome
        with tqdm.external_write_mode():
            say(f"[{len(self.outcomes)}/{len(self.names)}] {self.names[job]}: {describe(outcome)}")
        self._bar.update()

    def close(self) -> None:
        self._bar.close()

    @contextmanager
    def following(self, journal: Journal) -> Iterator[None]:
        """Reads the journal while a launcher blocks."""
        done = threading.Event()

        def follow() -> None:
            last = False
            while not last:
                last = done.wait(POLL_SECONDS)
                for job, outcome in journal.news():
                    self.started.add(job)
                    if outcome:
                        self.end(job, outcome)

        follower = threading.Thread(target=follow, daemon=True)
        follower.start()
        try:
            yield
        finally:
            done.set()
            follower.join()
