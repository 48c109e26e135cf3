"""Storing a run's progress now and then, for its charts."""

import time

from webjig.frontier.contract import DONE, FAILED, QUEUED, REDIRECTED, UNCHANGED, WAITING
from webjig.store.crawls.progress import ProgressSample, save_sample
from webjig.store.crawls.runs import Run
from webjig.store.database import Connection

SHORTEST_INTERVAL = 1.0


class ProgressSampler:
    """The interval is a hundredth of the time worked so far, so a day's crawl stores about 800 samples."""

    def __init__(self) -> None:
        self._began, self._due_at, self._last = time.time(), 0.0, (0, 0)

    def sample(self, connection: Connection, run: Run) -> None:
        tally, now = run.counts["pages"], time.time()
        ended = tally[DONE] + tally[UNCHANGED] + tally[REDIRECTED] + tally[FAILED]
        queued = tally[QUEUED] + tally[WAITING]
        if (ended, queued) != self._last and (now >= self._due_at or not queued):
            save_sample(connection, run.id, ProgressSample(now, ended, queued))
            self._due_at = now + max(SHORTEST_INTERVAL, (now - self._began) / 100)
            self._last = ended, queued
