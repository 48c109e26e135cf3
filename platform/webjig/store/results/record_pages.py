"""Which pages give which records. A record is current while some page does, and gone once none does."""

import time
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from webjig.language.records.values import time_text
from webjig.store.bulk import chunks, execute, execute_many, insert_many, rows_among, stream
from webjig.store.json_rows import among
from webjig.store.results.change_log import GONE, SITE, TEMPLATE, Origin, log_records
from webjig.store.results.outbox import enqueue
from webjig.store.schema.monitor_tables import held, record_pages
from webjig.store.schema.tables import records

_pages = record_pages.c


class RecordPage(NamedTuple):
    """A row of `record_pages`, with a little of its record."""

    page: bytes
    record: int
    template: str
    variant: str
    missing_in: int | None
    missing_cause: str | None
    is_confirmed: bool | None
    id: str
    digest: bytes
    url: str
    own_page: bytes  # that the stored values came from


class Missing(NamedTuple):
    row: RecordPage
    cause: str
    is_confirmed: bool


_ROWS = (
    f"SELECT {', '.join(f'given.{name}' for name in RecordPage._fields[:7])}, id, digest, url, records.page"
    " FROM record_pages AS given JOIN records ON number = record"
)
_ONE = " WHERE page = ? AND record = ? AND template = ? AND variant = ?"
_NOT_MISSING = "missing_in = NULL, missing_cause = NULL, is_confirmed = NULL"


def on_pages(connection: Connection, pages: Iterable[bytes]) -> dict[bytes, list[RecordPage]]:
    found: dict[bytes, list[RecordPage]] = {}
    for row in rows_among(connection, f"{_ROWS} WHERE given.page IN {{}}", pages):
        found.setdefault(row[0], []).append(RecordPage(*row))
    return found


def note_given(connection: Connection, run: int, given: Iterable[tuple[bytes, str, str, str]]) -> None:
    """Each is a page, a template, its variant, and the id of a stored record that they give."""
    statement = (
        "INSERT INTO record_pages (page, template, variant, run, record) "
        " SELECT column1, column2, column3, column4, number FROM (VALUES {}) AS given CROSS JOIN records"
        " WHERE id = column5 AND gone_at IS NULL ON CONFLICT (page, record, template, variant)"
        f" DO UPDATE SET run = excluded.run, {_NOT_MISSING}"
    )
    insert_many(connection, statement, [(*each[:3], run, each[3]) for each in sorted(given)])


def note_unchanged(connection: Connection, run: int, rows: Iterable[RecordPage]) -> None:
    """For pages that have not changed, or could not be read."""
    statement = f"UPDATE record_pages SET run = ?, {_NOT_MISSING}{_ONE}"
    execute_many(connection, statement, sorted((run, *row[:4]) for row in rows))


def note_missing(connection: Connection, run: int, missing: Iterable[Missing]) -> None:
    """Until that is confirmed, the record counts as seen, so that no other page takes its key."""
    statement = f"UPDATE record_pages SET missing_in = ?, missing_cause = ?, is_confirmed = ?, run = ?{_ONE}"
    rows = [
        (run, cause, is_confirmed, 0 if is_confirmed else run, *row[:4])
        for row, cause, is_confirmed in missing
    ]
    execute_many(connection, statement, rows)


def missing_rows(connection: Connection, run: int) -> list[RecordPage]:
    """Those that the run found missing."""
    query = f"{_ROWS} WHERE missing_in IS NOT NULL AND missing_in = ?"
    return [RecordPage(*row) for row in execute(connection, query, run)]


def missing_rows_of(connection: Connection, templates: Iterable[str]) -> list[RecordPage]:
    """Those that any run found missing."""
    query = f"{_ROWS} WHERE missing_in IS NOT NULL AND given.template IN {{}}"
    return [RecordPage(*row) for row in rows_among(connection, query, templates)]


def given_elsewhere(connection: Connection, numbers: Iterable[int]) -> set[int]:
    """Those of the records that some page still gives."""
    query = select(_pages.record).where(_pages.missing_in.is_(None))
    return {n for chunk in chunks(numbers) for n in connection.scalars(query.where(_pages.record.in_(chunk)))}


def seen_in(connection: Connection, series: int, run: int) -> Iterator[tuple[str, str, int, bool]]:
    """The template, site and number of each record that the run saw, and whether that template's is stored."""
    query = (
        "SELECT given.template, site, record, records.template = given.template FROM visits"
        " JOIN record_pages AS given ON given.page = key JOIN records ON number = record"
        " WHERE series = ? AND given.run = ? AND missing_in IS NULL"
    )
    return stream(connection, query, series, run)


def rows_of_template(connection: Connection, template: str) -> list[RecordPage]:
    return [RecordPage(*row) for row in execute(connection, f"{_ROWS} WHERE given.template = ?", template)]


def remove(
    connection: Connection, origin: Origin, rows: Sequence[RecordPage], cause: str | None = None
) -> int:
    """Deletes the rows. Records that no page gives any more become gone; returns how many."""
    causes: dict[int, str] = {}
    for row in rows:
        if causes.get(row.record) != SITE:
            causes[row.record] = cause or row.missing_cause or TEMPLATE
    numbers = sorted(causes)
    for chunk in chunks(numbers):  # another run may be about to find them on another page
        connection.execute(select(records.c.number).where(records.c.number.in_(chunk)).with_for_update())
    execute_many(connection, f"DELETE FROM record_pages{_ONE}", [row[:4] for row in rows])
    by_cause, count = defaultdict[str, list[int]](list), 0
    for chunk in chunks(numbers):
        given = set(connection.scalars(select(_pages.record).where(_pages.record.in_(chunk))))
        for number in set(chunk) - given:
            by_cause[causes[number]].append(number)
    for own_cause, gone in by_cause.items():
        for chunk in chunks(gone, 20_000):
            which = among(connection, records.c.number, chunk)
            connection.execute(update(records).where(which).values(gone_at=time_text(time.time())))
            connection.execute(delete(held).where(held.c.id.in_(select(records.c.id).where(which))))
            log_records(connection, origin, GONE, own_cause, which)
            enqueue(connection, which, only_gone_sinks=True)
        count += len(gone)
    return count
