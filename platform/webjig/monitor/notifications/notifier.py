"""Serving every notification, beside a crawl, in a service, or once."""

import logging
import threading
import time
from contextlib import suppress
from typing import TYPE_CHECKING

from webjig.sinks.delivery import RESCAN_SECONDS, SinkReport
from webjig.store.database import Database, DatabaseError
from webjig.store.definitions.notifications import Notification, backlog, read_notifications

if TYPE_CHECKING:
    from webjig.monitor.notifications.sender import NotificationSender

log = logging.getLogger("webjig")


class Notifier:
    """Each notification has a thread, so a receiver that hangs delays no other."""

    def __init__(self, database: Database) -> None:
        self._database = database
        self._senders: dict[int, NotificationSender] = {}
        self._starting = threading.Lock()
        self._stopped = threading.Event()

    def __enter__(self) -> "Notifier":
        threading.Thread(target=self._watch_for_notifications, name="webjig notifier", daemon=True).start()
        return self

    def __exit__(self, *error: object) -> None:
        self._stopped.set()
        with self._starting:
            for sender in self._senders.values():
                sender.stop()
        deadline = time.monotonic() + 2  # for a message under way, or it would be sent again
        for sender in self._senders.values():
            sender.join(max(0, deadline - time.monotonic()))

    def flush(self, seconds: float = 45) -> list[SinkReport]:
        """Sends what waits, and ends. Gives up on a receiver that keeps failing, or is silent for `seconds`."""
        self._stopped.set()
        began = time.monotonic()
        try:
            self._start_senders(is_last=True)
            for sender in self._senders.values():
                while sender.is_alive() and time.monotonic() - max(began, sender.progress_at) < seconds:
                    sender.join(0.05)
        finally:
            for sender in self._senders.values():
                sender.stop()
        return [self._report(each) for each in self._stored() if each.number in self._senders]

    def flush_and_warn(self, seconds: float = 20) -> None:
        with suppress(DatabaseError):
            for report in (report for report in self.flush(seconds) if report.backlog):
                log.warning(
                    "warning: the notification to %s waits for `webjig deliver`: %s",
                    report.name,
                    report.error,
                )

    def _stored(self) -> list[Notification]:
        with self._database.read() as connection:
            return read_notifications(connection)

    def _watch_for_notifications(self) -> None:
        while True:
            with suppress(DatabaseError):
                self._start_senders()
            if self._stopped.wait(RESCAN_SECONDS):
                return

    def _start_senders(self, is_last: bool = False) -> None:
        stored = self._stored()
        with self._starting:
            for notification in stored if is_last or not self._stopped.is_set() else ():
                from webjig.monitor.notifications.sender import NotificationSender

                sender = self._senders.get(notification.number) or NotificationSender(
                    self._database, notification
                )
                if is_last:
                    sender.flush()
                if notification.number not in self._senders:
                    self._senders[notification.number] = sender
                    sender.start()

    def _report(self, notification: Notification) -> SinkReport:
        sender = self._senders[notification.number]
        with self._database.read() as connection:
            waiting = 0 if sender.is_flushed else backlog(connection, notification)
        error = (sender.error or "no answer in time") if waiting else None
        return SinkReport(notification.name, sender.sent, waiting, 0, error)
