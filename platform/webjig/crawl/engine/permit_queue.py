"""The requests that wait for a turn, besides each page's first: redirects, `open`, downloads, other nodes'."""

from collections.abc import Callable
from time import monotonic

from webjig.crawl.cluster.permit_messages import AnyNote, Borrow, Lend
from webjig.crawl.cluster.remote_permits import Borrower, Guest, Lender, Post
from webjig.crawl.engine.host_ownership import Territory
from webjig.crawl.engine.permits import Task, Turns
from webjig.crawl.engine.robots import RobotsKeeper
from webjig.crawl.ipc.messages import Answer, TurnEnded
from webjig.crawl.settings import Settings
from webjig.frontier.scheduler import Scheduler
from webjig.page.urls import host_of


class Asking:
    """`dispatch` is called when a turn may have come free. `is_running` tells whether a task still is."""

    def __init__(
        self,
        settings: Settings,
        territory: Territory,
        scheduler: Scheduler,
        turns: Turns,
        robots: RobotsKeeper,
        post: Post,
        dispatch: Callable[[], None],
        is_running: Callable[[Task], bool],
    ) -> None:
        self._settings, self._territory, self._scheduler = settings, territory, scheduler
        self._turns, self._robots, self._dispatch, self._is_running = turns, robots, dispatch, is_running
        self._waiting: dict[Task | Guest, str] = {}
        self._borrower = Borrower(post, self.add_now)
        self._lender = Lender(post, turns, settings.timeout, dispatch)

    def __len__(self) -> int:
        return len(self._waiting) + len(self._borrower)

    def add(self, task: Task, url: str) -> None:
        self._waiting[task] = url

    def add_now(self, task: Task, url: str) -> None:
        if self._is_running(task):
            self.add(task, url)
            self._dispatch()

    def end_turn(self, task: Task, ended: TurnEnded | None = None) -> None:
        self._turns.end(task, ended)
        self._borrower.end(task, ended)

    def forget(self, task: Task) -> None:
        self._waiting.pop(task, None)
        self.end_turn(task)

    def receive(self, sender: int, note: AnyNote) -> None:
        if isinstance(note, Borrow):
            guest = Guest(node=sender, loan=note.loan, obeys_robots=note.obeys_robots, came_at=monotonic())
            self._waiting[guest] = note.url
        elif isinstance(note, Lend):
            self._borrower.answered(sender, note, self._is_running)
        else:
            self._lender.take_back(note)

    def grant(self, now: float) -> float | None:
        """Answers those whose hosts are free, and tells when the next one will be."""
        wakes_at = None
        for asker, url in list(self._waiting.items()):
            number = asker.number if isinstance(asker, Task) else 0
            if not self._territory.holds(host := host_of(url)):
                self._answer(asker, None)
                continue
            if asker.obeys_robots:
                if self._robots.awaited(url):
                    continue
                if objection := self._robots.objection(url):
                    self._answer(
                        asker, Answer(number, refusal=objection.reason, may_pass=not objection.refused)
                    )
                    continue
            lane = self._scheduler.host(host)
            free_at = lane.free_at()
            if free_at is not None and free_at > now:
                wakes_at = min(wakes_at or free_at, free_at)
            elif free_at is not None and self._turns.open < self._settings.concurrency:
                self._answer(
                    asker, Answer(number, self._turns.begin(asker, (lane,)), until=self._territory.until)
                )
        return wakes_at

    def _answer(self, asker: Task | Guest, answer: Answer | None) -> None:
        """None if the host is another node's."""
        url = self._waiting.pop(asker)
        if isinstance(asker, Guest):
            self._lender.answer(asker, answer)
        elif answer is None:
            self._borrower.ask(asker, url)
        else:
            asker.worker.channel.send(answer)
