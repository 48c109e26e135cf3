"""One of Chromium's pages, which serves one visit after another."""

import asyncio
from functools import cache
from importlib.resources import files

from playwright.async_api import Dialog, Error
from playwright.async_api import Page as PlaywrightPage

from webjig.errors import StepError
from webjig.fetch.browser.cdp import CdpSession, Json, best_effort
from webjig.fetch.browser.network.navigator import Navigator
from webjig.fetch.browser.network.responses import (
    header_entries,
    headers_of,
    is_attachment,
    own_headers,
    sendable,
)
from webjig.fetch.browser.network.socks_proxy import SocksProxy
from webjig.fetch.browser.network.traffic import Traffic
from webjig.fetch.browser.visit import BrowserVisit
from webjig.fetch.contract import Session
from webjig.fetch.credentials import site_in
from webjig.fetch.outgoing import account_for, site_headers

AGENT = 'globalThis[Symbol.for("webjig")]'
VISITS_PER_WINDOW = 150  # a renderer's memory grows until it is closed

_OPTIONAL_TYPES = {"Image": "images", "Font": "fonts", "Media": "media"}
_IDLE_SECONDS = 2.0
_RESPONSE_BUFFER_BYTES = 20_000_000


@cache
def _agent_source() -> str:
    parts = (
        files(__package__).joinpath(f"agent/{name}.js").read_text()
        for name in ("activity", "snapshot", "windows", "scrolling", "actions")
    )
    return '(() => {"use strict";\n' + "\n".join(parts) + "})()"


class Window:
    def __init__(
        self, page: PlaywrightPage, cdp: CdpSession, frame: str, session: Session, socks_proxy: SocksProxy
    ) -> None:
        self._page, self._frame, self._session = page, frame, session
        self.cdp = cdp
        self.navigator = Navigator(cdp, frame, session, socks_proxy)
        self.traffic = Traffic(cdp, frame)
        self._visits = 0
        self._patterns: list[Json] = []
        self._keeps_bodies: bool | None = None
        self._idling: asyncio.Task[None] | None = None
        self._is_blanking = False
        self._answered: set[str] = set()  # the requests that have been given a password
        cdp.on("Fetch.requestPaused", self._paused)
        cdp.on("Fetch.authRequired", self._authenticate)
        cdp.on("Page.frameNavigated", self._committed)
        page.on("crash", cdp.end)
        page.on("close", cdp.end)
        page.on("dialog", _accept)

    @classmethod
    async def create(cls, page: PlaywrightPage, session: Session, socks_proxy: SocksProxy) -> "Window":
        cdp = CdpSession(await page.context.new_cdp_session(page), session.timeout)
        tree, *_ = await asyncio.gather(
            cdp.send("Page.getFrameTree"),
            cdp.send("Page.enable"),
            cdp.send("Page.addScriptToEvaluateOnNewDocument", source=_agent_source()),
            cdp.send("Security.enable"),
        )
        await cdp.send("Security.setOverrideCertificateErrors", override=True)
        return cls(page, cdp, tree["frameTree"]["frame"]["id"], session, socks_proxy)

    @property
    def reusable(self) -> bool:
        # The sessionStorage of an origin that the page has left can't be cleared.
        return not self.cdp.broken and self._visits < VISITS_PER_WINDOW and len(self.navigator.origins) <= 1

    async def begin(self, visit: BrowserVisit) -> None:
        if self._idling:
            if not self._is_blanking:
                self._idling.cancel()
            await asyncio.wait([self._idling])
        self._visits += 1
        self._answered.clear()
        self.cdp.fail(None)
        self.navigator.visit = visit
        self.navigator.origins.clear()
        self.traffic.keep_responses = visit.keep_responses
        if self._keeps_bodies != visit.keep_responses:
            self._keeps_bodies = visit.keep_responses
            size = _RESPONSE_BUFFER_BYTES if visit.keep_responses else 0
            await self.cdp.call("Network.enable", maxTotalBufferSize=2 * size, maxResourceBufferSize=size)
            await self.cdp.call("Network.setBlockedURLs", urls=["/favicon.ico"])
        if self._patterns != (patterns := self._patterns_for(visit)):
            self._patterns = patterns
            await self.cdp.call("Fetch.enable", patterns=patterns, handleAuthRequests=True)

    def _patterns_for(self, visit: BrowserVisit) -> list[Json]:
        """Pausing a request costs a round trip, so only those are paused that need something done."""
        realms = [*self._session.site_headers, *self._session.site_accounts, *self._session.grants.passwords]
        return [
            {"resourceType": "Document"},
            {"resourceType": "Document", "requestStage": "Response"},
            *({"resourceType": kind} for kind, name in _OPTIONAL_TYPES.items() if name not in visit.load),
            *({"urlPattern": f"*{site}/*"} for site in sorted(set(map(site_in, realms)))),
        ]

    async def retire(self) -> bool:
        """Ends the visit, and tells whether the window can have another."""
        self.navigator.visit = None
        await self.navigator.cancel()
        self.traffic.begin_document()
        if not self.reusable or not await best_effort(
            self.cdp.send("Runtime.evaluate", expression=f"{AGENT}?.retire()")
        ):
            return False
        self._idling = self.cdp.spawn(self._blank_when_idle())
        return True

    async def _blank_when_idle(self) -> None:
        """Stops frames, workers and sockets too. In a busy crawl the next visit does that at no cost."""
        await asyncio.sleep(_IDLE_SECONDS)
        self._is_blanking = True
        try:
            if not await best_effort(self._page.goto("about:blank")):
                self.cdp.end()
        finally:
            self._is_blanking = False

    async def press(self, key: str) -> None:
        try:
            await self.cdp.in_time(self._page.keyboard.press(key))
        except Error as error:
            raise StepError(error.message.partition("\n")[0]) from None

    async def close(self) -> None:
        self.cdp.end()
        await best_effort(self._page.close())

    def _committed(self, event: Json) -> None:
        if event["frame"]["id"] == self._frame:
            self.traffic.begin_document()

    def _paused(self, event: Json) -> None:
        kind, visit, request = event["resourceType"], self.navigator.visit, event["request"]
        if kind == "Document" and event["frameId"] == self._frame:
            self.navigator.paused(event)
        elif visit is None or (kind in _OPTIONAL_TYPES and _OPTIONAL_TYPES[kind] not in visit.load):
            self.cdp.post("Fetch.failRequest", requestId=event["requestId"], errorReason="BlockedByClient")
        elif "responseStatusCode" in event or "responseErrorReason" in event:
            download, headers = self.navigator.download, headers_of(event)
            if download and is_attachment(headers) and download.wants(event["responseStatusCode"], headers):
                self.cdp.spawn(download.save_from_frame(event["requestId"], request["url"], headers))
            else:
                self.cdp.post("Fetch.continueRequest", requestId=event["requestId"])
        else:
            # The browser drops these at a redirect, whose next hop is paused again.
            added = sendable(self._site_headers(request["url"]), self._session, request["url"], visit.session)
            changes = {"headers": header_entries(own_headers(request), added)} if added else {}
            self.cdp.post("Fetch.continueRequest", requestId=event["requestId"], **changes)

    def _site_headers(self, url: str) -> dict[str, str]:
        try:
            return site_headers(self._session, url)
        except StepError as error:
            self.cdp.fail(error)
            return {}

    def _authenticate(self, event: Json) -> None:
        """With no account, or one that was refused, the 401 comes through in place of a prompt."""
        answer, challenge = {"response": "CancelAuth"}, event["authChallenge"]
        account = challenge.get("source") != "Proxy" and account_for(self._session, f"{challenge['origin']}/")
        account = account and account_for(self._session, event["request"]["url"])
        if account and event["requestId"] not in self._answered:
            self._answered.add(event["requestId"])
            answer = {
                "response": "ProvideCredentials",
                "username": account.user,
                "password": account.password,
            }
        self.cdp.post("Fetch.continueWithAuth", requestId=event["requestId"], authChallengeResponse=answer)


async def _accept(dialog: Dialog) -> None:
    await best_effort(dialog.accept(dialog.default_value))
