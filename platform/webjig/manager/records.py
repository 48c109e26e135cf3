"""Searching, reading, comparing and exporting records."""

import logging
import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from webjig.errors import UsageError, suggestion, without_passwords
from webjig.manager.export_targets import export_format, save_in_tables
from webjig.manager.moments import read_moment
from webjig.manager.purge import Purged, purge
from webjig.monitor.changes import changes_of_last_passes, read_change_log
from webjig.sinks.address import normalized
from webjig.sinks.contract import SinkError
from webjig.sinks.files.formats import write_records
from webjig.sinks.files.replacing import replacing
from webjig.sinks.index.search import EmbeddedIndex
from webjig.sinks.search.highlights import highlights
from webjig.sinks.search.query import (
    And,
    Exact,
    Not,
    Query,
    Range,
    Search,
    exact_filter,
    parse_query,
    parse_sort,
)
from webjig.sinks.search.run import SearchResult, run_search
from webjig.sinks.sql.target import SqlTarget
from webjig.store.crawls.runs import run_of
from webjig.store.database import Database, database_url
from webjig.store.results import record_sets
from webjig.store.results.changes import Change
from webjig.store.results.outbox import registered
from webjig.store.results.reading import Selection, field_types, names_in_use, stream_records, versions_of


class Hits(list[dict[str, Any]]):
    """One page of the records that a search found."""

    total: int  # on all pages
    facets: dict[str, dict[Any, int]]  # by field: its commonest values, and how many hits have each
    highlights: dict[str, dict[str, str]]  # by `_id`, then by field: HTML with the matches in <em>
    warnings: list[str]  # about a sort or a range that does not fit the field's values; they are logged too

    @staticmethod
    def filter_for(field: str, value: str | float | bool) -> str:
        """The filter that chooses one of a facet's values."""
        return exact_filter(field, value)


class Records:
    """The records of a database, each a dict of its fields and `_id`, `_version`, `_url` and so on."""

    def __init__(self, database: Database, stem: str | None = None) -> None:
        self._database, self._stem = database, stem

    def search(
        self,
        query: str = "*:*",
        *,
        solr: str | None = None,
        filters: Sequence[str] = (),
        sort: Sequence[str] = (),
        facets: Sequence[str] = (),
        highlight: bool = False,
        limit: int = 10,
        offset: int = 0,
        stem: str | None = None,
        current: bool = False,
        run: int | None = None,
        site: str | None = None,
    ) -> Hits:
        """Searches the embedded index, or the Solr core at that URL. The best come first, unless sorted.

        `stem` is a language in which other forms of the words match too, or "none" to overrule the setting.
        `current` leaves out gone records. `run` keeps to the records that a run found, and `site` to a site's.
        """
        if limit < 0 or offset < 0:
            raise UsageError("the limit and the offset can't be negative")
        search = replace(
            self._narrowed(self._search(query, filters, sort, stem), current, solr),
            facets=_listed(facets),
            limit=limit,
            offset=offset,
        )
        result = self._find(search, solr, run, site)
        hits = Hits(result.found.records)
        hits.total, hits.facets, hits.warnings = result.found.total, result.found.facets, result.warnings
        hits.highlights = {hit["_id"]: highlights(hit, result.query) for hit in hits if highlight}
        return hits

    def search_all(
        self,
        query: str = "*:*",
        *,
        solr: str | None = None,
        filters: Sequence[str] = (),
        sort: Sequence[str] = (),
        stem: str | None = None,
        current: bool = False,
    ) -> Iterator[dict[str, Any]]:
        """Every hit of a search, fetched a page at a time."""
        return self._find(
            self._narrowed(self._search(query, filters, sort, stem), current, solr), solr
        ).found.records

    def iterate(
        self,
        *,
        model: str | None = None,
        template: str | None = None,
        history: bool = False,
        current: bool = False,
        since: datetime | str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """The records, in the order in which they were first found.

        `history` gives every version; `current`, only records that are not gone; `since`, the
        versions fetched or gone since a time (UTC unless it says otherwise) or in the last "6h" or "2d".
        """
        self._check_name("model", model)
        self._check_name("template", template)
        selection = Selection(
            model, template, history, current, None if since is None else read_moment(since)
        )
        return stream_records(self._database, selection)

    def history(self, record_id: str) -> list[dict[str, Any]]:
        """Every version of the record with that `_id`, oldest first."""
        with self._database.read() as connection:
            versions = versions_of(connection, record_id)
        if not versions:
            raise UsageError(f"there is no record {record_id!r}")
        return versions

    def export(
        self,
        to: str | os.PathLike[str] | IO[bytes] | IO[str],
        format: str | None = None,
        *,
        model: str | None = None,
        template: str | None = None,
        history: bool = False,
        current: bool = False,
        since: datetime | str | None = None,
        query: str | None = None,
        filters: Sequence[str] = (),
        sort: Sequence[str] = (),
        stem: str | None = None,
        solr: str | None = None,
        run: int | None = None,
        site: str | None = None,
    ) -> int:
        """Writes what `iterate` gives to a file, a stream or a database, and says how many records that was.

        The format is "jsonl", "json", "csv", "xlsx", "parquet" or "sql": by default "sql" for a URL
        or a .db file, else the file's suffix, else "jsonl". With any argument of `search`, it writes only
        the hits of that search, in their order.
        """
        format = export_format(os.fspath(to) if isinstance(to, str | os.PathLike) else None, format)
        chosen = self.iterate(model=model, template=template, history=history, current=current, since=since)
        if query or filters or sort or solr or site or run is not None:
            selection = Selection(
                model, template, history, current, None if since is None else read_moment(since)
            )
            chosen = self._selected_hits(
                self._search(query or "", filters, sort, stem), selection, solr, run, site
            )
        count = 0

        def counted() -> Iterator[dict[str, Any]]:
            nonlocal count
            for record in chosen:
                count += 1
                yield record

        with self._database.read() as connection:
            types = field_types(connection)
        if not isinstance(to, str | os.PathLike):
            write_records(counted(), types, format, to)
        elif self._is_own_file(to, format):
            raise UsageError(f"{to} is the database itself")
        elif format == "sql":
            save_in_tables(counted(), types, SqlTarget(to, history))
        else:
            with replacing(Path(to)) as file:
                write_records(counted(), types, format, file)
        return count

    def changes(
        self,
        *,
        model: str | None = None,
        template: str | None = None,
        since: datetime | str | None = None,
        after: int | str | None = None,
        field: str | None = None,
    ) -> Iterator[Change]:
        """What the latest pass over each site has found: one change for each record that is new, changed or gone.

        With `since` (a time), `after` (a change's cursor, or 0) or `field`, it reads the change log instead:
        every change, oldest first.
        """
        self._check_name("model", model)
        self._check_name("template", template)
        if since is None and after is None and field is None:
            found = changes_of_last_passes(self._database, template)
        else:
            start = 0.0 if since is None else datetime.fromisoformat(read_moment(since)).timestamp()
            found = read_change_log(self._database, template, start, after)
        return (
            change
            for change in found
            if model in (None, change.record["_model"]) and (field is None or field in change.fields)
        )

    def purge(
        self,
        *,
        template: str | None = None,
        gone: bool = False,
        query: str | None = None,
        dry_run: bool = False,
    ) -> Purged:
        """Deletes the records that meet all the conditions, with their history, here and in the sinks."""
        if template is None and not gone and not (query and query.strip()):
            raise UsageError("say which records to purge: give --template, --gone or --query")
        self._check_name("template", template)
        chosen = (
            self._selected_hits(self._search(query, (), (), "none"), Selection(template=template))
            if query
            else self.iterate(template=template)
        )
        return purge(self._database, (each for each in chosen if not gone or "_gone_at" in each), dry_run)

    def _narrowed(self, search: Search, current: bool, solr: str | None) -> Search:
        if current and solr:
            with self._database.read() as connection:
                name = without_passwords(normalized(solr))
                if any(sink.name == name and not sink.gone for sink in registered(connection)):
                    raise UsageError(
                        f"{name} is not told which records are gone: run `webjig sink add URL --gone mark` first"
                    )
        return replace(search, filter=And((search.filter, Not(Range("_gone_at"))))) if current else search

    def _is_own_file(self, to: str | os.PathLike[str], format: str) -> bool:
        file = Path(database_url(to).database or "" if format == "sql" else to)
        return self._database.is_sqlite and file.resolve() == Path(self._database.name).resolve()

    def _search(self, query: str, filters: Sequence[str], sort: Sequence[str], stem: str | None) -> Search:
        narrowing = And(tuple(map(parse_query, _listed(filters))))
        language = self._stem if stem is None else stem
        language = None if language in ("", "none") else language
        return Search(parse_query(query), narrowing, parse_sort(_listed(sort)), stem=language)

    def _find(
        self, search: Search, solr: str | None, run: int | None = None, site: str | None = None
    ) -> SearchResult:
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

    def _selected_hits(
        self,
        search: Search,
        selection: Selection,
        solr: str | None = None,
        run: int | None = None,
        site: str | None = None,
    ) -> Iterator[dict[str, Any]]:
        """A search matches a record's present version; with `history`, its earlier ones come along."""
        named = {"_model": selection.model, "_template": selection.template}
        parts: list[Query] = [Exact(field, name) for field, name in named.items() if name is not None]
        if selection.since is not None:
            parts.append(Range("_fetched_at", selection.since))
        search = self._narrowed(replace(search, filter=And((search.filter, *parts))), selection.current, solr)
        hits = self._find(search, solr, run, site).found.records
        if not selection.history:
            return hits
        versions = (version for hit in hits for version in self.history(hit["_id"]))
        return (version for version in versions if version["_fetched_at"] >= (selection.since or ""))

    def _check_name(self, kind: str, name: str | None) -> None:
        """So that a typing error doesn't pass for an empty export."""
        if name is None:
            return
        known: set[str] = set()
        with self._database.read() as connection:
            for names in names_in_use(connection, kind):
                known |= names
                if name in known:
                    return
        raise UsageError(f"there is no {kind} {name!r}{suggestion(name, known)}")


def _listed(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given
