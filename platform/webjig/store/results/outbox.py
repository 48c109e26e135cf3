"""Which sinks there are, and which records each has yet to get."""

import json
import secrets
from bisect import bisect_left
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from itertools import accumulate
from typing import Any

import msgspec
from sqlalchemy import (
    BigInteger,
    ColumnElement,
    Connection,
    Select,
    delete,
    func,
    literal,
    or_,
    select,
    true,
    update,
)

from webjig.errors import without_passwords
from webjig.language.runtime.output import record_json
from webjig.store.bulk import execute
from webjig.store.database import insert, stable_number
from webjig.store.json_rows import among, json_list, json_row
from webjig.store.schema.sink_tables import INDEX_SINK, deletions, outbox, refusals, sinks
from webjig.store.schema.tables import records

BATCH_CHARACTERS = 1_000_000  # of the records' JSON; a batch ends with the record that passes this
_SINK_LIST_LOCK = stable_number("the list of sinks")


@dataclass(frozen=True)
class RegisteredSink:
    number: int
    name: str
    url: str = field(repr=False)
    templates: tuple[str, ...]
    models: tuple[str, ...]
    error: str | None
    gone: str | None = None  # "mark" or "delete"

    def takes(self) -> ColumnElement[bool]:
        """Whether a row of `records` is for this sink."""
        if not self.templates and not self.models:
            return true()
        of_model = records.c.model.is_not(None) & records.c.model.in_(self.models)
        return or_(records.c.template.in_(self.templates), of_model)


class Waiting(msgspec.Struct, array_like=True, gc=False):
    """The present version of a record in the outbox."""

    number: int
    stamp: int
    id: str
    version: int
    model: str | None
    template: str
    revision: int
    url: str
    fetched_at: str
    fields: str
    gone_at: str | None

    def record(self, marked: bool = True) -> dict[str, Any]:
        return record_json(
            msgspec.json.decode(self.fields), self, self.version, self.gone_at if marked else None
        )


def registered(connection: Connection) -> list[RegisteredSink]:
    return [
        RegisteredSink(
            number, name, url, tuple(json.loads(templates)), tuple(json.loads(models)), error, gone
        )
        for number, name, url, templates, models, error, gone in execute(
            connection, "SELECT number, name, url, templates, models, error, gone FROM sinks ORDER BY number"
        )
    ]


def enqueue(connection: Connection, which: ColumnElement[bool], only_gone_sinks: bool = False) -> None:
    """Queues rows of `records` for every sink that takes them, in the transaction that wrote them.

    A record that has only gone or come back is for the sinks that have asked for that.
    """
    _hold_sink_list(connection, exclusive=False)
    for sink in registered(connection):
        if not only_gone_sinks or sink.gone:
            _queue(connection, sink, which)


def enqueue_deletions(connection: Connection, own_fields: Sequence[dict[str, Any]]) -> None:
    """For records that leave the database, or get another id. Each is given by its own fields."""
    _hold_sink_list(connection, exclusive=False)
    rows = [
        {"sink": sink.number, "record": json.dumps(record)}
        for sink in registered(connection)
        for record in own_fields
        if sink.number != INDEX_SINK
        and (
            record["_template"] in sink.templates
            or record["_model"] in sink.models
            or not (sink.templates or sink.models)
        )
    ]
    if rows:
        connection.execute(deletions.insert(), rows)


def take_deletions(connection: Connection, sink: int, limit: int) -> dict[int, dict[str, Any]]:
    query = (
        select(deletions.c.id, deletions.c.record).where(deletions.c.sink == sink).order_by(deletions.c.id)
    )
    return {row[0]: json.loads(row[1]) for row in connection.execute(query.limit(limit))}


def acknowledge_deletions(connection: Connection, ids: Sequence[int]) -> None:
    connection.execute(delete(deletions).where(deletions.c.id.in_(ids)))


def add_sink(
    connection: Connection,
    url: str,
    templates: Sequence[str] | None,
    models: Sequence[str] | None,
    gone: str | None = None,
) -> RegisteredSink:
    """Registers a sink, or updates it, and queues what it has not had. None keeps a filter as it is."""
    _hold_sink_list(connection, exclusive=True)
    name = without_passwords(url)
    before = next((sink for sink in registered(connection) if sink.name == name), None)
    values = {"url": url} if url != name or not before else {}  # a name copied from a listing has no password
    values |= {"gone": gone} if gone else {}
    for key, names in (("templates", templates), ("models", models)):
        if names is not None or not before:
            values[key] = json.dumps(sorted(set(names or ())))
    if not before:
        connection.execute(sinks.insert().values(name=name, **values))
    elif values:
        connection.execute(update(sinks).where(sinks.c.name == name).values(values))
    sink = next(sink for sink in registered(connection) if sink.name == name)
    if not before:
        _queue(connection, sink, true())
    elif (before.templates, before.models) != (sink.templates, sink.models):
        _queue(connection, sink, ~before.takes())
        unwanted = select(records.c.number).where(~sink.takes())
        for table in (outbox, refusals):
            connection.execute(delete(table).where(table.c.sink == sink.number, table.c.record.in_(unwanted)))
    if before and before.gone != sink.gone:
        _queue(connection, sink, records.c.gone_at.is_not(None))
    return sink


def remove_sink(connection: Connection, number: int) -> None:
    _hold_sink_list(connection, exclusive=True)
    for table in (outbox, refusals, deletions):
        connection.execute(delete(table).where(table.c.sink == number))
    connection.execute(delete(sinks).where(sinks.c.number == number))


def queue_again(connection: Connection, sink: RegisteredSink, only_refused: bool) -> None:
    _hold_sink_list(connection, exclusive=True)
    refused = records.c.number.in_(select(refusals.c.record).where(refusals.c.sink == sink.number))
    _queue(connection, sink, refused if only_refused else true())


def _hold_sink_list(connection: Connection, exclusive: bool) -> None:
    """Else a backfill would miss the records of an open commit, and that commit the new sink."""
    if connection.dialect.name != "sqlite":
        hold = func.pg_advisory_xact_lock if exclusive else func.pg_advisory_xact_lock_shared
        connection.execute(select(hold(_SINK_LIST_LOCK)))


def _queue(connection: Connection, sink: RegisteredSink, which: ColumnElement[bool]) -> None:
    stamp = secrets.randbits(63)
    rows = select(literal(sink.number), records.c.number, literal(stamp, BigInteger))
    rows = rows.where(which, sink.takes()).order_by(records.c.number)
    statement = insert(connection, outbox).from_select(["sink", "record", "stamp"], rows)
    connection.execute(
        statement.on_conflict_do_update(index_elements=["sink", "record"], set_={"stamp": stamp})
    )


def take(connection: Connection, sink: int, limit: int) -> list[Waiting]:
    """The first records that wait for a sink. They stay in the outbox until acknowledged."""
    sizes = select(outbox.c.record, func.length(records.c.fields)).where(outbox.c.sink == sink)
    sizes = sizes.join_from(outbox, records, records.c.number == outbox.c.record).order_by(outbox.c.record)
    limit = rows_in_batch(connection, sizes, limit)
    first = select(outbox).where(outbox.c.sink == sink).order_by(outbox.c.record).limit(limit).subquery()
    columns = [first.c.stamp if name == "stamp" else records.c[name] for name in Waiting.__struct_fields__]
    row = json_row(connection, *columns)
    rows = select(json_list(connection, row)).join_from(first, records, records.c.number == first.c.record)
    batch = msgspec.json.decode(connection.scalar(rows) or "[]", type=list[Waiting])
    return sorted(batch, key=lambda waiting: waiting.number)


def is_full(batch: Sequence[Waiting], limit: int) -> bool:
    """Whether `take` may have left records behind."""
    return len(batch) >= limit or sum(len(waiting.fields) for waiting in batch) >= BATCH_CHARACTERS


def rows_in_batch(connection: Connection, sizes: Select[Any], limit: int) -> int:
    """How many rows to take so that the last one just fills a batch. `sizes` gives their order, then a length.

    Measuring a text reads it, so it looks at a few rows first.
    """
    for count in (*(count for count in (4, 32, 256) if count < limit), limit):
        rows = sizes.limit(count).subquery()
        listed = connection.scalar(select(json_list(connection, json_row(connection, *rows.c))))
        totals = list(accumulate(row[-1] for row in sorted(msgspec.json.decode(listed or "[]"))))
        if totals and totals[-1] >= BATCH_CHARACTERS:
            return bisect_left(totals, BATCH_CHARACTERS) + 1
        if len(totals) < count:
            break
    return limit


def acknowledge(connection: Connection, sink: int, batch: Sequence[Waiting]) -> set[int]:
    """Takes out of the outbox the records that were not queued again meanwhile, and gives their numbers."""
    unmoved = (
        select(outbox.c.record)
        .where(
            outbox.c.sink == sink,
            among(connection, outbox.c.record, [waiting.number for waiting in batch]),
            among(connection, outbox.c.stamp, list({waiting.stamp for waiting in batch})),
        )
        # A locked row is being queued again, and waiting for it could deadlock with the crawl's commit.
        .with_for_update(skip_locked=True)
        .subquery()
    )
    numbers = msgspec.json.decode(connection.scalar(select(json_list(connection, unmoved.c.record))) or "[]")
    for table in (outbox, refusals):
        done = among(connection, table.c.record, numbers)
        connection.execute(delete(table).where(table.c.sink == sink, done))
    return set(numbers)


def set_aside(
    connection: Connection, sink: int, batch: Sequence[Waiting], reasons: Mapping[str, str]
) -> None:
    """Keeps the reasons, by `_id`, for acknowledged records that the sink refused."""
    rows = [
        {"sink": sink, "record": waiting.number, "version": waiting.version, "reason": reasons[waiting.id]}
        for waiting in batch
        if waiting.id in reasons
    ]
    if rows:
        connection.execute(refusals.insert().values(rows))


def note_error(connection: Connection, sink: int, error: str | None) -> None:
    connection.execute(update(sinks).where(sinks.c.number == sink).values(error=error))


def first_waiting(connection: Connection, sink: int) -> int | None:
    """A number that changes as the sink makes progress, or None if nothing waits."""
    query = "SELECT (SELECT min(id) FROM deletions WHERE sink = ?), (SELECT min(record) FROM outbox WHERE sink = ?)"
    deletion, first = execute(connection, query, sink, sink).one()
    number: int | None = -deletion if deletion else first
    return number


def backlog(connection: Connection, sink: int) -> int:
    return sum(
        connection.scalar(select(func.count()).where(each.c.sink == sink)) or 0
        for each in (outbox, deletions)
    )


def refused_count(connection: Connection, sink: int) -> int:
    return connection.scalar(select(func.count()).where(refusals.c.sink == sink)) or 0


def refusals_after(
    connection: Connection, sink: int, after: int, limit: int
) -> dict[int, tuple[str, int, str, str]]:
    """The id, version, URL and reason of each, by the record's number."""
    query = select(refusals.c.record, records.c.id, refusals.c.version, records.c.url, refusals.c.reason)
    query = query.join_from(refusals, records, records.c.number == refusals.c.record)
    query = query.where(refusals.c.sink == sink, refusals.c.record > after).order_by(refusals.c.record)
    return {row[0]: (row[1], row[2], row[3], row[4]) for row in connection.execute(query.limit(limit))}
