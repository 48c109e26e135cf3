"""Taking things out of the database: records, their old ids, and history that has grown old."""

from collections.abc import Sequence
from typing import Any

import msgspec
from sqlalchemy import Connection, bindparam, delete, func, select, update

from webjig.language.runtime.output import Record, record_json
from webjig.store.bulk import chunks, execute
from webjig.store.json_rows import among
from webjig.store.results.change_log import GONE, NEW, TEMPLATE, Origin, log_details, log_records
from webjig.store.results.outbox import enqueue, enqueue_deletions
from webjig.store.schema.monitor_tables import changes, held, record_pages
from webjig.store.schema.sink_tables import outbox, refusals
from webjig.store.schema.tables import earlier_versions, records

_OWN = ("number", "id", "version", "model", "template", "revision", "url", "fetched_at", "gone_at")


def _locked_rows(connection: Connection, ids: Sequence[str]) -> Sequence[Any]:
    query = select(*(records.c[name] for name in _OWN)).where(among(connection, records.c.id, ids))
    return connection.execute(query.order_by(records.c.id).with_for_update()).all()


def _retire_ids(connection: Connection, rows: Sequence[Any]) -> None:
    """Tells the sinks and the readers of the change log that these ids are no more."""
    own = [record_json({}, row, row.version) for row in rows]
    enqueue_deletions(connection, own)
    current = [(row.template, fields) for row, fields in zip(rows, own, strict=True) if not row.gone_at]
    log_details(connection, Origin(is_initial=True), GONE, TEMPLATE, current)
    connection.execute(delete(held).where(among(connection, held.c.id, [row.id for row in rows])))


def delete_records(connection: Connection, ids: Sequence[str]) -> list[int]:
    """With their versions and their entries in the change log. Returns their numbers."""
    rows = _locked_rows(connection, ids)
    numbers = [row.number for row in rows]
    # A reader that has not come to a record's end yet must still learn of it.
    for row in (row for row in rows if row.gone_at):
        last = (
            select(func.max(changes.c.id))
            .where(changes.c.record == row.number)
            .correlate(None)
            .scalar_subquery()
        )
        detail = msgspec.json.encode(record_json({}, row, row.version)).decode()
        statement = update(changes).where(changes.c.id == last, changes.c.change == GONE)
        connection.execute(statement.values(record=None, detail=detail))
    for table in (changes, record_pages, earlier_versions, outbox, refusals):
        connection.execute(delete(table).where(among(connection, table.c.record, numbers)))
    _retire_ids(connection, rows)
    connection.execute(delete(records).where(among(connection, records.c.number, numbers)))
    return numbers


def change_ids(connection: Connection, renewed: dict[str, Record]) -> None:
    """Gives each record, by its old id, the id, template and model of the other. Its versions stay."""
    for chunk in chunks(renewed):
        rows = _locked_rows(connection, chunk)
        _retire_ids(connection, rows)
        values = [
            {
                "_number": row.number,
                "_old": row.template,
                "new": renewed[row.id],
                "was": {"_id": row.id, "_template": row.template},
            }
            for row in rows
        ]
        logged = update(changes).where(changes.c.record == bindparam("_number"), changes.c.detail.is_(None))
        connection.execute(
            logged,
            [{"_number": v["_number"], "detail": msgspec.json.encode(v["was"]).decode()} for v in values],
        )
        stored = update(records).where(records.c.number == bindparam("_number"))
        connection.execute(
            stored,
            [
                {
                    "_number": v["_number"],
                    **{name: getattr(v["new"], name) for name in ("id", "template", "model")},
                }
                for v in values
            ],
        )
        given = update(record_pages).where(
            record_pages.c.record == bindparam("_number"), record_pages.c.template == bindparam("_old")
        )
        connection.execute(
            given,
            [{"_number": v["_number"], "_old": v["_old"], "template": v["new"].template} for v in values],
        )
        which = among(connection, records.c.number, [row.number for row in rows])
        log_records(connection, Origin(is_initial=True), NEW, TEMPLATE, which & records.c.gone_at.is_(None))
        enqueue(connection, which)


def records_of_template(connection: Connection, template: str) -> list[Record]:
    """In the order in which they were found."""
    query = select(*(records.c[name] for name in Record.__struct_fields__)).where(
        records.c.template == template
    )
    return [Record(*row) for row in connection.execute(query.order_by(records.c.number))]


def count_of_template(connection: Connection, template: str) -> int:
    return connection.scalar(select(func.count()).where(records.c.template == template)) or 0


def has_history_before(connection: Connection, moment: float) -> bool:
    oldest = execute(connection, "SELECT at FROM changes ORDER BY id LIMIT 1").scalar()
    return oldest is not None and oldest < moment


def drop_old_history(
    connection: Connection, before: float, unread_after: int | None, limit: int = 2000
) -> int:
    """Deletes the oldest entries of the change log, and the versions that they replaced. Returns how many.

    Entries after the cursor `unread_after` stay, since a notification has yet to report them.
    """
    oldest = (
        select(changes.c.id, changes.c.at, changes.c.record, changes.c.old_version)
        .order_by(changes.c.id)
        .limit(limit)
    )
    old = []
    for row in connection.execute(oldest).all():
        if row.at >= before or (unread_after is not None and row.id > unread_after):
            break
        old.append(row)
    if replaced := [{"_record": row.record, "_version": row.old_version} for row in old if row.old_version]:
        versions = earlier_versions.c
        connection.execute(
            delete(earlier_versions).where(
                versions.record == bindparam("_record"), versions.version <= bindparam("_version")
            ),
            replaced,
        )
    if old:
        connection.execute(delete(changes).where(changes.c.id <= old[-1].id))
    return len(old)
