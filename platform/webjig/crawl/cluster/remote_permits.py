"""Permits for other nodes' hosts, as a redirect or a download may need. The host's own node grants them."""

import secrets
from dataclasses import dataclass

from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRelease, RemoteRequest
from webjig.crawl.engine.clock import Timer
from webjig.crawl.engine.permit_queue import PermitQueue
from webjig.crawl.engine.permits import PermitHolder, Task
from webjig.crawl.ipc.messages import PermitReleased, PermitReply

VALID_SECONDS = 5.0  # a granted permit must be used within them
FIRST_TIMEOUT_SECONDS = 10.0  # for an answer; it doubles with each request that gets none


@dataclass(eq=False, slots=True, kw_only=True)
class RemoteRequester(PermitHolder):
    """Another node's request for a permit."""

    node: int
    request: RemoteRequest
    received_at: float

    @property
    def obeys_robots(self) -> bool:
        return self.request.obeys_robots


@dataclass
class _PendingPermit:
    task: Task
    url: str
    sent_at: float
    timer: Timer


class PermitExchange:
    """Both sides: it requests permits from other nodes, and grants them theirs."""

    def __init__(self, queue: PermitQueue, request_timeout: float) -> None:
        self._queue, self._clock, self._request_timeout = queue, queue.clock, request_timeout
        self._pending: dict[int, _PendingPermit] = {}
        self._held: dict[Task, tuple[int, int]] = {}  # the granting node and the permit's id
        self._granted: dict[int, tuple[RemoteRequester, list[Timer]]] = {}

    def __len__(self) -> int:
        return len(self._pending)

    def receive(self, sender: int, message: AnyPermitMessage) -> None:
        if isinstance(message, RemoteRequest):
            requester = RemoteRequester(node=sender, request=message, received_at=self._clock.monotonic())
            self._queue.add(requester, message.url)
        elif isinstance(message, RemoteGrant):
            self._on_grant(sender, message)
        else:
            self._on_release(message)

    def request(self, task: Task, url: str) -> None:
        permit_id, timeout = secrets.randbits(62), FIRST_TIMEOUT_SECONDS * 2**task.unanswered
        timer = self._clock.call_later(timeout, self._time_out, permit_id)
        self._pending[permit_id] = _PendingPermit(task, url, self._clock.monotonic(), timer)
        self._queue.send_to_node(None, RemoteRequest(permit_id, url, task.obeys_robots))

    def _time_out(self, permit_id: int) -> None:
        pending = self._pending.pop(permit_id)
        pending.task.unanswered = min(pending.task.unanswered + 1, 6)
        self._queue.add_now(pending.task, pending.url)

    def _on_grant(self, sender: int, grant: RemoteGrant) -> None:
        if pending := self._pending.pop(grant.permit_id, None):
            pending.timer.cancel()
            # The time on the way there and back, which needs no common clock.
            left = VALID_SECONDS - (self._clock.monotonic() - pending.sent_at - grant.waited)
            task = pending.task
            if self._queue.is_running(task) and not grant.has_moved and (grant.refusal or left > 0):
                if not grant.refusal:
                    self._held[task] = sender, grant.permit_id
                until = self._clock.time() + left
                task.worker.send(PermitReply(task.number, True, grant.refusal, False, grant.retryable, until))
                return
            self._clock.call_later(0.05, self._queue.add_now, task, pending.url)
        if not (grant.refusal or grant.has_moved):
            self._queue.send_to_node(sender, RemoteRelease(grant.permit_id))

    def release(self, task: Task, released: PermitReleased | None) -> None:
        if held := self._held.pop(task, None):
            how = released or PermitReleased(0)
            self._queue.send_to_node(
                held[0], RemoteRelease(held[1], how.status, how.latency, how.retry_after)
            )

    def answer(self, requester: RemoteRequester, reply: PermitReply | None) -> None:
        permit_id, later = requester.request.permit_id, self._clock.call_later
        if reply is None:
            self._queue.send_to_node(requester.node, RemoteGrant(permit_id, has_moved=True))
            return
        waited = self._clock.monotonic() - requester.received_at
        self._queue.send_to_node(
            requester.node, RemoteGrant(permit_id, waited, reply.refusal, reply.retryable)
        )
        if requester.has_permit:  # the other node may die while it holds it
            timers = [
                later(VALID_SECONDS + 1, self._count_as_started, requester),
                later(VALID_SECONDS + 1 + self._request_timeout, self._on_release, RemoteRelease(permit_id)),
            ]
            self._granted[permit_id] = requester, timers

    def _count_as_started(self, requester: RemoteRequester) -> None:
        self._queue.permits.started(requester)
        self._queue.dispatch()

    def _on_release(self, release: RemoteRelease) -> None:
        if granted := self._granted.pop(release.permit_id, None):
            for timer in granted[1]:
                timer.cancel()
            self._queue.permits.end(
                granted[0], PermitReleased(0, release.status, release.latency, release.retry_after)
            )
            self._queue.dispatch()
