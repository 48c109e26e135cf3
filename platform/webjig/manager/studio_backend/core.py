"""The studio's way to the database, for what `ScraperManager` does not offer."""

from collections.abc import Mapping, Sequence
from datetime import datetime
from functools import cache
from typing import Any

from webjig.crawl.worker.config import TemplateBundle, bundle_of
from webjig.language.template.compile import compile_template
from webjig.manager.core import ScraperManager
from webjig.manager.editing.samples import add_sample
from webjig.manager.studio_backend.archive import Archive
from webjig.manager.studio_backend.changes import ChangePage, change_page, cursor_at
from webjig.manager.studio_backend.next_crawl import NextCrawl, plan_next_crawl
from webjig.manager.studio_backend.runs import RunOverview, RunReader
from webjig.manager.studio_backend.sites import SiteOverview, SiteReader
from webjig.store.crawls.progress import ProgressSample, samples_of
from webjig.store.definitions.catalog import read_catalog
from webjig.store.results.recent_changes import LogFilter


class StudioBackend:
    def __init__(self, manager: ScraperManager) -> None:
        self._database, self._settings = manager._database(), manager.settings
        self._runs, self._sinks = manager.runs, manager.sinks
        self._sites = SiteReader(self._database)
        self.archive = Archive(
            self._database, self._database.folder(self._settings.archive_folder, "archive")
        )

    def bundle(self, body: dict[str, Any]) -> TemplateBundle:
        """Checks a template, and packs it with its model and lookup tables for use in another process."""
        catalog = read_catalog(self._database)
        return bundle_of([compile_template(body, catalog)], catalog)

    def add_sample(self, body: dict[str, Any], warc: bytes, page: str, params: dict[str, str]) -> None:
        add_sample(self._database, body, warc, page, params)

    def sink_url(self, number: int) -> str:
        """As it was given, with any password."""
        return self._sinks._find(number).url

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
