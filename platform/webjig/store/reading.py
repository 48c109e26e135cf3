"""Reading records in order, a short transaction at a time, so that memory and the WAL stay small."""

import json
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Column, Connection, Row, Select, Table, func, select, tuple_, union_all

from webjig.language.runtime.output import record_json
from webjig.store.database import Database
from webjig.store.outbox import among
from webjig.store.tables import earlier_versions, model_types, models, records, revisions, runs, sightings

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
    with database.read() as connection:
        last_passes = select(func.max(runs.c.id)).where(runs.c.state == "finished").group_by(runs.c.crawl)
        passes = list(connection.scalars(last_passes))
    after = (0, 0)
    while True:
        parts = [_versions(records, records.c.number, selection, passes, after)]
        if selection.history or selection.current:
            parts.append(_versions(earlier_versions, earlier_versions.c.record, selection, passes, after))
        # One statement, so that a version which moves between the tables is seen once.
        both = union_all(*(select(part.subquery()) for part in parts)).subquery()
        with database.read() as connection:
            rows = connection.execute(select(both).order_by(both.c.number, both.c.version).limit(CHUNK)).all()
        yield from map(_record, rows)
        if len(rows) < CHUNK:
            return
        after = (rows[-1].number, rows[-1].version)


def _versions(
    table: Table, number: Column[int], selection: Selection, passes: Sequence[int], after: tuple[int, int]
) -> Select[Any]:
    query = select(number.label("number"), records.c.id, *(table.c[name] for name in _SHOWN))
    query = query.where(number >= after[0], tuple_(number, table.c.version) > after)
    if table is not records:
        query = query.join_from(table, records, records.c.number == number)
    if selection.model is not None:
        query = query.where(table.c.model == selection.model)
    if selection.template is not None:
        query = query.where(table.c.template == selection.template)
    if selection.since is not None:
        query = query.where(table.c.fetched_at >= selection.since)
    if selection.current:
        seen = select(func.max(sightings.c.version))
        version = seen.where(sightings.c.run.in_(passes), sightings.c.record == number).scalar_subquery()
        query = query.where(table.c.version <= version if selection.history else table.c.version == version)
    return query.order_by(number, table.c.version).limit(CHUNK)


def records_by_number(database: Database, numbers: Sequence[int]) -> Iterator[dict[str, Any]]:
    """Those records, in that order."""
    query = select(records.c.number, records.c.id, *(records.c[name] for name in _SHOWN))
    for start in range(0, len(numbers), CHUNK):
        chunk = list(numbers[start : start + CHUNK])
        with database.read() as connection:
            rows = connection.execute(query.where(among(connection, records.c.number, chunk))).all()
        by_number = {row.number: row for row in rows}
        yield from (_record(by_number[number]) for number in chunk if number in by_number)


def versions_of(connection: Connection, record_id: str) -> list[dict[str, Any]]:
    """The oldest first."""
    earlier = select(records.c.id, *(earlier_versions.c[name] for name in _SHOWN))
    earlier = earlier.join_from(earlier_versions, records, records.c.number == earlier_versions.c.record)
    present = select(records.c.id, *(records.c[name] for name in _SHOWN))
    rows = connection.execute(
        union_all(*(part.where(records.c.id == record_id) for part in (earlier, present)))
    )
    return sorted(map(_record, rows), key=lambda record: record["_version"])


def seen_by(connection: Connection, run: int, numbers: list[int]) -> dict[int, dict[str, Any]]:
    """Those of the records that the run saw, at the version that it saw, by number."""
    parts = []
    for table, number in ((records, records.c.number), (earlier_versions, earlier_versions.c.record)):
        query = select(records.c.number, records.c.id, *(table.c[name] for name in _SHOWN))
        query = query.join_from(sightings, records, records.c.number == sightings.c.record)
        if table is not records:
            query = query.join(table, number == sightings.c.record)
        wanted = among(connection, sightings.c.record, numbers)
        parts.append(query.where(sightings.c.run == run, wanted, table.c.version == sightings.c.version))
    return {row.number: _record(row) for row in connection.execute(union_all(*parts))}


def names_in_use(connection: Connection, kind: str) -> Iterator[set[str]]:
    """Names of models or of templates, from the cheapest table to the dearest."""
    lists = [models.c.name, model_types.c.model] if kind == "model" else [revisions.c.name]
    for column in (*lists, records.c[kind]):
        yield set(filter(None, connection.scalars(select(column).distinct())))


def field_types(connection: Connection) -> dict[str, dict[str, str]]:
    """The type of each field, by model."""
    return {row.model: json.loads(row.types) for row in connection.execute(select(model_types))}


def _record(row: Row[Any]) -> dict[str, Any]:
    return record_json(msgspec.json.decode(row.fields), row, row.version)
