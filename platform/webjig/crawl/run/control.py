"""Stopping a crawl from another thread, and watching it."""

import threading
from collections.abc import Iterable
from dataclasses import astuple, dataclass
from typing import Any

INTERRUPTED, STOPPED, MAX_PAGES, MAX_TIME = "interrupted", "stopped", "max_pages", "max_time"


@dataclass(frozen=True)
class Progress:
    """A run's counts so far, including those from before it was resumed."""

    name: str
    pages: int  # that have ended, well or not
    left: int
    failed: int
    records: int
    problems: int  # failed steps and rejected records, since it began or was resumed
    in_flight: int
    pages_per_second: float
    is_paused: bool

    @classmethod
    def total(cls, name: str, parts: Iterable["Progress"]) -> "Progress":
        _, *counts, paused = zip(*map(astuple, parts), strict=True)
        sums: list[Any] = [*map(sum, counts), any(paused)]
        return cls(name, *sums)


class Control:
    def __init__(self) -> None:
        self.stopping = threading.Event()  # once the pages in flight are done
        self.stopping_now = threading.Event()

    def stop(self, now: bool = False) -> None:
        self.stopping.set()
        if now:
            self.stopping_now.set()
