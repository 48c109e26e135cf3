"""The thread that serves one sink."""

import logging
import threading
import time
from contextlib import suppress

from webjig.errors import BusyError
from webjig.sinks.contract import RecordJson, Sink, one_line, open_sink
from webjig.sinks.index.writer import IndexWriter
from webjig.store.database import Database, DatabaseError
from webjig.store.results import outbox
from webjig.store.results.outbox import RegisteredSink
from webjig.store.results.reading import field_types

log = logging.getLogger("webjig")
BATCH = 500
GATHER_SECONDS = 0.25  # fewer, larger transactions leave the database to the crawl
POLL_SECONDS = 1.0  # for records that other processes commit
LONGEST_PAUSE_SECONDS = 10.0


class SinkWorker(threading.Thread):
    """Empties a sink's outbox until stopped, or until it is empty after `hurry`."""

    def __init__(self, database: Database, sink: RegisteredSink) -> None:
        super().__init__(name=f"webjig sink {sink.number}", daemon=True)
        self.database = database
        self.sink = sink
        self.delivered = 0
        self.drained = False
        self.error: str | None = None
        self.progress_at = time.monotonic()
        self.failing_since: float | None = None
        self.failed_at = 0.0
        self.work = threading.Event()
        self._hurried = threading.Event()
        self._stopped = threading.Event()
        self._noted_error = sink.error
        self._first_waiting: int | None = None
        self._client: Sink | None = None

    def hurry(self) -> None:
        self._hurried.set()
        self.work.set()

    def stop(self) -> None:
        self._stopped.set()
        self.hurry()

    def run(self) -> None:
        pause = GATHER_SECONDS
        while not self._stopped.is_set():
            last_round, began = self._hurried.is_set(), time.monotonic()
            self.work.clear()
            try:
                emptied = self._round()
            except BusyError:
                self._stopped.wait(GATHER_SECONDS)
                continue
            except Exception as error:  # a plug-in may raise anything
                self._failed(error, began)
                pause = 1.0 if last_round else min(pause * 2, LONGEST_PAUSE_SECONDS)
                (self._stopped if last_round else self._hurried).wait(pause)
                continue
            pause = GATHER_SECONDS
            if emptied and last_round:
                self.drained = True
                with suppress(Exception):  # the records are safe already
                    if self._client:
                        self._client.flush()
                break
            if not self._hurried.is_set():
                self.work.wait(POLL_SECONDS)
                self._hurried.wait(GATHER_SECONDS)
        self._disconnect()

    def _round(self) -> bool:
        """Sends what is waiting. False if stopped before the end."""
        with self.database.read() as connection:
            first = outbox.first_waiting(connection, self.sink.number)
        if first is None:
            return True
        if first != self._first_waiting:  # progress, be it another process's
            self._first_waiting, self.progress_at = first, time.monotonic()
        return self._drain()

    def _drain(self) -> bool:
        with self.database.lock(f"sink {self.sink.number}"):
            while not self._stopped.is_set():
                if not self._send_batch():
                    return True
        return False

    def _send_batch(self) -> bool:
        """Gives whether more may be waiting."""
        number = self.sink.number
        with self.database.read() as connection:
            batch = outbox.take(connection, number, BATCH)
            deletions = outbox.take_deletions(
                connection, number, BATCH
            )  # read last, so they are not overtaken
            types = field_types(connection)
            # Its password may have been corrected, or its `--gone` changed.
            self.sink = next((s for s in outbox.registered(connection) if s.number == number), self.sink)
        if not (batch or deletions):
            return False
        self._client = client = self._client or open_sink(self.sink.url)
        if deletions:
            self._send_deletions(client, deletions)
            return True
        gone = [waiting.record() for waiting in batch if waiting.gone_at and self.sink.gone == "delete"]
        if gone:
            client.delete(gone)
        records = [
            each.record(marked=self.sink.gone == "mark") for each in batch if not (gone and each.gone_at)
        ]
        refused = (client.send(records, types) if records else None) or {}
        reasons = {record_id: one_line(reason) for record_id, reason in refused.items()}
        with self.database.write() as connection:
            done = outbox.acknowledge(connection, number, batch)
            outbox.set_aside(connection, number, [w for w in batch if w.number in done], reasons)
        self._succeeded(len(batch) - len(reasons))
        return outbox.is_full(batch, BATCH)

    def _send_deletions(self, client: Sink, deletions: dict[int, RecordJson]) -> None:
        if client.can_delete():
            client.delete(list(deletions.values()))
        else:
            log.warning(
                "%s can't delete records, so it keeps %d that are purged", self.sink.name, len(deletions)
            )
        with self.database.write() as connection:
            outbox.acknowledge_deletions(connection, list(deletions))
        self._succeeded(len(deletions))

    def _succeeded(self, delivered: int) -> None:
        self.delivered += delivered
        self.progress_at = time.monotonic()
        self.error = self.failing_since = None
        self._note_error()

    def _failed(self, error: Exception, began: float) -> None:
        self._disconnect()
        self.error = one_line(error)
        self.failing_since = self.failing_since or max(began, self.progress_at)
        self.failed_at = time.monotonic()
        if not self._stopped.is_set():
            self._note_error()

    def _note_error(self) -> None:
        if self.error != self._noted_error:
            with suppress(DatabaseError):
                with self.database.write() as connection:
                    outbox.note_error(connection, self.sink.number, self.error)
                self._noted_error = self.error

    def _disconnect(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                client.close()


class IndexWorker(SinkWorker):
    """Needs no lock, since the index is written in the transaction that acknowledges."""

    def __init__(self, database: Database, sink: RegisteredSink) -> None:
        super().__init__(database, sink)
        self._writer = IndexWriter(database)

    def _drain(self) -> bool:
        for indexed in self._writer.batches():
            self._succeeded(indexed)
            if self._stopped.is_set():
                return False
        return True
