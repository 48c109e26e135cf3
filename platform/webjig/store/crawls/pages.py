"""Reading what became of a run's pages, for reports. The SQL frontier writes them."""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from sqlalchemy import Connection, select

from webjig.language.runtime.request import url_key
from webjig.store.schema.tables import pages


class PageRow(NamedTuple):
    state: str
    status: int | None
    reason: str | None
    detail: str | None
    attempts: int
    due_at: float | None
    depth: int
    found_on: str | None


_ROWS = select(*(pages.c[name] for name in PageRow._fields))


def plain_request(connection: Connection, run: int, url: str) -> PageRow | None:
    row = connection.execute(_ROWS.where(pages.c.run == run, pages.c.key == url_key(url))).first()
    return PageRow(*row) if row else None


def requests_for(connection: Connection, run: int, url: str) -> list[PageRow]:
    """The plain GET of that URL, or else the requests with a form or a carried record."""
    if plain := plain_request(connection, run, url):
        return [plain]
    query = _ROWS.where(pages.c.run == run, pages.c.url == url).limit(20)
    return [PageRow(*row) for row in connection.execute(query)]


def in_state(
    connection: Connection, run: int, state: str, reason: str | None, limit: int, offset: int
) -> list[tuple[str, PageRow]]:
    """Each with its URL, in the order of their arrival."""
    query = _ROWS.add_columns(pages.c.url).where(pages.c.run == run, pages.c.state == state)
    query = query if reason is None else query.where(pages.c.reason == reason)
    rows = connection.execute(query.order_by(pages.c.id).limit(limit).offset(offset))
    return [(row.url, PageRow(*row[:-1])) for row in rows]


def failed_links(connection: Connection, run: int, reasons: Collection[str]) -> Iterator[str]:
    """The URLs, other than seeds, that failed for one of those reasons."""
    query = select(pages.c.url).where(
        pages.c.run == run, pages.c.reason.in_(reasons), pages.c.found_on.is_not(None)
    )
    yield from connection.scalars(query.execution_options(yield_per=10_000))


def outcomes(connection: Connection, run: int) -> Iterator[tuple[str, str, int | None]]:
    """Each page's URL, state and HTTP status."""
    query = select(pages.c.url, pages.c.state, pages.c.status).where(pages.c.run == run)
    yield from connection.execute(query.execution_options(yield_per=10_000))
