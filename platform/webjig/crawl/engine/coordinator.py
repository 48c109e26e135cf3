"""The coordinator of one run: it connects the dispatcher to the workers and the committer, until the run ends."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.engine.clock import Clock
from webjig.crawl.engine.commit_timing import COMMIT_SECONDS, FEWEST_PAGES, full_batch, is_commit_due
from webjig.crawl.engine.dispatcher import Dispatcher
from webjig.crawl.engine.engine import Engine
from webjig.crawl.ipc.messages import Cookies, NewSite, Ready
from webjig.crawl.ipc.pool import WorkerSession
from webjig.crawl.run.control import MAX_PAGES, Progress
from webjig.crawl.settings import Settings
from webjig.errors import WebjigError
from webjig.fetch.cookies import CookieJar
from webjig.frontier.contract import FAILED
from webjig.frontier.scope import Scope
from webjig.store.crawls.runs import UNFINISHED
from webjig.store.database import DatabaseError

log = logging.getLogger("webjig")
TICK_SECONDS = 0.1
GRACE_SECONDS = 30  # for the pages in flight, once the run is told to stop


class Coordinator:
    def __init__(self, engine: Engine, committer: Committer, scope: Scope, settings: Settings) -> None:
        self._engine, self._committer, self._scope, self._settings = engine, committer, scope, settings
        self._cookies = CookieJar()
        self._cookies.adopt(committer.cookies)
        self._new_sites = [NewSite(*pair) for pair in committer.run.plan.redirected.items()]
        for new in self._new_sites:
            scope.add_site(new.site, new.of_seed)
        self._command: str | None = None  # "pause" or "stop", from another process
        self._stop: tuple[str, float] | None = None  # why, and since when
        self._failure: Exception | None = None
        self._problems = 0
        self._recent: deque[tuple[float, int]] = deque(maxlen=50)
        self._wake, self._using_committer = asyncio.Event(), asyncio.Lock()
        self._background: set[asyncio.Task[None]] = set()
        self._dispatcher = dispatcher = Dispatcher(
            *(scope, settings, committer.ownership, engine.limit, Clock()),
            has_session=bool(committer.cookies),
            expected_priority=committer.admission.expected_priority,
            look_up=self._look_up,
            on_output=self._wake.set,
        )
        dispatcher.permit_queue.remote = committer.remote_permits(dispatcher.permit_queue)

    async def run(self, config: bytes) -> str | None:
        """Returns None if no page is left, else why it stopped. `config` is for the workers."""
        ticking = asyncio.create_task(self._tick())
        try:
            async with self._engine.pool.sessions(config, self):
                return await self._commit_until_the_end()
        finally:
            ticking.cancel()
            rests = self._dispatcher.host_locks.rests()
            self._dispatcher.close()
            self._engine.on_progress(self._committer.run.id, None)
            await asyncio.gather(*self._background)
            await self._engine.in_thread(self._committer.host_locks.close, rests)

    def fail(self, failure: Exception) -> None:
        self._failure = self._failure or failure
        self._wake.set()

    async def _commit_until_the_end(self) -> str | None:
        dispatcher, committer = self._dispatcher, self._committer
        while True:
            began = time.monotonic()
            self._wake.clear()
            batch = dispatcher.take_batch()
            if (hosts := committer.hosts_to_report()) is not None:
                slot_of, obeys_robots = dispatcher.scheduler.host, self._settings.robots
                batch.slots = {host: slot_of(host).report(began, obeys_robots) for host in hosts}
            result = await self._commit(batch)
            self._adopt_from_other_nodes(result)
            dispatcher.apply_commit(result)
            self._obey(result.control)
            dispatcher.dispatch()
            if request := dispatcher.host_locks.request(self._engine.slowdown):
                dispatcher.host_locks.apply(
                    await self._engine.in_thread(committer.host_locks.exchange, request)
                )
                dispatcher.dispatch()
            if self._failure:
                raise self._failure
            if committer.run.state != UNFINISHED or (committer.is_done and not dispatcher.batch):
                return None
            if self._stop and self._may_stop_now(*self._stop):
                if dispatcher.batch:
                    await self._commit(dispatcher.take_batch())
                return self._stop[0]
            await self._wait_for_work(began)

    async def _commit(self, batch: Batch) -> CommitResult:
        async with self._using_committer:
            result = await self._engine.in_thread(self._committer.commit, batch)
        if batch.records:
            self._engine.on_commit()
        self._problems += len(result.problems)
        self._engine.page_log.note(batch.finished, result.problems)
        return result

    async def _wait_for_work(self, last_commit: float) -> None:
        slowdown = self._engine.slowdown
        due, longest = self._committer.next_due, self._committer.poll_seconds * slowdown
        with suppress(TimeoutError):
            async with asyncio.timeout(longest if due is None else min(longest, due - time.time())):
                await self._wake.wait()
        dispatcher, frontier = self._dispatcher, self._committer.frontier
        # Other nodes wait for what a commit tells them.
        full = FEWEST_PAGES if frontier.is_shared else full_batch(frontier.total - frontier.left)
        low = self._settings.concurrency // self._engine.pool.run_count
        while not (
            dispatcher.awaits_commit
            or dispatcher.batch.permit_messages
            or dispatcher.host_locks.has_news
            or dispatcher.scheduler.buffered <= low
            or dispatcher.is_behind
        ):
            seconds = (time.monotonic() - last_commit) / slowdown
            if is_commit_due(len(dispatcher.batch.finished), full, seconds):
                break
            await asyncio.sleep(COMMIT_SECONDS * slowdown / 25)

    def _obey(self, command: str | None) -> None:
        if command != self._command and "pause" in (command, self._command) and command != "stop":
            log.info("paused; `webjig resume` goes on" if command else "resumed")
        self._command = command
        reason = self._engine.reason_to_stop(command) or (
            MAX_PAGES if self._dispatcher.is_at_page_limit else None
        )
        if reason and (self._stop is None or self._stop[0] != reason):
            self._stop = reason, time.monotonic()
            self._wake.set()
        self._dispatcher.is_paused = self._stop is not None or command == "pause"

    def _may_stop_now(self, reason: str, since: float) -> bool:
        is_late = reason != MAX_PAGES and time.monotonic() > since + GRACE_SECONDS
        return (
            self._engine.control.stopping_now.is_set() or is_late or not self._dispatcher.has_pages_in_flight
        )

    def _look_up(self, key: bytes, answer: Callable[[bool], None]) -> None:
        async def look_up() -> None:
            is_known = False
            with suppress(DatabaseError):  # the next commit fails too
                async with self._using_committer:
                    is_known = await self._engine.in_thread(self._committer.knows, key)
            answer(is_known)

        self._background.add(task := asyncio.create_task(look_up()))
        task.add_done_callback(self._background.discard)

    async def _tick(self) -> None:
        try:
            for count in itertools.count(1):
                await asyncio.sleep(TICK_SECONDS * self._engine.slowdown)
                self._obey(self._command)
                if count % 600 == 0:
                    self._dispatcher.scheduler.forget_idle_hosts(time.monotonic())
                self._dispatcher.dispatch()
                if count % 3 == 0:
                    self._engine.on_progress(self._committer.run.id, self._progress())
        except Exception as error:
            self.fail(error)

    def _progress(self) -> Progress:
        frontier, run = self._committer.frontier, self._committer.run
        pages, now = frontier.total - frontier.left, time.monotonic()
        self._recent.append((now, pages))
        since, before = self._recent[0]
        return Progress(
            name=run.name,
            pages=pages,
            left=frontier.left,
            failed=frontier.tally[FAILED],
            records=sum(run.counts["records"][kind] for kind in ("new", "changed", "unchanged", "held")),
            problems=self._problems,
            in_flight=len(self._dispatcher.tasks),
            pages_per_second=(pages - before) / (now - since) if now > since else 0.0,
            is_paused=self._command == "pause",
        )

    def receive(self, worker: WorkerSession, messages: list[Any]) -> None:
        dispatcher = self._dispatcher
        for message in messages:
            if type(message) is Cookies:
                message.cookies = self._cookies.adopt(message.cookies)  # but for those since replaced
                dispatcher.batch.cookies += message.cookies
                self._broadcast(message, worker)
            elif type(message) is NewSite:
                dispatcher.batch.sites.append(message)
                self._broadcast(message, worker)
            elif type(message) is Ready:
                self._add_worker(worker, message.failure)
            else:
                dispatcher.receive(message)
        self._engine.limit.wake()
        dispatcher.dispatch()

    def _adopt_from_other_nodes(self, result: CommitResult) -> None:
        if result.cookies:
            self._broadcast(Cookies(self._cookies.adopt(result.cookies)))
        for site in result.sites:
            self._broadcast(site)

    def _broadcast(self, message: Cookies | NewSite, sender: WorkerSession | None = None) -> None:
        if isinstance(message, NewSite):
            self._scope.add_site(message.site, message.of_seed)
            self._new_sites.append(message)
        for worker in self._dispatcher.workers:
            if worker is not sender:
                worker.send(message)

    def _add_worker(self, worker: WorkerSession, failure: str | None) -> None:
        if failure:
            self.fail(WebjigError(f"a worker can't start: {failure}"))
            return
        worker.is_ready = True
        for message in (Cookies(list(self._cookies)), *self._new_sites):
            worker.send(message)
        self._dispatcher.add_worker(worker)

    def lose_worker(self, worker: WorkerSession, culprit: int, was_stuck: bool) -> None:
        if worker.is_ready:
            self._dispatcher.lose_worker(worker, culprit, was_stuck)
            self._engine.limit.wake()
            self._dispatcher.dispatch()
