"""Answering a search from Solr."""

from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from functools import cached_property
from itertools import islice
from typing import Any

import msgspec

from webjig.sinks.contract import OWN_FIELDS
from webjig.sinks.search.entries import entries_of
from webjig.sinks.search.keys import sort_keys
from webjig.sinks.search.plan import FACET_VALUES, Found, KeyRange, SearchPlan
from webjig.sinks.search.query import Search
from webjig.sinks.search.run import SearchResult, run_search
from webjig.sinks.solr.client import SolrClient
from webjig.sinks.solr.legacy_query import LegacyQueryWriter
from webjig.sinks.solr.query import ALL, SolrQueryWriter, any_of, key_range, none_of, quoted
from webjig.sinks.solr.schema import WHOLE_RECORD, SolrSchema
from webjig.sinks.solr.search_fields import FORMAT, KEYS, NAME_PREFIX, WORDS, prefix_of, sort_field

PAGE = 1000
_LITERAL = {"defType": "lucene", "expandMacros": "false"}


def search_solr(url: str, search: Search) -> SearchResult:
    with closing(SolrClient(url)) as client:
        index = SolrIndex(url, client)
        if index.outdated_count():
            return index.search_own_fields(search)
        result = run_search(index, search)
        return replace(result, warnings=result.warnings + index.warnings)


class SolrIndex:
    def __init__(self, url: str, client: SolrClient) -> None:
        self._url, self._client = url, client
        self._fields = SolrSchema(client).fields
        self._stored = f"id,{WHOLE_RECORD}" if WHOLE_RECORD in self._fields else "*"
        self.warnings: list[str] = []

    def _count(self, query: str) -> int:
        return int(self._client.pysolr.search(query, rows=0, **_LITERAL).hits)

    def outdated_count(self) -> int:
        """How many documents lack the search fields."""
        return self._count(none_of(f"{KEYS}:{quoted(FORMAT)}") if KEYS in self._fields else ALL)

    def _terms(self, field: str, start: str, most: int = -1) -> list[str]:
        if field not in self._fields:
            return []
        options = {"terms.fl": field, "terms.prefix": start, "terms.limit": most, "terms.sort": "index"}
        reply = self._client.call(f"{self._client.url}/terms", **options, **{"json.nl": "map"}, **_LITERAL)  # type: ignore[arg-type]
        return list(reply["terms"].get(field, ()))

    @cached_property
    def _names(self) -> list[str]:
        return [term.removeprefix(NAME_PREFIX) for term in self._terms(KEYS, NAME_PREFIX)]

    def field_names(self) -> list[str]:
        return self._names

    def samples(self, spans: Sequence[KeyRange], count: int) -> list[list[dict[str, Any]]]:
        if KEYS not in self._fields or not spans:
            return [[] for _ in spans]
        queries = [key_range(span) for span in spans]
        grouping = {"group": "true", "group.query": queries, "group.limit": count}
        found = self._client.pysolr.search(ALL, fq=any_of(queries), fl=self._stored, **grouping, **_LITERAL)
        return [[*map(_record, found.grouped[query]["doclist"]["docs"])] for query in queries]

    def words_starting(self, start: str, most: int = -1) -> list[str]:
        return self._terms(WORDS, start, most)

    def find(self, plan: SearchPlan) -> Found:
        if KEYS not in self._fields:  # an empty core
            return Found(0, {name: {} for name in plan.facets}, iter(()))
        writer = SolrQueryWriter(self.words_starting, self.warnings)
        query, narrowing = writer.write(plan.query), writer.write(plan.filter)
        facets = {
            name: {"field": name} if name in OWN_FIELDS else {"field": KEYS, "prefix": prefix_of(name)}
            for name in plan.facets
        }
        order = [(name if name in OWN_FIELDS else sort_field(name), descends) for name, descends in plan.sort]
        if all(field in self._fields for field, _ in order):
            return self._select(query, narrowing, order, facets, plan.limit, plan.offset)
        # The core had no room for another sort field.
        found = self._select(query, narrowing, [], facets, None, 0)
        end = plan.limit and min(plan.offset + plan.limit, found.total)
        return replace(
            found, records=islice(_sorted(found.records, plan.sort), min(plan.offset, found.total), end)
        )

    def search_own_fields(self, search: Search) -> SearchResult:
        """As webjig 0.1.0 did, with Solr's analysis of each field."""
        writer = LegacyQueryWriter(self._fields)
        order = [(writer.known(name), descends) for name, descends in search.sort]
        facets = {name: {"field": writer.known(name)} for name in search.facets}
        query, narrowing = writer.write(search.query), writer.write(search.filter)
        warning = (
            f"{self.outdated_count():,} documents in this core were not written by this version of webjig, so hits "
            f"may differ from the embedded index's{', and words are not stemmed' if search.stem else ''}; "
            "to upgrade the core, run: webjig deliver URL --all"
        )
        found = self._select(query, narrowing, order, facets, search.limit, search.offset)
        return SearchResult(found, search.query, [warning])

    def _select(
        self,
        query: str,
        narrowing: str,
        order: Sequence[tuple[str, bool]],
        facets: dict[str, dict[str, str]],
        limit: int | None,
        offset: int,
    ) -> Found:
        keys = [f"{field} {'desc' if descends else 'asc'}" for field, descends in order] or ["score desc"]
        # A cursor needs the id.
        parameters = {"q": query, "fq": narrowing, "sort": ",".join([*keys, "id asc"]), "fl": self._stored}
        requests = {
            f"f{position}": {"type": "terms", "limit": FACET_VALUES, "refine": True, **facet}
            for position, facet in enumerate(facets.values())
        }
        extras = {"json.facet": msgspec.json.encode(requests).decode()} if facets else {}
        is_one_page = limit is not None and offset + limit <= PAGE
        page = {"start": offset, "rows": limit} if is_one_page else {"rows": 0}
        results = self._client.pysolr.search(**parameters, **_LITERAL, **extras, **page)
        counted = results.raw_response.get("facets", {})
        counts = {
            name: {
                bucket["val"].removeprefix(facet["prefix"]) if "prefix" in facet else bucket["val"]: bucket[
                    "count"
                ]
                for bucket in counted.get(request, {}).get("buckets", ())
            }
            for request, (name, facet) in zip(requests, facets.items(), strict=True)
        }
        documents = iter(results.docs)
        if not is_one_page:
            end = None if limit is None else min(offset + limit, results.hits)
            documents = islice(_walk(self._url, parameters), min(offset, results.hits), end)
        return Found(results.hits, counts, map(_record, documents))


def _walk(url: str, parameters: dict[str, str]) -> Iterator[dict[str, Any]]:
    with closing(SolrClient(url)) as client:
        cursor = "*"
        while (results := client.pysolr.search(**parameters, **_LITERAL, rows=PAGE, cursorMark=cursor)).docs:
            yield from results.docs
            cursor = results.nextCursorMark


def _record(document: dict[str, Any]) -> dict[str, Any]:
    if WHOLE_RECORD in document:
        return msgspec.json.decode(document[WHOLE_RECORD], type=dict[str, Any])
    return {**document, "_id": document["id"]}  # another program's document


def _sorted(records: Iterator[dict[str, Any]], sort: Sequence[tuple[str, bool]]) -> list[dict[str, Any]]:
    ordered = list(records)
    for name, descends in reversed(sort):
        keyed = [(_sort_key(record, name, descends), record) for record in ordered]
        having = sorted(
            (pair for pair in keyed if pair[0] is not None), key=lambda pair: pair[0], reverse=descends
        )
        ordered = [record for _, record in having] + [record for key, record in keyed if key is None]
    return ordered


def _sort_key(record: dict[str, Any], name: str, descends: bool) -> Any:
    if name in OWN_FIELDS:
        return record.get(name)
    keys = [entry.key for entry in entries_of([(name, record.get(name))])]
    return sort_keys(keys)[descends] if keys else None
