"""Answering a search from the embedded index."""

import json
from array import array
from typing import Any

from sqlalchemy import (
    ColumnElement,
    CompoundSelect,
    Connection,
    Select,
    Text,
    and_,
    case,
    cast,
    false,
    func,
    literal,
    literal_column,
    or_,
    select,
    true,
)
from sqlalchemy.types import UserDefinedType

from webjig.errors import UsageError, suggestion
from webjig.sinks.index.writer import GAP, IndexWriter, field_numbers, index_words
from webjig.sinks.query import FACET_VALUES, And, Found, Not, Or, Query, Range, Search, Term, as_number
from webjig.sinks.words import as_time, time_text
from webjig.store.database import Database, stable_number
from webjig.store.reading import records_by_number
from webjig.store.sink_tables import search_fields, search_numbers, search_words
from webjig.store.tables import records

# Ranking reads every hit, and words that are this common say little about relevance.
MOST_RANKED = 50_000
_OWN_COLUMNS = {
    f"_{name}": records.c[name]
    for name in ("id", "version", "url", "model", "template", "revision", "fetched_at")
}


def search_index(database: Database, search: Search) -> Found:
    for _ in IndexWriter(database).batches():
        pass
    with database.read() as connection:
        planner = (_SqlitePlanner if database.is_sqlite else _PostgresPlanner)(connection)
        hits, rank = planner.hits(search)
        total = connection.scalar(select(func.count()).select_from(hits.subquery())) or 0
        number = hits.selected_columns[0]
        order = [key for name, descends in search.sort for key in planner.sort_keys(name, descends, number)]
        if not order and rank is not None and total <= MOST_RANKED:
            order = [rank]
        most = 2**62  # what both databases take
        page = hits.order_by(*order, number).offset(min(search.offset, most))
        numbers = array("q", connection.scalars(page.limit(search.limit and min(search.limit, most))))
        facets = {name: planner.facet(name, hits) for name in search.facets}
    return Found(total, facets, records_by_number(database, numbers))


class _Planner:
    """Turns a search into SQL. As much of it as can be becomes one full-text query."""

    AND, OR = " AND ", " OR "

    def __init__(self, connection: Connection) -> None:
        self._connection = connection
        self._fields = field_numbers(connection)

    def _phrase(self, words: list[str], is_prefix: bool) -> str:
        raise NotImplementedError

    def _matches(self, expression: str) -> ColumnElement[bool]:
        raise NotImplementedError

    def _rank(self, expression: str) -> ColumnElement[Any]:
        """The best first."""
        raise NotImplementedError

    def _values(self, name: str) -> tuple[Select[Any], ColumnElement[Any], ColumnElement[Any]]:
        """A query with a row for each of a field's values in `records`; that value as text; and as JSON."""
        raise NotImplementedError

    def hits(self, search: Search) -> tuple[Select[Any], ColumnElement[Any] | None]:
        """A query for the numbers of the records found, and what ranks them."""
        wanted, filters = _conjuncts(search.query), _conjuncts(search.filter)
        texts = [text for part in wanted if (text := self._full_text(part))]
        others = [part for part in wanted if not self._full_text(part)] + filters
        if not texts:
            number = records.c.number
            return select(number).where(*(self._condition(part, number) for part in others)), None
        expression, rowid = self.AND.join(texts), search_words.c.rowid
        # "+ 0" keeps SQLite from running the full-text query anew for each row of the other conditions.
        conditions = [self._condition(part, rowid + 0) for part in others]
        return select(rowid).where(self._matches(expression), *conditions), self._rank(expression)

    def _full_text(self, query: Query) -> str | None:
        """The query in the database's full-text language, if all of it can be said there."""
        match query:
            case Term(field=None):
                return self._term("", query)
            case Term(field=str(name)) if name not in _OWN_COLUMNS:
                if (field := self._field(name)) is None:
                    return self._full_text(query.without_unknown_field())
                return self._term(f"{field}{GAP}", query) if _quantity(query.text) is None else None
            case Range(name, None, None) if (field := self._field(name)) is not None:
                return self._phrase([f"{field}{GAP}"], False)
            case And(parts) | Or(parts) if parts:
                texts = [text for part in parts if (text := self._full_text(part))]
                if len(texts) == len(parts):
                    return f"({(self.AND if isinstance(query, And) else self.OR).join(texts)})"
        return None

    def _term(self, prefix: str, term: Term) -> str | None:
        words = [prefix + word for word in index_words(term.text)]
        return self._phrase(words, term.is_prefix) if words else None

    def _condition(self, query: Query, number: ColumnElement[int]) -> ColumnElement[bool]:
        if expression := self._full_text(query):
            return self._within(number, self._holding(expression))
        match query:
            case And(parts):
                return and_(true(), *(self._condition(part, number) for part in parts))
            case Or(parts):
                return or_(false(), *(self._condition(part, number) for part in parts))
            case Not(part):
                return ~self._condition(part, number)
        if isinstance(query, Term) and query.field == "id" and self._field("id") is None:
            query = query.without_unknown_field()
        if query.field in _OWN_COLUMNS:
            return _of_record(_own_condition(query), number)
        if query.field is None or (field := self._field(query.field)) is None:
            return false()
        numbered = select(search_numbers.c.record).where(search_numbers.c.field == field).correlate(None)
        if isinstance(query, Term):
            expression, quantity = self._term(f"{field}{GAP}", query), _quantity(query.text)
            if not expression or quantity is None:
                return false()
            equal = numbered.where(search_numbers.c.value == quantity)
            if query.text.startswith("-"):  # as words, -5 is 5
                return self._within(number, equal)
            return self._within(number, equal.union_all(self._holding(expression)))
        bounds = [None if bound is None else _quantity(bound) for bound in (query.low, query.high)]
        if bounds.count(None) == (query.low, query.high).count(None):
            return self._within(number, numbered.where(_between(search_numbers.c.value, query, *bounds)))
        values, text, _ = self._values(query.field)
        return _of_record(values.where(_between(text, query, query.low, query.high)).exists(), number)

    def _holding(self, expression: str) -> Select[Any]:
        return select(search_words.c.rowid).where(self._matches(expression)).correlate(None)

    def _within(
        self, number: ColumnElement[int], found: Select[Any] | CompoundSelect[Any]
    ) -> ColumnElement[bool]:
        return number.in_(found)

    def sort_keys(self, name: str, descends: bool, number: ColumnElement[int]) -> list[ColumnElement[Any]]:
        if name in _OWN_COLUMNS:
            keys = [_from_record(_OWN_COLUMNS[name], number)]
        else:
            extreme = func.max if descends else func.min
            of_field = search_numbers.c.field == self._known_field(name)
            if self._connection.scalar(select(select(search_numbers).where(of_field).exists())):
                quantity = select(extreme(search_numbers.c.value))
                # "+ 0" keeps the database from walking the field's whole index for each record.
                in_field = search_numbers.c.field + 0 == self._known_field(name)
                keys = [quantity.where(search_numbers.c.record == number, in_field).scalar_subquery()]
            else:
                values, text, _ = self._values(name)
                keys = [_from_record(values.with_only_columns(extreme(text)).scalar_subquery(), number)]
        return [(key.desc() if descends else key.asc()).nulls_last() for key in keys]

    def facet(self, name: str, hits: Select[Any]) -> dict[Any, int]:
        if name in _OWN_COLUMNS:
            rows = select(_OWN_COLUMNS[name].label("value"), records.c.number)
        else:
            self._known_field(name)
            values, _, as_json = self._values(name)
            rows = select(as_json.label("value"), records.c.number).select_from(records)
            rows = rows.join(values.get_final_froms()[0], true())
        pairs = rows.where(records.c.number.in_(hits.correlate(None))).subquery()
        count = func.count(pairs.c.number.distinct())
        counted = select(pairs.c.value, count).where(
            pairs.c.value.is_not(None), cast(pairs.c.value, Text) != "null"
        )
        counted = counted.group_by(pairs.c.value).order_by(count.desc(), pairs.c.value).limit(FACET_VALUES)
        found: dict[Any, int] = {}
        for stored, records_with_it in self._connection.execute(counted):
            value = stored if name in _OWN_COLUMNS or stored[0] in "[{" else json.loads(stored)
            found[value] = found.get(value, 0) + records_with_it  # 10 and 10.0 are one
        return found

    def _field(self, name: str) -> int | None:
        return self._fields.get(stable_number(name))

    def _known_field(self, name: str) -> int:
        field = self._field(name)
        if field is None and self._fields:
            names = [*self._connection.scalars(select(search_fields.c.name)), *_OWN_COLUMNS]
            raise UsageError(f"no record has a field {name!r}{suggestion(name, names)}")
        return field or 0


class _SqlitePlanner(_Planner):
    def _phrase(self, words: list[str], is_prefix: bool) -> str:
        return f'"{" ".join(words)}"{"*" if is_prefix else ""}'

    def _matches(self, expression: str) -> ColumnElement[bool]:
        return search_words.c.words.bool_op("MATCH")(expression)

    def _rank(self, expression: str) -> ColumnElement[Any]:
        return func.bm25(literal_column(search_words.name))

    def _values(self, name: str) -> tuple[Select[Any], ColumnElement[Any], ColumnElement[Any]]:
        # Not a JSON path, which can't spell every name.
        fields = func.json_each(records.c.fields).table_valued("key", "value", "type")
        value = select(_sqlite_json(fields)).where(fields.c.key == name).correlate(records).scalar_subquery()
        items = func.json_each(value).table_valued("value", "type")
        return select(items.c.value).select_from(items).correlate(records), items.c.value, _sqlite_json(items)


def _sqlite_json(item: Any) -> ColumnElement[Any]:
    return case((item.c.type.in_(["true", "false"]), item.c.type), else_=func.json_quote(item.c.value))


class _Named(UserDefinedType[str]):
    """A type of PostgreSQL's, without the import of its whole dialect."""

    cache_ok = True

    def __init__(self, name: str) -> None:
        self.name = name

    def get_col_spec(self, **_: Any) -> str:
        return self.name


class _PostgresPlanner(_Planner):
    AND, OR = " & ", " | "

    def _within(
        self, number: ColumnElement[int], found: Select[Any] | CompoundSelect[Any]
    ) -> ColumnElement[bool]:
        # NOT IN would compare every pair, once the list outgrows work_mem.
        listed = found.subquery()
        return select(listed.c[0]).where(listed.c[0] == number).correlate_except(listed).exists()

    def _phrase(self, words: list[str], is_prefix: bool) -> str:
        return "(" + " <-> ".join(f"'{word}'" for word in words) + (":*)" if is_prefix else ")")

    def _matches(self, expression: str) -> ColumnElement[bool]:
        return search_words.c.words.bool_op("@@")(cast(literal(expression), _Named("tsquery")))

    def _rank(self, expression: str) -> ColumnElement[Any]:
        return func.ts_rank(search_words.c.words, cast(literal(expression), _Named("tsquery")), 1).desc()

    def _values(self, name: str) -> tuple[Select[Any], ColumnElement[Any], ColumnElement[Any]]:
        fields = cast(func.replace(records.c.fields, r"\u0000", r"\ufffd"), _Named("jsonb"))  # it refuses NUL
        each = literal_column("'lax $[*]'", Text)
        items = (
            func.jsonb_path_query(func.jsonb_extract_path(fields, name), each)
            .table_valued("item")
            .render_derived()
        )
        text = items.c.item.op("#>>", return_type=Text)(literal_column("'{}'")).self_group().collate("C")
        return select(text).select_from(items).correlate(records), text, cast(items.c.item, Text)


def _conjuncts(query: Query) -> list[Query]:
    return (
        [inner for part in query.parts for inner in _conjuncts(part)] if isinstance(query, And) else [query]
    )


def _quantity(text: str) -> float | None:
    moment = as_time(text)
    return moment.timestamp() if moment else as_number(text)


def _of_record(condition: ColumnElement[bool], number: ColumnElement[int]) -> ColumnElement[bool]:
    if number is records.c.number:
        return condition
    return select(records.c.number).where(records.c.number == number, condition).exists()


def _from_record(value: ColumnElement[Any], number: ColumnElement[int]) -> ColumnElement[Any]:
    if number is records.c.number:
        return value
    return select(value).select_from(records).where(records.c.number == number).scalar_subquery()


def _own_condition(query: Term | Range) -> ColumnElement[bool]:
    column = _OWN_COLUMNS[str(query.field)]
    is_text = isinstance(column.type, Text)
    if isinstance(query, Term) and query.is_prefix and is_text:
        return column.is_not(None) & (func.substr(column, 1, len(query.text)) == query.text)
    span = query if isinstance(query, Range) else Range("", query.text, query.text)
    bounds: list[Any] = []
    for bound in (span.low, span.high):
        if bound is not None and not is_text and as_number(bound) is None:
            return false()
        moment = as_time(bound) if bound and query.field == "_fetched_at" else None
        bounds.append(time_text(moment) if moment else bound if is_text or bound is None else float(bound))
    return column.is_not(None) & _between(column, span, *bounds)


def _between(value: ColumnElement[Any], span: Range, low: Any, high: Any) -> ColumnElement[bool]:
    conditions = []
    if low is not None:
        conditions.append(value >= low if span.includes_low else value > low)
    if high is not None:
        conditions.append(value <= high if span.includes_high else value < high)
    return and_(true(), *conditions)
