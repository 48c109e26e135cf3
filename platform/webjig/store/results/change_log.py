"""Writing the change log, in the transaction that makes each change."""

import time
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import msgspec
from sqlalchemy import BigInteger, ColumnElement, Connection, Integer, literal, null, select, text

from webjig.store.bulk import execute
from webjig.store.schema.monitor_tables import changes
from webjig.store.schema.tables import records

NEW, CHANGED, GONE, BACK = "new", "changed", "gone", "back"
ALARM_STARTED, ALARM_ENDED = "alarm", "alarm ended"
SITE, TEMPLATE = "site", "template"  # causes

# PostgreSQL commits ids out of order. So each writer first takes a shared advisory lock whose two keys hold
# the highest id at that time, and a reader stops at the lowest such id. Neither ever waits for the other.
_LOCK_CLASS, _LOCK_CLASSES, _LOW = 0x776A_0000, 2**16, 2**31
_ANNOUNCE = text(
    f"SELECT pg_advisory_xact_lock_shared(({_LOCK_CLASS} + highest / {_LOW})::int, mod(highest, {_LOW})::int)"
    " FROM (SELECT coalesce(max(id), 0) AS highest FROM changes) AS log"
)
_LOWEST_ANNOUNCED = text(
    f"SELECT min((classid::bigint - {_LOCK_CLASS}) * {_LOW} + objid::bigint) FROM pg_locks"
    f" WHERE locktype = 'advisory' AND objsubid = 2 AND classid::bigint - {_LOCK_CLASS} BETWEEN 0 AND {_LOCK_CLASSES}"
    " AND database = (SELECT oid FROM pg_database WHERE datname = current_database())"
)


@dataclass(frozen=True)
class Origin:
    """The pass that changes are put down to."""

    run: int = 0
    series: int = 0
    is_initial: bool = False


def highest_id(connection: Connection) -> int:
    return execute(connection, "SELECT max(id) FROM changes").scalar() or 0


def settled_cursor(connection: Connection) -> int:
    """The cursor up to which the log is complete: no entry before it can still be committed."""
    highest = highest_id(connection)
    announced = None if connection.dialect.name == "sqlite" else connection.scalar(_LOWEST_ANNOUNCED)
    return highest if announced is None else min(highest, int(announced))


def _announce(connection: Connection) -> None:
    if connection.dialect.name != "sqlite":
        transaction = connection.get_nested_transaction() or connection.get_transaction()
        if connection.info.get("announced in") is not transaction:  # once, as locks are a limited resource
            connection.execute(_ANNOUNCE)
            connection.info["announced in"] = transaction


def log_records(
    connection: Connection,
    origin: Origin,
    change: str,
    cause: str,
    which: ColumnElement[bool],
    has_new_version: bool = False,
) -> None:
    """Logs those rows of `records`, as they are now."""
    _announce(connection)
    values: dict[str, Any] = {
        "at": literal(time.time()),
        "change": literal(change),
        "cause": literal(cause),
        "template": records.c.template,
        "series": literal(origin.series, BigInteger),
        "run": literal(origin.run),
        "is_initial": literal(origin.is_initial),
        "record": records.c.number,
        "version": records.c.version,
        "old_version": records.c.version - 1 if has_new_version else null().cast(Integer),
    }
    rows = select(*values.values()).where(which).order_by(records.c.number)
    connection.execute(changes.insert().from_select(list(values), rows))


def log_details(
    connection: Connection, origin: Origin, change: str, cause: str, details: Sequence[tuple[str, Any]]
) -> None:
    """Logs entries that have no record: each is a template's name, and an alarm or a record's own fields."""
    if details:
        _announce(connection)
        common = {"at": time.time(), "change": change, "cause": cause, **vars(origin)}
        rows = [
            common | {"template": template, "detail": msgspec.json.encode(detail).decode()}
            for template, detail in details
        ]
        connection.execute(changes.insert(), rows)
