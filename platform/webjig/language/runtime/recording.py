"""Recording all that scripts see of a page, and showing it to a script again with no request."""

from collections.abc import AsyncIterator, Awaitable, Callable
from contextlib import asynccontextmanager
from dataclasses import dataclass, field
from hashlib import blake2b
from typing import Any

import msgspec
from turbohtml import Element

from webjig.errors import LimitError, OutageError, StepError
from webjig.language.runtime.request import Request
from webjig.page.page import Page
from webjig.page.snapshots import place_of


class RecordedAction(msgspec.Struct, array_like=True):
    """What an action led to."""

    page: int
    document: int  # the first page that showed this document
    result: Any = None
    error: str | None = None
    is_outage: bool = False


@dataclass
class Recording:
    """The first page is the one that was asked for. A move's key stands for all the actions up to it."""

    pages: list[Page]
    moves: dict[str, RecordedAction] = field(default_factory=dict)


class _KeyedTab:
    """Turns each action into a key."""

    page: Page
    _in_browser: bool
    _key = ""

    async def _act(self, key: str, what: str, action: Callable[[Any], Awaitable[Any]]) -> Any:
        raise NotImplementedError

    def _next_key(self, *action: object, element: Element | None = None, anew: bool = False) -> str:
        parts = ("" if anew else self._key, action, place_of(element) if element else None)
        return blake2b(msgspec.json.encode(parts), digest_size=12).hexdigest()

    async def open(self, request: Request) -> None:
        key = self._next_key("open", request.key, self._in_browser, anew=True)
        await self._act(key, f"opening {request.url}", lambda tab: tab.open(request))

    async def download(self, url: str) -> dict[str, str]:
        before = self._key
        try:
            return dict(
                await self._act(f"download {url}", f"downloading {url}", lambda tab: tab.download(url))
            )
        finally:
            self._key = before

    async def click(self, element: Element) -> None:
        await self._act(
            self._next_key("click", element=element), "that click", lambda tab: tab.click(element)
        )

    async def click_for_more(self, element: Element) -> Any:
        key = self._next_key("click for more", element=element)
        return await self._act(key, "that click", lambda tab: tab.click_for_more(element))

    async def click_for_download(self, element: Element) -> dict[str, str]:
        key = self._next_key("click for download", element=element)
        return dict(await self._act(key, "that download", lambda tab: tab.click_for_download(element)))

    async def hover(self, element: Element) -> None:
        key = self._next_key("hover", element=element)
        await self._act(key, "that hovering", lambda tab: tab.hover(element))

    async def press(self, element: Element | None, key: str) -> None:
        action = self._next_key("press", key, element=element)
        await self._act(action, f"pressing {key}", lambda tab: tab.press(element, key))

    async def screenshot(self, element: Element | None) -> dict[str, str]:
        key = self._next_key("screenshot", element=element)
        return dict(await self._act(key, "that screenshot", lambda tab: tab.screenshot(element)))

    async def scroll_screen(self, element: Element | None) -> bool:
        key = self._next_key("scroll a screen", element=element)
        return bool(await self._act(key, "that scrolling", lambda tab: tab.scroll_screen(element)))

    async def fill(self, element: Element, value: str) -> None:
        key = self._next_key("fill", value, element=element)
        await self._act(key, "filling that field", lambda tab: tab.fill(element, value))

    async def scroll(self, element: Element | None, one_batch: bool = False) -> bool:
        key = self._next_key("scroll", element=element)
        return bool(await self._act(key, "that scrolling", lambda tab: tab.scroll(element, one_batch)))

    async def run_js(self, code: str, element: Element | None) -> Any:
        key = self._next_key("run-js", code, element=element)
        return await self._act(key, "that JavaScript", lambda tab: tab.run_js(code, element))

    async def changed(self, seconds: float) -> None:
        await self._act(self._next_key("wait"), "that wait", lambda tab: tab.changed(seconds))

    async def await_outcome(self, seconds: float) -> bool:
        key = self._next_key("await outcome")
        return bool(await self._act(key, "that wait", lambda tab: tab.await_outcome(seconds)))


class RecordingTab(_KeyedTab):
    def __init__(self, tab: Any, recording: Recording) -> None:
        self._tab, self._recording = tab, recording
        self.page = tab.page
        self._in_browser = tab.page.snapshot is not None
        self._numbers = {self.page: 0}
        self._documents = {tab.document: 0}

    @property
    def document(self) -> object:
        return self._tab.document

    async def _act(self, key: str, what: str, action: Callable[[Any], Awaitable[Any]]) -> Any:
        try:
            result = await action(self._tab)
        except StepError as error:
            self._note(key, None, error)
            raise
        self._note(key, result)
        return result

    def _note(self, key: str, result: Any = None, error: StepError | None = None) -> None:
        self.page, self._key, pages = self._tab.page, key, self._recording.pages
        if self.page not in self._numbers:
            self._numbers[self.page] = len(pages)
            pages.append(self.page)
        number = self._numbers[self.page]
        move = RecordedAction(number, self._documents.setdefault(self.document, number), result)
        if error:
            move.error, move.is_outage = str(error), error.is_outage
        self._recording.moves.setdefault(key, move)

    def bookmark(self) -> object:
        return self._tab.bookmark(), self._key, self.document

    async def go_back(self, bookmark: Any) -> None:
        own, key, document = bookmark
        if self.document == document:
            return
        await self._tab.go_back(own)
        if self._in_browser:
            self._note(self._next_key("back"))
        else:
            self.page, self._key = self._tab.page, key

    @asynccontextmanager
    async def frame(self, element: Element) -> AsyncIterator[None]:
        key = self._next_key("frame", element=element)
        async with self._tab.frame(element):
            self._note(key)
            yield
        self._note(self._next_key("leave"))


class ReplayTab(_KeyedTab):
    """`missing` names the first action that was not recorded."""

    def __init__(self, recording: Recording, in_browser: bool, encoding: str | None = None) -> None:
        self._recording, self._in_browser, self._encoding = recording, in_browser, encoding
        self.missing: str | None = None
        self.document: object = 0
        self._shown: dict[int, Page] = {}
        self.page = self._page(0)
        if in_browser and self.page.snapshot is None and self.page.kind == "html":
            self.missing = "the page as a browser shows it"

    @property
    def page_number(self) -> int:
        return next(number for number, page in self._shown.items() if page is self.page)

    def _page(self, number: int) -> Page:
        if number not in self._shown:
            page = self._recording.pages[number]
            self._shown[number] = page if self._in_browser else page.unrendered().in_encoding(self._encoding)
        return self._shown[number]

    async def _act(self, key: str, what: str, action: object = None) -> Any:
        if (move := self._recording.moves.get(key)) is None:
            self.missing = self.missing or what
            raise LimitError(f"{what} was not recorded")
        if not key.startswith("download"):
            self.page, self.document, self._key = self._page(move.page), move.document, key
        if move.error is not None:
            raise (OutageError if move.is_outage else StepError)(move.error)
        return move.result

    def bookmark(self) -> object:
        return self.page, self._key, self.document

    async def go_back(self, bookmark: Any) -> None:
        if self.document != bookmark[2] and self._in_browser:
            await self._act(self._next_key("back"), "going back")
        elif self.document != bookmark[2]:
            self.page, self._key, self.document = bookmark

    @asynccontextmanager
    async def frame(self, element: Element) -> AsyncIterator[None]:
        await self._act(self._next_key("frame", element=element), "that frame")
        yield
        await self._act(self._next_key("leave"), "leaving that frame")
