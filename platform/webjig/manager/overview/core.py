"""`ScraperManager.overview`."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache

from webjig.crawl.settings import Settings
from webjig.manager.overview.changes import ChangePage, change_page, cursor_at
from webjig.manager.overview.next_crawl import NextCrawl, plan_next_crawl
from webjig.manager.overview.runs import RunOverview, RunReader
from webjig.manager.overview.sites import SiteOverview, SiteReader
from webjig.manager.runs import Runs
from webjig.store.crawls.progress import ProgressSample, samples_of
from webjig.store.database import Database
from webjig.store.results.recent_changes import LogFilter


class Overview:
    """What the studio shows. It only reads."""

    def __init__(self, database: Database, runs: Runs, settings: Settings) -> None:
        self._database, self._runs, self._settings = database, runs, settings
        self._sites = SiteReader(database)

    def sites(self) -> list[SiteOverview]:
        """One for each site that a template has seeds on, or was run on."""
        return self._sites.read(self.runs(), cache(lambda: self.runs(earlier=True)))

    def runs(self, *names: str | int, earlier: bool = False) -> list[RunOverview]:
        """As `runs.list`, with each run's outcome, revisions and settings."""
        return RunReader(self._database).describe(self._runs.list(*names, earlier=earlier))

    def run(self, run: int) -> RunOverview:
        return RunReader(self._database).describe([self._runs.get(run)])[0]

    def progress(self, run: int) -> list[ProgressSample]:
        """Its pages and its queue over time, from its start."""
        with self._database.read() as connection:
            return samples_of(connection, run)

    def next_crawl(self, *names: str, params: Mapping[str, str] | None = None) -> NextCrawl:
        """How to crawl those sets and templates as they were last crawled, and which run that would resume."""
        return plan_next_crawl(self._database, self._settings, names, params)

    def changes(
        self,
        *,
        kind: str | None = None,
        field: str | None = None,
        templates: Sequence[str] = (),
        site: str | None = None,
        run: int | None = None,
        since: datetime | str | None = None,
        initial: bool = False,
        before: int | None = None,
        limit: int = 50,
    ) -> ChangePage:
        """The change log, the latest first. `initial` includes the records of each site's first crawl."""
        wanted = LogFilter(cursor_at(self._database, since), templates, site, run, initial)
        return change_page(self._database, wanted, kind, field, before, limit)
