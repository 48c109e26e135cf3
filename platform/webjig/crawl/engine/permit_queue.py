"""The requests that wait for a permit: redirects, `open`, downloads, and those of other nodes.

A page's first request is not among them, since its task comes with a permit.
"""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, Protocol

from webjig.crawl.engine.clock import Clock
from webjig.crawl.engine.host_locks import HostLocks
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.permits import PermitHolder, Permits, Task
from webjig.crawl.engine.robots import RobotsCache
from webjig.crawl.ipc.messages import PermitReleased, PermitReply
from webjig.frontier.scheduler import Scheduler
from webjig.page.urls import host_of


class RemotePermits(Protocol):
    """Permits that pass between nodes. Its length is the number of this node's unanswered requests."""

    def __len__(self) -> int: ...

    def request(self, task: Task, url: str) -> None:
        """Asks the node that holds the URL's host."""

    def release(self, task: Task, released: PermitReleased | None) -> None: ...

    def answer(self, requester: Any, reply: PermitReply | None) -> None:
        """Answers another node's request. None says that this node does not hold the host."""

    def receive(self, sender: int, message: Any) -> None: ...


@dataclass
class PermitQueue:
    ownership: HostOwnership
    host_locks: HostLocks
    scheduler: Scheduler
    permits: Permits
    robots: RobotsCache
    clock: Clock
    dispatch: Callable[[], None]  # is called when a permit may have come free
    is_running: Callable[[Task], bool]
    send_to_node: Callable[[int | None, Any], None]
    remote: RemotePermits | None = None
    _waiting: dict[PermitHolder, str] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self._waiting) + (0 if self.remote is None else len(self.remote))

    def add(self, holder: PermitHolder, url: str) -> None:
        self._waiting[holder] = url

    def add_now(self, task: Task, url: str) -> None:
        if self.is_running(task):
            self.add(task, url)
            self.dispatch()

    def release(self, task: Task, released: PermitReleased | None = None) -> None:
        self.permits.end(task, released)
        if self.remote is not None:
            self.remote.release(task, released)

    def forget(self, task: Task) -> None:
        self._waiting.pop(task, None)
        self.release(task)

    def grant(self, now: float) -> float | None:
        """Answers the requests whose hosts are free. Returns when the next one will be."""
        wakes_at = None
        for holder, url in list(self._waiting.items()):
            number = holder.number if isinstance(holder, Task) else 0
            if not self.ownership.holds(host := host_of(url)):
                self._answer(holder, None)
                continue
            if self.host_locks.awaited(host):
                continue
            if holder.obeys_robots:
                if self.robots.awaited(url):
                    continue
                if failure := self.robots.failure_for(url):
                    self._answer(
                        holder, PermitReply(number, refusal=failure.reason, retryable=not failure.refused)
                    )
                    continue
            slot = self.scheduler.host(host)
            free_at = slot.free_at()
            if free_at is not None and free_at > now:
                wakes_at = min(wakes_at or free_at, free_at)
            elif free_at is not None and self.permits.has_room(self.dispatch):
                is_paced = self.permits.begin(holder, (slot,))
                self._answer(holder, PermitReply(number, is_paced, until=self.ownership.until))
        return wakes_at

    def _answer(self, holder: PermitHolder, reply: PermitReply | None) -> None:
        """`reply` is None if the host is another node's."""
        url = self._waiting.pop(holder)
        if isinstance(holder, Task) and reply:
            holder.worker.send(reply)
        elif self.remote is not None and isinstance(holder, Task):
            self.remote.request(holder, url)
        elif self.remote is not None:
            self.remote.answer(holder, reply)
