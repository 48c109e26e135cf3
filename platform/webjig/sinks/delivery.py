"""Delivering the outbox to every sink, beside a crawl or by itself."""

import threading
import time
from collections.abc import Collection, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, suppress
from dataclasses import dataclass

from webjig.errors import UsageError
from webjig.sinks.address import check_printable, malformed, normalized
from webjig.sinks.contract import FieldTypes, one_line, open_sink
from webjig.sinks.network import current_network
from webjig.sinks.worker import SinkWorker
from webjig.store.database import Database, DatabaseError
from webjig.store.results import outbox
from webjig.store.results.outbox import RegisteredSink
from webjig.store.results.reading import field_types
from webjig.store.schema.sink_tables import INDEX_SINK

OUTAGE_SECONDS = 15  # long enough for a server to restart
RESCAN_SECONDS = 2
_KINDS = {
    "solr": (("http", "https"), "http://HOST:8983/solr/CORE"),
    "activemq": (("stomp", "stomp+ssl"), "stomp://HOST:61613/queue/NAME"),
}


@dataclass(frozen=True)
class SinkReport:
    """How a delivery to one sink ended."""

    name: str
    delivered: int
    backlog: int
    refused: int  # all that are set aside, by earlier deliveries too
    error: str | None


def register(
    database: Database,
    url: str,
    kind: str | None = None,
    *,
    templates: Sequence[str] | None = None,
    models: Sequence[str] | None = None,
    gone: str | None = None,
) -> RegisteredSink:
    """Adds a sink unless it is there. `kind`, "solr" or "activemq", is what the URL must be for."""
    check_printable(url)
    if kind is not None:
        schemes, example = _KINDS[kind]
        if url.partition("://")[0].lower() not in schemes:
            raise malformed(url, example)
    with closing(open_sink(url)) as sink:
        if gone not in (None, "mark", "delete"):
            raise UsageError(f"gone: must be mark or delete, not {gone!r}")
        if gone == "delete" and not sink.can_delete():
            raise UsageError("that sink has no `delete` method, so it can only have gone records marked")
    with database.write() as connection:
        return outbox.add_sink(connection, normalized(url), templates, models, gone)


class Delivery:
    """Serves every sink, or those with the numbers `only`, from background threads.

    With `uses_processes`, a sink that gets many records is written from a process of its own.
    """

    def __init__(
        self, database: Database, only: Collection[int] | None = None, uses_processes: bool = False
    ) -> None:
        self._uses_processes = uses_processes
        self._database = database
        self._only = only
        self._network = current_network()
        self._workers: tuple[SinkWorker, ...] = ()
        self._finishing = threading.Event()
        self._watcher: threading.Thread | None = None

    def check(self, models: Collection[str] | None = None) -> list[str]:
        """Gets the sinks ready for those models, or for all, and gives warnings. A clash is a UsageError."""
        with self._database.read() as connection:
            known = field_types(connection)
        types = {model: fields for model, fields in known.items() if models is None or model in models}
        sinks = [sink for sink in self._sinks() if sink.number != INDEX_SINK]
        with ThreadPoolExecutor() as pool:
            return [line for lines in pool.map(lambda sink: _check(sink, types), sinks) for line in lines]

    def start(self) -> None:
        self._start_workers()
        self._watcher = threading.Thread(target=self._watch_for_sinks, name="webjig sinks", daemon=True)
        self._watcher.start()

    def wake(self) -> None:
        """Says that records were committed."""
        for worker in self._workers:
            if not worker.work.is_set():
                worker.work.set()

    def finish(self, seconds: float = 45) -> list[SinkReport]:
        """Sends the rest. Gives up on a sink that keeps failing, or makes no progress for `seconds`."""
        self._finishing.set()
        try:
            if self._watcher:
                self._watcher.join(5)
            if seconds > 0:
                self._start_workers()
                self._wait(seconds)
        finally:
            for worker in self._workers:
                worker.stop()
        deadline = time.monotonic() + 0.5  # for a batch under way to be acknowledged
        for worker in self._workers:
            worker.join(max(0, deadline - time.monotonic()))
        return [self._report(sink, waited=seconds > 0) for sink in self._sinks()]

    def _sinks(self) -> list[RegisteredSink]:
        with self._database.read() as connection:
            return [s for s in outbox.registered(connection) if self._only is None or s.number in self._only]

    def _start_workers(self) -> None:
        served = {worker.sink.number for worker in self._workers}
        for sink in self._sinks():
            if sink.number not in served:
                worker = SinkWorker(self._database, sink, self._network, self._uses_processes)
                worker.start()
                self._workers += (worker,)

    def _watch_for_sinks(self) -> None:
        while not self._finishing.wait(RESCAN_SECONDS):
            with suppress(DatabaseError):
                self._start_workers()

    def _wait(self, seconds: float) -> None:
        began = time.monotonic()
        for worker in self._workers:
            worker.hurry()

        def is_hopeful(worker: SinkWorker) -> bool:
            now, failing_since = time.monotonic(), worker.failing_since
            if failing_since and worker.failed_at >= began and now - failing_since > OUTAGE_SECONDS:
                return False
            return worker.is_alive() and now - max(began, worker.progress_at) < seconds

        while hopeful := next(filter(is_hopeful, self._workers), None):
            hopeful.join(0.05)

    def _report(self, sink: RegisteredSink, waited: bool) -> SinkReport:
        worker = next((c for c in self._workers if c.sink.number == sink.number), None)
        with self._database.read() as connection:
            # What came after the outbox was emptied is another crawl's to send.
            backlog = 0 if worker and worker.drained else outbox.backlog(connection, sink.number)
            refused = outbox.refused_count(connection, sink.number)
        error = (worker and worker.error) or sink.error or ("no answer in time" if waited else None)
        delivered = worker.delivered if worker else 0
        return SinkReport(sink.name, delivered, backlog, refused, error if backlog else None)


def _check(sink: RegisteredSink, types: FieldTypes) -> list[str]:
    if sink.templates or sink.models:
        types = {model: fields for model, fields in types.items() if model in sink.models}
    client = None
    try:
        with closing(client := open_sink(sink.url)):
            return [f"{sink.name}: {one_line(warning)}" for warning in client.check(types)]
    except Exception as error:
        if client and isinstance(error, UsageError):
            raise UsageError(f"{sink.name}: {one_line(error)}") from None
        return [f"{sink.name}: {one_line(error)}; its records will wait in the outbox"]
