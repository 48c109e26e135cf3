"""The browser as a worker sees it: a limited number of tabs."""

import asyncio
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager
from typing import TYPE_CHECKING

from webjig.fetch.browser.install import find_browser
from webjig.fetch.browser.visit import BrowserVisit
from webjig.fetch.contract import Session, Throttle
from webjig.language.runtime.request import Request
from webjig.page.page import Page

if TYPE_CHECKING:
    from webjig.fetch.browser.chromium import Chromium
    from webjig.fetch.browser.tab import LiveTab
    from webjig.fetch.http.client import HttpClient


class Browser:
    """Starts Chromium at the first visit, and again after a crash."""

    def __init__(self, session: Session, http: "HttpClient") -> None:
        self._session, self._http = session, http
        self._places = asyncio.Semaphore(session.browser_pages)
        self._starting = asyncio.Lock()
        self._chromium: Chromium | None = None

    @asynccontextmanager
    async def visit(
        self,
        request: Request,
        throttle: Throttle,
        load: frozenset[str] = frozenset(),
        content: Page | None = None,
        *,
        keep_responses: bool = False,
        encoding: str | None = None,
        reads_cookies: bool = False,
    ) -> AsyncIterator["LiveTab"]:
        """A tab on the requested page, once that has settled. `content` stands in for the server's response."""
        async with self._places:
            chromium = await self._running()
            from webjig.fetch.browser.tab import LiveTab

            async with chromium.window(request.session) as (window, cookies):
                visit = BrowserVisit(throttle, load, keep_responses, encoding, request.session, reads_cookies)
                await window.begin(visit)
                tab = LiveTab(window, visit, self._session, self._http, cookies)
                await tab.load(request, content)
                yield tab

    async def close(self) -> None:
        async with self._starting:
            if self._chromium:
                await self._chromium.close()
            self._chromium = None

    async def _running(self) -> "Chromium":
        async with self._starting:
            if self._chromium is None or not self._chromium.alive:
                program = find_browser(self._session.browser_path)
                from webjig.fetch.browser.chromium import Chromium

                if self._chromium:
                    await self._chromium.close()
                self._chromium = Chromium(self._session)
                await self._chromium.start(program)
            return self._chromium
