"""Normalizing the head of a response that browsers accept and aiohttp's strict parser would refuse."""

import asyncio
import re
from typing import Any

import aiohttp
from aiohttp.client_proto import ResponseHandler
from aiohttp.http_exceptions import HttpProcessingError

from webjig import limits

_NAME = rb"[!#$%&'*+.^_`|~0-9A-Za-z-]+"
_END = re.compile(rb"\n\r?\n")
_TIDY = re.compile(rb"HTTP/1\.[01] \d{3} [^\r\n]*+\r\n(?:" + _NAME + rb":[^\r\n\0]*+\r\n)*+\r\n")
_STATUS = re.compile(rb"http(?:/([\d.]*))?\s+(\d{3})\b", re.IGNORECASE)
_FIELD = re.compile(rb"(" + _NAME + rb")[ \t]*:(.*)")


def normalized(head: bytes) -> bytes:
    """The head in strict form, or as it is if no browser could make sense of it either."""
    if _TIDY.fullmatch(head) and _is_plainly_framed(head.lower()):
        return head
    first, *lines = re.sub(rb"\r?\n[ \t]+", b" ", head).splitlines()
    status = _STATUS.match(first)
    if status is None:
        return head
    kept = [b"HTTP/%b %b OK" % (b"1.0" if status[1] == b"1.0" else b"1.1", status[2])]
    lengths: set[bytes] = set()
    is_chunked = False
    for field in filter(None, map(_FIELD.match, lines)):
        name, value = field[1].lower(), field[2].replace(b"\0", b" ").strip()
        if name == b"content-length":
            lengths.update(part.strip() for part in value.split(b","))
        elif name == b"transfer-encoding":
            is_chunked = is_chunked or b"chunked" in value.lower()
        else:
            kept.append(b"%b: %b" % (name, value))
    if is_chunked:
        kept.append(b"transfer-encoding: chunked")
    else:  # lengths that disagree are left for the parser to refuse
        kept += [b"content-length: " + length for length in lengths if length.isdigit()]
    return b"\r\n".join([*kept, b"", b""])


def _is_plainly_framed(head: bytes) -> bool:
    if head.count(b"\ncontent-length:") + head.count(b"\ntransfer-encoding:") != 1:
        return False
    length = head.partition(b"\ncontent-length:")[2].partition(b"\r")[0]
    return length.strip().isdigit() or b"\ntransfer-encoding: chunked\r" in head


class LenientHandler(ResponseHandler):
    """One connection. It hands each head to the parser whole, normalized, and apart from its body."""

    def __init__(self, loop: asyncio.AbstractEventLoop, unreliable: dict[str, float]) -> None:
        super().__init__(loop)
        self.unreliable = unreliable  # by origin: until when its connections are not used twice
        self.requests = 0
        self._head: bytes | None = None  # what has come of it, while one is awaited

    def set_response_params(self, **options: Any) -> None:
        self.requests += 1
        self._head = b""
        super().set_response_params(**options)

    def data_received(self, data: bytes) -> None:
        while self._head is not None and data:
            searched = max(len(self._head) - 2, 0)
            data = (self._head + data).lstrip()
            end = _END.search(data, searched, limits.HEADER_BYTES)
            if end is None:
                self._head = data
                if len(data) > limits.HEADER_BYTES or not b"http".startswith(data[:4].lower()):
                    self.set_exception(HttpProcessingError())
                    self.abort()
                return
            head, data = normalized(data[: end.end()]), data[end.end() :]
            self._head = b"" if head[9:10] == b"1" else None  # after a 1xx comes the real one
            # Apart, so that stray bytes after the body cost the connection and not the response.
            super().data_received(head)
            if not data:
                return
        super().data_received(data)
        if self.exception():  # after a malformed chunk, aiohttp would leave the body's reader waiting
            self._fail_body()

    def connection_lost(self, exc: BaseException | None) -> None:
        # aiohttp takes a reset for the end of a body that has no length.
        if isinstance(exc, ConnectionResetError):
            self._fail_body()
        super().connection_lost(exc)

    def _fail_body(self) -> None:
        if self._payload and not self._payload.is_eof():
            self._payload.set_exception(aiohttp.ClientPayloadError())
