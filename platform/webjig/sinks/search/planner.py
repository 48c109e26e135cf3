"""What a query means. It is decided here once, for every kind of index."""

import re
from collections.abc import Callable
from functools import cache
from typing import Any

from webjig.errors import UsageError, suggestion
from webjig.sinks.columns import SEARCHED_OWN_KINDS
from webjig.sinks.search import keys
from webjig.sinks.search.plan import (
    NEVER,
    AllOf,
    AnyOf,
    Condition,
    KeyRange,
    NoneOf,
    OwnPrefix,
    OwnRange,
    Phrase,
    SearchIndex,
    SearchPlan,
)
from webjig.sinks.search.query import And, Exact, Not, Or, Query, Range, Search, Term, as_number
from webjig.sinks.words import as_time, folded, index_words, leaves, time_text

# Such as "$1,299.00", "12,50 €", "3.5 kg" and "-4".
_AMOUNT = re.compile(r"\W*(?:[^\W\d]{1,4}[.$]? ?)?-?\d[\d.,' \xa0\u202f]*(?:[^\W\d]{1,4})?\W*")
_NOT_A_PLAIN_COUNT = re.compile(r"\d[.,' \xa0\u202f]\d|^-\d|[$¢-¥\u20a0-\u20c0]")
_SAMPLE = 10
_KIND_NAMES = {keys.NUMBER: "numbers", keys.TIME: "dates", keys.BOOLEAN: "true or false", keys.TEXT: "text"}
_ADVICE = {
    keys.NUMBER: 'store it as a number, with "then": "number(value)" or a model',
    keys.TIME: 'store it as a date, with "then": "date(value)" or a model',
}


class Planner:
    def __init__(self, index: SearchIndex) -> None:
        self._index = index
        self._examples = cache(self._read_examples)
        self.warnings: list[str] = []

    def plan(self, search: Search) -> SearchPlan:
        for name in (*search.facets, *(name for name, _ in search.sort)):
            self._check_known(name)
        for name, _ in search.sort:
            self._check_sortable(name)
        query, narrowing = self._condition(search.query), self._condition(search.filter)
        return SearchPlan(query, narrowing, search.sort, search.facets, search.limit, search.offset)

    def _condition(self, query: Query) -> Condition:
        match query:
            case And(parts):
                return AllOf(tuple(map(self._condition, parts)))
            case Or(parts):
                return AnyOf(tuple(map(self._condition, parts)))
            case Not(part):
                return NoneOf(self._condition(part))
        if query.field in SEARCHED_OWN_KINDS:
            return _own_condition(query)
        if query.field is not None and not self._examples(query.field):
            return self._without_field(query)
        if isinstance(query, Term):
            return _term(query)
        return self._exact(query) if isinstance(query, Exact) else self._range(query)

    def _without_field(self, query: Term | Exact | Range) -> Condition:
        if isinstance(query, Term):
            return self._condition(query.without_unknown_field())
        if query.field == "id" and isinstance(query, Exact):
            return OwnRange("_id", query.text, query.text)
        if query.field not in (names := self._index.field_names()) and names:
            self._warn(f"no record has a field {query.field!r}{suggestion(query.field, names)}")
        return NEVER

    def _exact(self, query: Exact) -> Condition:
        """Quotes mean text, and their absence a number or a boolean, if the field has both."""
        number = as_number(query.text)
        typed: Any = int(query.text) if re.fullmatch("-?[0-9]+", query.text) else number
        typed = {"true": True, "false": False}.get(query.text, typed)
        values = (
            [query.text] if typed is None else [query.text, typed] if query.is_quoted else [typed, query.text]
        )
        spans = [KeyRange.of_key(query.field, keys.key_of(value)) for value in values]
        return next((span for span in spans if span.low[0] in self._examples(query.field)), NEVER)

    def _range(self, span: Range) -> Condition:
        bounds = [bound for bound in (span.low, span.high) if bound is not None]
        if not bounds:
            return Phrase(span.field, ())
        kind, position = next(
            (kind, position) for kind, position in _POSITIONS.items() if all(map(position, bounds))
        )
        others = {other: values for other, values in self._examples(span.field).items() if other != kind}
        if others:
            other, values = others.popitem()
            advice = f"; {_ADVICE[kind]}" if kind in _ADVICE and other == keys.TEXT else ""
            self._warn(
                f"the range on {span.field!r} compares {_KIND_NAMES[kind]}, so it leaves out the field's "
                f"{_KIND_NAMES[other]}, such as {values[0]!r:.60}{advice}"
            )
        whole = KeyRange.of_kind(span.field, kind)
        low = (
            whole.low
            if span.low is None
            else f"{position(span.low)}{keys.AFTER_VALUE * (not span.includes_low)}"
        )
        high = (
            whole.high
            if span.high is None
            else f"{position(span.high)}{keys.AFTER_VALUE * span.includes_high}"
        )
        return KeyRange(span.field, low, high) if low < high else NEVER

    def _read_examples(self, name: str) -> dict[str, list[Any]]:
        """Some values of each kind that the field has."""
        samples = self._index.samples([KeyRange.of_kind(name, kind) for kind in keys.KINDS], _SAMPLE)
        examples: dict[str, list[Any]] = {}
        for kind, records in zip(keys.KINDS, samples, strict=True):
            values = (value for record in records for value in leaves(record.get(name)))
            if own := [value for value in values if value != "" and keys.key_of(value)[0] == kind]:
                examples[kind] = own
        return examples

    def _check_known(self, name: str) -> None:
        if name not in SEARCHED_OWN_KINDS and (names := self._index.field_names()) and name not in names:
            raise UsageError(
                f"no record has a field {name!r}{suggestion(name, [*names, *SEARCHED_OWN_KINDS])}"
            )

    def _check_sortable(self, name: str) -> None:
        examples = {} if name in SEARCHED_OWN_KINDS else self._examples(name)
        texts = examples.get(keys.TEXT, [])
        amounts = [text for text in texts if _AMOUNT.fullmatch(text) and _NOT_A_PLAIN_COUNT.search(text)]
        dates = [text for text in texts if _DATE_AS_TEXT.fullmatch(text)]
        for kind, found in ((keys.TIME, dates), (keys.NUMBER, amounts)):
            if len(found) * 2 > len(texts):
                self._warn(
                    f"{name!r} holds text, such as {found[0]!r:.60}, and is sorted as text; {_ADVICE[kind]}"
                )
                return
        if texts and (keys.NUMBER in examples or keys.TIME in examples):
            self._warn(
                f"some values of {name!r} are text, such as {texts[0]!r:.60}; they are sorted after the others"
            )

    def _warn(self, text: str) -> None:
        if text not in self.warnings:
            self.warnings.append(text)


_DATE_AS_TEXT = re.compile(
    r"(?:\d\d?[./-]\d\d?[./-]|\d\d?\.? \w{3,10}\.?,? |\w{3,10}\.? \d\d?,? )(?:19|20)\d\d\b.{0,15}"
)


def _number_position(text: str) -> str | None:
    return None if (number := as_number(text)) is None else keys.number_position(number)


def _time_position(text: str) -> str | None:
    moment = as_time(f"{text}-01" if re.fullmatch("[0-9]{4}-[0-9]{2}", text) else text)
    return keys.time_position(moment) if moment else None


_POSITIONS: dict[str, Callable[[str], str | None]] = {
    keys.NUMBER: _number_position,
    keys.TIME: _time_position,
    keys.TEXT: lambda text: keys.text_position(folded(text)),
}


def _term(term: Term) -> Condition:
    found = tuple(index_words(term.text))
    if not found:
        return NEVER
    phrase = Phrase(term.field, found, term.is_prefix)
    moment = as_time(term.text)
    position = keys.time_position(moment) if moment else _number_position(term.text)
    if term.field is None or position is None:
        return phrase
    equal = KeyRange.at(term.field, position)
    return equal if term.text.startswith("-") else AnyOf((equal, phrase))  # as words, -5 is 5


def _own_condition(query: Term | Exact | Range) -> Condition:
    name = str(query.field)
    kind = SEARCHED_OWN_KINDS[name]
    if isinstance(query, Term) and query.is_prefix and kind == "text":
        return OwnPrefix(name, query.text)
    span = query if isinstance(query, Range) else Range(name, query.text, query.text)
    bounds: list[str | float | None] = []
    for bound in (span.low, span.high):
        if bound is None or kind == "text":
            bounds.append(bound)
        elif kind == "datetime" and (moment := as_time(bound + "-01" * (len(bound) == 7))):
            bounds.append(time_text(moment))
        elif kind == "integer" and (number := as_number(bound)) is not None:
            bounds.append(number)
        else:
            return NEVER
    return OwnRange(name, bounds[0], bounds[1], span.includes_low, span.includes_high)
