"""Fetching over plain HTTP."""

import asyncio
import re
from collections.abc import Awaitable, Callable
from functools import partial

import aiohttp
from msgspec.structs import replace

from webjig import limits
from webjig.fetch.contract import FetchError, Session, Throttle
from webjig.fetch.cookies import as_shown, parse_cookie
from webjig.fetch.credentials import is_downgrade
from webjig.fetch.http.authentication import Authenticator
from webjig.fetch.http.connections import REQUEST_ERRORS, Connections, fetch_error
from webjig.fetch.http.decompression import GZIP_START, decompress, gunzip, too_large
from webjig.fetch.http.descriptors import connection_budget
from webjig.fetch.http.downloads import Download
from webjig.fetch.http.exchange import HttpRequest, HttpResponse
from webjig.fetch.outgoing import account_for, outgoing
from webjig.fetch.response_headers import combined
from webjig.fetch.retries import error_for_status, with_retries
from webjig.language.runtime.request import Request
from webjig.language.runtime.secrets import conceal
from webjig.page.documents.formats import may_be_document
from webjig.page.encoding import is_readable_type, sniff_kind
from webjig.page.links import refresh_of
from webjig.page.page import Page
from webjig.page.urls import absolute, fetchable, origin_of, site_of, userinfo_of, without_userinfo

Read = Callable[[HttpResponse, dict[str, str]], Awaitable[bytes]]

_REDIRECTS = (300, 301, 302, 303, 307, 308)
# A reader has time to read a page that stays longer, so that one is scraped and its target is a link.
_LONGEST_REDIRECTING_REFRESH = 2.0
_ERROR_BODY_BYTES = 1_000_000
_ERROR_BODY_SECONDS = 2.0
_OF_ONE_REQUEST = ("if-none-match", "if-modified-since")
_RAW_BYTE = re.compile("[\udc80-\udcff]")


class HttpClient:
    def __init__(self, session: Session) -> None:
        self.session = session
        self._connections = Connections(session)
        self._authenticator = Authenticator()
        self._headers = {
            "user-agent": session.user_agent,
            "accept": "text/html,application/xhtml+xml,application/xml;q=0.9,*/*;q=0.8",
            "accept-encoding": "gzip, deflate, br, zstd",
        }

    async def close(self) -> None:
        await self._connections.close()

    async def fetch(
        self,
        request: Request,
        throttle: Throttle,
        limit: int = limits.BODY_BYTES,
        opener: str = "",
        wants_document: Callable[[str], object] = bool,
    ) -> Page:
        """The page at the end of any redirects. A response that is no page has no content.

        `opener` is the template whose `open` step asks for it. A PDF or Office file is read only if
        `wants_document` is true of its URL.
        """
        return await self._follow(
            request, throttle, partial(_read_page, limit=limit, wants_document=wants_document), opener
        )

    async def fetch_start(self, request: Request, throttle: Throttle, size: int) -> Page:
        """As `fetch`, but a longer body is cut, and its type does not matter."""
        return await self._follow(request, throttle, partial(_read_start, size=size))

    async def download(self, url: str, throttle: Throttle, referer: str, session: str = "") -> dict[str, str]:
        if fetchable(url) is None:
            raise FetchError("not an http or https URL", url[:100])
        request = Request(without_userinfo(url), userinfo=userinfo_of(url), session=session)
        referer = referer if origin_of(referer) == origin_of(url) else f"{origin_of(referer)}/"
        headers = {"referer": referer, "accept": "*/*", "accept-encoding": "identity"}

        async def attempt() -> dict[str, str]:
            with Download(self.session.downloads) as download:
                page = await self._follow(replace(request, headers=headers), throttle, download.read)
                return {"url": request.url, **download.keep(page)}

        return await with_retries(attempt, self.session.retries)

    async def _follow(
        self, request: Request, throttle: Throttle, read: Read, opener: str | None = None
    ) -> Page:
        """With no `opener`, not even an empty one, the templates' `statuses` don't apply."""
        redirected_from = None
        for _ in range(limits.REDIRECTS + 1):
            page = await self._authenticated(request, throttle, redirected_from, read, opener)
            location = _location(page)
            if location is None:
                if page.status < 300 or (page.status == 304 and request.headers):
                    return page
                if self._reads_error(page.url, page.status, opener):
                    return page
                error = error_for_status(page.status, page.headers)
                error.page = page
                raise error
            redirected_from, request = page.url, self._redirected(request, page, location)
        raise FetchError("too many redirects", f"more than {limits.REDIRECTS}")

    def _redirected(self, request: Request, page: Page, location: str) -> Request:
        written = absolute(location, page.url)
        url = fetchable(written)
        if url is None:
            raise FetchError("bad redirect", f"{location[:100]!r} is not an http or https URL")
        stays = site_of(url) == site_of(page.url) and not is_downgrade(page.url, url)
        headers = {
            name: value
            for name, value in (request.headers or {}).items()
            if name not in _OF_ONE_REQUEST
            and (stays or name in ("content-type", "accept", "accept-encoding"))
        }
        if page.status not in (307, 308):
            request = replace(request, method="GET", body=None)
            headers = {
                name: value for name, value in headers.items() if name not in ("content-type", "origin")
            }
        # A server may echo a secret in the address, which would then be logged and stored.
        concealed = conceal(url, self.session.secret_names)
        secrets = tuple(self.session.secret_names) if concealed != url else request.secrets
        userinfo = userinfo_of(written or url)
        return replace(request, url=concealed, headers=headers or None, secrets=secrets, userinfo=userinfo)

    async def _authenticated(
        self,
        request: Request,
        throttle: Throttle,
        redirected_from: str | None,
        read: Read,
        opener: str | None,
    ) -> Page:
        """A 401 that the site's account can answer is followed by one more request."""
        page, sent = await self._exchange(request, throttle, redirected_from, read, opener)
        if (
            page.status == 401
            and account_for(self.session, page.url)
            and self._authenticator.accepts(page.url, page.headers.get("www-authenticate", ""), sent)
        ):
            page, _ = await self._exchange(request, throttle, page.url, read, opener)
        return page

    async def _exchange(
        self,
        request: Request,
        throttle: Throttle,
        redirected_from: str | None,
        read: Read,
        opener: str | None,
    ) -> tuple[Page, str | None]:
        """The response, and the Authorization header that was sent."""
        session, url = self.session, without_userinfo(request.url.partition("#")[0])
        async with throttle.permit(request, redirected_from) as permit:
            target, own_headers, body = outgoing(session, request)
            target, sent = target.partition("#")[0], self._headers | own_headers
            if cookies := session.cookies.header(url, request.session):
                sent["cookie"] = "; ".join(filter(None, (own_headers.get("cookie"), cookies)))
            if (account := account_for(session, url)) and (
                authorization := self._authenticator.authorization(account, request.method, target, body)
            ):
                sent.setdefault("authorization", authorization)
            try:
                async with connection_budget().active, asyncio.timeout(session.timeout):
                    with await self._connections.send(
                        HttpRequest(request.method, target, sent, body, permit.sent)
                    ) as response:
                        status, headers = response.status, combined(response.headers.items())
                        if "set-cookie" in headers:
                            cookies = self._keep_cookies(response, url, request.session)
                        permit.answered(status, headers)
                        is_read = status < 300 or self._reads_error(url, status, opener)
                        content = await (read if is_read else _read_error)(response, headers)
            except REQUEST_ERRORS as error:
                raise fetch_error(error, url, session.timeout) from None
        page = Page(url, content, headers, status, session=request.session, cookies=as_shown(cookies))
        return page, sent.get("authorization")

    def _keep_cookies(self, response: HttpResponse, url: str, cookie_session: str) -> str:
        """Returns the Cookie header that the URL would now be sent."""
        for line in response.headers.getall("set-cookie"):
            if cookie := parse_cookie(line, url, cookie_session):
                self.session.cookies.set(cookie)
        return self.session.cookies.header(url, cookie_session)

    def _reads_error(self, url: str, status: int, opener: str | None) -> bool:
        return opener is not None and self.session.reads_status(url, status, opener)


def _location(page: Page) -> str | None:
    if page.status in _REDIRECTS and page.headers.get("location"):
        # aiohttp keeps bytes that are not UTF-8 as surrogates; a browser sends them back as they came.
        return _RAW_BYTE.sub(lambda match: f"%{ord(match[0]) - 0xDC00:02X}", page.headers["location"])
    refresh = refresh_of(page) if page.status < 300 else None
    return refresh[1] if refresh and refresh[0] <= _LONGEST_REDIRECTING_REFRESH else None


async def _read_page(
    response: HttpResponse,
    headers: dict[str, str],
    limit: int,
    wants_document: Callable[[str], object],
) -> bytes:
    kind, coding = headers.get("content-type", ""), headers.get("content-encoding")
    if not is_readable_type(kind):
        return b""
    body = response.content
    pieces = [await body.readany()]
    size = len(pieces[0])
    is_document = may_be_document(pieces[0], kind)
    if is_document and not wants_document(response.url):
        return b""
    while not body.at_eof() and size <= limit:
        may_be_compressed = coding or pieces[0].startswith(GZIP_START)
        if (
            len(pieces) == 1
            and not (may_be_compressed or is_document)
            and sniff_kind(pieces[0], kind) == "other"
        ):
            return pieces[0]
        if len(pieces) == 1 and not may_be_compressed and response.content_length > limit:
            raise too_large(limit)
        pieces.append(await body.readany())
        size += len(pieces[-1])
    if size > limit:
        raise too_large(limit)
    content = b"".join(pieces)
    if coding:
        content = decompress(content, coding, limit)
    # Sitemaps are compressed files, and some servers compress a page twice.
    return gunzip(content, limit) if content.startswith(GZIP_START + b"\x08") else content


async def _read_start(response: HttpResponse, headers: dict[str, str], size: int) -> bytes:
    content = b""
    while len(content) < size and not response.content.at_eof():
        content += await response.content.readany()
    return decompress(content, headers.get("content-encoding", ""), limits.BODY_BYTES)[:size]


async def _read_error(response: HttpResponse, headers: dict[str, str]) -> bytes:
    """The status is the news; the body only helps to know a block page."""
    try:
        async with asyncio.timeout(_ERROR_BODY_SECONDS):
            return await _read_page(response, headers, _ERROR_BODY_BYTES, lambda url: False)
    except (FetchError, aiohttp.ClientError, TimeoutError):
        return b""
