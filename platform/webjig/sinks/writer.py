"""Moving a sink's records from the outbox to the sink, in batches."""

import logging
from collections.abc import Generator
from contextlib import suppress
from typing import Protocol

from webjig.sinks.contract import FieldTypes, RecordJson, Sink, one_line, open_sink
from webjig.sinks.index.writer import IndexWriter
from webjig.store.database import Database
from webjig.store.results import outbox
from webjig.store.results.outbox import RegisteredSink
from webjig.store.results.reading import field_types
from webjig.store.schema.sink_tables import INDEX_SINK

log = logging.getLogger("webjig")
BATCH = 500


class OutboxWriter(Protocol):
    def batches(self) -> Generator[int, None, None]:
        """Writes what is waiting, and yields how many records each batch has delivered."""

    def flush(self) -> None:
        """Makes them visible."""

    def close(self) -> None:
        """It can still be used afterwards, and then connects again."""


def writer_for(database: Database, sink: int) -> OutboxWriter:
    return IndexWriter(database) if sink == INDEX_SINK else SinkWriter(database, sink)


class SinkWriter:
    def __init__(self, database: Database, number: int) -> None:
        self._database, self._number = database, number
        self._client: Sink | None = None

    def batches(self) -> Generator[int, None, None]:
        """Raises BusyError if another process is serving the sink."""
        with self._database.lock(f"sink {self._number}"):
            while True:
                with self._database.read() as connection:
                    batch = outbox.take(connection, self._number, BATCH)
                    # Read last, so that they are not overtaken.
                    deletions = outbox.take_deletions(connection, self._number, BATCH)
                    types = field_types(connection)
                    # Its password may have been corrected, or its `--gone` changed.
                    sink = next((s for s in outbox.registered(connection) if s.number == self._number), None)
                if sink is None or not (batch or deletions):
                    return
                self._client = client = self._client or open_sink(sink.url)
                if deletions:
                    yield self._delete(client, sink, deletions)
                    continue
                yield self._send(client, sink, batch, types)
                if not outbox.is_full(batch, BATCH):
                    return

    def _send(
        self, client: Sink, sink: RegisteredSink, batch: list[outbox.Waiting], types: FieldTypes
    ) -> int:
        gone = [waiting.record() for waiting in batch if waiting.gone_at and sink.gone == "delete"]
        if gone:
            client.delete(gone)
        records = [each.record(marked=sink.gone == "mark") for each in batch if not (gone and each.gone_at)]
        refused = (client.send(records, types) if records else None) or {}
        reasons = {record_id: one_line(reason) for record_id, reason in refused.items()}
        with self._database.write() as connection:
            done = outbox.acknowledge(connection, sink.number, batch)
            outbox.set_aside(connection, sink.number, [w for w in batch if w.number in done], reasons)
        return len(batch) - len(reasons)

    def _delete(self, client: Sink, sink: RegisteredSink, deletions: dict[int, RecordJson]) -> int:
        if client.can_delete():
            client.delete(list(deletions.values()))
        else:
            log.warning("%s can't delete records, so it keeps %d that are purged", sink.name, len(deletions))
        with self._database.write() as connection:
            outbox.acknowledge_deletions(connection, list(deletions))
        return len(deletions)

    def flush(self) -> None:
        if self._client:
            self._client.flush()

    def close(self) -> None:
        client, self._client = self._client, None
        if client:
            with suppress(Exception):
                client.close()
