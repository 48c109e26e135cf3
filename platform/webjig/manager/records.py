"""Searching, reading, comparing and exporting records."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import replace
from datetime import datetime
from pathlib import Path
from typing import IO, Any

from webjig.errors import UsageError, suggestion
from webjig.manager.results.export_targets import export_format, save_in_tables
from webjig.manager.results.purge import Purged, purge
from webjig.manager.results.search import Searcher, as_list, history_of
from webjig.manager.results.times import read_time
from webjig.monitor.changes import changes_of_last_passes, read_change_log
from webjig.sinks.files.formats import write_records
from webjig.sinks.files.replacing import replacing
from webjig.sinks.search.highlights import highlights
from webjig.sinks.search.query import (
    exact_filter,
)
from webjig.sinks.sql.target import SqlTarget
from webjig.sinks.words import time_text
from webjig.store.database import Database, database_url
from webjig.store.results.changes import Change
from webjig.store.results.reading import Selection, field_types, names_in_use, stream_records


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
        self._database, self._searcher = database, Searcher(database, stem)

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
            self._searcher.parse(query, filters, sort, stem),
            facets=as_list(facets),
            limit=limit,
            offset=offset,
        )
        result = self._searcher.find(search, current, solr, run, site)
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
        search = self._searcher.parse(query, filters, sort, stem)
        return self._searcher.find(search, current, solr).found.records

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
        return stream_records(self._database, self._selection(model, template, history, current, since))

    def history(self, record_id: str) -> list[dict[str, Any]]:
        """Every version of the record with that `_id`, oldest first."""
        return history_of(self._database, record_id)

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
        selection = self._selection(model, template, history, current, since)
        if query or filters or sort or solr or site or run is not None:
            search = self._searcher.parse(query or "", filters, sort, stem)
            chosen = self._searcher.selected(search, selection, solr, run, site)
        else:
            chosen = stream_records(self._database, selection)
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
            start = 0.0 if since is None else read_time(since).timestamp()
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
            self._searcher.selected(self._searcher.parse(query, (), (), "none"), Selection(template=template))
            if query
            else self.iterate(template=template)
        )
        return purge(self._database, (each for each in chosen if not gone or "_gone_at" in each), dry_run)

    def _selection(
        self,
        model: str | None,
        template: str | None,
        history: bool,
        current: bool,
        since: datetime | str | None,
    ) -> Selection:
        self._check_name("model", model)
        self._check_name("template", template)
        return Selection(
            model, template, history, current, None if since is None else time_text(read_time(since))
        )

    def _is_own_file(self, to: str | os.PathLike[str], format: str) -> bool:
        file = Path(database_url(to).database or "" if format == "sql" else to)
        return self._database.is_sqlite and file.resolve() == Path(self._database.name).resolve()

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
