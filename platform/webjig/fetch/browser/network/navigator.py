"""The main frame's documents. Each request for one waits for a permit from the throttle."""

import asyncio
import base64
from collections.abc import Mapping
from contextlib import AsyncExitStack, suppress

from msgspec.structs import replace

from webjig import limits
from webjig.fetch.browser.cdp import CdpError, CdpSession, Json, timed_out
from webjig.fetch.browser.network.downloads import ExpectedDownload
from webjig.fetch.browser.network.responses import (
    as_document,
    header_entries,
    headers_of,
    is_attachment,
    own_headers,
    read_body,
    sendable,
)
from webjig.fetch.browser.network.socks_proxy import SocksProxy
from webjig.fetch.browser.visit import BrowserVisit
from webjig.fetch.contract import FetchError, Session
from webjig.fetch.credentials import is_downgrade
from webjig.fetch.outgoing import check_secrets, outgoing
from webjig.fetch.retries import error_for_status
from webjig.language.runtime import secrets
from webjig.language.runtime.request import Request
from webjig.page.page import Page
from webjig.page.urls import absolute, endpoint_of, fetchable, origin_of, site_of, without_userinfo

_REDIRECTS = (301, 302, 303, 307, 308)
_NO_CONTENT = (204, 205)
_REVALIDATE = {"Cache-Control": "max-age=0"}  # a page that is asked for again must reach the server


class Navigator:
    def __init__(self, cdp: CdpSession, frame: str, session: Session, socks_proxy: SocksProxy) -> None:
        self._cdp, self._frame, self._session, self._socks_proxy = cdp, frame, session, socks_proxy
        self.visit: BrowserVisit | None = None
        self.url = self.first_url = "about:blank"  # the second is from before any pushState
        self.response = Page(self.url, b"")  # that of the present document
        self.commits = 0
        self.origins: set[str] = set()
        self.is_busy = False
        self.is_parsed = True
        self.by_action = False  # else a navigation that the page starts is a redirect
        self.opener: str | None = None  # the template whose `open` step is under way
        self.download: ExpectedDownload | None = None
        self._asked: Request | None = None
        self._saved: Page | None = None
        self._awaits_first_hop = False
        self._hops = 0
        self._hop_url: str | None = None
        self._arriving: Page | None = None
        self._fetching: asyncio.Task[None] | None = None
        self._network_id: str | None = None
        self._answers: dict[str, asyncio.Future[Json]] = {}
        self._certificate_error: str | None = None
        cdp.on("Page.frameRequestedNavigation", self._requested)
        cdp.on("Page.frameNavigated", self._committed)
        cdp.on("Page.navigatedWithinDocument", self._moved)
        cdp.on("Page.domContentEventFired", self._parsed)
        cdp.on("Page.frameStoppedLoading", self._stopped)
        cdp.on("Network.loadingFailed", self._abandoned)
        cdp.on("Security.certificateError", self._check_certificate)

    def begin_action(self) -> None:
        self._hops, self.by_action = 0, True

    async def go(self, request: Request, saved: Page | None) -> None:
        """Returns once the browser has begun to show the document."""
        await self.cancel()
        self._cdp.fail(None)
        if request.url.partition("#")[0] == self.url.partition("#")[0] and "#" in request.url:
            await self._navigate("about:blank")  # else the browser would only scroll
        self._asked, self._saved, self._awaits_first_hop = request, saved, True
        self._hops, self.by_action = 0, False
        referrer = next((v for name, v in (request.headers or {}).items() if name.lower() == "referer"), "")
        await self._navigate(request.url, referrer)

    async def _navigate(self, url: str, referrer: str = "") -> None:
        commits = self.commits
        started = self._cdp.spawn(self._cdp.send("Page.navigate", url=url, referrer=referrer))

        def failed() -> bool:
            return started.done() and bool(started.exception() or started.result().get("errorText"))

        if not await self._cdp.until(lambda: self.commits > commits or failed(), self.deadline()):
            self._cdp.broken = timed_out("the page does not load")
            raise self._cdp.broken
        if self.commits == commits:
            cause = started.result()["errorText"]
            if cause == "net::ERR_TOO_MANY_REDIRECTS":
                raise FetchError("too many redirects")
            raise FetchError("network error", cause, retry=True)

    def deadline(self) -> float:
        """For a navigation. It is later than a request's own, which has the better message."""
        return self._cdp.now() + 2 * self._session.timeout

    async def cancel(self) -> None:
        """Drops the request under way, and its permit."""
        if self._fetching and not self._fetching.done():
            self._fetching.cancel()
            await asyncio.wait([self._fetching])

    def paused(self, event: Json) -> None:
        if "responseStatusCode" in event or "responseErrorReason" in event:
            answer = self._answers.get(event["requestId"])
            if answer and not answer.done():
                answer.set_result(event)
            else:
                self._abort(event)
        elif self.visit is None:
            self._abort(event)
        else:
            self.is_busy, self._network_id = True, event.get("networkId")
            self._fetching = self._cdp.spawn(self._navigate_to(event, self.visit, self._fetching))

    def _abort(self, event: Json) -> None:
        """Unlike any other failure, this leaves the present document in place."""
        self._cdp.post("Fetch.failRequest", requestId=event["requestId"], errorReason="Aborted")

    async def _navigate_to(
        self, event: Json, visit: BrowserVisit, earlier: asyncio.Task[None] | None
    ) -> None:
        try:
            if earlier and not earlier.done():
                earlier.cancel()
                await asyncio.wait([earlier])
            page = await self._fetch(event, visit)
            if page is None:
                self._cdp.post("Fetch.continueRequest", requestId=event["requestId"])
            elif self._asked is None and (page.kind in ("other", "document") or _is_no_document(page)):
                self._abort(event)  # a click that saves a file does not leave its page
                self.is_busy = False
            else:
                self._arriving = page.in_encoding(visit.encoding)
                self._cdp.post(
                    "Fetch.fulfillRequest", requestId=event["requestId"], **as_document(self._arriving)
                )
        except (asyncio.CancelledError, CdpError):  # the browser has dropped the request, or must
            self._abort(event)
        except Exception as error:
            self._cdp.fail(error)
            self._abort(event)
            self.is_busy = False

    async def _fetch(self, event: Json, visit: BrowserVisit) -> Page | None:
        """The response, or None for a redirect."""
        if self._awaits_first_hop and self._saved:
            self._awaits_first_hop = False
            return self._saved
        request, redirected_from, changes = self._prepare(event, visit)
        async with AsyncExitStack() as held:
            with self._cdp.clock_stopped():
                permit = await held.enter_async_context(visit.throttle.permit(request, redirected_from))
            answer = self._answers[event["requestId"]] = asyncio.get_running_loop().create_future()
            held.callback(self._answers.pop, event["requestId"])
            try:
                async with asyncio.timeout(self._session.timeout):
                    self._certificate_error = None
                    await self._cdp.send("Fetch.continueRequest", requestId=event["requestId"], **changes)
                    permit.sent()
                    response = await answer
                    if "responseErrorReason" in response:
                        raise self._network_error(request.url, response["responseErrorReason"])
                    status, headers = response["responseStatusCode"], headers_of(response)
                    permit.answered(status, headers)
                    return await self._read(event["requestId"], request.url, status, headers)
            except TimeoutError:
                raise timed_out(f"no complete response in {self._session.timeout:g} s") from None

    def _prepare(self, event: Json, visit: BrowserVisit) -> tuple[Request, str | None, Json]:
        """The request as the throttle sees it, where it was redirected from, and what to change in it."""
        sent = event["request"]
        is_first, self._awaits_first_hop = self._awaits_first_hop, False
        self._hops += 1
        if self._hops > limits.REDIRECTS + 1:
            raise FetchError("too many redirects")
        if is_first and self._asked:
            request, redirected_from = self._asked, None
        else:
            if "redirectedRequestId" in event:
                redirected_from = self._hop_url
            else:
                self._asked = None
                redirected_from = None if self.by_action else self._concealed(self.url.partition("#")[0])
            request = replace(self._hop(sent["url"], sent["method"]), session=visit.session)
            if request.url.startswith("http:"):  # a form on an https page may be sent in clear
                written = f"{request.url} {self._concealed(sent.get('postData', ''))}"
                check_secrets(self._session, request.url, self._session.secret_names, written)
        self._hop_url = request.url.partition("#")[0]
        url, headers, body = outgoing(self._session, request)
        headers = sendable(headers, self._session, request.url, visit.session)
        changes: Json = {"headers": header_entries(own_headers(sent), _REVALIDATE, headers)}
        if is_first:
            if url != request.url:
                changes["url"] = url
            if request.method != "GET":
                changes["method"] = request.method
                changes["headers"] = header_entries({"Origin": origin_of(url)}, own_headers(sent), headers)
            if body:
                changes["postData"] = base64.b64encode(body).decode()
        return request, redirected_from, changes

    def _hop(self, url: str, method: str) -> Request:
        asked, url = self._asked, self._concealed(without_userinfo(url))
        if asked is None or site_of(asked.url) != site_of(url) or is_downgrade(asked.url, url):
            return Request(url, method)
        headers = {
            name: value
            for name, value in (asked.headers or {}).items()
            if method != "GET" or name.lower() != "content-type"
        }
        return Request(url, method, headers=headers, template=asked.template, secrets=asked.secrets)

    def _concealed(self, url: str) -> str:
        return secrets.conceal(url, self._session.secret_names)

    async def _read(self, request_id: str, url: str, status: int, headers: Mapping[str, str]) -> Page | None:
        if status in _REDIRECTS and "location" in headers:
            if not fetchable(absolute(headers["location"], url)):
                raise FetchError("bad redirect", "it is not to an http or https URL")
            return None
        url = url.partition("#")[0]
        if self.download and self.download.wants(status, headers):
            await self.download.save(request_id, url, headers)
            return Page(url, b"", status=_NO_CONTENT[0])
        if status >= 400 and not self._session.reads_status(url, status, self.opener):
            error = error_for_status(status, headers)
            with suppress(FetchError):  # the status is the news; the body only helps to know a block page
                error.page = Page(url, await read_body(self._cdp, request_id, headers), headers, status)
            raise error
        content = b"" if status in _NO_CONTENT else await read_body(self._cdp, request_id, headers)
        return Page(url, content, headers, status)

    def _network_error(self, url: str, reason: str) -> FetchError:
        if self._certificate_error:
            return FetchError(
                "TLS certificate not trusted",
                f"{self._certificate_error}; see the settings ca_file and verify_tls",
            )
        if known := self._socks_proxy.failures.get(endpoint_of(url)):
            return type(known)(known.reason, known.detail, retry=known.retry)
        return FetchError("network error", reason, retry=True)

    def _check_certificate(self, event: Json) -> None:
        excused = site_of(event["requestURL"]) in self._session.unverified_sites
        if not excused and self._hop_url and site_of(event["requestURL"]) == site_of(self._hop_url):
            self._certificate_error = event["errorType"]
        action = "continue" if excused else "cancel"
        self._cdp.post("Security.handleCertificateError", eventId=event["eventId"], action=action)

    def _requested(self, event: Json) -> None:
        if (
            event["frameId"] == self._frame
            and event["disposition"] == "currentTab"
            and fetchable(event["url"])
        ):
            self.is_busy = True

    def _committed(self, event: Json) -> None:
        frame = event["frame"]
        if frame["id"] != self._frame:
            return
        self.url = self.first_url = without_userinfo(frame["url"]) + frame.get("urlFragment", "")
        self.response = self._arriving or Page(self.url, b"")
        self.commits += 1
        self._arriving, self.by_action = None, False
        self._review_busy()
        self.is_parsed = False
        if "unreachableUrl" in frame:
            self._cdp.fail(FetchError("network error", "the browser can't show the page", retry=True))
        elif fetchable(self.url):
            self.origins.add(origin_of(self.url))

    def _moved(self, event: Json) -> None:
        if event["frameId"] == self._frame:
            self.url = without_userinfo(event["url"])
            self._review_busy()

    def _parsed(self, _event: Json) -> None:
        self.is_parsed = True

    def _stopped(self, event: Json) -> None:
        if event["frameId"] == self._frame:
            self.is_parsed = True
            self._review_busy()

    def _review_busy(self) -> None:
        if self._arriving is None:
            self.is_busy = self._fetching is not None and not self._fetching.done()

    def _abandoned(self, event: Json) -> None:
        if event["requestId"] == self._network_id and event.get("canceled"):
            self.is_busy, self._arriving = False, None
            if self._fetching and not self._certificate_error:
                self._fetching.cancel()


def _is_no_document(page: Page) -> bool:
    return page.status in _NO_CONTENT or is_attachment(page.headers)
