"""Notifications of changes and alarms."""

import builtins
import logging
from collections.abc import Sequence
from dataclasses import dataclass

from webjig.errors import StepError, UsageError, WebjigError, suggestion
from webjig.language.records.values import time_text
from webjig.monitor.notifications.channels import open_channel
from webjig.monitor.notifications.filters import EventFilter
from webjig.monitor.notifications.message_text import Digest
from webjig.monitor.notifications.notifier import Notifier
from webjig.sinks.delivery import SinkReport
from webjig.store.database import Database
from webjig.store.definitions import notifications, templates
from webjig.store.definitions.notifications import KINDS, Notification, NotificationRule

log = logging.getLogger("webjig")


@dataclass(frozen=True)
class NotificationStatus:
    number: int
    name: str  # the URL with its passwords and tokens hidden
    on: tuple[str, ...]  # none means all kinds
    templates: tuple[str, ...]
    fields: tuple[str, ...]
    when: str | None
    edits: bool
    backlog: int  # changes and alarms, before `fields` and `when` are applied
    last_sent: str | None
    error: str | None
    warning: str | None


class Notifications:
    """Where a method takes a notification, it is its number, its URL or its name."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self,
        url: str,
        *,
        on: str | Sequence[str] = (),
        templates: str | Sequence[str] = (),
        fields: str | Sequence[str] = (),
        when: str | None = None,
        edits: bool = False,
    ) -> NotificationStatus:
        """Sends later changes and alarms to a webhook, or to any URL that Apprise takes.

        `on` has kinds: new, changed, gone, back and alarm. `when` is an expression over the records `old` and
        `new`. With `edits`, changes that come from editing a template are sent too.
        """
        rule = NotificationRule(_kinds(on), _names(templates), _names(fields), when, edits)
        EventFilter(rule)
        try:
            name = open_channel(url).name
        except StepError as error:
            raise UsageError(str(error)) from None
        with self._database.write() as connection:
            added = notifications.add_notification(connection, name, url, rule)
        self._warn_of_unknown(rule.templates)
        return self._status(added)

    def list(self) -> builtins.list[NotificationStatus]:
        return [self._status(notification) for notification in self._all()]

    def test(self, *which: str | int) -> builtins.list[SinkReport]:
        """Sends a test message to those, or to all. A URL need not have been added."""
        targets = {} if which else {each.url: each.name for each in self._all()}
        for wanted in which:
            if "://" in str(wanted) and not self._matching(wanted):
                targets[str(wanted)] = open_channel(str(wanted)).name
            else:
                targets |= {each.url: each.name for each in self._find(wanted)}
        if not targets:
            raise UsageError("there is no notification yet; add one with `webjig notify add URL`")
        reports = []
        for url, name in targets.items():
            try:
                open_channel(url).send(Digest())
                reports.append(SinkReport(name, 1, 0, 0, None))
            except WebjigError as error:
                reports.append(SinkReport(name, 0, 0, 0, str(error)))
        return reports

    def remove(self, which: str | int) -> builtins.list[int]:
        """Also drops what waits for it. A URL stands for all that have it. Gives their numbers."""
        numbers = [each.number for each in self._find(which)]
        with self._database.write() as connection:
            for number in numbers:
                notifications.remove_notification(connection, number)
        return numbers

    def deliver(self, wait: float = 45) -> builtins.list[SinkReport]:
        """Sends what is waiting. `sinks.deliver()` does that too."""
        return Notifier(self._database).flush(wait)

    def _all(self) -> builtins.list[Notification]:
        with self._database.read() as connection:
            return notifications.read_notifications(connection)

    def _matching(self, wanted: str | int) -> builtins.list[Notification]:
        return [each for each in self._all() if str(wanted) in (str(each.number), each.url, each.name)]

    def _find(self, wanted: str | int) -> builtins.list[Notification]:
        if not (found := self._matching(wanted)):
            raise UsageError("there is no such notification; `webjig notify list` shows their numbers")
        if len({each.url for each in found}) > 1:
            raise UsageError(f"{len(found)} notifications are called {found[0].name}: give one's number")
        return found

    def _warn_of_unknown(self, names: Sequence[str]) -> None:
        with self._database.read() as connection:
            known = templates.names(connection)
        for name in (name for name in names if name not in known):
            log.warning("warning: there is no template %r yet%s", name, suggestion(name, known))

    def _status(self, stored: Notification) -> NotificationStatus:
        with self._database.read() as connection:
            backlog = notifications.backlog(connection, stored)
        rule, last_sent = stored.rule, time_text(stored.sent_at) if stored.sent_at else None
        filters = rule.kinds, rule.templates, rule.fields, rule.when, rule.edits
        return NotificationStatus(
            stored.number, stored.name, *filters, backlog, last_sent, stored.error, stored.warning
        )


def _names(given: str | Sequence[str]) -> tuple[str, ...]:
    names = tuple(sorted({given} if isinstance(given, str) else set(given)))
    if not all(name and name.isprintable() for name in names):
        raise UsageError("the name of a template or a field must be one line of text")
    return names


def _kinds(on: str | Sequence[str]) -> tuple[str, ...]:
    kinds = {
        kind.strip().lower() for text in ([on] if isinstance(on, str) else on) for kind in text.split(",")
    }
    for kind in sorted(kinds - {*KINDS}):
        hint = suggestion(kind, KINDS) or f"; the kinds are {', '.join(KINDS)}"
        raise UsageError(f"on: {kind!r} is not a kind of event{hint}")
    return tuple(kind for kind in KINDS if kind in kinds)
