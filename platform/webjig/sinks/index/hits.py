"""Counting, sorting and faceting the hits of one search in the embedded index."""

from collections.abc import Callable, Iterable, Sequence
from typing import Any

import msgspec
from sqlalchemy import (
    ColumnElement,
    Connection,
    Integer,
    LargeBinary,
    Select,
    Text,
    case,
    cast,
    func,
    literal,
    select,
    true,
)

from webjig.sinks.index.conditions import OWN_COLUMNS, SqlWriter
from webjig.sinks.search.plan import FACET_VALUES, KeyRange, SearchPlan
from webjig.store.schema.sink_tables import search_keys
from webjig.store.schema.tables import records

# Ranking reads every hit, and words that are this common say little about relevance.
MOST_RANKED = 50_000
# With more hits than this, it is quicker to go through a field's keys in order than to look up each hit's.
MANY_HITS = 20_000
_LARGEST_COUNT = 2**62  # that both databases take
_MOST_FLAGS = 100_000_000
_KEYS_PER_RECORD = 4  # a guess, for a field of lists

Membership = Callable[[ColumnElement[int]], ColumnElement[bool]]  # tests a record's number
Sort = Sequence[tuple[str, bool]]


class HitSet:
    def __init__(self, connection: Connection, sql: SqlWriter, plan: SearchPlan) -> None:
        self._connection, self._sql, self._plan = connection, sql, plan
        self._query, self._rank = sql.hits(plan.query, plan.filter)
        self._number = self._query.selected_columns[0]
        self._is_everything = self._number is records.c.number and self._query.whereclause is None
        self._is_sqlite = connection.dialect.name == "sqlite"
        self._flags = self._read_flags() if (plan.sort or plan.facets) and not self._is_everything else None
        if self._flags is None:
            self.total = connection.scalar(select(func.count()).select_from(self._query.subquery())) or 0
        else:
            self.total = self._flags.count(1)

    def _read_flags(self) -> bytes | None:
        """A byte for each record number, 1 for a hit. Testing that is far quicker than a subquery."""
        found = self._sql.hits(self._plan.query, self._plan.filter, may_repeat=True)[0].subquery()
        gather = func.json_group_array if self._is_sqlite else func.json_agg
        numbers = msgspec.json.decode(self._connection.scalar(select(cast(gather(found.c[0]), Text))) or "[]")
        if (size := max(numbers, default=0) + 1) > _MOST_FLAGS:
            return None
        flags = bytearray(size)
        for number in numbers:
            flags[number] = 1
        return bytes(flags)

    def _is_hit(self, number: ColumnElement[int]) -> ColumnElement[bool]:
        if self._flags is None:
            return true() if self._is_everything else self._sql.within(number, self._query)
        flags = literal(self._flags, LargeBinary)
        if self._is_sqlite:
            return func.substr(flags, number + 1, 1) == b"\x01"
        return case((number < len(self._flags), func.get_byte(flags, cast(number, Integer))), else_=0) == 1

    def page(self) -> Iterable[int]:
        """The numbers of the hits that were asked for, in order."""
        plan = self._plan
        if plan.limit == 0 or plan.offset >= self.total:
            return []
        if plan.limit and plan.sort and self.total > max(MANY_HITS, 10 * (end := plan.offset + plan.limit)):
            first = self._first(end, plan.sort, self._is_hit)
            if len(first) == end:
                return first[plan.offset :]
        order = self._order(plan.sort, self._number)
        if not order and self._rank is not None and self.total <= MOST_RANKED:
            order = [self._rank]
        page = self._query.order_by(*order, self._number).offset(plan.offset)
        return self._connection.scalars(page.limit(plan.limit and min(plan.limit, _LARGEST_COUNT)))

    def _first(self, count: int, sort: Sort, is_member: Membership) -> Sequence[int]:
        """The first hits, found by sorting only those with the sort field's first keys. It may find too few."""
        (name, descends), key = sort[0], search_keys.c.key
        if name in OWN_COLUMNS or (least := self._key_at(self._sql.holding(KeyRange(name)), key, 0)) is None:
            return []
        span = KeyRange.of_kind(name, least[0])
        keys = self._sql.holding(span).where(is_member(search_keys.c.record))
        direction = key.desc() if descends else key
        if last := self._key_at(keys, direction, _KEYS_PER_RECORD * count):
            if last == self._key_at(keys, direction, 0):  # they all tie, so the next field decides
                if len(sort) > 1:
                    return self._first(
                        count, sort[1:], lambda number: is_member(number) & self._has(number, name, last)
                    )
                return self._connection.scalars(
                    keys.where(key == last).order_by(search_keys.c.record).limit(count)
                ).all()
            at_last = KeyRange.of_key(name, last)
            span = KeyRange(name, last, span.high) if descends else KeyRange(name, span.low, at_last.high)
        number = self._sql.holding(span).where(is_member(search_keys.c.record)).distinct().subquery().c.record
        return self._connection.scalars(
            select(number).order_by(*self._order(sort, number), number).limit(count)
        ).all()

    def _has(self, number: ColumnElement[int], name: str, key: str) -> ColumnElement[bool]:
        own = search_keys.alias()
        return (
            select(own)
            .where(own.c.record == number, own.c.field == self._sql.field(name), own.c.key == key)
            .exists()
        )

    def _key_at(self, keys: Select[Any], order: ColumnElement[Any], offset: int) -> str | None:
        key: str | None = self._connection.scalar(
            keys.with_only_columns(search_keys.c.key).order_by(order).offset(offset).limit(1)
        )
        return key

    def _order(self, sort: Sort, number: ColumnElement[int]) -> list[ColumnElement[Any]]:
        order: list[ColumnElement[Any]] = []
        for name, descends in sort:
            if name in OWN_COLUMNS:
                value = self._sql.own_column(name)
                if number is not records.c.number:
                    value = select(value).where(records.c.number == number).scalar_subquery()
                order.append((value.desc() if descends else value.asc()).nulls_last())
                continue
            own = search_keys.alias()
            # "+ 0" keeps the database from going through the field's whole index for each record.
            of_record = (own.c.record == number, own.c.field + 0 == self._sql.field(name))
            least = select(func.min(own.c.key)).where(*of_record).scalar_subquery()
            if descends:  # as keys.sort_keys has it: by the greatest key of the first kind
                keys = (
                    select(own.c.key)
                    .where(*of_record)
                    .order_by(func.substr(own.c.key, 1, 1), own.c.key.desc())
                )
                order += [func.substr(least, 1, 1).asc().nulls_last(), keys.limit(1).scalar_subquery().desc()]
            else:
                order.append(least.asc().nulls_last())
        return order

    def facet(self, name: str) -> dict[Any, int]:
        value: ColumnElement[Any] = search_keys.c.key
        field = self._sql.field(name)
        if name in OWN_COLUMNS:
            value = self._sql.own_column(name)
            rows = select(value).where(value.is_not(None))
            number = records.c.number
        else:
            rows = select(value).where(
                search_keys.c.field + 0 == field if self.total <= MANY_HITS else search_keys.c.field == field
            )
            number = search_keys.c.record
        rows = rows.where(
            self._is_hit(number) if self.total > MANY_HITS else self._sql.within(number, self._query)
        )
        counted = rows.add_columns(func.count()).group_by(value)
        is_varied = self.total > MANY_HITS and name not in OWN_COLUMNS and self._is_varied(name)
        # Where nearly every value occurs once, as titles do, ranking those too would double the time.
        ranked = (counted.having(func.count() > 1) if is_varied else counted).order_by(
            func.count().desc(), value
        )
        found = list(self._connection.execute(ranked.limit(FACET_VALUES)))
        if is_varied and len(found) < FACET_VALUES:
            single = counted.having(func.count() == 1).order_by(value)
            found += self._connection.execute(single.limit(FACET_VALUES - len(found)))
        return {row[0]: row[1] for row in found}

    def _is_varied(self, name: str) -> bool:
        keys = (
            self._sql.holding(KeyRange(name)).with_only_columns(search_keys.c.key).order_by(search_keys.c.key)
        )
        return len(set(self._connection.scalars(keys.limit(10 * FACET_VALUES)))) > 5 * FACET_VALUES
