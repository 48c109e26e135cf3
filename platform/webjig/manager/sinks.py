"""Registering sinks, delivering records to them, and consuming a queue."""

import builtins
import logging
import os
import threading
from collections.abc import Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from typing import TYPE_CHECKING

from webjig.errors import UsageError, suggestion, without_passwords
from webjig.language.records.models import ModelType
from webjig.monitor.notifications.notifier import Notifier
from webjig.sinks.address import check_printable, normalized
from webjig.sinks.contract import FieldTypes, SinkError, open_sink
from webjig.sinks.delivery import Delivery, SinkReport, register
from webjig.store.database import Database
from webjig.store.definitions.catalog import read_catalog
from webjig.store.results import outbox
from webjig.store.results.outbox import RegisteredSink
from webjig.store.results.reading import CHUNK, field_types
from webjig.store.schema.sink_tables import INDEX_SINK

if TYPE_CHECKING:
    from webjig.sinks.consumer import ConsumeReport


@dataclass(frozen=True)
class SinkStatus:
    number: int
    name: str  # the URL with its password hidden, or "index"
    templates: tuple[str, ...]
    models: tuple[str, ...]
    backlog: int
    refused: int
    error: str | None
    gone: str | None = None


@dataclass(frozen=True)
class Refusal:
    sink: str
    id: str
    version: int
    url: str
    reason: str


def _check_solr(url: str) -> None:
    """A Solr that is down, or lacks the core so far, only gets a warning: its records wait in the outbox."""
    if url.lower().startswith(("http://", "https://")):
        from webjig.sinks.solr.sink import SolrSink

        with closing(open_sink(url)) as sink:
            if isinstance(sink, SolrSink) and (failure := sink.probe()):
                logging.getLogger("webjig").warning("%s: %s", without_passwords(url), failure)


class Sinks:
    """The sinks of a database. Where a method takes one, it is its URL, its name or its number."""

    def __init__(self, database: Database) -> None:
        self._database = database

    def add(
        self, url: str, *, templates: Sequence[str] = (), models: Sequence[str] = (), gone: str | None = None
    ) -> SinkStatus:
        """Registers a sink for the records of those templates and models, or for all, past and future.

        With `gone`, a gone record is sent again with `_gone_at` ("mark") or is removed ("delete").
        Adding it again changes only that, its password and its filter.
        """
        templates, models = ([names] if isinstance(names, str) else names for names in (templates, models))
        _check_solr(url)
        return self._status(register(self._database, url, templates=templates, models=models, gone=gone))

    def list(self) -> builtins.list[SinkStatus]:
        """Every sink, the embedded index first."""
        return [self._status(sink) for sink in self._all()]

    def remove(self, sink: str | int) -> None:
        """Forgets a sink and its backlog. What it has received stays there."""
        number = self._find(sink).number
        if number == INDEX_SINK:
            raise UsageError("the embedded index can't be removed")
        with self._database.write() as connection:
            outbox.remove_sink(connection, number)

    def deliver(
        self,
        *sinks: str | int,
        solr: str | None = None,
        activemq: str | None = None,
        everything: bool = False,
        refused: bool = False,
        wait: float = 45,
    ) -> builtins.list[SinkReport]:
        """Sends those sinks, or all, what they have not had yet. `solr` and `activemq` are added if new.

        `everything` sends every record again, and `refused` those that were set aside. A sink that
        makes no progress for `wait` seconds is given up; its report has the backlog and the error.
        With no sink named, it also sends the notifications that wait, and reports on each.
        """
        if not wait > 0:
            raise UsageError("the time to wait must be more than 0 seconds")
        chosen = [self._find(sink) for sink in sinks]
        for kind, url in (("solr", solr), ("activemq", activemq)):
            if url is not None:
                chosen.append(register(self._database, url, kind))
        notified = [] if chosen else Notifier(self._database).flush(wait)
        chosen = chosen or self._all()
        if everything or refused:
            for sink in chosen:
                with self._database.write() as connection:
                    outbox.queue_again(connection, sink, only_refused=not everything)
        return Delivery(self._database, {sink.number for sink in chosen}).finish(wait) + notified

    def refused(self, sink: str | int | None = None) -> Iterator[Refusal]:
        """The records that a sink, or any, would not take. One is tried again when it changes."""
        chosen = self._all() if sink is None else [self._find(sink)]
        return (refusal for each in chosen for refusal in self._refusals(each))

    def init_solr(
        self, url: str, *, shards: int = 1, replicas: int = 1, config_set: str | None = None
    ) -> builtins.list[str]:
        """Creates the core or collection, and declares the models' fields. Gives a line for each change."""
        from webjig.sinks.solr.admin import initialize

        if shards < 1 or replicas < 1:
            raise UsageError("a collection needs at least one shard and one replica")
        try:
            return initialize(
                url, self._types(read_catalog(self._database).json_models), shards, replicas, config_set
            )
        except SinkError as error:
            raise SinkError(f"{without_passwords(url)}: {error}") from None

    def consume(
        self,
        queue: str,
        to: str | os.PathLike[str] | None = None,
        *,
        idle: float | None = None,
        stop: threading.Event | None = None,
    ) -> "ConsumeReport":
        """Saves the records of an ActiveMQ queue in typed tables of the database `to`, or of this one.

        It goes on until `stop` is set, or until no message has come for `idle` seconds.
        """
        from webjig.sinks.consumer import Consumer, queue_at
        from webjig.sinks.sql.target import SqlTarget

        if idle is not None and not idle > 0:
            raise UsageError("the idle time must be more than 0 seconds")
        broker, models = queue_at(queue), read_catalog(self._database).models
        with closing(SqlTarget(to or self._database.url.render_as_string(hide_password=False))) as target:
            return Consumer(broker, target, lambda: self._types(models)).run(idle, stop or threading.Event())

    def _types(self, models: Mapping[str, ModelType]) -> FieldTypes:
        """Those of the models that crawls have used, and of these, which none may have used yet."""
        declared = {
            name: {f: str(kind) for f, kind in model.fields.items()} for name, model in models.items()
        }
        with self._database.read() as connection:
            return declared | field_types(connection)

    def _all(self) -> builtins.list[RegisteredSink]:
        with self._database.read() as connection:
            return outbox.registered(connection)

    def _find(self, wanted: str | int) -> RegisteredSink:
        check_printable(str(wanted))
        name, known = without_passwords(normalized(str(wanted))), self._all()
        for sink in known:
            if name in (sink.name, str(sink.number)):
                return sink
        hint = suggestion(name, [sink.name for sink in known]) or "; `webjig sink list` shows them"
        raise UsageError(f"there is no sink {name}{hint}")

    def _status(self, sink: RegisteredSink) -> SinkStatus:
        with self._database.read() as connection:
            backlog = outbox.backlog(connection, sink.number)
            refused = outbox.refused_count(connection, sink.number)
        error = sink.error if backlog else None
        return SinkStatus(
            sink.number, sink.name, sink.templates, sink.models, backlog, refused, error, sink.gone
        )

    def _refusals(self, sink: RegisteredSink) -> Iterator[Refusal]:
        after = 0
        while True:
            with self._database.read() as connection:
                rows = outbox.refusals_after(connection, sink.number, after, CHUNK)
            if not rows:
                return
            yield from (Refusal(sink.name, *row) for row in rows.values())
            after = max(rows)
