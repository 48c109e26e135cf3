"""Turns on other nodes' hosts, as for a redirect or a download: the host's own node lends them."""

import asyncio
import secrets
import time
from collections.abc import Callable
from dataclasses import dataclass

from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRelease, RemoteRequest
from webjig.crawl.engine.permits import PermitHolder, Permits, Task
from webjig.crawl.ipc.messages import PermitReleased, PermitReply

VALID_SECONDS = 5.0  # a lent turn must be begun within them
FIRST_PATIENCE_SECONDS = 10.0

Send = Callable[[int | None, AnyPermitMessage], None]


@dataclass(eq=False, slots=True, kw_only=True)
class RemoteRequester(PermitHolder):
    """Another node's wish for a turn."""

    node: int
    permit_id: int
    obeys_robots: bool
    came_at: float


class PermitServer:
    def __init__(self, post: Send, permits: Permits, timeout: float, on_end: Callable[[], None]) -> None:
        self._post, self._permits, self._timeout, self._on_end = post, permits, timeout, on_end
        self._lent: dict[int, tuple[RemoteRequester, list[asyncio.TimerHandle]]] = {}

    def answer(self, requester: RemoteRequester, answer: PermitReply | None) -> None:
        """None says that the host is not this node's."""
        if answer is None:
            self._post(requester.node, RemoteGrant(requester.permit_id, has_moved=True))
            return
        self._post(
            requester.node,
            RemoteGrant(
                requester.permit_id, time.monotonic() - requester.came_at, answer.refusal, answer.retryable
            ),
        )
        if requester.has_permit:  # the borrower may die with it
            later = asyncio.get_running_loop().call_later
            timers = [
                later(VALID_SECONDS + 1, self._count_as_started, requester),
                later(VALID_SECONDS + 1 + self._timeout, self.take_back, RemoteRelease(requester.permit_id)),
            ]
            self._lent[requester.permit_id] = requester, timers

    def _count_as_started(self, requester: RemoteRequester) -> None:
        self._permits.started(requester)
        self._on_end()

    def take_back(self, note: RemoteRelease) -> None:
        if lent := self._lent.pop(note.permit_id, None):
            for timer in lent[1]:
                timer.cancel()
            self._permits.end(lent[0], PermitReleased(0, note.status, note.latency, note.retry_after))
            self._on_end()


@dataclass
class _PendingRequest:
    task: Task
    url: str
    asked_at: float
    timer: asyncio.TimerHandle


class PermitClient:
    """`ask_again` puts a task back among those that wait for a turn."""

    def __init__(self, post: Send, ask_again: Callable[[Task, str], None]) -> None:
        self._post, self._ask_again = post, ask_again
        self._pending: dict[int, _PendingRequest] = {}
        self._held: dict[Task, tuple[int, int]] = {}  # the lender and the loan

    def __len__(self) -> int:
        return len(self._pending)

    def ask(self, task: Task, url: str) -> None:
        permit_id, patience = secrets.randbits(62), FIRST_PATIENCE_SECONDS * 2**task.unanswered
        timer = asyncio.get_running_loop().call_later(patience, self._time_out, permit_id)
        self._pending[permit_id] = _PendingRequest(task, url, time.monotonic(), timer)
        self._post(None, RemoteRequest(permit_id, url, task.obeys_robots))

    def _time_out(self, permit_id: int) -> None:
        pending = self._pending.pop(permit_id)
        pending.task.unanswered = min(pending.task.unanswered + 1, 6)
        self._ask_again(pending.task, pending.url)

    def answered(self, server: int, note: RemoteGrant, is_wanted: Callable[[Task], bool]) -> None:
        pending = self._pending.pop(note.permit_id, None)
        if pending:
            pending.timer.cancel()
        # The time on the way there and back, which needs no common clock.
        left = VALID_SECONDS - (time.monotonic() - pending.asked_at - note.waited) if pending else 0.0
        if pending and is_wanted(pending.task) and not note.has_moved and (note.refusal or left > 0):
            task = pending.task
            if not note.refusal:
                self._held[task] = server, note.permit_id
            until = time.time() + left
            task.worker.channel.send(
                PermitReply(task.number, True, note.refusal, False, note.retryable, until)
            )
            return
        if not (note.refusal or note.has_moved):
            self._post(server, RemoteRelease(note.permit_id))
        if pending:
            asyncio.get_running_loop().call_later(0.05, self._ask_again, pending.task, pending.url)

    def end(self, task: Task, ended: PermitReleased | None = None) -> None:
        if held := self._held.pop(task, None):
            ended = ended or PermitReleased(0)
            self._post(held[0], RemoteRelease(held[1], ended.status, ended.latency, ended.retry_after))
