"""Running a search in the embedded index or in Solr."""

import logging
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

from webjig.errors import UsageError, without_passwords
from webjig.sinks.address import normalized
from webjig.sinks.contract import SinkError
from webjig.sinks.index.search import EmbeddedIndex
from webjig.sinks.search.query import And, Exact, Not, Or, Query, Range, Search, parse_query, parse_sort
from webjig.sinks.search.run import SearchResult, run_search
from webjig.store.crawls.runs import run_of
from webjig.store.database import Database
from webjig.store.results import record_sets
from webjig.store.results.outbox import registered
from webjig.store.results.reading import Selection, versions_of


class Searcher:
    def __init__(self, database: Database, default_stem: str | None) -> None:
        self._database, self._default_stem = database, default_stem

    def parse(self, query: str, filters: Sequence[str], sort: Sequence[str], stem: str | None) -> Search:
        narrowing = And(tuple(map(parse_query, as_list(filters))))
        language = self._default_stem if stem is None else stem
        language = None if language in ("", "none") else language
        return Search(parse_query(query), narrowing, parse_sort(as_list(sort)), stem=language)

    def find(
        self, search: Search, current: bool, solr: str | None, run: int | None = None, site: str | None = None
    ) -> SearchResult:
        if current:
            if solr:
                self._check_knows_gone(solr)
            search = _narrowed(search, Not(Range("_gone_at")))
        within = [record_sets.of_site(site)] if site else []
        if run is not None:
            with self._database.read() as connection:
                within.append(record_sets.of_run(run_of(connection, run)))
        if solr is None:
            result = run_search(EmbeddedIndex(self._database, within), search)
        elif within:
            raise UsageError("only the embedded index can keep to the records of a run or a site")
        else:
            from webjig.sinks.solr.search import search_solr

            try:
                result = search_solr(solr, search)
            except SinkError as error:
                raise SinkError(f"{without_passwords(solr)}: {error}") from None
        for warning in result.warnings:
            logging.getLogger("webjig").warning("warning: %s", warning)
        return result

    def selected(
        self,
        search: Search,
        selection: Selection,
        solr: str | None = None,
        run: int | None = None,
        site: str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """A search matches a record's present version; with `history`, its earlier ones come along."""
        named, since = {"_model": selection.model, "_template": selection.template}, selection.since
        parts: list[Query] = [Exact(field, name) for field, name in named.items() if name is not None]
        if since is not None:
            parts.append(Or((Range("_fetched_at", since), Range("_gone_at", since))))
        hits = self.find(_narrowed(search, *parts), selection.current, solr, run, site).found.records
        if not selection.history:
            return hits
        versions = (version for hit in hits for version in history_of(self._database, hit["_id"]))
        return (own for own in versions if max(own["_fetched_at"], own.get("_gone_at", "")) >= (since or ""))

    def _check_knows_gone(self, solr: str) -> None:
        name = without_passwords(normalized(solr))
        with self._database.read() as connection:
            if any(sink.name == name and not sink.gone for sink in registered(connection)):
                raise UsageError(
                    f"{name} is not told which records are gone: run `webjig sink add URL --gone mark` first"
                )


def history_of(database: Database, record_id: str) -> list[dict[str, Any]]:
    with database.read() as connection:
        if versions := versions_of(connection, record_id):
            return versions
    raise UsageError(f"there is no record {record_id!r}")


def _narrowed(search: Search, *conditions: Query) -> Search:
    return replace(search, filter=And((search.filter, *conditions)))


def as_list(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
