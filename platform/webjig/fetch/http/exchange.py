"""One request and its response, on a connection from aiohttp's pool.

aiohttp connects and parses. Its ClientSession is left out: webjig has its own redirects, cookies and retries, so
a session would only double what a request costs.
"""

import re
import time
from collections.abc import Callable, Mapping
from typing import NamedTuple

import aiohttp
from aiohttp.connector import Connection
from aiohttp.http import RawResponseMessage

from webjig import limits
from webjig.fetch.cookies import as_sent
from webjig.fetch.http.lenient_parser import LenientHandler

_UNRELIABLE_SECONDS = 60
_METHOD = re.compile(r"[A-Za-z-]+")
_CONTROL_BYTES = bytes([*range(9), *range(10, 32), 127])
_WITHOUT_BODY = ("GET", "HEAD", "OPTIONS", "TRACE")
_WITH_BODY = ("POST", "PUT", "PATCH")


class HttpRequest(NamedTuple):
    method: str
    url: str
    headers: Mapping[str, str]  # names in lower case
    body: bytes | None = None
    on_sent: Callable[[], None] = lambda: None

    def encoded(self, target: str, host: str, proxy_authorization: str | None = None) -> bytes:
        """Raises ValueError if a part could be taken for more than itself."""
        method, headers = self.method.upper(), dict(self.headers)
        lines = [f"{method} {target} HTTP/1.1", f"Host: {headers.pop('host', host)}"]
        if self.body is not None or method not in _WITHOUT_BODY:
            headers["content-length"] = str(len(self.body or b""))
        if self.body or method in _WITH_BODY:
            headers.setdefault("content-type", "application/octet-stream")
        if proxy_authorization:
            headers["proxy-authorization"] = proxy_authorization
        lines += map(": ".join, headers.items())
        text = "\r\n".join(lines)
        head = text.encode() if text.isascii() else as_sent(text)
        controls = len(head) - len(head.translate(None, _CONTROL_BYTES))
        if controls != 2 * (len(lines) - 1) or " " in target or not _METHOD.fullmatch(method):
            raise ValueError("the request has a control character, or a space out of place")
        return head + b"\r\n\r\n" + (self.body or b"")


class HttpResponse:
    """Leaving its `with` block frees the connection, or closes it if the body has not all come."""

    def __init__(
        self, url: str, head: RawResponseMessage, content: aiohttp.StreamReader, connection: Connection
    ) -> None:
        self.url, self.status, self.headers, self.content = url, head.code, head.headers, content
        self._connection = connection

    @property
    def content_length(self) -> int:
        return int(self.headers.get("content-length", 0))

    def __enter__(self) -> "HttpResponse":
        return self

    def __exit__(self, *error: object) -> None:
        _abort_unfinished_upload(self._connection)
        self._connection.release()


def _abort_unfinished_upload(connection: Connection) -> None:
    """A server may answer early and read no more. The next request, or closing, would then wait for ever."""
    handler = connection.protocol
    if handler is not None and handler.transport and handler.transport.get_write_buffer_size():
        handler.abort()


async def exchange(
    connection: Connection, destination: aiohttp.ClientRequest, request: HttpRequest, path: str
) -> HttpResponse:
    """Returns once the response's head has come. `destination` is what the connection was made for."""
    handler, host = connection.protocol, destination.headers["host"]
    assert isinstance(handler, LenientHandler)
    try:
        if destination.proxy and not destination.is_ssl():
            sent = request.encoded(
                f"{destination.url}{path}", host, destination.headers.get("proxy-authorization")
            )
        else:
            sent = request.encoded(path, host)
        if handler.unreliable and handler.unreliable.get(host, 0) > time.monotonic():
            handler.force_close()
        handler.set_response_params(
            skip_payload=sent.startswith(b"HEAD "),
            read_until_eof=True,
            auto_decompress=False,
            max_line_size=limits.HEADER_BYTES,
            max_field_size=limits.HEADER_BYTES,
            max_headers=limits.HEADER_LINES,
        )
        if handler.transport is None or handler.transport.is_closing():
            raise aiohttp.ServerDisconnectedError
        handler.transport.write(sent)
        request.on_sent()  # only now: connecting may have taken long
        while True:
            head, content = await handler.read()
            if head.code >= 200 or head.code == 101 or head.code < 100:
                return HttpResponse(request.url, head, content, connection)
    except BaseException as error:
        # Some servers hang up after each response without saying so. The retry must not meet that again.
        if isinstance(error, aiohttp.ClientConnectionError) and handler.requests > 1:
            handler.unreliable[host] = time.monotonic() + _UNRELIABLE_SECONDS
        _abort_unfinished_upload(connection)
        connection.close()
        raise
