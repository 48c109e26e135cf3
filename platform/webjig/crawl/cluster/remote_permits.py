"""Turns on other nodes' hosts, as for a redirect or a download: the host's own node lends them."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from webjig.crawl.cluster.permit_messages import AnyNote, Borrow, GiveBack, Lend
from webjig.crawl.engine.permits import Task, Turn, Turns
from webjig.crawl.ipc.messages import Answer, TurnEnded

VALID_SECONDS = 5.0  # a lent turn must be begun within them
FIRST_PATIENCE_SECONDS = 10.0

Post = Callable[[int | None, AnyNote], None]


@dataclass(eq=False, slots=True, kw_only=True)
class Guest(Turn):
    """Another node's wish for a turn."""

    node: int
    loan: int
    obeys_robots: bool
    came_at: float


class Lender:
    def __init__(self, post: Post, turns: Turns, timeout: float, on_end: Callable[[], None]) -> None:
        self._post, self._turns, self._timeout, self._on_end = post, turns, timeout, on_end
        self._lent: dict[int, tuple[Guest, list[asyncio.TimerHandle]]] = {}

    def answer(self, guest: Guest, answer: Answer | None) -> None:
        """None says that the host is not this node's."""
        if answer is None:
            self._post(guest.node, Lend(guest.loan, has_moved=True))
            return
        self._post(
            guest.node, Lend(guest.loan, time.monotonic() - guest.came_at, answer.refusal, answer.may_pass)
        )
        if guest.has_turn:  # the borrower may die with it
            later = asyncio.get_running_loop().call_later
            timers = [
                later(VALID_SECONDS + 1, self._count_as_started, guest),
                later(VALID_SECONDS + 1 + self._timeout, self.take_back, GiveBack(guest.loan)),
            ]
            self._lent[guest.loan] = guest, timers

    def _count_as_started(self, guest: Guest) -> None:
        self._turns.started(guest)
        self._on_end()

    def take_back(self, note: GiveBack) -> None:
        if lent := self._lent.pop(note.loan, None):
            for timer in lent[1]:
                timer.cancel()
            self._turns.end(lent[0], TurnEnded(0, note.status, note.latency, note.retry_after))
            self._on_end()


@dataclass
class _Wish:
    task: Task
    url: str
    asked_at: float
    timer: asyncio.TimerHandle


class Borrower:
    """`ask_again` puts a task back among those that wait for a turn."""

    def __init__(self, post: Post, ask_again: Callable[[Task, str], None]) -> None:
        self._post, self._ask_again = post, ask_again
        self._wishes: dict[int, _Wish] = {}
        self._held: dict[Task, tuple[int, int]] = {}  # the lender and the loan

    def __len__(self) -> int:
        return len(self._wishes)

    def ask(self, task: Task, url: str) -> None:
        loan, patience = secrets.randbits(62), FIRST_PATIENCE_SECONDS * 2**task.unanswered
        timer = asyncio.get_running_loop().call_later(patience, self._time_out, loan)
        self._wishes[loan] = _Wish(task, url, time.monotonic(), timer)
        self._post(None, Borrow(loan, url, task.obeys_robots))

    def _time_out(self, loan: int) -> None:
        wish = self._wishes.pop(loan)
        wish.task.unanswered = min(wish.task.unanswered + 1, 6)
        self._ask_again(wish.task, wish.url)

    def answered(self, lender: int, note: Lend, is_wanted: Callable[[Task], bool]) -> None:
        wish = self._wishes.pop(note.loan, None)
        if wish:
            wish.timer.cancel()
        # The time on the way there and back, which needs no common clock.
        left = VALID_SECONDS - (time.monotonic() - wish.asked_at - note.waited) if wish else 0.0
        if wish and is_wanted(wish.task) and not note.has_moved and (note.refusal or left > 0):
            task = wish.task
            if not note.refusal:
                self._held[task] = lender, note.loan
            until = time.time() + left
            task.worker.channel.send(Answer(task.number, True, note.refusal, False, note.may_pass, until))
            return
        if not (note.refusal or note.has_moved):
            self._post(lender, GiveBack(note.loan))
        if wish:
            asyncio.get_running_loop().call_later(0.05, self._ask_again, wish.task, wish.url)

    def end(self, task: Task, ended: TurnEnded | None = None) -> None:
        if held := self._held.pop(task, None):
            ended = ended or TurnEnded(0)
            self._post(held[0], GiveBack(held[1], ended.status, ended.latency, ended.retry_after))
