"""The coordinator's account of who has a request open, and who waits to open one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webjig.crawl.engine.logins import Login
from webjig.crawl.ipc.messages import TurnEnded
from webjig.crawl.ipc.pool import WorkerProcess
from webjig.frontier.contract import Entry
from webjig.frontier.politeness import Lane
from webjig.frontier.scheduler import Scheduler


@dataclass(eq=False, slots=True, kw_only=True)
class Turn:
    """Whoever takes turns, with the present or latest one."""

    lanes: tuple[Lane, ...] = ()
    has_turn: bool = False
    has_started: bool = False
    begun_at: float = 0.0


@dataclass(eq=False, slots=True)
class Task(Turn):
    """Work that a worker has: a page, or an origin's robots.txt, or a login."""

    number: int
    worker: WorkerProcess
    subject: Entry | str | Login
    in_browser: bool = False
    logins: list[Login] = field(default_factory=list)  # that its page relies on
    unanswered: int = 0  # how often it has asked another node for a turn in vain

    @property
    def obeys_robots(self) -> bool:
        return isinstance(self.subject, Entry)  # a login's own pages are often closed to robots


class Turns:
    def __init__(self, scheduler: Scheduler, clock: Callable[[], float]) -> None:
        self._scheduler, self._clock = scheduler, clock
        self.open = 0

    def begin(self, taker: Turn, lanes: tuple[Lane, ...]) -> bool:
        """Tells whether the turn is paced: whether anything depends on when its request leaves."""
        taker.lanes, taker.has_turn, taker.has_started, taker.begun_at = lanes, True, False, self._clock()
        self.open += 1
        for lane in lanes:
            lane.begin()
        return any(lane.delay for lane in lanes)

    def started(self, taker: Turn, at: float | None = None) -> None:
        if taker.has_turn and not taker.has_started:
            taker.has_started = True
            for lane in taker.lanes:
                lane.started(at or self._clock())
                self._scheduler.clear(lane)

    def end(self, taker: Turn, ended: TurnEnded | None = None) -> None:
        if not taker.has_turn:
            return
        self.started(taker, ended.answered_at if ended else None)
        taker.has_turn = False
        self.open -= 1
        status, latency = (ended.status, ended.latency) if ended else (None, None)
        if ended and ended.retry_after:
            taker.lanes[0].pause(self._clock() + ended.retry_after)
        if status == 429:
            self.slow_down(taker)
        for lane in taker.lanes:
            lane.end(status, latency if lane is taker.lanes[0] else None)
            self._scheduler.clear(lane)

    def slow_down(self, taker: Turn) -> None:
        if taker.lanes:
            taker.lanes[0].slow_down(taker.begun_at, self._clock())
