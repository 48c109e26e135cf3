"""What the user asked a crawl to do."""

import os
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from webjig.crawl.settings import Settings

GivenSeeds = str | os.PathLike[str] | Sequence[str] | None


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
    until_idle: bool = False  # a watching crawl ends once no site is due or being crawled

    @property
    def title(self) -> str:
        return ", ".join(self.names) or "all templates"
