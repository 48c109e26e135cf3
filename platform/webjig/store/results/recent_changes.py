"""Reading the change log from its end, for people."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

from sqlalchemy import Connection, Select, func, select

from webjig.store.results.changes import LogEntry
from webjig.store.results.record_sets import of_site
from webjig.store.schema.monitor_tables import changes


@dataclass(frozen=True)
class LogFilter:
    after: int = 0  # a cursor
    templates: Sequence[str] = ()
    site: str | None = None
    run: int | None = None
    with_initial: bool = False  # the records of a site's first crawl

    def applied_to(self, query: Select[*tuple[Any, ...]]) -> Select[*tuple[Any, ...]]:
        log = changes.c
        query = query.where(log.id > self.after, log.record.is_not(None))
        query = query.where(log.template.in_(self.templates)) if self.templates else query
        query = query.where(log.record.in_(of_site(self.site))) if self.site else query
        query = query.where(log.run == self.run) if self.run is not None else query
        return query if self.with_initial else query.where(~log.is_initial)


def count_by_kind(connection: Connection, wanted: LogFilter) -> dict[str, int]:
    query = wanted.applied_to(select(changes.c.change, func.count())).group_by(changes.c.change)
    return {row[0]: row[1] for row in connection.execute(query)}


def entries_before(
    connection: Connection, wanted: LogFilter, kind: str | None, before: int | None, limit: int
) -> list[LogEntry]:
    """The latest first."""
    query = wanted.applied_to(select(*(changes.c[name] for name in LogEntry._fields)))
    query = query.where(changes.c.change == kind) if kind else query
    query = query.where(changes.c.id < before) if before else query
    return [LogEntry(*row) for row in connection.execute(query.order_by(changes.c.id.desc()).limit(limit))]
