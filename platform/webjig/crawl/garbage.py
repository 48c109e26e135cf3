"""Freeing what ended runs leave behind."""

import gc
import time

COLLECT_SECONDS = 60


class GarbageCollector:
    """A run's objects and its compiled templates form cycles, and are old by the time they are dropped.

    Python would look at those so rarely that a watching crawl's memory grew for hours.
    """

    def __init__(self) -> None:
        self._collected_at = time.monotonic()

    def note_ended_run(self) -> None:
        if time.monotonic() > self._collected_at + COLLECT_SECONDS:
            gc.collect()
            self._collected_at = time.monotonic()
