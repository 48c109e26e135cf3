"""The coordinator: it keeps the workers alive and fed, commits what they find, and ends the sitting."""

import asyncio
import itertools
import logging
import time
from collections import deque
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from typing import Any

import msgspec

from webjig import limits
from webjig.crawl.commit.batch import Batch, CommitResult
from webjig.crawl.commit.committer import Committer
from webjig.crawl.engine.dispatcher import Dispatcher
from webjig.crawl.ipc.messages import Cookies, NewSite, Ready, Start
from webjig.crawl.ipc.pool import WorkerProcess
from webjig.crawl.reports.page_log import PageLog
from webjig.crawl.run.control import Control, Progress
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import WorkerConfig
from webjig.errors import WebjigError
from webjig.fetch.cookies import CookieJar
from webjig.frontier.contract import FAILED
from webjig.frontier.scope import Scope
from webjig.store.database import DatabaseError
from webjig.store.runs import UNFINISHED

log = logging.getLogger("webjig")
TICK_SECONDS = 0.1
COMMIT_SECONDS = 0.06  # between commits, while the workers have enough to do
GRACE_SECONDS = 30  # for the pages in flight, once the run is told to stop
INTERRUPTED, STOPPED, MAX_PAGES, MAX_TIME = "interrupted", "stopped", "max_pages", "max_time"


class Coordinator:
    """`workers` have been started already, so that they load while the run is prepared."""

    def __init__(
        self,
        committer: Committer,
        plan: WorkerConfig,
        scope: Scope,
        settings: Settings,
        workers: list[WorkerProcess],
        control: Control,
        page_log: PageLog,
        on_commit: Callable[[], None],
        on_progress: Callable[[Progress], None],
    ) -> None:
        self._committer, self._plan, self._scope, self._settings = committer, plan, scope, settings
        self._workers, self._control, self._page_log = workers, control, page_log
        self._on_commit, self._on_progress = on_commit, on_progress
        self._cookies = CookieJar()
        self._cookies.adopt(committer.cookies)
        self._new_sites = [NewSite(*pair) for pair in committer.run.plan["redirected"].items()]
        self._asked: str | None = None  # from another process
        self._stop: tuple[str, float] | None = None  # why, and since when
        self._failure: Exception | None = None
        self._is_over = False
        self._problems = 0
        self._recent: deque[tuple[float, int]] = deque(maxlen=50)
        self._side_tasks: set[asyncio.Task[None]] = set()

    async def run(self, deadline: float | None) -> str | None:
        """None if no page is left, else why it stopped. `deadline` is on the monotonic clock."""
        self._deadline = deadline
        self._wake = asyncio.Event()
        self._dispatcher = dispatcher = Dispatcher(
            self._scope, self._settings, self._committer.ownership, bool(self._committer.cookies), self._knows
        )
        dispatcher.on_finished, dispatcher.ranks = self._wake.set, self._committer.admission.ranks
        asyncio.get_running_loop().set_exception_handler(self._unexpected)
        for new in self._new_sites:
            self._scope.sites.setdefault(new.site, self._scope.sites[new.of_seed])
        with ThreadPoolExecutor(1, "webjig ledger") as self._committer_thread:
            for worker in self._workers:
                await self._connect(worker)
            ticking = asyncio.create_task(self._tick())
            try:
                return await self._commit_until_the_end()
            finally:
                self._is_over = True
                ticking.cancel()
                dispatcher.workers.clear()
                for worker in self._workers:
                    worker.hang_up()

    def _unexpected(self, loop: asyncio.AbstractEventLoop, context: dict[str, Any]) -> None:
        """An error in a callback would else be logged, and leave the run waiting for ever."""
        if not isinstance(context.get("exception"), ConnectionError):
            self._fail(context.get("exception") or RuntimeError(context["message"]))

    def _fail(self, failure: Exception) -> None:
        self._failure = self._failure or failure
        self._wake.set()

    async def _commit_until_the_end(self) -> str | None:
        dispatcher, committer, loop = self._dispatcher, self._committer, asyncio.get_running_loop()
        while True:
            began = time.monotonic()
            self._wake.clear()
            batch, dispatcher.batch = dispatcher.batch, Batch()
            if (hosts := committer.hosts_to_report()) is not None:
                slot_of, obeys_robots = dispatcher.scheduler.host, self._settings.robots
                batch.slots = {host: slot_of(host).report(began, obeys_robots) for host in hosts}
            committed = await loop.run_in_executor(self._committer_thread, committer.commit, batch)
            self._adopt_session(committed)
            dispatcher.apply_commit(committed)
            dispatcher.awaits_order = dispatcher.batch.reorders
            self._obey(committed.control)
            dispatcher.dispatch()
            if batch.records:
                self._on_commit()
            self._problems += len(committed.problems)
            self._page_log.note(batch.finished, committed.problems)
            if self._failure:
                raise self._failure
            if committer.run.state != UNFINISHED or (committer.is_done and not dispatcher.batch):
                return None
            if self._stop and self._may_stop_now(*self._stop):
                if dispatcher.batch:
                    await loop.run_in_executor(self._committer_thread, committer.commit, self._last_batch())
                return self._stop[0]
            await self._wait_for_work(began)

    def _last_batch(self) -> Batch:
        batch, self._dispatcher.batch = self._dispatcher.batch, Batch()
        self._page_log.note(batch.finished, [])
        return batch

    async def _wait_for_work(self, last_commit: float) -> None:
        due, longest = self._committer.next_due, self._committer.poll_seconds
        with suppress(TimeoutError):
            async with asyncio.timeout(longest if due is None else min(longest, due - time.time())):
                await self._wake.wait()
        dispatcher = self._dispatcher
        # Larger transactions cost less for each page.
        while time.monotonic() < last_commit + COMMIT_SECONDS and not dispatcher.awaits_order:
            if dispatcher.batch.notes or dispatcher.scheduler.buffered <= self._settings.concurrency:
                break
            await asyncio.sleep(COMMIT_SECONDS / 16)

    def _obey(self, asked: str | None) -> None:
        if asked != self._asked and "pause" in (asked, self._asked) and asked != "stop":
            log.info("paused; `webjig resume` goes on" if asked else "resumed")
        self._asked = asked
        reason = None
        if self._control.stopping.is_set():
            reason = INTERRUPTED
        elif asked == "stop":
            reason = STOPPED
        elif self._deadline is not None and time.monotonic() >= self._deadline:
            reason = MAX_TIME
        elif self._dispatcher.is_at_page_limit:
            reason = MAX_PAGES
        if reason and (self._stop is None or self._stop[0] != reason):
            self._stop = reason, time.monotonic()
            self._wake.set()
        self._dispatcher.is_held = self._stop is not None or asked == "pause"

    def _may_stop_now(self, reason: str, since: float) -> bool:
        is_late = reason != MAX_PAGES and time.monotonic() > since + GRACE_SECONDS
        return self._control.stopping_now.is_set() or is_late or not self._dispatcher.has_pages_in_flight

    async def _knows(self, key: bytes) -> bool:
        try:
            return await asyncio.get_running_loop().run_in_executor(
                self._committer_thread, self._committer.knows, key
            )
        except (DatabaseError, RuntimeError):  # the next commit fails too, or the run is over
            return False

    async def _tick(self) -> None:
        try:
            for count in itertools.count(1):
                await asyncio.sleep(TICK_SECONDS)
                self._obey(self._asked)
                for worker in self._workers:
                    if worker.silent_for(TICK_SECONDS) > limits.STUCK_SECONDS:
                        worker.was_stuck = True
                        worker.kill()
                if count % 600 == 0:
                    self._dispatcher.scheduler.forget_idle_hosts(time.monotonic())
                    self._dispatcher.dispatch()
                if count % 3 == 0:
                    self._on_progress(self._progress())
        except Exception as error:
            self._fail(error)

    def _progress(self) -> Progress:
        frontier, run = self._committer.frontier, self._committer.run
        pages, now = frontier.total - frontier.left, time.monotonic()
        self._recent.append((now, pages))
        since, before = self._recent[0]
        records = sum(run.counts["records"][kind] for kind in ("new", "changed", "unchanged", "held"))
        rate = (pages - before) / (now - since) if now > since else 0.0
        in_flight, is_paused = len(self._dispatcher.tasks), self._asked == "pause"
        return Progress(
            run.name,
            pages,
            frontier.left,
            frontier.tally[FAILED],
            records,
            self._problems,
            in_flight,
            rate,
            is_paused,
        )

    async def _connect(self, worker: WorkerProcess) -> None:
        await worker.connect(self._receive, self._lost)
        worker.channel.send(Start(msgspec.json.encode(self._plan)))

    def _receive(self, worker: WorkerProcess, messages: list[Any]) -> None:
        dispatcher = self._dispatcher
        if self._is_over:
            return
        for message in messages:
            if type(message) is Cookies:
                dispatcher.batch.cookies += message.cookies
                self._spread(message, worker)
            elif type(message) is NewSite:
                dispatcher.batch.sites.append(message)
                self._spread(message, worker)
            elif type(message) is Ready:
                self._welcome(worker, message.failure)
            else:
                dispatcher.receive(message)
        dispatcher.dispatch()

    def _adopt_session(self, committed: CommitResult) -> None:
        """What other nodes have learnt."""
        if committed.cookies:
            self._spread(Cookies(committed.cookies))
        for site in committed.sites:
            self._spread(site)

    def _spread(self, message: Cookies | NewSite, sender: WorkerProcess | None = None) -> None:
        if isinstance(message, Cookies):
            self._cookies.adopt(message.cookies)
        else:
            self._scope.sites.setdefault(message.site, self._scope.sites.get(message.of_seed, []))
            self._new_sites.append(message)
        for worker in self._dispatcher.workers:
            if worker is not sender:
                worker.channel.send(message)

    def _welcome(self, worker: WorkerProcess, failure: str | None) -> None:
        if failure:
            self._fail(WebjigError(f"a worker can't start: {failure}"))
            return
        worker.is_ready = True
        for message in (Cookies(list(self._cookies)), *self._new_sites):
            worker.channel.send(message)
        self._dispatcher.add_worker(worker)

    def _lost(self, worker: WorkerProcess) -> None:
        if self._is_over:
            return
        worker.kill()
        if not worker.is_ready:
            self._fail(WebjigError("a worker ended as it started; the lines above may say why"))
            return
        log.warning("a worker %s; another takes its place", "was stuck" if worker.was_stuck else "died")
        self._dispatcher.lose_worker(worker)
        worker.end(0)
        self._workers[self._workers.index(worker)] = replacement = WorkerProcess()
        connecting = asyncio.create_task(self._connect(replacement))
        self._side_tasks.add(connecting)
        connecting.add_done_callback(self._side_tasks.discard)
        self._dispatcher.dispatch()
