"""What the user asked a crawl to do."""

import os
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING, Protocol

from webjig.crawl.settings import Settings

if TYPE_CHECKING:
    from webjig.crawl.reports.summary import Summary

GivenSeeds = str | os.PathLike[str] | Sequence[str] | None


class WatchObserver(Protocol):
    """Is told how a watching crawl goes. Its methods must not block."""

    def pass_ended(self, summary: "Summary") -> None: ...

    def failed(self, reason: str) -> None: ...

    def polled(self, due_at: float, broken: Mapping[str, str]) -> None:
        """When the next pass is due, and why each template that is left out can't run."""


@dataclass(frozen=True)
class CrawlSpec:
    names: tuple[str, ...]
    settings: Settings
    params: dict[str, str]
    seeds: GivenSeeds = None
    fresh: bool = False
    watch: bool = False
    joins: bool = False  # a run that another node has begun
    # For a watching crawl: when a seed with no `every` is next due, given when its last pass began.
    timetable: Callable[[float], float] | None = None
    # A watching crawl ends once no site is being crawled, or due within so many seconds.
    until_idle: float | None = None
    observer: WatchObserver | None = None

    @property
    def title(self) -> str:
        return ", ".join(self.names) or "all templates"
