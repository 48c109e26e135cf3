"""A real Chromium, shared where a test leaves it unharmed, and a throttle that keeps a log."""

import asyncio
from collections.abc import AsyncIterator, Iterator, Mapping
from contextlib import ExitStack, asynccontextmanager

import pytest
import uvloop

from support.loopback import Site
from webjig.fetch.browser import Browser, frame
from webjig.fetch.contract import Session
from webjig.fetch.http.client import HttpClient
from webjig.language.runtime.request import Request
from webjig.language.template.compile import compile_template


class LoggingThrottle:
    def __init__(self) -> None:
        self.permits: list[tuple[str, str, str | None]] = []
        self.events: list[object] = []
        self.refusals: dict[str, Exception] = {}
        self.delay = 0.0
        self.held = False

    @asynccontextmanager
    async def permit(
        self, request: Request, redirected_from: str | None = None
    ) -> AsyncIterator["LoggingThrottle"]:
        assert not self.held, "two permits at once"
        if request.url in self.refusals:
            raise self.refusals[request.url]
        await asyncio.sleep(self.delay)
        self.permits.append((request.method, request.url, redirected_from))
        self.held = True
        try:
            yield self
        finally:
            self.held = False

    def sent(self) -> None:
        self.events.append("sent")

    def answered(self, status: int, headers: Mapping[str, str]) -> None:
        self.events.append(status)


class Rig:
    """A browser with its own event loop, driven from plain tests."""

    def __init__(self, **settings) -> None:
        self._runner = asyncio.Runner(loop_factory=uvloop.new_event_loop)
        self.run = self._runner.run
        self.session = Session("webjig-test", **settings)
        self.throttle = LoggingThrottle()
        self.run(self._start())

    async def _start(self) -> None:
        self.http = HttpClient(self.session)
        self.browser = Browser(self.session, self.http)

    def close(self) -> None:
        self.run(self.browser.close())
        self.run(self.http.close())
        self._runner.close()

    def trust(self, site: Site) -> str:
        self.session.guard.trust(site.server_address[0], site.server_port)
        return site.origin

    def within(self, request, work, **options):
        """What `work` gives for a tab on that page."""

        async def visit():
            asked = Request(request) if isinstance(request, str) else request
            async with self.browser.visit(asked, self.throttle, **options) as tab:
                return await work(tab)

        return self.run(visit())

    def page(self, request, **options):
        return self.within(request, lambda tab: asyncio.sleep(0, tab.page), **options)

    def heading(self, request, **options) -> str:
        return self.page(request, **options).tree.select_one("h1").text

    def output(self, url: str, *script, **options):
        body = {"name": "test", "url_pattern": ".", "fetch": "browser", "script": list(script)}
        return self.within(url, compile_template(body).run, **options)


@pytest.fixture(scope="package")
def shared_rig() -> Iterator[Rig]:
    rig = Rig(timeout=30)
    yield rig
    rig.close()


@pytest.fixture
def rig(shared_rig: Rig) -> Rig:
    shared_rig.throttle = LoggingThrottle()
    return shared_rig


@pytest.fixture
def polls_until_the_deadline(monkeypatch) -> int:
    """Nearly as many as a page makes at ten a second. The deadline is put off, to tell it from a slow machine."""
    monkeypatch.setattr(frame, "SETTLE_SECONDS", 15)
    return 130


@pytest.fixture
def own_rig():
    """Makes a browser with those session settings, for this test alone."""
    with ExitStack() as stack:

        def make(**settings) -> Rig:
            rig = Rig(**settings)
            stack.callback(rig.close)
            return rig

        yield make


@pytest.fixture
def serve(rig: Rig):
    """Starts a site with those pages. The shared browser may reach it unless `trusted` is false."""
    with ExitStack() as stack:

        def start(pages, host: str = "127.0.0.1", trusted: bool = True) -> Site:
            site = stack.enter_context(Site(pages, host))
            if trusted:
                rig.trust(site)
            return site

        yield start
