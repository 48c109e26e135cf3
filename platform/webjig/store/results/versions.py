"""Giving records a new version, and telling the change log and the sinks."""

from collections.abc import Mapping

import msgspec
from sqlalchemy import Connection, bindparam, select, update

from webjig.language.runtime.output import Record
from webjig.store.json_rows import among
from webjig.store.results.change_log import BACK, Origin, log_records
from webjig.store.results.outbox import enqueue
from webjig.store.schema import tables

_records = tables.records
_VERSION_COLUMNS = ("version", "model", "template", "revision", "url", "fetched_at", "fields")


def save_new_versions(connection: Connection, records: list[Record]) -> None:
    if not records:
        return
    present = select(_records.c.number, *(_records.c[name] for name in _VERSION_COLUMNS))
    present = present.where(_records.c.id.in_([record.id for record in records]))
    connection.execute(tables.earlier_versions.insert().from_select(["record", *_VERSION_COLUMNS], present))
    statement = (
        update(_records).where(_records.c.id == bindparam("_id")).values(version=_records.c.version + 1)
    )
    rows = [msgspec.structs.asdict(record) for record in records]
    connection.execute(statement, [{"_id": row.pop("id")} | row for row in rows])


def publish(
    connection: Connection, origin: Origin, logged: Mapping[tuple[str, str, bool], list[str]]
) -> None:
    """Logs and queues records, by change, cause, and whether they have a new version."""
    for (change, cause, has_new_version), ids in logged.items():
        which = among(connection, _records.c.id, ids)
        if change == BACK:
            connection.execute(update(_records).where(which).values(gone_at=None))
        log_records(connection, origin, change, cause, which, has_new_version)
        enqueue(connection, which, only_gone_sinks=change == BACK and not has_new_version)
