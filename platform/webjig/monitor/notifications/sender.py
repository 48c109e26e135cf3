"""The thread that serves one notification. Its cursor moves only after a message has been accepted."""

import logging
import threading
import time
from collections.abc import Iterator
from contextlib import suppress

import msgspec

from webjig.errors import BusyError
from webjig.monitor.health.alarms import Alarm
from webjig.monitor.notifications.channels import FEWEST_BYTES, MOST_BYTES, MessageTooLarge, open_channel
from webjig.monitor.notifications.digest_timing import is_ready
from webjig.monitor.notifications.filters import EventFilter
from webjig.monitor.notifications.message_text import Digest
from webjig.sinks.contract import one_line
from webjig.store.database import Database, DatabaseError
from webjig.store.definitions import notifications
from webjig.store.definitions.notifications import Notification
from webjig.store.results.change_log import settled_cursor
from webjig.store.results.changes import Change, LogEntry, changes_of

log = logging.getLogger("webjig")
POLL_SECONDS = 0.5
BURST, SECONDS_PER_MESSAGE = 10, 20  # the limit on the rate of messages
LONGEST_PAUSE_SECONDS = 30.0
LAST_ATTEMPTS = 3
_ENTRIES_AT_ONCE = 20  # their records may be large


class NotificationSender(threading.Thread):
    """Sends digests until it is stopped or its notification is removed. After `flush`, it sends the rest and ends."""

    def __init__(self, database: Database, notification: Notification) -> None:
        super().__init__(name=f"webjig notification {notification.number}", daemon=True)
        self.sent = 0  # changes and alarms
        self.is_flushed = False
        self.error: str | None = None
        self.progress_at = time.monotonic()
        self._database, self._number, self._name = database, notification.number, notification.name
        self._sent_up_to = 0  # ahead of the stored cursor if the database failed just after a message
        self._most_bytes = MOST_BYTES
        self._allowed_at = 0.0
        self._flushing, self._stopped = threading.Event(), threading.Event()

    def flush(self) -> None:
        self._flushing.set()

    def stop(self) -> None:
        self._stopped.set()
        self._flushing.set()

    def run(self) -> None:
        pause, attempts_left = POLL_SECONDS, LAST_ATTEMPTS
        while attempts_left and not self._stopped.is_set():
            is_last = self._flushing.is_set()
            try:
                self._send_waiting(is_last)
                pause, self.error, self.is_flushed = POLL_SECONDS, None, is_last
                if is_last:
                    return
            except BusyError:  # another process is sending
                pause = POLL_SECONDS
            except Exception as error:  # Apprise's plug-ins may raise anything
                self._failed(error, is_last)
                pause = 1.0 if is_last else min(pause * 2, LONGEST_PAUSE_SECONDS)
                attempts_left -= is_last
            (self._stopped if is_last else self._flushing).wait(pause * bool(attempts_left))

    def _read(self) -> Notification | None:
        with self._database.read() as connection:
            found = notifications.read_notifications(connection, self._number)
        if not found:
            self.stop()
        return next(iter(found), None)

    def _send_waiting(self, at_once: bool) -> None:
        if not (notification := self._read()):
            return
        with self._database.read() as connection:
            end = settled_cursor(connection)
            if end <= notification.cursor:
                return
            passes = notifications.waiting_passes(connection, notification.rule, notification.cursor, end)
        if passes and not (
            at_once or (is_ready(passes, time.time()) and time.monotonic() >= self._allowed_at)
        ):
            return
        with self._database.lock(f"notification {self._number}"):
            while not self._stopped.is_set() and (notification := self._read()) and notification.cursor < end:
                self._send_digest(notification, end)

    def _send_digest(self, notification: Notification, end: int) -> None:
        cursor, wanted = max(notification.cursor, self._sent_up_to), EventFilter(notification.rule)
        channel, digest = None, Digest()
        for entry, event in self._events(notification, wanted, cursor, end):
            if channel is None:
                channel = open_channel(notification.url)
                digest = Digest(self._most_bytes if channel.takes_json else None, entry.id - 1)
            if not (digest.add_alarm(event, entry) if isinstance(event, Alarm) else digest.add_change(event)):
                end = entry.id - 1
                break
        state: dict[str, object] = {"cursor": max(cursor, end), "error": None}
        if channel:
            try:
                channel.send(digest)
            except MessageTooLarge:
                if self._most_bytes <= FEWEST_BYTES:
                    raise
                self._most_bytes = max(min(self._most_bytes, digest.size) // 4, FEWEST_BYTES)
                return
            self._sent_up_to, self.sent, now = end, self.sent + len(digest), time.monotonic()
            self._allowed_at = max(self._allowed_at, now - BURST * SECONDS_PER_MESSAGE) + SECONDS_PER_MESSAGE
            state |= {"sent_at": time.time(), "warning": None}
        if wanted.warning:
            state["warning"] = one_line(wanted.warning)
            log.warning("warning: notification %d: %s", self._number, state["warning"])
        with self._database.write() as connection:
            notifications.update_notification(connection, self._number, **state)

    def _events(
        self, notification: Notification, wanted: EventFilter, after: int, end: int
    ) -> Iterator[tuple[LogEntry, Change | Alarm]]:
        while True:
            self.progress_at = time.monotonic()
            with self._database.read() as connection:
                entries = notifications.waiting_entries(
                    connection, notification.rule, after, end, _ENTRIES_AT_ONCE
                )
                changes = {change.cursor: change for change in changes_of(connection, entries)}
            if not entries:
                return
            for entry in entries:
                if entry.is_alarm:
                    alarm = msgspec.json.decode(entry.detail or "", type=Alarm)
                    if wanted.takes_alarm(alarm.field):
                        yield entry, alarm
                elif entry.id in changes and wanted.takes(changes[entry.id]):
                    yield entry, changes[entry.id]
            after = entries[-1].id

    def _failed(self, error: Exception, is_last: bool) -> None:
        before, self.error = self.error, one_line(error)
        if self.error != before and not isinstance(error, DatabaseError):
            if not is_last:
                log.warning("the notification to %s will be tried again: %s", self._name, self.error)
            with suppress(DatabaseError), self._database.write() as connection:
                notifications.update_notification(connection, self._number, error=self.error)
