"""Answering a search from Solr. The query is written anew from its parts, so none of it is Solr syntax."""

import math
import re
from collections.abc import Iterator
from contextlib import closing
from itertools import islice
from typing import Any

import msgspec

from webjig.errors import UsageError, suggestion
from webjig.sinks.query import FACET_VALUES, And, Found, Not, Or, Query, Range, Search, Term, as_number
from webjig.sinks.solr.client import SolrClient
from webjig.sinks.solr.schema import ALL_TEXT, KINDS, WHOLE_RECORD, Field, SolrSchema, solr_name, spare_name
from webjig.sinks.words import CJK, WORD, as_time, time_text

PAGE = 1000
_ALL, _NONE = "*:*", "(*:* -*:*)"
_ONE_CJK = re.compile(f"[{CJK}]")


def search_solr(url: str, search: Search) -> Found:
    with closing(SolrClient(url)) as client:
        writer = _QueryWriter(SolrSchema(client).fields)
        order = [f"{writer.known(name)} {'desc' if descends else 'asc'}" for name, descends in search.sort]
        parameters = {
            "q": writer.write(search.query),
            "fq": writer.write(search.filter),
            "sort": ",".join([*(order or ["score desc"]), "id asc"]),  # a cursor needs the id
            "fl": f"id,{WHOLE_RECORD}" if WHOLE_RECORD in writer.fields else "*",
            "defType": "lucene",
            "expandMacros": "false",
        }
        facets = {
            f"f{position}": {"type": "terms", "field": writer.known(name), "limit": FACET_VALUES}
            for position, name in enumerate(search.facets)
        }
        extras = {"json.facet": msgspec.json.encode(facets).decode()} if facets else {}
        is_one_page = search.limit is not None and search.offset + search.limit <= PAGE
        page = {"start": search.offset, "rows": search.limit} if is_one_page else {"rows": 0}
        results = client.pysolr.search(**parameters, **extras, **page)
    counted = results.raw_response.get("facets", {})
    buckets = {
        name: {bucket["val"]: bucket["count"] for bucket in counted.get(key, {}).get("buckets", ())}
        for key, name in zip(facets, search.facets, strict=True)
    }
    documents = iter(results.docs)
    if not is_one_page:
        end = None if search.limit is None else min(search.offset + search.limit, results.hits)
        documents = islice(_walk(url, parameters), min(search.offset, results.hits), end)
    return Found(results.hits, buckets, map(_record, documents))


def _walk(url: str, parameters: dict[str, str]) -> Iterator[dict[str, Any]]:
    with closing(SolrClient(url)) as client:
        cursor = "*"
        while (results := client.pysolr.search(**parameters, rows=PAGE, cursorMark=cursor)).docs:
            yield from results.docs
            cursor = results.nextCursorMark


def _record(document: dict[str, Any]) -> dict[str, Any]:
    if WHOLE_RECORD in document:
        return msgspec.json.decode(document[WHOLE_RECORD], type=dict[str, Any])
    return {**document, "_id": document["id"]}  # another program's document


class _QueryWriter:
    def __init__(self, fields: dict[str, Field]) -> None:
        self.fields = fields

    def known(self, name: str) -> str:
        if solr_name(name) not in self.fields:
            raise UsageError(f"Solr has no field {name!r}{suggestion(name, self.fields)}")
        return solr_name(name)

    def write(self, query: Query) -> str:
        match query:
            case And(parts):
                return f"({' '.join('+' + self.write(part) for part in parts)})" if parts else _ALL
            case Or(parts):
                return _any([self.write(part) for part in parts])
            case Not(part):
                return f"(+{_ALL} -{self.write(part)})"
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
            if value := _term(query, field) if isinstance(query, Term) else _range(query, field):
                clauses.append(f"{_escaped(name)}:{value}")
        return _any(clauses)


def _any(clauses: list[str]) -> str:
    return f"({' OR '.join(clauses)})" if clauses else _NONE


def _escaped(text: str) -> str:
    return re.sub(r"(\W)", r"\\\1", text)


def _term(term: Term, field: Field) -> str | None:
    if field.kind == "text":
        if not (places := list(WORD.finditer(term.text))):
            return None
        last = places[-1]
        if not term.is_prefix or _ONE_CJK.match(last[0]):
            return _phrase(term.text)
        head = f"+{_phrase(term.text[: last.start()])} " if len(places) > 1 else ""
        return f"({head}+{_escaped(last[0].lower())}*)"
    if field.kind == "string" and term.is_prefix:
        return f"{_escaped(term.text)}*"
    if field.kind == "integer" and (as_number(term.text) or 0) % 1:
        return None
    value = _value(term.text, field)
    return value and f'"{_escaped(value)}"'


def _phrase(text: str) -> str:
    # As single characters, CJK keeps its positions beside other words.
    return '"' + _escaped(_ONE_CJK.sub(r" \g<0> ", text)) + '"'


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
            bounds.append((f'"{_escaped(value)}"', included))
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
