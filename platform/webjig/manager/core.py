"""ScraperManager: crawling and authoring. Its parts, such as `templates` and `records`, are in base.py."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webjig.crawl.run.spec import CrawlSpec
from webjig.crawl.settings import Settings
from webjig.errors import UsageError, WebjigError
from webjig.language.plugins.registry import load_plugins
from webjig.language.runtime.secrets import use_folder
from webjig.manager.base import ManagerBase
from webjig.manager.service.secrets import secrets_folder
from webjig.manager.sources import Source, objects_in
from webjig.sinks.network import use_network

if TYPE_CHECKING:
    from webjig.authoring.learn.from_pages import Learned
    from webjig.authoring.repair.proposal import Repair
    from webjig.authoring.replay.runner import ReplayReport
    from webjig.authoring.trial.try_template import Trial
    from webjig.crawl.reports.summary import Summary
    from webjig.crawl.run.control import Progress
    from webjig.manager.handle import CrawlHandle
    from webjig.manager.scrape import Scraped
    from webjig.store.results.changes import Change


class ScraperManager(ManagerBase):
    """Templates, crawls and records in one database: a SQLAlchemy URL or a file.

    `settings` are those of webjig.toml, and overrule it. With `connect=False` the database is
    opened, and if need be created, only when something needs it.
    """

    def start(
        self,
        *names: str,
        seeds: str | os.PathLike[str] | Sequence[str] | None = None,
        params: Mapping[str, object] | None = None,
        fresh: bool = False,
        watch: bool = False,
        join: bool = False,
        progress: Callable[["Progress"], None] | None = None,
        **settings: Any,
    ) -> "CrawlHandle":
        """Starts crawling those sets and templates, or all, in the background. `await` it, or `wait()`.

        It resumes their unfinished run unless `fresh`. `seeds` is a file or a list of more URLs.
        With `join` it begins no run, but works on one that another node has begun.
        """
        from webjig.manager.handle import CrawlHandle

        if "db" in settings or not all(isinstance(name, str) for name in names):
            raise UsageError(
                "give the names of sets or templates, one to an argument, and db to ScraperManager"
            )
        own = Settings.load(
            self._given | {name: value for name, value in settings.items() if value is not None}
        )
        load_plugins(own.plugins)
        use_network(own.network)
        use_folder(secrets_folder(own) if settings.get("secrets_folder") else self.secrets.folder)
        seeds = [seeds] if isinstance(seeds, str) and seeds.startswith(("http://", "https://")) else seeds
        if join and fresh:
            raise UsageError("a worker only joins a run, so it has no --fresh")
        joins = join and own.frontier_kind != "routed"  # there, each node has a run of its own
        return CrawlHandle(
            self._database, CrawlSpec(names, own, _as_text(params), seeds, fresh, watch, joins), progress
        )

    def crawl(self, *names: str, **options: Any) -> "Summary":
        """As `start`, but waits for the end. It works inside a running event loop too."""
        return self.start(*names, **options).wait()

    def check_templates(self, *sources: Source) -> dict[str, list[str]]:
        """The warnings for each template, by name. Raises TemplateError if any is wrong. Stores nothing."""
        from webjig.language.template.lint import warnings_of

        return {template.name: warnings_of(template) for template in self._resolver.compiled(sources)}

    def try_template(
        self,
        template: Source,
        page: str | os.PathLike[str],
        *,
        url: str | None = None,
        params: Mapping[str, object] | None = None,
        save: bool = False,
    ) -> "Trial":
        """Runs a template (or a stored one's name) on a URL or a saved file, whatever its pattern.

        `url` is where a saved file came from. Nothing is stored, unless `save` keeps the page as a sample.
        """
        from webjig.authoring.trial.offline import complete
        from webjig.authoring.trial.try_template import try_template
        from webjig.manager.editing.samples import add_sample
        from webjig.store.warc import to_warc

        found = self._resolver.compiled([template])
        if len(found) != 1:
            raise UsageError(f"{len(found)} templates are given, and one can be tried at a time")
        trial, recording = complete(
            try_template(found[0], os.fspath(page), self._settings, _as_text(params), url)
        )
        if save:
            if trial.errors:
                raise WebjigError(f"no sample is saved, since a step failed: {trial.errors[0]}")
            add_sample(
                self._database(),
                found[0].body,
                to_warc(recording, found[0].info.secrets),
                os.fspath(page),
                _as_text(params),
            )
        return trial

    def learn_template(
        self,
        *pages: str | os.PathLike[str],
        examples: Mapping[str, Any] | None = None,
        name: str | None = None,
        url: str | None = None,
        rows: bool | None = None,
        base: Source | None = None,
        headers: Mapping[str, str] | None = None,
    ) -> "Learned":
        """A template that gives those values on the first page (a URL or a file), and their like on the others.

        `rows` says whether they are those of one of several items. With no examples, it finds the page's list,
        article or product. `base` is a template whose login, headers and locale are used and kept.
        """
        from webjig.authoring.learn.from_pages import LearnRequest, learn
        from webjig.authoring.trial.offline import complete

        if not pages:
            raise UsageError("give at least one page")
        keys = self._resolver.base_keys(base, headers)
        request = LearnRequest([os.fspath(page) for page in pages], examples or {}, name, url, rows, keys)
        return complete(learn(request, self.settings))

    def scrape(
        self,
        url: str,
        *,
        details: bool = False,
        save: str | None = None,
        base: Source | None = None,
        headers: Mapping[str, str] | None = None,
        **settings: Any,
    ) -> "Scraped":
        """Learns a template from the page with no example, crawls its list to the end, and gives the records.

        `details` adds each item's own page. Nothing is stored, unless `save` names the template.
        """
        from webjig.manager.scrape import scrape_job

        with scrape_job(self, url, details, save, base, headers, settings) as job:
            return job.result(job.manager.crawl())

    def import_template(self, source: Source, *, url: str | None = None) -> "Learned":
        """A template from a Web Scraper sitemap or a crawl4ai schema. Stores nothing."""
        from webjig.authoring.importers import import_template

        (place, data), *more = objects_in(source)
        try:
            if more:
                raise UsageError("it holds several, and one can be imported at a time")
            return import_template(data, url)
        except UsageError as error:
            raise UsageError(f"{place}: {error}".removeprefix(": ")) from None

    def repair_template(self, name: str) -> "Repair":
        """Looks on the site for the values that its pages gave before, and proposes a revision. Stores nothing."""
        from webjig.authoring.repair.proposal import history_of, repair
        from webjig.authoring.trial.offline import complete
        from webjig.crawl.run.selection import compile_stored
        from webjig.store.definitions.catalog import read_catalog

        catalog = read_catalog(self._database())
        template = compile_stored(self.templates.get(name), catalog)
        with self._database().read() as connection:
            history = history_of(connection, name)
        return complete(repair(template, catalog, history, self._settings))

    def replay(
        self, *names: str, dry_run: bool = False, on_change: Callable[["Change"], None] | None = None
    ) -> "ReplayReport":
        """Runs those sets and templates, or all, over the archived pages, with no request."""
        from webjig.authoring.replay.runner import Replay

        return Replay(self._database(), self._settings, names, dry_run, on_change).run()

    def backup(self, file: str | os.PathLike[str]) -> Path:
        """Copies a SQLite database into that file or folder, even while crawls write to it. Gives the file."""
        from webjig.manager.service.backup import back_up

        return back_up(self._settings.db, Path(file))

    def metrics(self) -> str:
        """Last successes, alarms and backlogs, in Prometheus's text format."""
        from prometheus_client import generate_latest

        from webjig.crawl.reports.service_metrics import ServiceMetrics

        return generate_latest(ServiceMetrics(self._database())).decode()


def _as_text(params: Mapping[str, object] | None) -> dict[str, str]:
    return {name: str(value) for name, value in (params or {}).items()}
