"""`crawl --watch`: each site gets a pass of its own whenever it is due, whatever the other sites are doing."""

import asyncio
import logging
import math
import time
from dataclasses import replace

from webjig.crawl.garbage import GarbageCollector
from webjig.crawl.reports.summary import Summary
from webjig.crawl.run.backend import WORKERS_LOCK
from webjig.crawl.run.due_and_retry_times import due_times
from webjig.crawl.run.prepare import Pass, PreparedCrawl
from webjig.crawl.run.runner import Runner
from webjig.errors import BusyError, WebjigError
from webjig.store.crawls import runs
from webjig.store.database import DatabaseError
from webjig.store.definitions import templates

log = logging.getLogger("webjig")
POLL_SECONDS = 0.5
PREPARE_SECONDS = 300  # then it reads everything again, since an edit of a lookup table may not show
RETRY_SECONDS = 10  # after a pass or the preparation has failed
IDLE_SECONDS = 30  # if no pass is due for so long, the workers end
MOST_BROWSER_PASSES = 4  # each has a Chromium of its own
MOST_JOINABLE_SITES = 4  # with more, passes are open to other nodes only while a worker is waiting
_garbage = GarbageCollector()  # one for the process, since a schedule's crawls come and go


class WatchRunner(Runner):
    """A crawl whose frontier is in Redis or routed has passes over all its sites, since its nodes share those."""

    async def _run_passes(self, prepared: PreparedCrawl) -> Summary:
        self._prepared, self._prepared_at, self._version = prepared, time.time(), object()
        self._active: dict[str | None, asyncio.Task[Summary]] = {}
        self._retry_at: dict[str | None, float] = {}
        self._not_yet_fresh = set(self._sites()) if self._spec.fresh else set()
        self._started_at, self._said = time.time(), dict[str, str]()
        self._last = Summary(None, self._spec.title, runs.FINISHED)
        if prepared.unfinished:
            self._start(Pass())
        try:
            while not (stopped_by := await self._step()):
                if self._is_idle():
                    return self._last
                await self._wait()
        except BaseException:
            self._engine.control.stop(now=True)
            raise
        finally:
            await self._wait_for_active()
        self._last.stopped_by = stopped_by
        return self._last

    def _is_idle(self) -> bool:
        idle = self._spec.until_idle
        return idle is not None and not self._active and (not idle or self._next_due > time.time() + idle)

    async def _wait(self) -> None:
        shortest = max(0.05, len(self._prepared.seeds.groups) / 1000)  # each poll looks at every site
        seconds = min(POLL_SECONDS, max(shortest, self._next_due - time.time()))
        if self._active:
            await asyncio.wait(self._active.values(), timeout=seconds)
            return
        if self._next_due > time.time() + IDLE_SECONDS:
            await self._engine.pool.stop()
        await self._engine.sleep(seconds)

    async def _wait_for_active(self) -> None:
        if self._active:
            await asyncio.wait(self._active.values())
            self._collect()

    async def _step(self) -> str | None:
        """Starts the passes that are due. Returns why the crawl is to stop, if it is."""
        self._next_due = math.inf
        if stopped_by := self._collect() or self._engine.reason_to_stop():
            self._engine.stop_all(stopped_by)
            return stopped_by
        try:
            command, due = await self._engine.in_thread(self._poll, set(self._active))
        except BusyError:
            raise
        except WebjigError as error:
            what = (
                "waiting for the database"
                if isinstance(error, DatabaseError)
                else "no pass begins until this is fixed"
            )
            self._say("error", f"{what}: {error}")
            if self._spec.until_idle is not None and not self._active:
                raise
            return None
        self._said.pop("error", None)
        if self._spec.observer:
            self._spec.observer.polled(self._next_due, self._prepared.broken)
        for wanted in due:
            self._start(wanted)
        if not self._active and command is None and self._spec.until_idle is None:
            self._say("next", f"waiting: {_describe(self._next_due)}")
        return self._engine.reason_to_stop(command)

    def _poll(self, active: set[str | None]) -> tuple[str | None, list[Pass]]:
        """What another process has asked of the crawl, and the passes to begin."""
        self._lock.ensure()
        with self._database.read() as connection:
            command, version = (
                runs.control_of(connection, self._prepared.crawl),
                templates.catalog_version(connection),
            )
        if command or None in active:
            return command, []
        age = time.time() - self._prepared_at
        if version != self._version or age > (RETRY_SECONDS if self._prepared.broken else PREPARE_SECONDS):
            self._prepare_again(version)
        return None, self._due_passes(active)

    def _prepare_again(self, version: object) -> None:
        prepared = self._prepare(replace(self._spec, fresh=True), self._prepared.crawl)
        self._prepare_sinks(prepared)
        self._prepared, self._prepared_at, self._version = prepared, time.time(), version
        for name, error in prepared.broken.items():
            self._say(f"template {name}", f"the template {name} is left out until this is fixed: {error}")

    def _sites(self) -> list[str | None]:
        is_by_site = self._prepared.spec.settings.frontier_kind in ("sql", "memory")
        return list(self._prepared.seeds.groups) if is_by_site else [None]

    def _due_passes(self, active: set[str | None]) -> list[Pass]:
        prepared, now, due = self._prepared, time.time(), []
        with self._database.read() as connection:
            due_at = due_times(prepared.seeds, connection, prepared.crawl, self._untimed, waits_to_retry=True)
        browsers = sum(map(self._needs_browser, active))
        for site in (site for site in self._sites() if site not in active):
            is_fresh = site in self._not_yet_fresh
            times = {
                group.name: 0 if is_fresh else due_at[group.name] for group in prepared.seeds.groups_of(site)
            }
            earliest = max(min(times.values()), self._retry_at.get(site, 0))
            if earliest > now:
                self._next_due = min(self._next_due, earliest)
            elif not self._needs_browser(site) or (browsers := browsers + 1) <= MOST_BROWSER_PASSES:
                due.append(Pass(site, frozenset(name for name, at in times.items() if at > now), is_fresh))
        if due and len(self._sites()) > MOST_JOINABLE_SITES and not self._has_workers():
            return [replace(wanted, is_joinable=False) for wanted in due]
        return due

    def _has_workers(self) -> bool:
        return not self._database.is_sqlite and self._database.is_locked(WORKERS_LOCK)

    def _needs_browser(self, site: str | None) -> bool:
        seeds = self._prepared.seeds
        return site in seeds.groups and any(template.in_browser for template in seeds.templates_of(site))

    def _untimed(self, last_start: float) -> float:
        """With no timetable, a seed that has no `every` is due once, when the crawl starts."""
        if self._spec.timetable:
            return self._spec.timetable(last_start)
        return 0.0 if last_start < self._started_at else math.inf

    def _start(self, wanted: Pass) -> None:
        self._not_yet_fresh.discard(wanted.site)
        self._active[wanted.site] = asyncio.create_task(self._run_pass(self._prepared, wanted))

    def _collect(self) -> str | None:
        """Takes in the passes that have ended. Returns why one has stopped early, if one has."""
        stopped_by = None
        for site, task in [(site, task) for site, task in self._active.items() if task.done()]:
            del self._active[site]
            _garbage.note_ended_run()
            try:
                self._last = task.result()
            except WebjigError as error:
                self._retry_at[site] = time.time() + (
                    1 if isinstance(error, DatabaseError) else RETRY_SECONDS
                )
                self._say(
                    "pass",
                    f"a pass has failed, and will be resumed: {str(error).partition('; nothing is lost')[0]}",
                )
                if self._spec.observer:
                    self._spec.observer.failed(str(error))
                continue
            if self._spec.observer:
                self._spec.observer.pass_ended(self._last)
            self._retry_at.pop(site, None)
            self._said.pop("pass", None)
            if self._last.stopped_by is None:
                log.info("%s", self._last)
            stopped_by = stopped_by or self._last.stopped_by
        return stopped_by

    def _say(self, topic: str, text: str) -> None:
        if self._said.get(topic) != text:
            log.warning("%s", text)
        self._said[topic] = text


def _describe(due_at: float) -> str:
    if due_at == math.inf:
        return 'no seed has "every", so only a new or changed template begins a pass'
    return f"the next seed is due at {time.strftime('%Y-%m-%d %H:%M:%S', time.localtime(due_at))}"
