"""One page of the change log, the latest first."""

from dataclasses import dataclass
from datetime import datetime

from webjig.manager.results.times import read_time
from webjig.store.database import Database
from webjig.store.results.changes import Change, changes_of, cursor_before
from webjig.store.results.recent_changes import LogFilter, count_by_kind, entries_before

_BATCH = 200
_MOST_BATCHES = 100  # read for one page, when few entries have the wanted field


@dataclass(frozen=True)
class ChangePage:
    changes: list[Change]
    counts: dict[str, int]  # by kind, on all pages, whatever kind or field was asked for
    older: int | None  # the `before` of the next page, if there may be one


def cursor_at(database: Database, since: datetime | str | None) -> int:
    if since is None:
        return 0
    with database.read() as connection:
        return cursor_before(connection, read_time(since).timestamp())


def change_page(
    database: Database, wanted: LogFilter, kind: str | None, field: str | None, before: int | None, limit: int
) -> ChangePage:
    with database.read() as connection:
        counts = count_by_kind(connection, wanted)
    found, batch = list[Change](), _BATCH if field else limit + 1
    for _ in range(_MOST_BATCHES):
        with database.read() as connection:
            entries = entries_before(connection, wanted, kind, before, batch)
            found += [each for each in changes_of(connection, entries) if not field or field in each.fields]
        if len(found) > limit:
            return ChangePage(found[:limit], counts, found[limit - 1].cursor)
        if len(entries) < batch:
            return ChangePage(found, counts, None)
        before = entries[-1].id
    return ChangePage(found, counts, before)
