"""The coordinator's account of who has a request open, and who waits to open one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webjig.crawl.engine.logins import LoginState
from webjig.crawl.ipc.messages import PermitReleased
from webjig.crawl.ipc.pool import WorkerProcess
from webjig.frontier.contract import Entry
from webjig.frontier.politeness import Slot
from webjig.frontier.scheduler import Scheduler


@dataclass(eq=False, slots=True, kw_only=True)
class PermitHolder:
    """Whoever takes turns, with the present or latest one."""

    slots: tuple[Slot, ...] = ()
    has_permit: bool = False
    has_started: bool = False
    begun_at: float = 0.0


@dataclass(eq=False, slots=True)
class Task(PermitHolder):
    """Work that a worker has: a page, or an origin's robots.txt, or a login."""

    number: int
    worker: WorkerProcess
    subject: Entry | str | LoginState
    in_browser: bool = False
    logins: list[LoginState] = field(default_factory=list)  # that its page relies on
    unanswered: int = 0  # how often it has asked another node for a turn in vain

    @property
    def obeys_robots(self) -> bool:
        return isinstance(self.subject, Entry)  # a login's own pages are often closed to robots


class Permits:
    def __init__(self, scheduler: Scheduler, clock: Callable[[], float]) -> None:
        self._scheduler, self._clock = scheduler, clock
        self.open = 0

    def begin(self, taker: PermitHolder, slots: tuple[Slot, ...]) -> bool:
        """Tells whether the turn is paced: whether anything depends on when its request leaves."""
        taker.slots, taker.has_permit, taker.has_started, taker.begun_at = slots, True, False, self._clock()
        self.open += 1
        for slot in slots:
            slot.begin()
        return any(slot.delay for slot in slots)

    def started(self, taker: PermitHolder, at: float | None = None) -> None:
        if taker.has_permit and not taker.has_started:
            taker.has_started = True
            for slot in taker.slots:
                slot.started(at or self._clock())
                self._scheduler.clear(slot)

    def end(self, taker: PermitHolder, ended: PermitReleased | None = None) -> None:
        if not taker.has_permit:
            return
        self.started(taker, ended.answered_at if ended else None)
        taker.has_permit = False
        self.open -= 1
        status, latency = (ended.status, ended.latency) if ended else (None, None)
        if ended and ended.retry_after:
            taker.slots[0].pause(self._clock() + ended.retry_after)
        if status == 429:
            self.slow_down(taker)
        for slot in taker.slots:
            slot.end(status, latency if slot is taker.slots[0] else None)
            self._scheduler.clear(slot)

    def slow_down(self, taker: PermitHolder) -> None:
        if taker.slots:
            taker.slots[0].slow_down(taker.begun_at, self._clock())
