"""A worker's side of politeness: each request waits for a permit from the coordinator."""

import asyncio
import time
from collections.abc import Mapping
from typing import TYPE_CHECKING

from webjig.crawl.ipc.messages import NewSite, PermitReleased, PermitReply, PermitRequest, RequestSent
from webjig.fetch.contract import FetchError, Refused
from webjig.fetch.retries import retry_after
from webjig.frontier.traps import too_long, trap_in
from webjig.language.runtime.request import Request
from webjig.page.urls import site_of

if TYPE_CHECKING:
    from webjig.crawl.worker.context import WorkerContext

# A request reaches the server a little after it is sent, so the delay gets this margin until a response comes.
_ARRIVAL_SECONDS = 0.02


class RedirectToFrontier(Refused):
    """A redirect leads to a request that is better left to the frontier."""

    def __init__(self, request: Request) -> None:
        super().__init__("redirected", request.url)
        self.request = request


class WorkerThrottle:
    """`granted` is the URL for which the task came with a permit. Only a `scoped` throttle checks the scope."""

    def __init__(self, worker: "WorkerContext", task: int, scoped: bool = False) -> None:
        self.worker, self.task = worker, task
        self.answer: asyncio.Future[PermitReply] | None = None
        self.granted: str | None = None
        self.paced = False
        self.until = 0.0  # after it, another node may have the host
        self.is_seed = False
        self.in_browser = False
        self.is_landing = True  # still on the way to the task's own page
        self.hops: list[Request] = []  # of that way, a refused one too
        self._scoped = scoped
        self._cookies_before = worker.session.cookies.version

    def permit(self, request: Request, redirected_from: str | None = None) -> "_Permit":
        return _Permit(self, request, redirected_from)

    def give_back(self) -> None:
        """Ends the task's first permit, if no request has used it."""
        if self.granted is not None:
            self.granted = None
            self.worker.send(PermitReleased(self.task))

    async def wait(self, request: Request, redirected_from: str | None) -> None:
        is_hop = self._scoped and self.is_landing and bool(self.hops)
        if self.is_landing:
            self.hops.append(request)
        if request.url.partition("#")[0] == self.granted and time.time() < self.until:
            self.granted = None
            return
        self.give_back()
        if self._scoped:
            self._check_scope(request, is_hop)
        while True:
            self.answer = asyncio.get_running_loop().create_future()
            self.worker.send(
                PermitRequest(
                    self.task, request.url, request.key if is_hop and self._may_stop(request) else None
                )
            )
            answer = await self.answer
            if answer.is_known:
                raise RedirectToFrontier(request)
            if answer.refusal:
                raise (FetchError if answer.retryable else Refused)(answer.refusal, request.url)
            self.paced = answer.paced
            if time.time() < answer.until:
                return
            self.worker.send(PermitReleased(self.task))

    def _check_scope(self, request: Request, is_hop: bool) -> None:
        scope, url = self.worker.scope, request.url
        if reason := scope.denial(url) or (is_hop and self._trap_in(url)):
            raise Refused(reason, url)
        if not is_hop:
            return
        first = self.hops[0]
        if self.is_seed and site_of(url) not in scope.sites:
            new_site = NewSite(site_of(url), site_of(first.url))
            self.worker.add_site(new_site)
            self.worker.send(new_site)
        if first.template is None and not scope.reaches(url):
            raise Refused("redirect leaves the crawl's sites", url)
        if not self.in_browser and scope.needs_browser(url) and all(hop.url != url for hop in self.hops[:-1]):
            raise RedirectToFrontier(request)

    def _trap_in(self, url: str) -> str | None:
        is_chosen = self.is_seed or self.hops[0].template is not None
        return too_long(url) if is_chosen else trap_in(url)

    def _may_stop(self, request: Request) -> bool:
        """A redirect that answers a form, sets a cookie or asks for a login must be followed to its end."""
        return (
            not self.in_browser
            and self.hops[0].method == "GET"
            and self.worker.session.cookies.version == self._cookies_before
            and all(hop.url != request.url for hop in self.hops[:-1])
            and not any(template.login for template in self.worker.scope.owners(self.hops[0].url))
        )


class _Permit:
    def __init__(self, throttle: WorkerThrottle, request: Request, redirected_from: str | None) -> None:
        self._throttle, self._request, self._redirected_from = throttle, request, redirected_from
        self._ended = PermitReleased(throttle.task)
        self._sent_at: float | None = None
        self._timer: asyncio.TimerHandle | None = None

    async def __aenter__(self) -> "_Permit":
        await self._throttle.wait(self._request, self._redirected_from)
        return self

    async def __aexit__(self, *error: object) -> None:
        if self._timer:
            self._timer.cancel()
        self._throttle.worker.send(self._ended)

    def sent(self) -> None:
        if self._throttle.paced and self._sent_at is None:
            self._sent_at = time.monotonic()
            self._timer = asyncio.get_running_loop().call_later(_ARRIVAL_SECONDS, self._tell_sent)

    def _tell_sent(self) -> None:
        self._throttle.worker.send(RequestSent(self._throttle.task, time.monotonic()))

    def answered(self, status: int, headers: Mapping[str, str]) -> None:
        self._ended.status = status
        if self._sent_at is not None:
            self._ended.answered_at = time.monotonic()
            self._ended.latency = self._ended.answered_at - self._sent_at
        if status in (429, 503):
            self._ended.retry_after = retry_after(headers)
