"""Reading the change log."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import Connection, func, select

from webjig.language.records.values import RESERVED_FIELDS, time_text
from webjig.store.bulk import chunks, rows_among
from webjig.store.crawls.series import read_series
from webjig.store.database import Database
from webjig.store.results import reading
from webjig.store.results.change_log import (
    ALARM_ENDED,
    ALARM_STARTED,
    BACK,
    CHANGED,
    GONE,
    NEW,
    SITE,
    settled_cursor,
)
from webjig.store.schema.monitor_tables import changes

_RECORDS_AT_ONCE = 100  # they may be large


@dataclass(frozen=True)
class Change:
    change: str  # "new", "changed", "gone" or "back"
    crawl: str
    fields: dict[str, dict[str, Any]]  # those that changed: {"price": {"old": 10, "new": 12}}
    record: dict[str, Any]  # as it was last seen
    cursor: int | None = None
    at: str | None = None
    cause: str = SITE  # or "template"


class LogEntry(NamedTuple):
    id: int
    at: float
    change: str
    cause: str
    template: str
    series: int
    run: int
    is_initial: bool
    record: int | None
    version: int | None
    old_version: int | None
    detail: str | None

    @property
    def is_alarm(self) -> bool:
        return self.change in (ALARM_STARTED, ALARM_ENDED)


_ENTRIES = select(*(changes.c[name] for name in LogEntry._fields))


def entries_after(connection: Connection, cursor: int, limit: int = 1000) -> list[LogEntry]:
    """The next entries, alarms too. None comes before an entry that is not committed yet."""
    query = _ENTRIES.where(changes.c.id > cursor, changes.c.id <= settled_cursor(connection))
    return [LogEntry(*row) for row in connection.execute(query.order_by(changes.c.id).limit(limit))]


def oldest_cursor(connection: Connection) -> int | None:
    oldest: int | None = connection.scalar(select(func.min(changes.c.id)))
    return oldest


def changes_of(connection: Connection, entries: Sequence[LogEntry]) -> list[Change]:
    """The entries of records, with their values."""
    wanted = {
        (each.record, n) for each in entries for n in (each.version, each.old_version) if each.record and n
    }
    versions = reading.records_at(connection, wanted)
    titles = {
        number: info.title for number, info in read_series(connection, {e.series for e in entries}).items()
    }
    found = []
    for entry in entries:
        record = versions.get((entry.record or 0, entry.version or 0), {})
        old = versions.get((entry.record or 0, entry.old_version or 0))
        record = record | msgspec.json.decode(entry.detail or "{}")
        if record and not entry.is_alarm:
            at = time_text(entry.at)
            record |= {"_gone_at": at} if entry.change == GONE else {}
            fields = changed_fields(old, record) if old else {}
            found.append(
                Change(entry.change, titles.get(entry.series, ""), fields, record, entry.id, at, entry.cause)
            )
    return found


def _with_values(database: Database, entries: Sequence[LogEntry]) -> Iterator[Change]:
    for chunk in chunks(entries, _RECORDS_AT_ONCE):
        with database.read() as connection:
            found = changes_of(connection, chunk)
        yield from found


def stream_log(database: Database, cursor: int, is_wanted: Callable[[LogEntry], bool]) -> Iterator[Change]:
    """Oldest first."""
    while True:
        with database.read() as connection:
            entries = entries_after(connection, cursor)
        if not entries:
            return
        yield from _with_values(database, list(filter(is_wanted, entries)))
        cursor = entries[-1].id


def cursor_before(connection: Connection, moment: float) -> int:
    first = connection.scalar(
        select(func.min(changes.c.id)).where(changes.c.at >= min(moment, time.time() + 1))
    )
    return first - 1 if first else settled_cursor(connection)


def stream_net_changes(
    database: Database, cursor: int, is_wanted: Callable[[LogEntry], bool]
) -> Iterator[tuple[Change, LogEntry]]:
    """One change for each record, from its first wanted entry to its last, with the latter. Gone ones come last."""

    def paired(entries: list[LogEntry]) -> Iterator[tuple[Change, LogEntry]]:
        by_id = {entry.id: entry for entry in entries}
        return ((change, by_id[change.cursor or 0]) for change in _with_values(database, entries))

    gone, after = list[LogEntry](), 0
    while True:
        later = (changes.c.id > cursor, changes.c.record > after)
        with database.read() as connection:
            query = select(changes.c.record).where(*later).distinct().order_by(changes.c.record).limit(1000)
            if not (numbers := connection.scalars(query).all()):
                break
            rows = _ENTRIES.where(*later, changes.c.record <= numbers[-1]).order_by(
                changes.c.record, changes.c.id
            )
            entries = list(filter(is_wanted, (LogEntry(*row) for row in connection.execute(rows))))
        net = [each for _, own in groupby(entries, lambda entry: entry.record) if (each := _net(list(own)))]
        gone += [entry for entry in net if entry.change == GONE]
        present = paired([entry for entry in net if entry.change != GONE])
        yield from (pair for pair in present if pair[0].fields or pair[0].change == NEW)
        after = numbers[-1]
    yield from paired(gone)


def _net(entries: list[LogEntry]) -> LogEntry | None:
    first, last = entries[0], entries[-1]
    was_current = first.change not in (NEW, BACK)
    if last.change == GONE:
        return last if was_current else None
    if not was_current:
        return last._replace(change=NEW, old_version=None)
    cause = SITE if any(entry.cause == SITE for entry in entries) else last.cause
    return last._replace(change=CHANGED, old_version=first.old_version or first.version, cause=cause)


def versions_at(connection: Connection, cursor: int, numbers: Sequence[int]) -> dict[int, int | None]:
    """The versions that records had at that cursor, for those that have changed since. None if it was new."""
    found: dict[int, int | None] = {}
    # + 0: use the index by record.
    query = "SELECT record, change, version, old_version FROM changes WHERE id + 0 > ? AND record IN {} ORDER BY id"
    for number, change, version, old_version in rows_among(connection, query, numbers, cursor):
        found.setdefault(number, None if change == NEW else old_version or version)
    return found


def changed_fields(old: dict[str, Any], new: dict[str, Any]) -> dict[str, dict[str, Any]]:
    def exactly(value: Any) -> bytes:
        return msgspec.json.encode(value, order="sorted")  # to Python, 1 and true are equal

    return {
        name: {"old": old.get(name), "new": new.get(name)}
        for name in new | old
        if name not in RESERVED_FIELDS and exactly(old.get(name)) != exactly(new.get(name))
    }
