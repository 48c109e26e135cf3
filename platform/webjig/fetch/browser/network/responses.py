"""Headers and bodies, to and from the protocol's form for paused requests."""

import base64
import re
from collections.abc import AsyncIterator, Mapping

from webjig import limits
from webjig.fetch.browser.cdp import CdpError, CdpSession, Json
from webjig.fetch.contract import FetchError, Session
from webjig.fetch.http.decompression import GZIP_START, gunzip, too_large
from webjig.fetch.response_headers import combined
from webjig.page.encoding import is_readable_type
from webjig.page.page import Page

# The body is whole and decoded by now, and the cookies have been stored.
_SPENT_HEADERS = (
    "content-encoding",
    "content-length",
    "transfer-encoding",
    "content-disposition",
    "set-cookie",
)
_BROWSERS_OWN = re.compile(
    "host|connection|content-length|te|trailer|upgrade|cookie2|keep-alive|transfer-encoding|proxy-.*", re.I
)
_CHUNK_BYTES = 1 << 20


def headers_of(paused: Json) -> dict[str, str]:
    return combined((entry["name"], entry["value"]) for entry in paused.get("responseHeaders", ()))


def header_entries(*layers: Mapping[str, str]) -> list[Json]:
    """The protocol's form of headers. A later layer overrules an earlier one."""
    merged = {
        name.lower(): {"name": name, "value": value} for layer in layers for name, value in layer.items()
    }
    return list(merged.values())


def own_headers(request: Json) -> dict[str, str]:
    """Those that the browser gave a paused request. It adds its cookies again, whose bytes the protocol garbles."""
    return {name: value for name, value in request["headers"].items() if name.lower() != "cookie"}


def sendable(headers: Mapping[str, str], session: Session, url: str, cookie_session: str) -> dict[str, str]:
    """A template's headers, without those for which Chromium would drop the request."""
    kept = {name.lower(): value for name, value in headers.items() if not _BROWSERS_OWN.fullmatch(name)}
    if "cookie" in kept and (cookies := session.cookies.header(url, cookie_session)):
        kept["cookie"] += f"; {cookies}"  # the header takes the place of the browser's
    return kept


async def read_body(cdp: CdpSession, request_id: str, headers: Mapping[str, str]) -> bytes:
    """The decoded body; nothing for a file that is no page."""
    content_type, length = headers.get("content-type", ""), headers.get("content-length", "")
    if not is_readable_type(content_type):
        return b""
    limit = limits.BODY_BYTES if "html" in content_type else limits.SITEMAP_BYTES
    is_sized = length.isdecimal() and "content-encoding" not in headers
    try:
        if is_sized and int(length) <= _CHUNK_BYTES:
            whole = await cdp.send("Fetch.getResponseBody", requestId=request_id)
            body = _bytes(whole["body"], whole["base64Encoded"])
        else:
            body = await _read_stream(cdp, request_id, limit)
    except CdpError:
        raise FetchError("body cut short", retry=True) from None
    if is_sized and len(body) < int(length):
        raise FetchError("body cut short", retry=True)
    # Sitemaps are compressed files, and some servers compress a page twice.
    return gunzip(body, limit) if body.startswith(GZIP_START + b"\x08") else body


async def _read_stream(cdp: CdpSession, request_id: str, limit: int) -> bytes:
    body = bytearray()
    async for piece in body_pieces(cdp, request_id):
        body += piece
        if len(body) > limit:
            raise too_large(limit)
    return bytes(body)


async def body_pieces(cdp: CdpSession, request_id: str) -> AsyncIterator[bytes]:
    handle = (await cdp.send("Fetch.takeResponseBodyAsStream", requestId=request_id))["stream"]
    try:
        while True:
            chunk = await cdp.send("IO.read", handle=handle, size=_CHUNK_BYTES)
            yield _bytes(chunk["data"], chunk.get("base64Encoded", False))
            if chunk["eof"]:
                return
    finally:
        cdp.post("IO.close", handle=handle)


def is_attachment(headers: Mapping[str, str]) -> bool:
    return headers.get("content-disposition", "").lower().startswith("attachment")


def _bytes(data: str, is_base64: bool) -> bytes:
    return base64.b64decode(data) if is_base64 else data.encode(errors="replace")


def as_document(page: Page) -> Json:
    """The arguments of Fetch.fulfillRequest. The browser is told the encoding that static mode would use."""
    headers = {name: value for name, value in page.headers.items() if name not in _SPENT_HEADERS}
    content = page.content
    if page.kind != "html":  # it is read as in static mode, and the browser only needs to be at its URL
        headers, content = {"content-type": "text/html"}, b"<!DOCTYPE html>"
    elif "xhtml" not in headers.get("content-type", ""):
        headers["content-type"] = f"text/html; charset={page.encoding}"
    return {
        "responseCode": 200,
        "responseHeaders": header_entries(headers),
        "body": base64.b64encode(content).decode(),
    }
