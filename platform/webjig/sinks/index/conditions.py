"""A search's conditions as SQL. As many of them as can be become one full-text query."""

from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import (
    ColumnElement,
    Select,
    Text,
    and_,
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

from webjig.sinks.index.sqlite_rows import column_of
from webjig.sinks.search.entries import field_prefix
from webjig.sinks.search.plan import AllOf, AnyOf, Condition, KeyRange, NoneOf, OwnPrefix, OwnRange, Phrase
from webjig.sinks.words import LONGEST_WORD
from webjig.store.database import stable_number
from webjig.store.schema.sink_tables import search_keys, search_words
from webjig.store.schema.tables import records

OWN_COLUMNS = {
    f"_{name}": records.c[name]
    for name in ("id", "version", "url", "model", "template", "revision", "fetched_at", "gone_at")
}


class SqlWriter:
    """For SQLite. `fields` has each field's number, by the `stable_number` of its name.

    Only records that are in each of the `record_sets` are found.
    """

    AND, OR = " AND ", " OR "

    def __init__(self, fields: dict[int, int], record_sets: Iterable[Select[Any]] = ()) -> None:
        self._fields, self._record_sets = fields, list(record_sets)

    def field(self, name: str) -> int:
        return self._fields.get(stable_number(name), 0)

    def own_column(self, name: str) -> ColumnElement[Any]:
        return OWN_COLUMNS[name]

    def within(self, number: ColumnElement[int], found: Select[Any]) -> ColumnElement[bool]:
        return number.in_(found.correlate(None))

    def _phrase(self, field: int | None, words: Sequence[str], is_prefix: bool) -> str:
        column = column_of(field) if field and words else None
        # The index has long words whole, and the query has them cut.
        terms = [
            f'"{term}"{"*" * (len(word) == LONGEST_WORD)}'
            for word, term in zip(words or [""], words if column else _terms(field, words), strict=True)
        ]
        phrase = " + ".join(terms).removesuffix("*") + "*" if is_prefix else " + ".join(terms)
        return f"({column} : {phrase})" if column else phrase

    def _matches(self, expression: str) -> ColumnElement[bool]:
        return literal_column(search_words.name).bool_op("MATCH")(expression)

    def _rank(self, expression: str) -> ColumnElement[Any]:
        """The best first."""
        return func.bm25(literal_column(search_words.name))

    def hits(
        self, query: Condition, narrowing: Condition, may_repeat: bool = False
    ) -> tuple[Select[Any], ColumnElement[Any] | None]:
        """A query for the numbers of the records found, and what ranks them.

        It starts from the index where it can, since the table of records is much larger.
        """
        wanted, filters = _conjuncts(query), _conjuncts(narrowing)
        parts = wanted + filters
        ranking = [part for part in wanted if self._full_text(part)]
        if leading := ranking or [part for part in filters if self._full_text(part)]:
            expression = self.AND.join(filter(None, map(self._full_text, leading)))
            number: ColumnElement[int] = search_words.c.rowid
            found = select(number).where(self._matches(expression))
        elif span := next((part for part in parts if isinstance(part, KeyRange)), None):
            holding = self.holding(span)
            leading, number = [span], (holding if may_repeat else holding.distinct()).subquery().c.record
            found = select(number)
        else:
            return select(records.c.number).where(
                *(self._where(part, records.c.number) for part in parts),
                *(records.c.number.in_(each.correlate(None)) for each in self._record_sets),
            ), None
        # "+ 0" keeps SQLite from running the first query anew for each row of the other conditions.
        others = [self._where(part, number + 0) for part in parts if part not in leading]
        others += [(number + 0).in_(each.correlate(None)) for each in self._record_sets]
        return found.where(*others), self._rank(expression) if ranking else None

    def holding(self, span: KeyRange) -> Select[Any]:
        """The number of a record for each key in the range."""
        key = search_keys.c.key
        of_field = search_keys.c.field == self.field(span.field)
        return select(search_keys.c.record).where(of_field, key >= span.low, key < span.high)

    def _full_text(self, condition: Condition) -> str | None:
        """The condition in the database's full-text language, if all of it can be said there."""
        match condition:
            case Phrase(field, words, is_prefix):
                return self._phrase(None if field is None else self.field(field), words, is_prefix)
            case AllOf(parts) | AnyOf(parts) if parts:
                texts = [text for part in parts if (text := self._full_text(part))]
                if len(texts) == len(parts):
                    return f"({(self.AND if isinstance(condition, AllOf) else self.OR).join(texts)})"
        return None

    def _where(self, condition: Condition, number: ColumnElement[int]) -> ColumnElement[bool]:
        if expression := self._full_text(condition):
            return self.within(number, select(search_words.c.rowid).where(self._matches(expression)))
        match condition:
            case AllOf(parts):
                return and_(true(), *(self._where(part, number) for part in parts))
            case AnyOf(parts):
                return or_(false(), *(self._where(part, number) for part in parts))
            case NoneOf(part):
                return ~self._where(part, number)
            case KeyRange():
                return self.within(number, self.holding(condition))
        assert not isinstance(condition, Phrase)
        if number is records.c.number:
            return self._own(condition)
        return select(records.c.number).where(records.c.number == number, self._own(condition)).exists()

    def _own(self, condition: OwnRange | OwnPrefix) -> ColumnElement[bool]:
        plain, column = OWN_COLUMNS[condition.field], self.own_column(condition.field)
        if isinstance(condition, OwnPrefix):
            return plain.is_not(None) & (func.substr(plain, 1, len(condition.start)) == condition.start)
        low, high = condition.low, condition.high
        tests: list[ColumnElement[bool]] = [plain.is_not(None)]
        if low is not None and low == high and condition.includes_low and condition.includes_high:
            return and_(*tests, plain == low)  # an index on the column can answer this
        if low is not None:
            tests.append(column >= low if condition.includes_low else column > low)
        if high is not None:
            tests.append(column <= high if condition.includes_high else column < high)
        return and_(*tests)


class _TsQuery(UserDefinedType[str]):
    """PostgreSQL's type, without the import of its whole dialect."""

    cache_ok = True

    def get_col_spec(self, **_: Any) -> str:
        return "tsquery"


class PostgresSqlWriter(SqlWriter):
    AND, OR = " & ", " | "

    def own_column(self, name: str) -> ColumnElement[Any]:
        column = OWN_COLUMNS[name]
        return column.collate("C") if isinstance(column.type, Text) else column

    def within(self, number: ColumnElement[int], found: Select[Any]) -> ColumnElement[bool]:
        # NOT IN would compare every pair, once the list outgrows work_mem.
        listed = found.correlate(None).subquery()
        return select(listed.c[0]).where(listed.c[0] == number).correlate_except(listed).exists()

    def _phrase(self, field: int | None, words: Sequence[str], is_prefix: bool) -> str:
        return (
            "(" + " <-> ".join(f"'{term}'" for term in _terms(field, words)) + (":*)" if is_prefix else ")")
        )

    def _matches(self, expression: str) -> ColumnElement[bool]:
        return search_words.c.words.bool_op("@@")(cast(literal(expression), _TsQuery()))

    def _rank(self, expression: str) -> ColumnElement[Any]:
        return func.ts_rank(search_words.c.words, cast(literal(expression), _TsQuery()), 1).desc()


def _terms(field: int | None, words: Sequence[str]) -> list[str]:
    """The words behind the field's prefix. With no words, the prefix alone."""
    prefix = "" if field is None else field_prefix(field)
    return [prefix + word for word in words or [""]]


def _conjuncts(condition: Condition) -> list[Condition]:
    if isinstance(condition, AllOf):
        return [inner for part in condition.parts for inner in _conjuncts(part)]
    return [condition]
