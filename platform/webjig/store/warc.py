"""A recording as WARC records, each compressed by itself.

Every reply is a `response`, with its body decoded, and every state of a browser's page a `conversion`.
Where there is more than one reply, a closing `metadata` record says in JSON how they belong together.
"""

import time
from collections.abc import Collection, Iterator
from datetime import datetime
from http.client import responses as status_names
from io import BytesIO
from typing import Any

import msgspec
from warcio.archiveiterator import ArchiveIterator
from warcio.statusandheaders import StatusAndHeaders
from warcio.warcwriter import WARCWriter

from webjig.errors import WebjigError
from webjig.language.records.values import storable, well_formed
from webjig.language.runtime.recording import RecordedAction, Recording
from webjig.language.runtime.secrets import conceal
from webjig.page.page import Page
from webjig.page.snapshots import snapshot_tree
from webjig.page.trees import parse_html

# The first three are no longer true of the body, and a cookie would let a reader into the session.
_LEFT_OUT = ("content-encoding", "transfer-encoding", "content-length", "set-cookie")


class _State(msgspec.Struct, omit_defaults=True):
    """One page. The numbers count the records before the metadata."""

    url: str
    reply: int
    encoding: str | None = None
    snapshot: int | None = None
    exact: tuple[str, str] | None = (
        None  # where a parser would not build the browser's tree from the snapshot
    )
    responses: list[int] = []


class _Contents(msgspec.Struct):
    pages: list[_State]
    moves: dict[str, RecordedAction]


class _Writer:
    def __init__(self, secrets: Collection[str]) -> None:
        self.out, self._secrets = BytesIO(), secrets
        self._warc = WARCWriter(self.out, gzip=True, warc_version="1.1")
        self._ids: list[str] = []
        self._replies: dict[tuple[int, float], int] = {}

    def write(self, kind: str, page: Page, content: bytes, about: int | None = None, **options: Any) -> int:
        if self._secrets:
            content = conceal(content.decode(errors="surrogateescape"), self._secrets).encode(
                errors="surrogateescape"
            )
        if head := options.get("http_headers"):
            head.add_header("content-length", str(len(content)))
        headers = {"WARC-Date": time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(page.fetched_at))}
        headers |= {} if about is None else {"WARC-Refers-To": self._ids[about]}
        record = self._warc.create_warc_record(
            page.url, kind, BytesIO(content), len(content), warc_headers_dict=headers, **options
        )
        self._warc.write_record(record)
        self._ids.append(record.rec_headers["WARC-Record-ID"])
        return len(self._ids) - 1

    def reply(self, page: Page) -> int:
        identity = id(page.content), page.fetched_at
        if identity not in self._replies:
            lines = [
                (name, " ".join(conceal(storable(value), self._secrets).split()))
                for name, value in page.headers.items()
                if name not in _LEFT_OUT
            ]
            head = StatusAndHeaders(f"{page.status} {status_names.get(page.status, '')}", lines, "HTTP/1.1")
            self._replies[identity] = self.write("response", page, page.content, http_headers=head)
        return self._replies[identity]

    def state(self, page: Page) -> _State:
        state = _State(page.url, self.reply(page), page.forced_encoding)
        state.responses = [self.reply(response) for response in page.responses]
        if page.snapshot is not None:
            markup, kind = well_formed(page.snapshot.html), "text/html; charset=utf-8"
            state.snapshot = self.write(
                "conversion", page, markup.encode(), state.reply, warc_content_type=kind
            )
            if parse_html(markup).html != markup:
                state.exact = page.snapshot_source
        return state


def to_warc(recording: Recording, secrets: Collection[str] = ()) -> bytes:
    """The values of those secrets are replaced by their names."""
    writer = _Writer(secrets)
    contents = _Contents([writer.state(page) for page in recording.pages], recording.moves)
    if contents != _Contents([_State(recording.pages[0].url, 0)], {}):
        writer.write(
            "metadata",
            recording.pages[0],
            msgspec.json.encode(contents),
            0,
            warc_content_type="application/json",
        )
    return writer.out.getvalue()


def warc_info(file_name: str, software: str) -> bytes:
    """The record that a file begins with."""
    writer = WARCWriter(out := BytesIO(), gzip=True, warc_version="1.1")
    writer.write_record(
        writer.create_warcinfo_record(file_name, {"software": software, "format": "WARC File Format 1.1"})
    )
    return out.getvalue()


def from_warc(packed: bytes) -> Recording:
    try:
        kinds, read = zip(*_records(packed), strict=True)
        if kinds[-1] != "metadata":
            return Recording([read[0]])
        contents = msgspec.json.decode(read[-1].content, type=_Contents)
        return Recording([_page(state, read) for state in contents.pages], contents.moves)
    except Exception as error:  # warcio and zlib raise many kinds
        raise WebjigError(f"the saved page is damaged: {error}") from None


def _records(packed: bytes) -> Iterator[tuple[str, Page]]:
    for record in ArchiveIterator(BytesIO(packed), check_digests="raise"):
        head, moment = (
            record.http_headers,
            datetime.fromisoformat(record.rec_headers["WARC-Date"]).timestamp(),
        )
        headers = {name.lower(): value for name, value in head.headers} if head else {}
        status = int(head.get_statuscode()) if head else 200
        yield (
            record.rec_type,
            Page(record.rec_headers["WARC-Target-URI"], record.raw_stream.read(), headers, status, moment),
        )


def _page(state: _State, read: tuple[Page, ...]) -> Page:
    reply = read[state.reply]
    page = Page(state.url, reply.content, reply.headers, reply.status, reply.fetched_at, state.encoding)
    page.responses = [read[number] for number in state.responses]
    if state.snapshot is not None:
        page.snapshot_source = state.exact
        page.snapshot = (
            snapshot_tree(*state.exact)[0]
            if state.exact
            else parse_html(read[state.snapshot].content.decode())
        )
    return page
