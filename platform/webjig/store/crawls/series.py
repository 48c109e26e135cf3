"""Series: the successive passes over one set of seeds, and when each seed was last tried."""

from collections.abc import Iterable, Mapping
from typing import NamedTuple

import msgspec
from sqlalchemy import Connection, delete, select

from webjig.store.bulk import execute, execute_many, rows_among
from webjig.store.database import insert, stable_number
from webjig.store.schema.monitor_tables import seed_passes, series


class SeriesInfo(msgspec.Struct):
    """What a series ran, which tells how far its findings hold for other series."""

    title: str = ""
    revisions: dict[str, int] = {}  # of its templates, in its last whole pass
    variants: dict[str, str] = {}  # by template
    personal: list[str] = []  # templates whose login, headers or browser may change what a site shows
    params: dict[str, str] = {}
    seeds: list[str] = []  # by name
    site: str | None = None  # if it is of one site only
    last_run: int = 0


class SeedPass(NamedTuple):
    definition: str
    started_at: float
    ended_at: float
    failures: int


_decode = msgspec.json.Decoder(SeriesInfo).decode


def series_number(crawl: int, site: str | None) -> int:
    return crawl if site is None else stable_number(f"{crawl} {site}")


def read_series(connection: Connection, numbers: Iterable[int]) -> dict[int, SeriesInfo]:
    rows = rows_among(connection, "SELECT number, info FROM series WHERE number IN {}", numbers)
    return {number: _decode(info) for number, info in rows}


def all_series(connection: Connection, crawl: int | None = None) -> dict[int, SeriesInfo]:
    query = select(series.c.number, series.c.info).where(*[series.c.crawl == crawl] * (crawl is not None))
    return {row[0]: _decode(row[1]) for row in connection.execute(query)}


def note_series(connection: Connection, number: int, crawl: int, info: SeriesInfo) -> None:
    """For a run that begins. Of a series that is there, only its new templates are noted until the run ends."""
    if known := read_series(connection, [number]).get(number):
        if not info.variants.keys() <= known.variants.keys():
            known.variants = info.variants | known.variants
            update_series(connection, number, known)
    else:
        text = msgspec.json.encode(msgspec.structs.replace(info, revisions={})).decode()
        connection.execute(
            insert(connection, series).on_conflict_do_nothing(),
            {"number": number, "crawl": crawl, "info": text},
        )


def update_series(connection: Connection, number: int, info: SeriesInfo) -> None:
    execute(
        connection, "UPDATE series SET info = ? WHERE number = ?", msgspec.json.encode(info).decode(), number
    )


def read_seed_passes(connection: Connection, crawl: int, names: Iterable[str]) -> dict[str, SeedPass]:
    by_number = {stable_number(name): name for name in names}
    query = f"SELECT seed, {', '.join(SeedPass._fields)} FROM seed_passes WHERE crawl = ? AND seed IN {{}}"
    return {by_number[row[0]]: SeedPass(*row[1:]) for row in rows_among(connection, query, by_number, crawl)}


def save_seed_passes(connection: Connection, crawl: int, passes: Mapping[str, SeedPass]) -> None:
    statement = (
        f"INSERT INTO seed_passes (crawl, seed, {', '.join(SeedPass._fields)}) VALUES (?, ?, ?, ?, ?, ?)"
        f" ON CONFLICT (crawl, seed) DO UPDATE SET {', '.join(f'{n} = excluded.{n}' for n in SeedPass._fields)}"
    )
    execute_many(connection, statement, [(crawl, stable_number(name), *own) for name, own in passes.items()])


def forget_seed_passes(connection: Connection, crawl: int) -> None:
    connection.execute(delete(seed_passes).where(seed_passes.c.crawl == crawl))
