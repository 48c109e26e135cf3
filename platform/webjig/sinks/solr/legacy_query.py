"""A query over the fields that Solr itself analyses, for documents that lack webjig's search fields."""

import math
import re

from webjig.errors import UsageError, suggestion
from webjig.sinks.search.query import And, Exact, Not, Or, Query, Range, Term, as_number
from webjig.sinks.solr.query import all_of, any_of, escaped, none_of
from webjig.sinks.solr.schema import ALL_TEXT, KINDS, Field, solr_name, spare_name
from webjig.sinks.words import CJK, WORD, as_time, time_text

_ONE_CJK = re.compile(f"[{CJK}]")


class LegacyQueryWriter:
    def __init__(self, fields: dict[str, Field]) -> None:
        self.fields = fields

    def known(self, name: str) -> str:
        if solr_name(name) not in self.fields:
            raise UsageError(f"Solr has no field {name!r}{suggestion(name, self.fields)}")
        return solr_name(name)

    def write(self, query: Query) -> str:
        match query:
            case And(parts):
                return all_of([self.write(part) for part in parts])
            case Or(parts):
                return any_of([self.write(part) for part in parts])
            case Not(part):
                return none_of(self.write(part))
        if query.field is None:
            names = [ALL_TEXT]
        else:
            names = [solr_name(query.field), *(spare_name(query.field, kind) for kind in KINDS)]
        targets = [name for name in names if name in self.fields]
        if isinstance(query, Term) and query.field not in (None, "_id") and not targets:
            return self.write(query.without_unknown_field())
        clauses = []
        for name in targets:
            field = self.fields[name]
            if isinstance(query, Exact) and field.kind == "text" and field.is_ours:
                # The field's doc values are its whole texts.
                whole = query.text[:256].replace("\\", "\\\\").replace("'", "\\'")
                clauses.append(
                    f"({{!terms f={name} method=docValuesTermsFilter separator='\\u0000' v='{whole}'}})"
                )
            elif value := _range(query, field) if isinstance(query, Range) else _term(query, field):
                clauses.append(f"{escaped(name)}:{value}")
        return any_of(clauses)


def _term(query: Term | Exact, field: Field) -> str | None:
    term = Term(query.field, query.text) if isinstance(query, Exact) else query
    if field.kind == "text":
        if not (places := list(WORD.finditer(term.text))):
            return None
        last = places[-1]
        if not term.is_prefix or _ONE_CJK.match(last[0]):
            return _phrase(term.text)
        head = f"+{_phrase(term.text[: last.start()])} " if len(places) > 1 else ""
        return f"({head}+{escaped(last[0].lower())}*)"
    if field.kind == "string" and term.is_prefix:
        return f"{escaped(term.text)}*"
    if field.kind == "integer" and (as_number(term.text) or 0) % 1:
        return None
    value = _value(term.text, field)
    return value and f'"{escaped(value)}"'


def _phrase(text: str) -> str:
    # As single characters, CJK keeps its positions beside other words.
    return '"' + escaped(_ONE_CJK.sub(r" \g<0> ", text)) + '"'


def _range(span: Range, field: Field) -> str | None:
    bounds = []
    for bound, included, is_low in (
        (span.low, span.includes_low, True),
        (span.high, span.includes_high, False),
    ):
        if bound is not None and field.kind == "integer" and (number := as_number(bound)) and number % 1:
            bound, included = str(math.ceil(number) if is_low else math.floor(number)), True
        if bound is None:
            bounds.append(("*", True))
        elif value := _value(bound, field):
            bounds.append((f'"{escaped(value)}"', included))
        else:
            return None
    (low, includes_low), (high, includes_high) = bounds
    return f"{'[' if includes_low else '{'}{low} TO {high}{']' if includes_high else '}'}"


def _value(text: str, field: Field) -> str | None:
    """The text as the field wants it, or None if no value of the field could be that."""
    if field.kind == "datetime":
        return time_text(moment) if (moment := as_time(text)) else None
    if field.kind == "boolean":
        return text.lower() if text.lower() in ("true", "false") else None
    if field.kind not in ("number", "integer"):
        return text
    if (number := as_number(text)) is None:
        return None
    if field.kind == "number":
        return repr(number)
    whole = int(text) if re.fullmatch(r"-?[0-9]+", text) else int(number)
    return str(max(-(1 << field.bits - 1), min(whole, (1 << field.bits - 1) - 1)))
