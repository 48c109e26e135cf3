"""Where a browser tab is and what has been done to it, so that it can be brought back there."""

from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from dataclasses import dataclass
from typing import Any

from turbohtml import Element

from webjig.errors import StepError
from webjig.fetch.browser.actions import Action, perform
from webjig.fetch.browser.cdp import CdpError, best_effort
from webjig.fetch.browser.frame import FrameView
from webjig.fetch.browser.network.cookie_sync import CookieSync
from webjig.fetch.browser.snapshot import RenderedPage
from webjig.fetch.browser.visit import BrowserVisit
from webjig.fetch.browser.window import Window
from webjig.fetch.contract import FetchError, Session
from webjig.fetch.cookies import as_shown
from webjig.fetch.http.client import HttpClient
from webjig.language.runtime import secrets
from webjig.language.runtime.request import Request
from webjig.page.page import Page
from webjig.page.snapshots import Place, place_of


@dataclass
class _Level:
    """The main frame, or an iframe that the script has entered."""

    view: FrameView
    place: Place = ()
    document: object = None
    born: float = 0
    entry: str = ""
    route: str = ""


@dataclass(frozen=True)
class _Bookmark:
    """A page as it was: the response, and what had been done to it."""

    url: str
    response: Page
    actions: tuple[Action, ...]
    frames: tuple[Place, ...]
    documents: tuple[object, ...]
    commits: int
    entry: str
    markup_hash: int
    routed: str


def _route(url: str, routed: str) -> str:
    """The URL, with its fragment only where a single-page app routes by it, as it does at `routed`."""
    address, _, fragment = url.partition("#")
    return url if fragment.startswith(("/", "!")) or (fragment and address == routed) else address


class TrackedTab:
    page: Page

    def __init__(
        self, window: Window, visit: BrowserVisit, session: Session, http: HttpClient, cookies: CookieSync
    ) -> None:
        self._window, self._visit, self._session, self._http, self._cookies = (
            window,
            visit,
            session,
            http,
            cookies,
        )
        self._cdp, self._navigator = window.cdp, window.navigator
        self._levels = [_Level(FrameView(window))]
        self._commits = -1
        self._first_url = ""
        self._routed = ""  # the address whose fragment the template has named
        self._actions: list[Action] = []  # done to the present document
        self.acted = False
        self._settled_at = self._cdp.now()  # after the last action

    @property
    def document(self) -> object:
        return tuple(level.document for level in self._levels)

    async def load(self, request: Request, content: Page | None = None) -> None:
        if content is None:
            self._routed = request.url.partition("#")[0] if "#" in request.url else ""
        await self._navigator.go(request, content)
        del self._levels[1:]
        await self._look()
        self._settled_at = self._cdp.now()

    async def changed(self, seconds: float) -> None:
        self._need_html()
        with suppress(CdpError):  # the document is being replaced, which is a change too
            await self._view.ask("change", 1000 * seconds, seconds=seconds)
        if self._commits == self._navigator.commits and not self._navigator.is_busy:
            await self._view.snapshot_now()
            await self._read_cookies()
            self._publish()
        else:
            await self._look()

    @asynccontextmanager
    async def frame(self, element: Element) -> AsyncIterator[None]:
        depth = len(self._levels)
        await self._enter(place_of(element))
        try:
            yield
        finally:
            del self._levels[depth:]
        await self._look()

    def bookmark(self) -> object:
        main = self._levels[0]
        return _Bookmark(
            self._first_url,
            self._response,
            tuple(self._actions),
            self._entered,
            tuple(level.document for level in self._levels),
            self._commits,
            main.entry,
            main.view.snapshot.markup_hash if self._response.kind == "html" else 0,
            self._routed,
        )

    async def go_back(self, bookmark: object) -> None:
        assert isinstance(bookmark, _Bookmark)
        if self.document == bookmark.documents:
            return
        if not await self._traverse(bookmark):
            # As from a browser's cache: the site is not asked for the page again, nor a form posted twice.
            self._routed = bookmark.routed
            await self.load(Request(bookmark.url), bookmark.response)
            for action in bookmark.actions:
                await self._move_to(action.frames)
                await self._do(action, waits=True)
            await self._move_to(bookmark.frames)
        for level, document in zip(self._levels, bookmark.documents, strict=False):
            level.document = document
        self._actions = list(bookmark.actions)

    async def _traverse(self, bookmark: _Bookmark) -> bool:
        """Goes back through a single-page app's history, and tells whether that restored the page."""
        if bookmark.frames or bookmark.commits != self._navigator.commits or not bookmark.entry:
            return False
        del self._levels[1:]
        self._window.traffic.begin_action()
        try:
            if not await self._view.ask("traverse", bookmark.entry):
                return False
        except CdpError:
            return False
        await self._look()
        return self._commits == bookmark.commits and self._view.snapshot.markup_hash == bookmark.markup_hash

    @property
    def _view(self) -> FrameView:
        return self._levels[-1].view

    @property
    def _entered(self) -> tuple[Place, ...]:
        return tuple(level.place for level in self._levels[1:])

    def _need_html(self) -> None:
        if self.page.snapshot is None:
            raise StepError(f"a browser step needs an HTML page, and this one is {self.page.kind}")

    async def _note_acted(self) -> None:
        if not self.acted:
            self.acted = True
            # A "back" button must not lead to the page of an earlier visit.
            with suppress(CdpError):
                await self._cdp.call("Page.resetNavigationHistory")

    async def _do(self, action: Action, waits: bool = False, repeatable: bool = True) -> Any:
        self._need_html()
        await self._note_acted()
        if self._commits != self._navigator.commits:
            await self._look()
            if action.place:
                raise StepError("the page went elsewhere by itself, before the action")
        view = self._view
        index = await view.locate(action.place, waits) if action.place else None
        before = (view.snapshot.markup_hash, list(view.snapshot.controls.values()))
        await view.ask("beginAction")
        self._navigator.begin_action()
        self._window.traffic.begin_action()
        try:
            result = await perform(action, index, view, self._window, self._session)
        except FetchError:
            raise
        except StepError as error:
            raise StepError(secrets.conceal(str(error), self._session.secret_names)) from None
        commits = self._commits
        await self._look()
        self._settled_at = self._cdp.now()
        after = (view.snapshot.markup_hash, list(view.snapshot.controls.values()))
        if repeatable and commits == self._commits and (action.kind != "run_js" or before != after):
            self._actions.append(action)
        return result

    async def _enter(self, place: Place, waits: bool = False) -> None:
        self._need_html()
        view = await self._view.enter(await self._view.locate(place, waits))
        self._levels.append(_Level(view, place))
        self._publish()

    async def _move_to(self, frames: tuple[Place, ...]) -> None:
        if frames != self._entered:
            del self._levels[1:]
            await self._look()
            for place in frames:
                await self._enter(place, waits=True)

    async def _look(self) -> None:
        """Settles the innermost frame that is still there, and makes it the page."""
        while True:
            if self._commits != self._navigator.commits:
                del self._levels[1:]
            try:
                await self._view.look()
                break
            except CdpError:
                if len(self._levels) == 1:
                    raise
                self._levels.pop()
        await self._read_cookies()
        self._publish()

    async def _read_cookies(self) -> None:
        if self._visit.reads_cookies:
            await best_effort(self._cookies.pull())

    def _cookies_at(self, url: str) -> str:
        visit = self._visit
        return as_shown(self._session.cookies.header(url, visit.session)) if visit.reads_cookies else ""

    def _publish(self) -> None:
        navigator, level = self._navigator, self._levels[-1]
        if self._commits != navigator.commits:
            self._commits, self._response, self._actions = navigator.commits, navigator.response, []
            self._first_url = navigator.first_url
            level.document = object()
        response, names = self._response, self._session.secret_names
        if response.kind != "html":
            self.page = response
            response.session, response.cookies = self._visit.session, self._cookies_at(response.url)
            return
        snapshot = level.view.snapshot
        is_main = len(self._levels) == 1
        url = _route(navigator.url if is_main else snapshot.url, self._routed)
        if snapshot.born != level.born or (snapshot.entry != level.entry and url != level.route):
            level.document = object()
        level.born, level.entry, level.route = snapshot.born, snapshot.entry, url
        if not is_main:
            response = Page(url, snapshot.tree.encode(), {"content-type": "text/html; charset=utf-8"})
        self.page = RenderedPage(
            secrets.conceal(url, names),
            response.content,
            response.headers,
            response.status,
            response.fetched_at,
            response.forced_encoding,
            snapshot=snapshot.tree,
            snapshot_source=snapshot.source,
            responses=list(self._window.traffic.responses),
            session=self._visit.session,
            cookies=self._cookies_at(url),
            owners=snapshot.owners,
            controls={
                control: secrets.conceal(value, names) if isinstance(value, str) else value
                for control, value in snapshot.controls.items()
            },
        )
