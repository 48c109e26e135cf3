"""Stored notifications, and the entries of the change log that wait for each."""

from dataclasses import dataclass, field
from typing import Any, NamedTuple

import msgspec
from sqlalchemy import ColumnElement, Connection, delete, func, select, update

from webjig.store.database import lock_until_commit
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
from webjig.store.results.changes import LogEntry
from webjig.store.schema.monitor_tables import changes
from webjig.store.schema.service_tables import notifications
from webjig.store.schema.tables import runs

ALARM = "alarm"
KINDS = (NEW, CHANGED, GONE, BACK, ALARM)


class NotificationRule(msgspec.Struct, frozen=True):
    """Which events are sent. Stored as JSON: a new field needs a default."""

    kinds: tuple[str, ...] = ()  # none means all
    templates: tuple[str, ...] = ()
    fields: tuple[str, ...] = ()
    when: str | None = None
    edits: bool = False  # also the changes that come from editing a template


@dataclass(frozen=True)
class Notification:
    number: int
    name: str
    url: str = field(repr=False)
    rule: NotificationRule
    cursor: int
    sent_at: float | None
    error: str | None
    warning: str | None


class WaitingPass(NamedTuple):
    """The entries of one run that wait."""

    first_at: float
    last_at: float
    has_ended: bool


def read_notifications(connection: Connection, number: int | None = None) -> list[Notification]:
    query = select(notifications).where(*[notifications.c.number == number] * (number is not None))
    return [
        Notification(
            row.number, row.name, row.url, msgspec.json.decode(row.rule, type=NotificationRule), *row[4:]
        )
        for row in connection.execute(query.order_by(notifications.c.number))
    ]


def add_notification(connection: Connection, name: str, url: str, rule: NotificationRule) -> Notification:
    """It starts at the end of the log. One with the same URL and rule is left as it is."""
    lock_until_commit(connection, "the list of notifications")
    if same := [each for each in read_notifications(connection) if (each.url, each.rule) == (url, rule)]:
        return same[0]
    values = {"rule": msgspec.json.encode(rule).decode(), "cursor": settled_cursor(connection)}
    connection.execute(notifications.insert().values(name=name, url=url, **values))
    return read_notifications(connection)[-1]


def remove_notification(connection: Connection, number: int) -> None:
    connection.execute(delete(notifications).where(notifications.c.number == number))


def update_notification(connection: Connection, number: int, **values: Any) -> None:
    query = update(notifications).where(notifications.c.number == number)
    if "cursor" in values:
        query = query.where(notifications.c.cursor <= values["cursor"])
    connection.execute(query.values(values))


def lowest_cursor(connection: Connection) -> int | None:
    """Every notification has been sent the log up to here."""
    cursor: int | None = connection.scalar(select(func.min(notifications.c.cursor)))
    return cursor


def _waiting(rule: NotificationRule, after: int, end: int) -> list[ColumnElement[bool]]:
    """The rule as far as SQL can apply it: `fields` and `when` need the records."""
    kinds = rule.kinds or KINDS
    wanted = changes.c.change.in_([kind for kind in kinds if kind != ALARM]) & ~changes.c.is_initial
    if not rule.edits:
        wanted &= changes.c.cause == SITE
    if ALARM in kinds:
        wanted |= changes.c.change.in_([ALARM_STARTED, ALARM_ENDED])
    of_templates = [changes.c.template.in_(rule.templates)] * bool(rule.templates)
    return [changes.c.id > after, changes.c.id <= end, wanted, *of_templates]


def waiting_entries(
    connection: Connection, rule: NotificationRule, after: int, end: int, limit: int
) -> list[LogEntry]:
    query = select(*(changes.c[name] for name in LogEntry._fields)).where(*_waiting(rule, after, end))
    return [LogEntry(*row) for row in connection.execute(query.order_by(changes.c.id).limit(limit))]


def waiting_passes(connection: Connection, rule: NotificationRule, after: int, end: int) -> list[WaitingPass]:
    in_progress = select(runs.c.id).where(runs.c.id == changes.c.run, runs.c.ended_at.is_(None)).exists()
    query = select(func.min(changes.c.at), func.max(changes.c.at), ~in_progress)
    rows = connection.execute(query.where(*_waiting(rule, after, end)).group_by(changes.c.run))
    return [WaitingPass(*row) for row in rows]


def backlog(connection: Connection, notification: Notification) -> int:
    """Before its `fields` and `when` are applied."""
    waiting = _waiting(notification.rule, notification.cursor, settled_cursor(connection))
    return connection.scalar(select(func.count()).where(*waiting)) or 0
