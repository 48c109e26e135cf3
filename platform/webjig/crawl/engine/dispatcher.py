"""The dispatcher: a state machine that hands tasks and permits to the workers, and takes in their results.

It does no I/O, and has its time from a Clock.
"""

import itertools
from collections.abc import Callable, Hashable
from typing import Any

from webjig import limits
from webjig.crawl.changes.revisit import Revisit
from webjig.crawl.commit import hooks
from webjig.crawl.commit.batch import Batch, CommitResult, FinishedPage, HostShare
from webjig.crawl.engine import retries
from webjig.crawl.engine.clock import Clock, Timer
from webjig.crawl.engine.commit_timing import MOST_UNCOMMITTED_PAGES
from webjig.crawl.engine.dead_sites import DeadSites
from webjig.crawl.engine.host_locks import HostLocks
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.logins import Logins, LoginState
from webjig.crawl.engine.permit_queue import PermitQueue
from webjig.crawl.engine.permits import ConcurrencyLimit, Permits, Task, WorkerHandle
from webjig.crawl.engine.robots import RobotsCache
from webjig.crawl.engine.uncommitted_links import ExpectedPriority, UncommittedLinks
from webjig.crawl.engine.worker_choice import WorkerChoice
from webjig.crawl.ipc.messages import (
    Failure,
    LoginTask,
    PageTask,
    PermitReleased,
    PermitReply,
    RequestSent,
    Result,
    RobotsTask,
)
from webjig.crawl.settings import Settings
from webjig.frontier.contract import QUEUED, UNCHANGED, Entry, Outcome
from webjig.frontier.politeness import PolitenessPolicy
from webjig.frontier.scheduler import Scheduler
from webjig.frontier.scope import Scope
from webjig.page.urls import host_of

_A_FREE_TAB, _A_COMMIT = object(), object()
# Beyond these, the database is behind, and more work would only fill the memory.
_MOST_UNCOMMITTED_RECORDS, _MOST_UNCOMMITTED_BYTES = 20_000, 32_000_000


_task_numbers = itertools.count(1)  # unique in the process, since runs share the workers


class Dispatcher:
    """Whatever it learns goes into `batch`, for the coordinator to commit.

    `look_up` finds out whether the frontier has a request's key, and calls back. `on_output` is called
    when the batch has grown.
    """

    def __init__(
        self,
        scope: Scope,
        settings: Settings,
        ownership: HostOwnership,
        limit: ConcurrencyLimit,
        clock: Clock,
        *,
        has_session: bool,
        expected_priority: ExpectedPriority | None,
        look_up: Callable[[bytes, Callable[[bool], None]], None],
        on_output: Callable[[], None],
    ) -> None:
        self._scope, self._settings, self._ownership, self._clock = scope, settings, ownership, clock
        self._look_up, self._on_output = look_up, on_output
        self._uncommitted = UncommittedLinks(expected_priority, across_hosts=settings.concurrency == 1)
        self._worker_choice = WorkerChoice()
        self.workers: list[WorkerHandle] = []  # that are ready
        self.tasks: dict[int, Task] = {}
        self.batch = Batch()
        self._pages_in_commit = 0
        self.is_paused = False
        self.awaits_commit = False  # a page waits for links that outrank it
        self.pages_begun = 0
        shared = None if settings.queue == "host" else PolitenessPolicy(settings.delay, settings.per_host)
        self.scheduler = Scheduler(ownership.politeness, self._obstacle, shared)
        self._permits = Permits(self.scheduler, limit, clock.monotonic)
        self._robots = RobotsCache(settings, clock.monotonic)
        self._logins = Logins(scope, has_session)
        self._dead_sites = DeadSites(settings.timeout, clock.monotonic)
        self.host_locks = HostLocks(self.scheduler, clock.monotonic, on_output)
        self._revisits: dict[bytes, Revisit] = {}
        self.permit_queue = PermitQueue(
            *(ownership, self.host_locks, self.scheduler, self._permits, self._robots, clock, self.dispatch),
            is_running=lambda task: task.number in self.tasks,
            send_to_node=self._send_to_node,
        )
        self._failure: Failure | None = None  # of the entry that the scheduler looked at last
        self._timer: Timer | None = None
        self._timer_at = 0.0

    def close(self) -> None:
        """Drops the tasks in flight. Their pages are still queued in the frontier."""
        self.workers.clear()
        for task in self.tasks.values():
            task.worker.tasks.discard(task.number)
        self._permits.close()

    def take_batch(self) -> Batch:
        batch, self.batch = self.batch, Batch()
        self._pages_in_commit = len(batch.finished)
        self._uncommitted.commit_begins()
        return batch

    @property
    def is_at_page_limit(self) -> bool:
        return self._settings.max_pages is not None and self.pages_begun >= self._settings.max_pages

    @property
    def has_pages_in_flight(self) -> bool:
        return any(isinstance(task.subject, Entry) for task in self.tasks.values())

    def apply_commit(self, committed: CommitResult) -> None:
        self._pages_in_commit = 0
        self._uncommitted.commit_ends()
        self.awaits_commit = False
        self.scheduler.clear(_A_COMMIT)
        self._revisits |= committed.revisits
        for host, share in committed.shares.items():
            self._change_share(host, share)
        for queue in committed.withdrawn:
            for entry in self.scheduler.withdraw(queue):
                self._finish(FinishedPage(Outcome(entry, QUEUED)))
        for refill in committed.refills:
            self.scheduler.add(*refill)
        for sender, message in committed.permit_messages:
            if self.permit_queue.remote is not None:
                self.permit_queue.remote.receive(sender, message)

    def _change_share(self, host: str, share: HostShare) -> None:
        self._ownership.change(host, share)
        slot = self.scheduler.host(host)
        slot.politeness, slot.crawl_delay = (
            self._ownership.politeness(host),
            max(slot.crawl_delay, share.crawl_delay),
        )
        if share.rest:
            slot.pause(self._clock.monotonic() + share.rest)
        self.scheduler.clear(slot)

    def _send_to_node(self, node: int | None, message: Any) -> None:
        self.batch.permit_messages.append((node, message))
        self._on_output()

    def dispatch(self) -> None:
        """Starts all that may start now."""
        if not self.workers or self._clock.time() >= self._ownership.until:
            return
        now = self._clock.monotonic()
        wakes_at = self.permit_queue.grant(now) if self.permit_queue else None
        while self._has_room():
            if self._robots.wanted:
                origin = self._robots.wanted.pop(0)
                task = self._new_task(origin)
                task.worker.send(RobotsTask(task.number, f"{origin}/robots.txt"))
            elif self.is_paused or self.is_at_page_limit or self.is_behind:
                break
            elif login := self._logins.to_start():
                task = self._new_task(login)
                task.worker.send(LoginTask(task.number, login.template))
            elif picked := self.scheduler.pick(now, self._needs_permit):
                self._start_page(*picked)
            elif not self._robots.wanted and not self._logins.is_due:
                wakes_at = min(filter(None, (wakes_at, self.scheduler.wakes_at())), default=None)
                break
        if wakes_at is not None and (self._timer is None or wakes_at < self._timer_at):
            if self._timer:
                self._timer.cancel()
            self._timer, self._timer_at = (
                self._clock.call_later(wakes_at - now + 0.001, self._woken),
                wakes_at,
            )

    def _woken(self) -> None:
        self._timer = None
        self.dispatch()

    def _has_room(self) -> bool:
        """A task that waits for a slow host leaves its place to another, within reason."""
        most, count = self._settings.concurrency, len(self.tasks)
        return (
            self._permits.has_room(self.dispatch)
            and count - len(self.permit_queue) < most
            and (count < 8 * most or bool(self._robots.wanted))
        )

    @property
    def is_behind(self) -> bool:
        return (
            len(self.batch.finished) + self._pages_in_commit >= MOST_UNCOMMITTED_PAGES
            or self.batch.records >= _MOST_UNCOMMITTED_RECORDS
            or self.batch.size >= _MOST_UNCOMMITTED_BYTES
        )

    def _obstacle(self, entry: Entry) -> Hashable | None:
        lock = self.host_locks.awaited(host_of(entry.url))
        if awaited := lock or self._robots.awaited(entry.url) or self._logins.awaited(entry.url):
            return awaited
        if self._uncommitted.outrank(entry):
            self.awaits_commit = True
            return _A_COMMIT
        # A task that held its host while it waited for a tab could block the tasks that have the tabs.
        if not self._scope.needs_browser(entry.url):
            return None
        is_full = all(worker.browser_tasks >= self._settings.browser_pages for worker in self.workers)
        return _A_FREE_TAB if is_full else None

    def _needs_permit(self, entry: Entry) -> bool:
        self._failure = (
            self._robots.failure_for(entry.url)
            or self._logins.failure_for(entry.url)
            or self._dead_sites.failure_for(entry.url)
        )
        revisit = self._revisits.get(entry.key)
        return self._failure is None and not (revisit and revisit.skip)

    def _new_task(self, subject: Entry | str | LoginState, in_browser: bool = False) -> Task:
        if in_browser:  # a second Chromium costs more than it gains while the first has a free tab
            worker = next(w for w in self.workers if w.browser_tasks < self._settings.browser_pages)
        else:
            url = subject.url if isinstance(subject, Entry) else subject if isinstance(subject, str) else ""
            worker = self._worker_choice.choose(self.workers, host_of(f"{url}/"))
        task = Task(next(_task_numbers), worker, subject, in_browser)
        self.tasks[task.number] = task
        worker.tasks.add(task.number)
        worker.browser_tasks += in_browser
        return task

    def _start_page(self, entry: Entry, takes_permit: bool) -> None:
        revisit = self._revisits.get(entry.key)
        if self._failure:
            self._finish(retries.of_failure(entry, self._failure, None, 0, 0.0))
        elif revisit and not takes_permit:
            self._finish(FinishedPage(Outcome(entry, UNCHANGED, reason=revisit.skip), revisit=revisit))
        else:
            task = self._new_task(entry, self._scope.needs_browser(entry.url))
            task.logins = self._logins.of(entry.url)
            for login in task.logins:
                login.pages_in_flight += 1
            paced = self._permits.begin(task, self.scheduler.slots(entry))
            conditions, earlier = (revisit.conditions, revisit.earlier_revisions) if revisit else (None, None)
            task.worker.send(PageTask(task.number, entry, paced, conditions, self._ownership.until, earlier))
            self.pages_begun += not entry.attempts
            if hooks.url_taken.functions:
                self.batch.taken.append(entry)

    def _finish(self, finished: FinishedPage) -> None:
        self._revisits.pop(finished.outcome.entry.key, None)
        self.batch.finished.append(finished)
        if result := finished.result:
            self.batch.records += len(result.records)
            self.batch.size += sum(len(record.fields) for record in result.records)
            self.batch.size += len(result.archived.warc) if result.archived else 0
            if result.fresh:
                self._uncommitted.add(result.fresh)
        self._on_output()

    def receive(self, message: Any) -> None:
        if (task := self.tasks.get(message.task)) is None:
            return
        if type(message) is PermitReleased:
            self.permit_queue.release(task, message)
        elif type(message) is Result:
            self._end_task(task, message)
        elif type(message) is RequestSent:
            self._permits.started(task, message.at)
        elif message.unless_known is None:
            self.permit_queue.add(task, message.url)
        else:
            self._permit_unless_known(task, message.url, message.unless_known)

    def _permit_unless_known(self, task: Task, url: str, key: bytes) -> None:
        """A redirect to a page that the frontier has, or that is another node's, ends the task."""

        def answer(is_known: bool) -> None:
            if is_known:
                task.worker.send(PermitReply(task.number, is_known=True))
            else:
                self.permit_queue.add_now(task, url)

        # Only a seed's own redirects can add sites, so those are followed even to another node's host.
        is_seed = isinstance(task.subject, Entry) and task.subject.found_on is None
        if is_seed or self._ownership.holds(host_of(url)):
            self._look_up(key, answer)
        else:
            answer(True)

    def _release(self, task: Task) -> None:
        del self.tasks[task.number]
        self.permit_queue.forget(task)
        task.worker.tasks.discard(task.number)
        for login in task.logins:
            login.pages_in_flight -= 1
        if task.in_browser:
            task.worker.browser_tasks -= 1
            self.scheduler.clear(_A_FREE_TAB)

    def _end_task(self, task: Task, result: Result) -> None:
        self._release(task)
        subject, failure = task.subject, result.failure
        if isinstance(subject, LoginState):
            self._logins.ended(subject, failure)
            self.scheduler.clear(subject)
        elif isinstance(subject, str):
            self._robots_fetched(subject, result)
        else:
            self._dead_sites.note(subject.url, failure)
            if failure and failure.blocked:
                self._permits.slow_down(task)
            elif failure and failure.signed_out_of and self._logins.check_failed(failure):
                subject.attempts -= 1
            for login in task.logins if not failure else ():
                login.unconfirmed = 0
            revisit, now = self._revisits.get(subject.key), self._clock.time()
            self._finish(retries.of_result(subject, result, revisit, self._settings.retries, now))

    def _robots_fetched(self, origin: str, result: Result) -> None:
        wait = self._robots.fetched(origin, result)
        if wait is None:
            slot = self.scheduler.host(host_of(f"{origin}/"))
            slot.crawl_delay, slot.knows_robots = (
                max(slot.crawl_delay, self._robots.crawl_delay(origin)),
                True,
            )
            self.scheduler.clear(origin)
        else:
            self._clock.call_later(wait, self._want_robots, origin)

    def _want_robots(self, origin: str) -> None:
        self._robots.wanted.append(origin)
        self.dispatch()

    def add_worker(self, worker: WorkerHandle) -> None:
        self.workers.append(worker)
        self.scheduler.clear(_A_FREE_TAB)

    def lose_worker(self, worker: WorkerHandle, culprit: int, was_stuck: bool) -> None:
        """`culprit` is the task that it was computing, which is to blame. If that is 0, any may be."""
        self.workers.remove(worker)
        for task in [task for task in self.tasks.values() if task.worker is worker]:
            if task.number == culprit and was_stuck:
                detail = f"a regex, XPath, expression or plug-in ran for over {limits.STUCK_SECONDS} s"
                self._end_task(task, Result(task.number, failure=Failure("stuck", detail)))
            elif culprit in (0, task.number) or not isinstance(task.subject, Entry):
                self._end_task(task, Result(task.number, failure=Failure("worker died", retry=True)))
            else:
                self._release(task)
                self._finish(FinishedPage(Outcome(task.subject, QUEUED)))
