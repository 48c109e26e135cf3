"""Visits: the last read of each page that a series reaches. This module does not look inside them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import Connection, bindparam, delete, func, select, update

from webjig.store.bulk import chunks, execute_many
from webjig.store.schema.monitor_tables import record_pages, series, visits


class VisitRow(NamedTuple):
    key: bytes
    series: int
    run: int
    site: str
    is_seed: bool
    read_at: float
    is_reusable: bool
    failure: str | None
    failing_since: float | None
    visit: bytes


_ROWS = select(*(visits.c[name] for name in VisitRow._fields))
_OF_KEYS = _ROWS.where(visits.c.key.in_(bindparam("keys", expanding=True)))
_UPSERT = (
    f"INSERT INTO visits ({', '.join(VisitRow._fields)}) VALUES ({', '.join('?' * len(VisitRow._fields))})"
    f" ON CONFLICT (key, series) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in VisitRow._fields[2:])}"
)


def save_visits(connection: Connection, rows: Iterable[VisitRow]) -> None:
    execute_many(connection, _UPSERT, sorted(rows, key=lambda row: row[:2]))


def visits_of_keys(connection: Connection, keys: Iterable[bytes]) -> dict[bytes, list[VisitRow]]:
    """Those of all series."""
    found: dict[bytes, list[VisitRow]] = {}
    for chunk in chunks(keys):
        for row in connection.execute(_OF_KEYS, {"keys": chunk}).all():
            found.setdefault(row[0], []).append(VisitRow(*row))
    return found


def own_visits(connection: Connection, number: int, keys: Iterable[bytes]) -> dict[bytes, VisitRow]:
    found = visits_of_keys(connection, keys)
    return {key: row for key, rows in found.items() for row in rows if row.series == number}


def _stream(connection: Connection, query: Any) -> Iterator[Any]:
    return iter(connection.execute(query.execution_options(yield_per=2000)))


def all_visits(connection: Connection, number: int) -> Iterator[VisitRow]:
    return (VisitRow(*row) for row in _stream(connection, _ROWS.where(visits.c.series == number)))


def keys_not_read_in(connection: Connection, number: int, run: int) -> Iterator[bytes]:
    is_not_read = (visits.c.run != run) | visits.c.failure.is_not(None)
    return (
        row[0]
        for row in _stream(connection, select(visits.c.key).where(visits.c.series == number, is_not_read))
    )


def failed_in(connection: Connection, number: int, run: int) -> Iterator[VisitRow]:
    query = _ROWS.where(visits.c.series == number, visits.c.run == run, visits.c.failure.is_not(None))
    return (VisitRow(*row) for row in _stream(connection, query))


def older_copies(connection: Connection, number: int) -> Iterator[tuple[bytes, VisitRow]]:
    """Each visit of the series that is more recent than another series' visit of that page, with the latter."""
    own = visits.alias("own")
    query = _ROWS.add_columns(own.c.visit).join_from(own, visits, own.c.key == visits.c.key)
    query = query.where(own.c.series == number, own.c.failure.is_(None), own.c.read_at > visits.c.read_at)
    return ((row[-1], VisitRow(*row[:-1])) for row in _stream(connection, query))


def seeds_by_site(connection: Connection, number: int) -> dict[str, int]:
    query = select(visits.c.site, func.count()).where(visits.c.series == number, visits.c.is_seed)
    return {row[0]: row[1] for row in connection.execute(query.group_by(visits.c.site))}


def has_history(connection: Connection) -> bool:
    """Whether any page has been read before."""
    return bool(connection.scalar(select(select(visits).exists() | select(record_pages).exists())))


def fetched_after(connection: Connection, run: int, keys: Sequence[bytes]) -> bool:
    """Whether a later run has had the whole page, for one of those requests."""
    later = select(visits.c.run).where(visits.c.key.in_(keys), visits.c.run > run, visits.c.failure.is_(None))
    return bool(connection.scalar(select(later.exists())))


def delete_visits(connection: Connection, number: int, keys: Iterable[bytes]) -> None:
    for chunk in chunks(keys):
        connection.execute(delete(visits).where(visits.c.series == number, visits.c.key.in_(chunk)))


def forbid_reuse(connection: Connection, crawl: int) -> None:
    """Has the crawl fetch every page whole. The links stay, since they tell what is gone."""
    own = select(visits.c.key).join(series, series.c.number == visits.c.series).where(series.c.crawl == crawl)
    connection.execute(update(visits).where(visits.c.key.in_(own.correlate(None))).values(is_reusable=False))
