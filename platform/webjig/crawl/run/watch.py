"""`crawl --watch`: beginning a pass whenever a seed is due or a template has changed."""

import logging
import time

from webjig.crawl.reports.summary import Summary
from webjig.crawl.run.prepare import PreparedCrawl, prepare
from webjig.crawl.run.runner import Runner
from webjig.errors import UsageError
from webjig.store import runs, templates

log = logging.getLogger("webjig")
POLL_SECONDS = 1.0


class WatchRunner(Runner):
    async def _run_passes(self, prepared: PreparedCrawl) -> Summary:
        summary = await self._run_pass(prepared)
        while summary.stopped_by is None:
            await self._engine.pool.stop()
            if summary.run is not None:
                log.info("%s", summary)
            due, summary.stopped_by = await self._wait_until_due(prepared.crawl)
            if due:
                self._prepare_sinks(due)
                summary = await self._run_pass(due)
        return summary

    async def _wait_until_due(self, crawl: int) -> tuple[PreparedCrawl | None, str | None]:
        """The next pass, or else why there is none."""
        told: object = None
        revisions: object = None
        due_at = 0.0
        while True:
            with self._database.read() as connection:
                command = runs.control_of(connection, crawl)
                stored = [(each.name, each.revision) for each in templates.present(connection).values()]
            if stop := self._engine.reason_to_stop(command):
                return None, stop
            if command != "pause" and (stored != revisions or time.time() >= due_at):
                revisions = stored
                try:
                    prepared = prepare(self._database, self._spec, crawl, self._backend, is_first=False)
                    if prepared.is_due:
                        return prepared, None
                    due_at = min(prepared.not_due.values(), default=float("inf"))
                    news = "waiting: " + _next_pass(due_at)
                except UsageError as error:
                    due_at, news = time.time() + 10, f"no pass begins until this is fixed: {error}"
                if news != told:
                    log.warning("%s", told := news)
            await self._engine.sleep(min(POLL_SECONDS, max(0.05, due_at - time.time())))


def _next_pass(due_at: float) -> str:
    if due_at == float("inf"):
        return 'no seed has "every", so only a new or changed template begins a pass'
    return f"the next seed is due at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(due_at))}"
