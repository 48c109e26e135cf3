"""Changes that wait for a verdict, since they empty a field or come from a suspect page."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import Connection, delete, select

from webjig.language.records.values import is_empty
from webjig.language.runtime.output import Record
from webjig.store.bulk import chunks, rows_among
from webjig.store.results.change_log import CHANGED, Origin
from webjig.store.results.versions import publish, save_new_versions
from webjig.store.schema.monitor_tables import held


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
    query = (
        "SELECT held.id, run, held.template, url, emptied, suspect_since FROM held"
        " JOIN records ON records.id = held.id WHERE held.template IN {}"
    )
    return [
        HeldChange(row[0], row[1], row[2], row[3], msgspec.json.decode(row[4]), row[5])
        for row in rows_among(connection, query, templates)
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
    query = (
        "SELECT number, url, version, fields, held.record FROM records"
        " LEFT JOIN held ON held.id = records.id WHERE number IN {}"
    )
    for chunk in chunks(numbers, 10):  # they may be large
        for number, url, version, fields, waiting in rows_among(connection, query, chunk):
            found = msgspec.msgpack.decode(waiting, type=Record).fields if waiting else fields
            yield number, url, version, fields, found
