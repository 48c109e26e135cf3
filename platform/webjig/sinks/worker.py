"""The thread that serves one sink."""

import threading
import time
from contextlib import closing, suppress

from webjig.errors import BusyError
from webjig.sinks.contract import is_built_in_sink, one_line
from webjig.sinks.network import Network, keep_network
from webjig.sinks.writer import OutboxWriter, writer_for
from webjig.sinks.writer_process import WriterProcess
from webjig.store.database import Database, DatabaseError
from webjig.store.results import outbox
from webjig.store.results.outbox import RegisteredSink
from webjig.store.schema.sink_tables import INDEX_SINK

GATHER_SECONDS = 0.25  # fewer, larger transactions leave the database to the crawl
POLL_SECONDS = 1.0  # for records that other processes commit
LONGEST_PAUSE_SECONDS = 10.0
# A process takes half a second to start. It pays after many records, or after a batch of large ones.
RECORDS_BEFORE_PROCESS = 2000
HEAVY_BATCH_RECORDS, HEAVY_BATCH_SECONDS = 50, 0.1  # of the thread's CPU time
PROCESS_IDLE_SECONDS = 10


class SinkWorker(threading.Thread):
    """Empties a sink's outbox until stopped, or until it is empty after `hurry`."""

    def __init__(
        self, database: Database, sink: RegisteredSink, network: Network, may_use_process: bool
    ) -> None:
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
        self._network = network
        self._noted_error = sink.error
        self._first_waiting: int | None = None
        self._writer = writer_for(database, sink.number)
        self._may_use_process = may_use_process and (sink.number == INDEX_SINK or is_built_in_sink(sink.url))
        self._since_idle = 0  # records

    def hurry(self) -> None:
        self._hurried.set()
        self.work.set()

    def stop(self) -> None:
        self._stopped.set()
        self.hurry()

    def run(self) -> None:
        keep_network(self._network)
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
                    self._writer.flush()
                break
            if not self._hurried.is_set():
                self.work.wait(POLL_SECONDS)
                self._hurried.wait(GATHER_SECONDS)
        self._writer.close()

    def _round(self) -> bool:
        """Sends what is waiting. False if stopped before the end."""
        with self.database.read() as connection:
            first = outbox.first_waiting(connection, self.sink.number)
        if first is None:
            if time.monotonic() > self.progress_at + PROCESS_IDLE_SECONDS:
                self._end_process()
            return True
        if first != self._first_waiting:  # progress, be it another process's
            self._first_waiting, self.progress_at = first, time.monotonic()
        return self._drain()

    def _drain(self) -> bool:
        began = time.thread_time()
        with closing(self._writer.batches()) as batches:
            for delivered in batches:
                self._succeeded(delivered)
                if self._stopped.is_set():
                    return False
                is_heavy = (
                    delivered >= HEAVY_BATCH_RECORDS and time.thread_time() - began >= HEAVY_BATCH_SECONDS
                )
                if self._wants_process(is_heavy):
                    break
            else:
                return True
        self._replace_writer(WriterProcess(self.database, self.sink.number))
        return self._drain()

    def _wants_process(self, after_heavy_batch: bool) -> bool:
        return (
            self._may_use_process
            and (after_heavy_batch or self._since_idle >= RECORDS_BEFORE_PROCESS)
            and not (self._hurried.is_set() or isinstance(self._writer, WriterProcess))
        )

    def _end_process(self) -> None:
        self._since_idle = 0
        if isinstance(self._writer, WriterProcess):
            self._replace_writer(writer_for(self.database, self.sink.number))

    def _replace_writer(self, writer: OutboxWriter) -> None:
        with suppress(Exception):  # the records are safe already
            self._writer.flush()
        self._writer.close()
        self._writer = writer

    def _succeeded(self, delivered: int) -> None:
        self.delivered += delivered
        self._since_idle += delivered
        self.progress_at = time.monotonic()
        self.error = self.failing_since = None
        self._note_error()

    def _failed(self, error: Exception, began: float) -> None:
        self._writer.close()
        self._end_process()  # or each retry would start one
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
