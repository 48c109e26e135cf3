"""Saving a queue's records in a SQL database."""

import logging
import threading
import time
from collections.abc import Callable
from contextlib import closing
from dataclasses import dataclass
from typing import Annotated

import msgspec

from webjig.errors import UsageError, without_passwords
from webjig.sinks.broker import Broker, BrokerLink
from webjig.sinks.columns import kind_of_value
from webjig.sinks.contract import FieldTypes, RecordJson, RefusedError, SinkError, one_line
from webjig.sinks.sql.target import SqlTarget, set_aside
from webjig.store.database import DatabaseError

BATCH = 500
POLL_SECONDS = 0.2
RETRY_SECONDS = 1
GIVE_UP_SECONDS = 45
log = logging.getLogger(__name__)

_Name = Annotated[str, msgspec.Meta(min_length=1)]
_Number = Annotated[int, msgspec.Meta(ge=0, lt=2**53)]


class _OwnFields(msgspec.Struct, rename=lambda name: f"_{name}"):
    id: _Name
    version: _Number
    url: str | None = None
    model: _Name | None = None
    template: _Name | None = None
    revision: _Number | None = None
    fetched_at: str | None = None


@dataclass(frozen=True)
class ConsumeReport:
    tables: dict[str, int]  # the messages for each, repeats included
    set_aside: int


def queue_at(url: str) -> Broker:
    broker = Broker(url)
    if not broker.destination.startswith("/queue/"):
        raise UsageError(f"{without_passwords(url)} is a topic, which loses messages: name a queue")
    return broker


class Consumer:
    def __init__(self, broker: Broker, target: SqlTarget, types: Callable[[], FieldTypes]) -> None:
        self._broker, self._target, self._types = broker, target, types
        self._set_aside = 0
        self._failing_since: float | None = None

    def run(self, idle: float | None, stop: threading.Event) -> ConsumeReport:
        """Until `stop`, or until no message has come for `idle` seconds."""
        link: BrokerLink | None = self._broker.connect()  # a wrong address or password shows at once
        while True:
            try:
                with closing(link or self._broker.connect()) as link:
                    self._follow(link, idle, stop)
                break
            except (SinkError, DatabaseError) as error:
                link = None  # the broker takes back what was not acknowledged
                if self._failing_since is None:
                    self._failing_since = time.monotonic()
                    log.warning("%s; trying again", one_line(error))
                if idle is not None and time.monotonic() - self._failing_since > GIVE_UP_SECONDS:
                    raise
                if stop.wait(RETRY_SECONDS):
                    break
        return ConsumeReport(dict(self._target.tables), self._set_aside)

    def _follow(self, link: BrokerLink, idle: float | None, stop: threading.Event) -> None:
        link.subscribe(self._broker.destination, prefetch=2 * BATCH)
        busy_at = time.monotonic()
        while not stop.is_set():
            if messages := link.take(BATCH, POLL_SECONDS):
                self._save([message.body for message in messages])
                link.acknowledge(messages)
                busy_at = time.monotonic()
            elif idle is not None and time.monotonic() - busy_at >= idle:
                link.ping()  # a frozen broker is quiet too
                if not link.has_messages():
                    return
            if self._failing_since is not None and (messages or time.monotonic() - busy_at > RETRY_SECONDS):
                self._failing_since = None
                log.info("consuming again")

    def _save(self, bodies: list[bytes]) -> None:
        good, bad = [], []
        for body in bodies:
            try:
                good.append((body, _record(body)))
            except (ValueError, RecursionError) as error:
                bad.append((body, one_line(f"not a record: {error}")))
        bad += self._commit(good, self._types()) if good else []
        if bad:
            self._target.put_aside(bad)
            self._set_aside += len(bad)
        for _, reason in bad:
            log.warning("a message is set aside in the table %s: %s", set_aside.name, reason)

    def _commit(self, messages: list[tuple[bytes, RecordJson]], types: FieldTypes) -> list[tuple[bytes, str]]:
        """Gives those that the database refuses. Not by `_id`: a batch may hold two versions of a record."""
        try:
            self._target.save([record for _, record in messages], types)
        except (RefusedError, RecursionError) as refusal:
            if len(messages) == 1:
                return [(messages[0][0], one_line(refusal))]
            middle = len(messages) // 2
            return self._commit(messages[:middle], types) + self._commit(messages[middle:], types)
        return []


def _record(body: bytes) -> RecordJson:
    record: RecordJson = msgspec.json.decode(body)
    own = msgspec.convert(record, _OwnFields)
    if not (own.model or own.template):
        raise ValueError("it has neither `_model` nor `_template`")
    if own.fetched_at is not None and kind_of_value(own.fetched_at) != "datetime":
        raise ValueError("`_fetched_at` is not a time like 2024-03-05T06:30:00Z")
    return record
