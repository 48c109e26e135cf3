"""The tab that a script is given in a browser."""

import base64
from contextlib import suppress
from typing import Any

from msgspec.structs import replace
from turbohtml import Element

from webjig.errors import OutageError, StepError
from webjig.fetch.browser.actions import Action, Kind, screenshot
from webjig.fetch.browser.cdp import CdpError, best_effort
from webjig.fetch.browser.history import TrackedTab
from webjig.fetch.browser.network.downloads import ExpectedDownload
from webjig.fetch.http.downloads import save_bytes
from webjig.fetch.retries import with_retries
from webjig.language.runtime.request import Request
from webjig.page.snapshots import place_of

_LATE_CONTENT_SECONDS = 2.5  # for content that settling does not wait for, as from a WebSocket
_POLL_SECONDS = 0.1
_LOOK_SECONDS = 0.5


class LiveTab(TrackedTab):
    _last_look_for = 0.0  # the `_settled_at` of the action whose outcome has had its last look

    async def open(self, request: Request) -> None:
        await self._note_acted()
        await best_effort(self._cookies.push())
        request = replace(request, session=self._visit.session)
        self._navigator.opener = request.template
        try:
            await with_retries(lambda: self.load(request), self._session.retries)
        finally:
            self._navigator.opener = None

    async def download(self, url: str) -> dict[str, str]:
        await best_effort(self._cookies.pull())
        saved = await self._http.download(url, self._visit.throttle, self.page.url, self._visit.session)
        await best_effort(self._cookies.push())
        return saved

    def _action(self, kind: Kind, element: Element | None, text: str = "") -> Action:
        return Action(kind, self._entered, place_of(element) if element else None, text)

    async def click(self, element: Element) -> None:
        await self._do(self._action("click", element))

    async def fill(self, element: Element, value: str) -> None:
        await self._do(self._action("fill", element, value))

    async def press(self, element: Element | None, key: str) -> None:
        await self._do(self._action("press", element, key))

    async def hover(self, element: Element) -> None:
        await self._do(self._action("hover", element))

    async def run_js(self, code: str, element: Element | None) -> Any:
        return await self._do(self._action("run_js", element, code))

    async def scroll(self, element: Element | None, one_batch: bool = False) -> bool:
        return await self._brings_more(self._action("scroll_batch" if one_batch else "scroll", element))

    async def scroll_screen(self, element: Element | None) -> bool:
        return await self._brings_more(self._action("scroll_screen", element))

    async def _brings_more(self, action: Action) -> bool:
        self._need_html()
        before, document = len(self._view.snapshot.elements), self.document
        has_moved = await self._do(action)
        if has_moved or document != self.document or len(self._view.snapshot.elements) > before:
            return True
        return bool(await self._view.ask("hasLengthened"))

    async def click_for_more(self, element: Element) -> bool | None:
        self._need_html()
        index = await self._view.locate(place_of(element))
        if not await self._view.ask("isClickable", index):
            return None
        before = await self._view.ask("shownContent", index)
        await self.click(element)
        has_waited = False
        while self.page.snapshot is not None:
            shown = await self._view.ask("shownContent", None)
            # One changed text in a page that has not grown is a clock or a counter.
            if len(set(shown) - set(before)) >= (1 if len(shown) > len(before) else 2):
                if has_waited:
                    await self._look()
                return True
            if not await self.await_outcome(_LATE_CONTENT_SECONDS):
                break
            has_waited = True
        return False

    async def await_outcome(self, seconds: float) -> bool:
        waited = self._cdp.now() - self._settled_at
        if waited < seconds or await self._is_working():
            if waited > seconds + self._session.timeout:
                raise OutageError(f"after {waited:.0f} s, the page is still busy with the last action")
            self._last_look_for = 0.0
            await self.changed(_LOOK_SECONDS)
            return True
        if self._last_look_for != self._settled_at:  # the work may have ended since the page was looked at
            self._last_look_for = self._settled_at
            await self._look()
            return True
        if failure := self._window.traffic.failure:
            raise OutageError(f"the last action brought nothing, and {failure}")
        return False

    async def _is_working(self) -> bool:
        try:
            return bool(await self._view.ask("isWorking")) or self._window.traffic.is_working
        except CdpError:  # the document is being replaced
            return True

    async def click_for_download(self, element: Element) -> dict[str, str]:
        self._need_html()
        page_url, commits = self.page.url, self._navigator.commits
        expected = self._navigator.download = ExpectedDownload(self._cdp, self._session)
        try:
            await self._view.ask("expectDownload", True)
            await self._do(self._action("click", element), repeatable=False)
            deadline = self._cdp.now() + self._session.timeout / 2  # the site may first have to make the file
            while expected.saved is None:
                if commits != self._navigator.commits:
                    await self._look()
                    commits = self._navigator.commits
                    if await self._cdp.until(lambda: expected.saved, self._cdp.now() + _LATE_CONTENT_SECONDS):
                        break  # a page that says "your download will start"
                    raise StepError(f"the click led to the page {self.page.url}, and downloaded no file")
                if file := await self._file_of_script():
                    if "content" not in file:
                        return await self.download(file["url"])
                    content = base64.b64decode(file["content"])
                    return save_bytes(self._session.downloads, page_url, file["name"], file["type"], content)
                if self._cdp.now() >= deadline and not (expected.is_saving or self._navigator.is_busy):
                    raise StepError("the click downloaded no file")
                await self._cdp.until(lambda: expected.saved, self._cdp.now() + _POLL_SECONDS)
        finally:
            self._navigator.download = None
            with suppress(CdpError):
                await self._view.ask("expectDownload", False)
        assert expected.saved
        return expected.saved

    async def _file_of_script(self) -> Any:
        """The target of a link with a `download` attribute, or a file that the page has made itself."""
        try:
            file = await self._view.ask("takeDownload")
        except CdpError:  # the document is being replaced
            return None
        if isinstance(file, str):
            raise StepError(file)
        return file

    async def screenshot(self, element: Element | None) -> dict[str, str]:
        self._need_html()
        index = await self._view.locate(place_of(element)) if element else None
        picture = await screenshot(index, self._view, self._cdp)
        return save_bytes(self._session.downloads, self.page.url, "screenshot.png", "image/png", picture)
