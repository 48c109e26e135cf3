"""Changes that wait for a verdict, since they empty a field or come from a suspect page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from webjig.language.records.values import is_empty
from webjig.language.runtime.output import Record
from webjig.store.bulk import chunks
from webjig.store.results.change_log import CHANGED, Origin
from webjig.store.results.outbox import among
from webjig.store.results.versions import publish, save_new_versions
from webjig.store.schema import tables
from webjig.store.schema.monitor_tables import held

_records = tables.records


def held_row(
    old: Record,
    record: Record,
    run: int,
    suspect_since: int | None,
    cause_of: Callable[[Record, Record], str],
) -> dict[str, Any] | None:
    """The row that holds the change, if it empties a filled field or its page is suspect."""
    before, after = msgspec.json.decode(old.fields), msgspec.json.decode(record.fields)
    emptied = [name for name, value in before.items() if not is_empty(value) and is_empty(after.get(name))]
    if not emptied and suspect_since is None:
        return None
    return {
        "id": record.id,
        "run": run,
        "template": record.template,
        "emptied": msgspec.json.encode(emptied).decode(),
        "record": msgspec.msgpack.encode(record),
        "cause": cause_of(old, record),
        "suspect_since": suspect_since,
    }


@dataclass(frozen=True)
class HeldChange:
    id: str
    run: int
    template: str
    url: str
    emptied: list[str]
    suspect_since: int | None


def held_changes(connection: Connection, templates: Iterable[str]) -> list[HeldChange]:
    query = select(
        held.c.id, held.c.run, held.c.template, _records.c.url, held.c.emptied, held.c.suspect_since
    )
    query = query.join_from(held, _records, _records.c.id == held.c.id)
    return [
        HeldChange(row[0], row[1], row[2], row[3], msgspec.json.decode(row[4]), row[5])
        for row in connection.execute(query.where(among(connection, held.c.template, list(templates))))
    ]


def release_held(connection: Connection, origin: Origin, ids: Iterable[str]) -> None:
    """Stores the held changes of those records."""
    for chunk in chunks(ids, 500):
        rows = connection.execute(select(held).where(held.c.id.in_(chunk))).all()
        save_new_versions(connection, [msgspec.msgpack.decode(row.record, type=Record) for row in rows])
        connection.execute(delete(held).where(held.c.id.in_(chunk)))
        logged = defaultdict[tuple[str, str, bool], list[str]](list)
        for row in rows:
            logged[CHANGED, row.cause, True].append(row.id)
        publish(connection, origin, logged)


def as_found(connection: Connection, numbers: Iterable[int]) -> Iterator[tuple[int, str, int, str, str]]:
    """Each record's number, URL, version and stored fields, and the fields that its page gave, which may be held."""
    query = select(_records.c.number, _records.c.url, _records.c.version, _records.c.fields, held.c.record)
    query = query.outerjoin(held, held.c.id == _records.c.id)
    for chunk in chunks(numbers, 10):  # they may be large
        for number, url, version, fields, waiting in connection.execute(
            query.where(_records.c.number.in_(chunk))
        ).all():
            yield (
                number,
                url,
                version,
                fields,
                msgspec.msgpack.decode(waiting, type=Record).fields if waiting else fields,
            )
