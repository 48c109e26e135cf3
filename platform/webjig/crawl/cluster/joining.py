"""`webjig worker`: finding a run that another node has begun, and joining it."""

import itertools
import logging
import time
from contextlib import ExitStack
from dataclasses import replace

from webjig.crawl.reports.summary import Summary, summarize
from webjig.crawl.run.backend import WORKERS_LOCK, Backend
from webjig.crawl.run.prepare import Pass, PreparedCrawl, prepare
from webjig.crawl.run.runner import Runner
from webjig.crawl.run.selection import is_selected, select_templates
from webjig.crawl.run.spec import CrawlSpec
from webjig.errors import UsageError, WebjigError
from webjig.store.crawls import nodes, runs
from webjig.store.database import Database

log = logging.getLogger("webjig")
JOIN_SECONDS = 30
POLL_SECONDS = 0.2


class JoiningRunner(Runner):
    def _prepare_first(self, cleanup: ExitStack) -> PreparedCrawl | Summary:
        cleanup.enter_context(self._database.shared_lock(WORKERS_LOCK))
        return self._wait_for_run()

    async def _run_passes(self, prepared: PreparedCrawl) -> Summary:
        summary = await self._join(prepared)
        while self._spec.watch and summary.stopped_by is None:
            log.info("%s", summary)
            following = await self._engine.in_thread(self._wait_for_run)
            summary = following if isinstance(following, Summary) else await self._join(following)
        return summary

    async def _join(self, prepared: PreparedCrawl) -> Summary:
        return await self._run_pass(prepared, Pass())

    def _wait_for_run(self) -> PreparedCrawl | Summary:
        database, spec, began = self._database, self._spec, time.time()
        for attempt in itertools.count():
            found = _latest_runs(database, spec)
            if run := _joinable(database, self._backend, found):
                return prepare(database, _spec_for(run, spec), run.crawl, self._backend, run)
            if stop := self._engine.reason_to_stop():
                return Summary(None, spec.title, runs.UNFINISHED, stop)
            is_late = time.time() > began + JOIN_SECONDS
            if not spec.watch and found and (is_late or (found[0].ended_at or 0) > began):
                with database.read() as connection:
                    return summarize(connection, found[0])
            if not spec.watch and is_late:
                break
            if not attempt:
                log.info("waiting for a crawl of %s to begin", spec.title)
            self._engine.control.stopping.wait(POLL_SECONDS)
        raise WebjigError(
            f"no crawl of {spec.title} began within {JOIN_SECONDS} s on {database.name}; --watch waits for ever"
        )


def _latest_runs(database: Database, spec: CrawlSpec) -> list[runs.Run]:
    """The latest run of each crawl that the spec names. Those that nodes are at work on come first."""
    with database.read() as connection:
        chosen = (
            [revision.name for revision in select_templates(connection, spec.names)] if spec.names else []
        )
        latest = runs.latest_runs(connection)
        found = [
            run
            for run in latest
            if (not spec.names or is_selected(run, spec.names, chosen))
            and (not spec.params or spec.params == run.plan.params)
            and not (run.state == runs.UNFINISHED and runs.control_of(connection, run.crawl) == "stop")
        ]
        return sorted(found, key=lambda run: (not nodes.any_at_work(connection, run.id), -run.id))


def _joinable(database: Database, backend: Backend, found: list[runs.Run]) -> runs.Run | None:
    unfinished = [run for run in found if run.state == runs.UNFINISHED]
    shared = next((run for run in unfinished if backend.is_shared(database, run)), None)
    if unfinished and not shared and database.is_sqlite:
        raise UsageError(
            f"run {unfinished[0].id} can't be joined: that needs a database in PostgreSQL,"
            " or a crawl with --frontier redis://HOST"
        )
    return shared


def _spec_for(run: runs.Run, spec: CrawlSpec) -> CrawlSpec:
    """The crawl's own settings hold, except those that this node was given."""
    settings = spec.settings.over(run.plan.settings)
    return replace(spec, names=tuple(run.templates), settings=settings, params=run.plan.params)
