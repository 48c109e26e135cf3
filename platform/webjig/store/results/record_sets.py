"""The records of one run or of one site, and how many each site has."""

from collections import Counter
from collections.abc import Collection
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, exists, func, or_, select, union

from webjig.store.crawls.runs import Run
from webjig.store.results.change_log import BACK, GONE, NEW
from webjig.store.schema.monitor_tables import changes, record_pages
from webjig.store.schema.sink_tables import outbox, refusals
from webjig.store.schema.tables import pages, records

RecordSet = Select[Any]  # a query for the records' numbers


def of_run(run: Run) -> RecordSet:
    """Those that its pages gave. Later runs overwrite `record_pages.run`, so the change log fills in."""
    log, given = changes.c, record_pages.c

    # EXISTS throughout: under NOT or OR, PostgreSQL would compare every pair of a long IN list.
    def page_is(key: ColumnElement[bytes], *states: str) -> ColumnElement[bool]:
        return exists().where(pages.c.run == run.id, pages.c.key == key, pages.c.state.in_(states))

    def later_was(number: ColumnElement[int], kind: str) -> ColumnElement[bool]:
        return exists().where(log.record == number, log.run > run.id, log.change == kind)

    still_given = select(given.record).where(
        given.template.in_(run.templates),
        given.missing_in.is_distinct_from(run.id),
        or_(
            (given.run == run.id) & ~page_is(given.page, "failed", "skipped"),
            ((given.run > run.id) | (given.missing_in > run.id)) & page_is(given.page, "done", "unchanged"),
        ),
    )
    entries = select(log.record).where(log.id > run.plan.cursor, log.record.is_not(None))
    gone_since = entries.join(records, records.c.number == log.record).where(
        log.run > run.id,
        log.change == GONE,
        log.template.in_(run.templates),
        page_is(records.c.page, "done", "unchanged"),
    )
    written = entries.where(log.run == run.id, log.change != GONE)
    number = union(still_given, gone_since, written).subquery().c[0]
    return select(number).where(~later_was(number, NEW), ~later_was(number, BACK) | later_was(number, GONE))


def is_on_site(site: str) -> ColumnElement[bool]:
    """Whether a row of `records` comes from that site."""
    origins = (f"{scheme}://{www}{site}/" for scheme in ("http", "https") for www in ("", "www."))
    return or_(*(records.c.url.startswith(origin, autoescape=True) for origin in origins))


def of_site(site: str) -> RecordSet:
    return select(records.c.number).where(is_on_site(site))


def count_by_origin(connection: Connection, changed_after: int) -> Counter[tuple[str, str, str]]:
    """By template, origin and kind: "current" for the records, else that of the changes after the cursor."""
    position = func.instr if connection.dialect.name == "sqlite" else func.strpos
    url, past_scheme = records.c.url, len("https://")
    origin = func.substr(url, 1, past_scheme + position(func.substr(url, past_scheme + 1), "/"))
    current = select(records.c.template, origin.label("origin")).where(records.c.gone_at.is_(None)).subquery()
    changed = (
        select(changes.c.template, origin.label("origin"), changes.c.change)
        .join_from(changes, records, records.c.number == changes.c.record)
        .where(changes.c.id > changed_after, ~changes.c.is_initial)
        .subquery()
    )
    counts = Counter[tuple[str, str, str]]()
    for template, own, count in connection.execute(select(current, func.count()).group_by(*current.c)):
        counts[template, own, "current"] = count
    for template, own, kind, count in connection.execute(select(changed, func.count()).group_by(*changed.c)):
        counts[template, own, kind] = count
    return counts


def undelivered(connection: Connection, sink: int, templates: Collection[str]) -> tuple[int, int]:
    """How many records of those templates wait for the sink, and how many it has refused."""
    waiting, refused = (
        connection.scalar(
            select(func.count())
            .select_from(table.join(records, records.c.number == table.c.record))
            .where(table.c.sink == sink, records.c.template.in_(templates))
        )
        for table in (outbox, refusals)
    )
    return waiting or 0, refused or 0
