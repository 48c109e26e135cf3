"""Visits: the last read of each page that a series reaches. This module does not look inside them."""

from collections.abc import Iterable, Iterator, Sequence
from typing import NamedTuple

from sqlalchemy import Connection, delete, select, update

from webjig.store.bulk import chunks, execute, insert_many, rows_among, stream
from webjig.store.schema.monitor_tables import series, visits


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


_COLUMNS = ", ".join(f"visits.{name}" for name in VisitRow._fields)
_ROWS = f"SELECT {_COLUMNS} FROM visits"
_UPSERT = (
    f"INSERT INTO visits ({', '.join(VisitRow._fields)}) VALUES {{}}"
    f" ON CONFLICT (key, series) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in VisitRow._fields[2:])}"
)


def save_visits(connection: Connection, rows: Iterable[VisitRow]) -> None:
    insert_many(connection, _UPSERT, sorted(rows, key=lambda row: row[:2]))


def visits_of_keys(connection: Connection, keys: Iterable[bytes]) -> dict[bytes, list[VisitRow]]:
    """Those of all series."""
    found: dict[bytes, list[VisitRow]] = {}
    for row in rows_among(connection, f"{_ROWS} WHERE key IN {{}}", keys):
        found.setdefault(row[0], []).append(VisitRow(*row))
    return found


def own_visits(connection: Connection, number: int, keys: Iterable[bytes]) -> dict[bytes, VisitRow]:
    found = visits_of_keys(connection, keys)
    return {key: row for key, rows in found.items() for row in rows if row.series == number}


def all_visits(connection: Connection, number: int) -> Iterator[VisitRow]:
    return (VisitRow(*row) for row in stream(connection, f"{_ROWS} WHERE series = ?", number))


def keys_not_read_in(connection: Connection, number: int, run: int) -> list[bytes]:
    query = "SELECT key FROM visits WHERE series = ? AND (run <> ? OR failure IS NOT NULL)"
    return list(execute(connection, query, number, run).scalars())


def failed_in(connection: Connection, number: int, run: int) -> list[VisitRow]:
    query = f"{_ROWS} WHERE series = ? AND run = ? AND failure IS NOT NULL"
    return [VisitRow(*row) for row in execute(connection, query, number, run)]


def older_copies(connection: Connection, number: int) -> Iterator[tuple[bytes, VisitRow]]:
    """Each visit of the series that is more recent than another series' visit of that page, with the latter."""
    query = (
        f"SELECT own.visit, {_COLUMNS} FROM visits AS own JOIN visits ON visits.key = own.key"
        " WHERE own.series = ? AND own.failure IS NULL AND own.read_at > visits.read_at"
    )
    return ((row[0], VisitRow(*row[1:])) for row in stream(connection, query, number))


def seeds_by_site(connection: Connection, number: int) -> dict[str, int]:
    query = "SELECT site, count(*) FROM visits WHERE series = ? AND is_seed GROUP BY site"
    return {row[0]: row[1] for row in execute(connection, query, number)}


def has_history(connection: Connection) -> bool:
    """Whether any page has been read before."""
    query = "SELECT EXISTS (SELECT 1 FROM visits) OR EXISTS (SELECT 1 FROM record_pages)"
    return bool(execute(connection, query).scalar())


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
