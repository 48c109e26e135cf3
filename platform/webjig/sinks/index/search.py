"""Answering a search from the embedded index."""

import logging
from array import array
from collections.abc import Iterator, Sequence
from functools import cached_property
from typing import Any

from sqlalchemy import ColumnElement, Connection, Select, func, select

from webjig.sinks.index.conditions import OWN_COLUMNS, PostgresSqlWriter, SqlWriter
from webjig.sinks.index.writer import IndexWriter, field_numbers
from webjig.sinks.search.keys import AFTER_ALL
from webjig.sinks.search.plan import FACET_VALUES, Found, KeyRange, SearchPlan
from webjig.store import outbox
from webjig.store.database import Database
from webjig.store.reading import records_by_number
from webjig.store.sink_tables import INDEX_SINK, search_fields, search_keys, search_vocabulary
from webjig.store.tables import records

# Ranking reads every hit, and words that are this common say little about relevance.
MOST_RANKED = 50_000
# With more hits than this, it is quicker to go through a field's keys in order than to look up each hit's.
MANY_HITS = 20_000
_LARGEST_COUNT = 2**62  # that both databases take
_LONG_BACKLOG = 20_000


class EmbeddedIndex:
    def __init__(self, database: Database) -> None:
        self._database = database
        with database.read() as connection:
            if (waiting := outbox.backlog(connection, INDEX_SINK)) > _LONG_BACKLOG:
                logging.getLogger("webjig").info("indexing %s records first", f"{waiting:,}")
        for _ in IndexWriter(database).batches():
            pass
        with database.read() as connection:
            self._sql = (SqlWriter if database.is_sqlite else PostgresSqlWriter)(field_numbers(connection))

    @cached_property
    def _names(self) -> list[str]:
        with self._database.read() as connection:
            return list(connection.scalars(select(search_fields.c.name)))

    def field_names(self) -> list[str]:
        return self._names

    def samples(self, spans: Sequence[KeyRange], count: int) -> list[list[dict[str, Any]]]:
        queries = (self._sql.holding(span).order_by(search_keys.c.key).limit(count) for span in spans)
        with self._database.read() as connection:
            found = [connection.scalars(query).all() for query in queries]
        return [list(records_by_number(self._database, numbers)) for numbers in found]

    def words_starting(self, start: str) -> list[str]:
        word = search_vocabulary.c.word
        with self._database.read() as connection:
            return list(connection.scalars(select(word).where(word >= start, word < start + AFTER_ALL)))

    def find(self, plan: SearchPlan) -> Found:
        with self._database.read() as connection:
            hits = _Hits(connection, self._sql, plan)
            numbers = array("q", hits.page())
            facets = {name: hits.facet(name) for name in plan.facets}
        return Found(hits.total, facets, records_by_number(self._database, numbers))


class _Hits:
    def __init__(self, connection: Connection, sql: SqlWriter, plan: SearchPlan) -> None:
        self._connection, self._sql, self._plan = connection, sql, plan
        self._query, self._rank = sql.hits(plan.query, plan.filter)
        self._number = self._query.selected_columns[0]
        self.total = connection.scalar(select(func.count()).select_from(self._query.subquery())) or 0

    def page(self) -> Iterator[int] | Sequence[int]:
        plan = self._plan
        if plan.limit == 0 or plan.offset >= self.total:
            return []
        order = [key for name, descends in plan.sort for key in self._sort_keys(name, descends)]
        if not order and self._rank is not None and self.total <= MOST_RANKED:
            order = [self._rank]
        limit = plan.limit and min(plan.limit, _LARGEST_COUNT)
        page = self._query.order_by(*order, self._number).offset(plan.offset).limit(limit)
        if limit and (leading := self._leading_keys(plan.offset + limit)):
            # "+ 0": as in SqlWriter.hits. Records are looked up by number quickly enough.
            number = self._number if self._number is records.c.number else self._number + 0
            found = self._connection.scalars(
                page.where(self._sql.within(number, self._sql.holding(leading)))
            ).all()
            if len(found) == limit:
                return found
        return iter(self._connection.scalars(page))

    def _leading_keys(self, needed: int) -> KeyRange | None:
        """A range of the first sort field's keys that should hold the first hits, so that only those are sorted."""
        if not self._plan.sort or self.total <= MANY_HITS or needed * 10 > self.total:
            return None
        (name, descends), key = self._plan.sort[0], search_keys.c.key
        if name in OWN_COLUMNS:
            return None
        all_keys = self._sql.holding(KeyRange(name)).with_only_columns(key)
        least = self._connection.scalar(all_keys.order_by(key).limit(1))
        if least is None:
            return None
        span = KeyRange.of_kind(name, least[0])
        in_order = self._of_hits(self._sql.holding(span)).with_only_columns(key)
        # A record may have several keys in the field.
        last = self._connection.scalar(
            in_order.order_by(key.desc() if descends else key).offset(4 * needed).limit(1)
        )
        if last is None:
            return span
        return (
            KeyRange(name, last, span.high)
            if descends
            else KeyRange(name, span.low, KeyRange.of_key(name, last).high)
        )

    def _of_hits(self, keys: Select[Any]) -> Select[Any]:
        is_everything = self._number is records.c.number and self._query.whereclause is None
        if is_everything or self.total == self._record_count:
            return keys
        return keys.where(self._sql.within(search_keys.c.record + 0, self._query))

    @cached_property
    def _record_count(self) -> int:
        return self._connection.scalar(select(func.count()).select_from(records)) or 0

    def _sort_keys(self, name: str, descends: bool) -> list[ColumnElement[Any]]:
        if name in OWN_COLUMNS:
            value = self._sql.own_column(name)
            if self._number is not records.c.number:
                value = select(value).where(records.c.number == self._number).scalar_subquery()
            return [(value.desc() if descends else value.asc()).nulls_last()]
        own = search_keys.alias()
        # "+ 0" keeps the database from going through the field's whole index for each record.
        of_record = (own.c.record == self._number, own.c.field + 0 == self._sql.field(name))
        least = select(func.min(own.c.key)).where(*of_record).scalar_subquery()
        if not descends:
            return [least.asc().nulls_last()]
        # As keys.sort_keys has it: the greatest key of the first kind.
        greatest = (
            select(own.c.key).where(*of_record).order_by(func.substr(own.c.key, 1, 1), own.c.key.desc())
        )
        return [func.substr(least, 1, 1).asc().nulls_last(), greatest.limit(1).scalar_subquery().desc()]

    def facet(self, name: str) -> dict[Any, int]:
        value: ColumnElement[Any] = search_keys.c.key
        if name in OWN_COLUMNS:
            value = self._sql.own_column(name)
            rows = select(value).where(value.is_not(None))
            if self.total < self._record_count:
                rows = rows.where(self._sql.within(records.c.number, self._query))
        elif self.total > MANY_HITS:
            rows = self._of_hits(select(value).where(search_keys.c.field == self._sql.field(name)))
        else:
            of_hits = self._sql.within(search_keys.c.record, self._query)
            rows = select(value).where(of_hits, search_keys.c.field + 0 == self._sql.field(name))
        counted = rows.add_columns(func.count()).group_by(value).order_by(func.count().desc(), value)
        return {row[0]: row[1] for row in self._connection.execute(counted.limit(FACET_VALUES))}
