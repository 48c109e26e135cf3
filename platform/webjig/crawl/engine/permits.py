"""Permits. Every request needs one from the coordinator, which is how politeness holds across workers."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Protocol

from webjig.crawl.engine.logins import LoginState
from webjig.crawl.ipc.messages import Message, PermitReleased
from webjig.frontier.contract import Entry
from webjig.frontier.politeness import Slot
from webjig.frontier.scheduler import Scheduler

SLOW_SECONDS = 2.0  # of a request


class WorkerHandle(Protocol):
    """A worker process, as one run's dispatcher sees it."""

    tasks: set[int]  # of all runs
    browser_tasks: int

    def send(self, message: Message) -> None: ...


@dataclass(eq=False, slots=True, kw_only=True)
class PermitHolder:
    """Something that takes permits, one at a time. The fields describe its latest one."""

    slots: tuple[Slot, ...] = ()
    has_permit: bool = False
    has_started: bool = False
    begun_at: float = 0.0

    @property
    def obeys_robots(self) -> bool:
        raise NotImplementedError


@dataclass(eq=False, slots=True)
class Task(PermitHolder):
    """Work that a worker has: a page, or an origin's robots.txt, or a login."""

    number: int
    worker: WorkerHandle
    subject: Entry | str | LoginState
    in_browser: bool = False
    logins: list[LoginState] = field(default_factory=list)  # that its page relies on
    unanswered: int = 0  # its permit requests that another node did not answer

    @property
    def obeys_robots(self) -> bool:
        return isinstance(self.subject, Entry)  # a login's own pages are often closed to robots


class ConcurrencyLimit:
    """The setting `concurrency`, which all runs of a process share."""

    def __init__(self, limit: int) -> None:
        self._limit = limit
        self.open: dict[PermitHolder, None] = {}  # the oldest first
        self._waiting: dict[Callable[[], None], None] = {}

    def has_room(self, retry: Callable[[], None]) -> bool:
        """If it has none, `wake` calls `retry` once it has."""
        if len(self.open) >= self._limit:
            self._waiting[retry] = None
        return len(self.open) < self._limit

    def has_slow_request(self, now: float) -> bool:
        return bool(self.open) and now - next(iter(self.open)).begun_at >= SLOW_SECONDS

    def wake(self) -> None:
        """Offers any room to the runs that have waited longest."""
        while self._waiting and len(self.open) < self._limit:
            retry = next(iter(self._waiting))
            del self._waiting[retry]
            retry()


class Permits:
    def __init__(self, scheduler: Scheduler, limit: ConcurrencyLimit, clock: Callable[[], float]) -> None:
        self._scheduler, self.limit, self._clock = scheduler, limit, clock
        self._open: set[PermitHolder] = set()

    def has_room(self, retry: Callable[[], None]) -> bool:
        """Slow or hung hosts of other runs can use up the limit. A run then gets one permit anyway."""
        return self.limit.has_room(retry) or (not self._open and self.limit.has_slow_request(self._clock()))

    def begin(self, holder: PermitHolder, slots: tuple[Slot, ...]) -> bool:
        """Returns whether the permit is paced: whether a delay counts from when its request leaves."""
        holder.slots, holder.has_permit, holder.has_started = slots, True, False
        holder.begun_at = self._clock()
        self._open.add(holder)
        self.limit.open[holder] = None
        for slot in slots:
            slot.begin()
        return any(slot.delay for slot in slots)

    def started(self, holder: PermitHolder, at: float | None = None) -> None:
        if holder.has_permit and not holder.has_started:
            holder.has_started = True
            for slot in holder.slots:
                slot.started(at or self._clock())
                self._scheduler.clear(slot)

    def end(self, holder: PermitHolder, released: PermitReleased | None = None) -> None:
        if not holder.has_permit:
            return
        self.started(holder, released.answered_at if released else None)
        holder.has_permit = False
        self._open.discard(holder)
        self.limit.open.pop(holder, None)
        status, latency = (released.status, released.latency) if released else (None, None)
        if released and released.retry_after:
            holder.slots[0].pause(self._clock() + released.retry_after)
        if status == 429:
            self.slow_down(holder)
        for slot in holder.slots:
            slot.end(status, latency if slot is holder.slots[0] else None)
            self._scheduler.clear(slot)

    def slow_down(self, holder: PermitHolder) -> None:
        if holder.slots:
            holder.slots[0].slow_down(holder.begun_at, self._clock())

    def close(self) -> None:
        """Gives the room of the open permits to the other runs. Permits that end later count for nothing."""
        for holder in self._open:
            self.limit.open.pop(holder, None)
        shared, self.limit = self.limit, ConcurrencyLimit(0)
        shared.wake()
