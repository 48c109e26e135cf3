"""The requests that wait for a turn, besides each page's first: redirects, `open`, downloads, other nodes'."""

from collections.abc import Callable
from time import monotonic

from webjig.crawl.cluster.permit_messages import AnyPermitMessage, RemoteGrant, RemoteRequest
from webjig.crawl.cluster.remote_permits import PermitClient, PermitServer, RemoteRequester, Send
from webjig.crawl.engine.host_ownership import HostOwnership
from webjig.crawl.engine.permits import Permits, Task
from webjig.crawl.engine.robots import RobotsCache
from webjig.crawl.ipc.messages import PermitReleased, PermitReply
from webjig.crawl.settings import Settings
from webjig.frontier.scheduler import Scheduler
from webjig.page.urls import host_of


class PermitQueue:
    """`dispatch` is called when a turn may have come free. `is_running` tells whether a task still is."""

    def __init__(
        self,
        settings: Settings,
        ownership: HostOwnership,
        scheduler: Scheduler,
        permits: Permits,
        robots: RobotsCache,
        post: Send,
        dispatch: Callable[[], None],
        is_running: Callable[[Task], bool],
    ) -> None:
        self._settings, self._ownership, self._scheduler = settings, ownership, scheduler
        self._permits, self._robots, self._dispatch, self._is_running = permits, robots, dispatch, is_running
        self._waiting: dict[Task | RemoteRequester, str] = {}
        self._client = PermitClient(post, self.add_now)
        self._server = PermitServer(post, permits, settings.timeout, dispatch)

    def __len__(self) -> int:
        return len(self._waiting) + len(self._client)

    def add(self, task: Task, url: str) -> None:
        self._waiting[task] = url

    def add_now(self, task: Task, url: str) -> None:
        if self._is_running(task):
            self.add(task, url)
            self._dispatch()

    def end_permit(self, task: Task, ended: PermitReleased | None = None) -> None:
        self._permits.end(task, ended)
        self._client.end(task, ended)

    def forget(self, task: Task) -> None:
        self._waiting.pop(task, None)
        self.end_permit(task)

    def receive(self, sender: int, note: AnyPermitMessage) -> None:
        if isinstance(note, RemoteRequest):
            requester = RemoteRequester(
                node=sender, permit_id=note.permit_id, obeys_robots=note.obeys_robots, came_at=monotonic()
            )
            self._waiting[requester] = note.url
        elif isinstance(note, RemoteGrant):
            self._client.answered(sender, note, self._is_running)
        else:
            self._server.take_back(note)

    def grant(self, now: float) -> float | None:
        """Answers those whose hosts are free, and tells when the next one will be."""
        wakes_at = None
        for asker, url in list(self._waiting.items()):
            number = asker.number if isinstance(asker, Task) else 0
            if not self._ownership.holds(host := host_of(url)):
                self._answer(asker, None)
                continue
            if asker.obeys_robots:
                if self._robots.awaited(url):
                    continue
                if objection := self._robots.objection(url):
                    self._answer(
                        asker, PermitReply(number, refusal=objection.reason, retryable=not objection.refused)
                    )
                    continue
            slot = self._scheduler.host(host)
            free_at = slot.free_at()
            if free_at is not None and free_at > now:
                wakes_at = min(wakes_at or free_at, free_at)
            elif free_at is not None and self._permits.open < self._settings.concurrency:
                self._answer(
                    asker,
                    PermitReply(number, self._permits.begin(asker, (slot,)), until=self._ownership.until),
                )
        return wakes_at

    def _answer(self, asker: Task | RemoteRequester, answer: PermitReply | None) -> None:
        """None if the host is another node's."""
        url = self._waiting.pop(asker)
        if isinstance(asker, RemoteRequester):
            self._server.answer(asker, answer)
        elif answer is None:
            self._client.ask(asker, url)
        else:
            asker.worker.channel.send(answer)
