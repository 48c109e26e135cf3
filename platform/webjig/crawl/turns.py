"""The coordinator's account of who has a request open, and who waits to open one."""

from collections.abc import Callable
from dataclasses import dataclass, field

from webjig.crawl.logins import Login
from webjig.crawl.messages import TurnEnded
from webjig.crawl.pool import WorkerProcess
from webjig.frontier.contract import Entry
from webjig.frontier.politeness import Lane
from webjig.frontier.scheduler import Scheduler


@dataclass(eq=False, slots=True)
class Task:
    """Work that a worker has: a page, or an origin's robots.txt, or a login."""

    number: int
    worker: WorkerProcess
    subject: Entry | str | Login
    in_browser: bool = False
    logins: list[Login] = field(default_factory=list)  # that its page relies on
    lanes: tuple[Lane, ...] = ()  # of its present or latest turn
    has_turn: bool = False
    has_started: bool = False
    begun_at: float = 0.0


class Turns:
    def __init__(self, scheduler: Scheduler, clock: Callable[[], float]) -> None:
        self._scheduler, self._clock = scheduler, clock
        self.open = 0

    def begin(self, task: Task, lanes: tuple[Lane, ...]) -> bool:
        """Tells whether the turn is paced: whether anything depends on when its request leaves."""
        task.lanes, task.has_turn, task.has_started, task.begun_at = lanes, True, False, self._clock()
        self.open += 1
        for lane in lanes:
            lane.begin()
        return any(lane.delay for lane in lanes)

    def started(self, task: Task) -> None:
        if task.has_turn and not task.has_started:
            task.has_started = True
            for lane in task.lanes:
                lane.started(self._clock())
                self._scheduler.clear(lane)

    def end(self, task: Task, ended: TurnEnded | None = None) -> None:
        if not task.has_turn:
            return
        self.started(task)
        task.has_turn = False
        self.open -= 1
        status, latency = (ended.status, ended.latency) if ended else (None, None)
        if ended and ended.retry_after:
            task.lanes[0].pause(self._clock() + ended.retry_after)
        if status == 429:
            self.slow_down(task)
        for lane in task.lanes:
            lane.end(status, latency if lane is task.lanes[0] else None)
            self._scheduler.clear(lane)

    def slow_down(self, task: Task) -> None:
        if task.lanes:
            task.lanes[0].slow_down(task.begun_at, self._clock())
