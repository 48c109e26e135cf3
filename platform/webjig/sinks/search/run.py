"""Answering a search from an index of any kind."""

from dataclasses import dataclass, replace
from typing import Any

from webjig.sinks.contract import OWN_FIELDS
from webjig.sinks.search.keys import key_of
from webjig.sinks.search.plan import Found, KeyRange, SearchIndex
from webjig.sinks.search.planner import Planner
from webjig.sinks.search.query import Query, Search
from webjig.sinks.words import leaves


@dataclass(frozen=True)
class SearchResult:
    found: Found
    query: Query  # with the other forms of its words, if it was stemmed
    warnings: list[str]


def run_search(index: SearchIndex, search: Search) -> SearchResult:
    if search.stem:
        from webjig.sinks.search.stems import Stemmer

        search = replace(search, query=Stemmer(search.stem, index.words_starting).expanded(search.query))
    planner = Planner(index)
    found = index.find(planner.plan(search))
    facets = {
        name: counts if name in OWN_FIELDS else _by_value(index, name, counts)
        for name, counts in found.facets.items()
    }
    return SearchResult(replace(found, facets=facets), search.query, planner.warnings)


def _by_value(index: SearchIndex, name: str, by_key: dict[str, int]) -> dict[Any, int]:
    """A key can't be turned back into its value, so that is read from a record which has it."""
    counts: dict[Any, int] = {}
    samples = index.samples([KeyRange.of_key(name, key) for key in by_key], 1)
    for (key, count), records in zip(by_key.items(), samples, strict=True):
        values = [value for record in records for value in leaves(record.get(name)) if key_of(value) == key]
        if values:
            counts.setdefault(values[0], count)
    return counts
