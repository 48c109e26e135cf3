"""Stopping a crawl from another thread, and watching it."""

import threading
from dataclasses import dataclass


@dataclass(frozen=True)
class Progress:
    """A run's counts so far, its earlier sittings included."""

    name: str
    pages: int  # that have ended, well or not
    left: int
    failed: int
    records: int
    problems: int  # failed steps and rejected records, in this sitting
    in_flight: int
    pages_per_second: float
    is_paused: bool


class Control:
    def __init__(self) -> None:
        self.stopping = threading.Event()  # once the pages in flight are done
        self.stopping_now = threading.Event()

    def stop(self, now: bool = False) -> None:
        self.stopping.set()
        if now:
            self.stopping_now.set()
