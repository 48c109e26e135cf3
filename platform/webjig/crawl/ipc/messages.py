"""What the coordinator and a worker say to each other, and the channel that carries it."""

import asyncio
import math
from collections.abc import Callable
from typing import Any, cast

import msgspec

from webjig.crawl.changes.visits import FollowedLink, Links, Visit
from webjig.fetch.cookies import Cookie
from webjig.frontier.contract import Entry
from webjig.language.runtime.output import Problem, Record
from webjig.store.fetched import Fetched


class Message(msgspec.Struct, array_like=True, tag=True):
    """`task` numbers a piece of work, in the messages that have one."""


class Start(Message):
    """Opens a session: a worker's part in one run."""

    config: bytes  # a WorkerConfig as JSON


class End(Message):
    """Closes the session, and cancels its tasks."""


class PageTask(Message):
    """It comes with a permit for its first request. If that is `paced`, the worker answers with RequestSent."""

    task: int
    entry: Entry
    paced: bool
    conditions: dict[str, str] | None = None  # headers that let the server say "unchanged"
    until: float = math.inf  # when the permit expires unused, by the machine's clock
    earlier_revisions: dict[str, int] | None = None  # to run too, since the templates have been edited


class RobotsTask(Message):
    task: int
    url: str


class LoginTask(Message):
    task: int
    template: str


class PermitReply(Message):
    """A permit, unless there is a refusal or the frontier has the request already."""

    task: int
    paced: bool = False
    refusal: str | None = None
    is_known: bool = False
    retryable: bool = False  # the refusal
    until: float = math.inf


class Cookies(Message):
    cookies: list[Cookie]


class NewSite(Message):
    """A seed has redirected to another site, which now counts as the seed's."""

    site: str
    of_seed: str


class Ready(Message):
    failure: str | None = None


class PermitRequest(Message):
    task: int
    url: str
    unless_known: bytes | None = None  # a request's key


class RequestSent(Message):
    task: int
    at: float  # by when the server has had it, on the machine's monotonic clock


class PermitReleased(Message):
    task: int
    status: int | None = None
    latency: float | None = None
    retry_after: float | None = None
    answered_at: float | None = None  # on that clock


class Failure(msgspec.Struct, array_like=True):
    reason: str
    detail: str = ""
    retry: bool = False
    retry_after: float | None = None
    refused: bool = False  # by a rule of the crawl
    blocked: bool = False
    signed_out_of: str | None = None  # the template whose login check failed
    is_in_step: bool = False  # the task's first page passed the checks


class Result(Message):
    task: int
    status: int | None = None
    failure: Failure | None = None
    visit: Visit | None = None  # None if the page was unchanged, or not reached
    redirected_to: FollowedLink | None = None
    fresh: Links | None = None  # the links, except those that this worker has reported before
    templates: list[str] = []  # that ran
    records: list[Record] = []
    problems: list[Problem] = []
    content: bytes = b""  # of a robots.txt
    archived: Fetched | None = None
    by_earlier: dict[str, list[Record]] = {}  # what the earlier revisions gave, by template


ToWorker = Start | End | PageTask | RobotsTask | LoginTask | PermitReply | Cookies | NewSite
ToCoordinator = Ready | PermitRequest | RequestSent | PermitReleased | Result | Cookies | NewSite


class Channel(asyncio.Protocol):
    """Messages in order, each with its length and its session's number.

    Those sent in one pass of the event loop share a write.
    """

    def __init__(
        self, incoming: Any, receive: Callable[[list[Any]], None], closed: Callable[[], None]
    ) -> None:
        self._decode = msgspec.msgpack.Decoder(tuple[int, incoming]).decode
        self._encoder = msgspec.msgpack.Encoder()
        self._receive, self._closed = receive, closed
        self._in = bytearray()
        self._out: list[bytes] = []
        self._loop = asyncio.get_running_loop()

    def connection_made(self, transport: asyncio.BaseTransport) -> None:
        self._transport = cast(asyncio.Transport, transport)

    def connection_lost(self, error: Exception | None) -> None:
        self._closed()

    def data_received(self, data: bytes) -> None:
        self._in += data
        messages, start = [], 0
        with memoryview(self._in) as view:
            while (end := start + 4 + int.from_bytes(view[start : start + 4])) <= len(view):
                messages.append(self._decode(view[start + 4 : end]))
                start = end
        del self._in[:start]
        if messages:
            self._receive(messages)

    def send(self, session: int, message: Message) -> None:
        encoded = self._encoder.encode((session, message))
        if not self._out:
            self._loop.call_soon(self.flush)
        self._out += (len(encoded).to_bytes(4), encoded)

    def flush(self) -> None:
        if self._out and not self._transport.is_closing():
            self._transport.write(b"".join(self._out))
        self._out = []

    def close(self) -> None:
        self._transport.abort()
