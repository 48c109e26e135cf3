"""Reading records in order, a short transaction at a time, so that memory and the WAL stay small."""

import json
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Column, Connection, Row, Select, Table, Text, func, null, select, tuple_, union_all

from webjig.language.runtime.output import record_json
from webjig.store.bulk import chunks
from webjig.store.database import Database
from webjig.store.json_rows import among
from webjig.store.results.outbox import BATCH_CHARACTERS, rows_in_batch
from webjig.store.schema.tables import earlier_versions, model_types, models, records, revisions

CHUNK = 1000
_SHOWN = ("version", "model", "template", "revision", "url", "fetched_at", "fields")


@dataclass(frozen=True)
class Selection:
    model: str | None = None
    template: str | None = None
    history: bool = False
    current: bool = False
    since: str | None = None  # written like `_fetched_at`


def stream_records(database: Database, selection: Selection) -> Iterator[dict[str, Any]]:
    """Records in the order of their first arrival, and each one's versions from the oldest."""
    after = (0, 0)
    while True:
        tables = {records: records.c.number} | (
            {earlier_versions: earlier_versions.c.record} if selection.history else {}
        )
        parts = {table: _versions(table, number, selection, after) for table, number in tables.items()}
        with database.read() as connection:
            limit = min(
                rows_in_batch(
                    connection, part.with_only_columns(tables[table], func.length(table.c.fields)), CHUNK
                )
                for table, part in parts.items()
            )
            # One statement, so that a version which moves between the tables is seen once.
            both = union_all(*(select(part.limit(limit).subquery()) for part in parts.values())).subquery()
            rows = connection.execute(select(both).order_by(both.c.number, both.c.version).limit(limit)).all()
        yield from map(_record, rows)
        if len(rows) < limit:
            return
        after = (rows[-1].number, rows[-1].version)


def _select(table: Table) -> Select[Any]:
    """What users see of a row of `records` or of `earlier_versions`."""
    gone_at = records.c.gone_at if table is records else null().cast(Text).label("gone_at")
    query: Select[Any] = select(records.c.id, *(table.c[name] for name in _SHOWN), gone_at)
    return query if table is records else query.join_from(table, records, records.c.number == table.c.record)


def _versions(table: Table, number: Column[int], selection: Selection, after: tuple[int, int]) -> Select[Any]:
    query = _select(table).add_columns(number.label("number"))
    query = query.where(number >= after[0], tuple_(number, table.c.version) > after)
    if selection.model is not None:
        query = query.where(table.c.model == selection.model)
    if selection.template is not None:
        query = query.where(table.c.template == selection.template)
    if selection.since is not None:
        is_recent = table.c.fetched_at >= selection.since
        query = query.where(
            is_recent | (records.c.gone_at >= selection.since) if table is records else is_recent
        )
    if selection.current:
        query = query.where(records.c.gone_at.is_(None))
    return query.order_by(number, table.c.version)


def records_by_number(database: Database, numbers: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Those records, in that order."""
    query = _select(records).add_columns(records.c.number)
    for chunk in _in_batches(database, numbers):
        with database.read() as connection:
            rows = connection.execute(query.where(among(connection, records.c.number, chunk))).all()
        by_number = {row.number: row for row in rows}
        yield from (_record(by_number[number]) for number in chunk if number in by_number)


def _in_batches(database: Database, numbers: Sequence[int]) -> Iterator[list[int]]:
    """Bounded by the records' size too."""
    sizes = select(records.c.number, func.length(records.c.fields))
    for chunk in chunks(numbers, CHUNK):
        with database.read() as connection:
            rows = connection.execute(sizes.where(among(connection, records.c.number, chunk)))
            size_of = {row[0]: row[1] for row in rows}
        batch, total = [], 0
        for number in chunk:
            batch.append(number)
            if (total := total + size_of.get(number, 0)) >= BATCH_CHARACTERS:
                yield batch
                batch, total = [], 0
        yield batch


def versions_of(connection: Connection, record_id: str) -> list[dict[str, Any]]:
    """The oldest first."""
    parts = (_select(table).where(records.c.id == record_id) for table in (earlier_versions, records))
    rows = connection.execute(union_all(*parts))
    return sorted(map(_record, rows), key=lambda record: record["_version"])


def records_at(
    connection: Connection, wanted: Collection[tuple[int, int]]
) -> dict[tuple[int, int], dict[str, Any]]:
    """By number and version, and with no `_gone_at`."""
    found = {}
    for chunk in chunks(wanted):
        numbers, versions = list({number for number, _ in chunk}), list({version for _, version in chunk})
        parts = (
            _select(table)
            .add_columns(number.label("number"))
            .where(among(connection, number, numbers), table.c.version.in_(versions))
            for table, number in ((records, records.c.number), (earlier_versions, earlier_versions.c.record))
        )
        for row in connection.execute(union_all(*parts)):
            if (row.number, row.version) in wanted:
                found[row.number, row.version] = record_json(
                    msgspec.json.decode(row.fields), row, row.version
                )
    return found


def names_in_use(connection: Connection, kind: str) -> Iterator[set[str]]:
    """Names of models or of templates, from the cheapest table to the dearest."""
    lists = [models.c.name, model_types.c.model] if kind == "model" else [revisions.c.name]
    for column in (*lists, records.c[kind]):
        yield set(filter(None, connection.scalars(select(column).distinct())))


def field_types(connection: Connection) -> dict[str, dict[str, str]]:
    """The type of each field, by model."""
    return {row.model: json.loads(row.types) for row in connection.execute(select(model_types))}


def _record(row: Row[Any]) -> dict[str, Any]:
    return record_json(msgspec.json.decode(row.fields), row, row.version, row.gone_at)
