"""Searching, reading and exporting records."""

import io
import os
import re
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import IO, Any

from sqlalchemy import select

from webjig.errors import UsageError, WebjigError, suggestion, without_passwords
from webjig.sinks.contract import SinkError
from webjig.sinks.files import FORMATS
from webjig.sinks.highlights import highlights
from webjig.sinks.index.search import search_index
from webjig.sinks.query import And, Found, Search, parse_query, parse_sort
from webjig.sinks.words import as_time, time_text
from webjig.store.database import Database
from webjig.store.reading import Selection, stream_records
from webjig.store.tables import model_types, models, records, revisions

_SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400, "w": 604800}


class Hits(list[dict[str, Any]]):
    """One page of the records that a search found."""

    total: int  # on all pages
    facets: dict[str, dict[Any, int]]  # by field: its commonest values, and how many hits have each
    highlights: dict[str, dict[str, str]]  # by `_id`, then by field: HTML with the matches in <em>


class Records:
    """The records of a database, each a dict of its fields and `_id`, `_version`, `_url` and so on."""

    def __init__(self, database: Database) -> None:
        self._database = database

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
    ) -> Hits:
        """Searches the embedded index, or the Solr core at that URL. The best come first, unless sorted."""
        if limit < 0 or offset < 0:
            raise UsageError("the limit and the offset can't be negative")
        search = _search(query, filters, sort, _listed(facets), limit, offset)
        found = self._find(search, solr)
        hits = Hits(found.records)
        hits.total, hits.facets = found.total, found.facets
        hits.highlights = {hit["_id"]: highlights(hit, search.query) for hit in hits if highlight}
        return hits

    def search_all(
        self,
        query: str = "*:*",
        *,
        solr: str | None = None,
        filters: Sequence[str] = (),
        sort: Sequence[str] = (),
    ) -> Iterator[dict[str, Any]]:
        """Every hit of a search, fetched a page at a time."""
        return self._find(_search(query, filters, sort, (), None, 0), solr).records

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

        `history` gives every version; `current`, what each crawl's last whole pass saw; `since`, the
        versions fetched since a time (UTC unless it says otherwise) or in the last "6h" or "2d".
        """
        self._check_name("model", model)
        self._check_name("template", template)
        selection = Selection(model, template, history, current, None if since is None else _moment(since))
        return stream_records(self._database, selection)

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
    ) -> int:
        """Writes what `iterate` gives to a file or a stream, and says how many records that was.

        The format is "jsonl", "json" or "csv": by default the file's suffix, else "jsonl".
        """
        path = Path(to) if isinstance(to, str | os.PathLike) else None
        suffix = path.suffix[1:].lower() if path else ""
        format = format or (suffix if suffix in FORMATS else "jsonl")
        if format not in FORMATS:
            hint = suggestion(format, FORMATS) or f"; there are {', '.join(FORMATS)}"
            raise UsageError(f"there is no format {format!r}{hint}")
        chosen = self.iterate(model=model, template=template, history=history, current=current, since=since)
        count = 0

        def counted() -> Iterator[dict[str, Any]]:
            nonlocal count
            for record in chosen:
                count += 1
                yield record

        if path:
            if self._database.is_sqlite and path.resolve() == Path(self._database.name).resolve():
                raise UsageError(f"{path} is the database itself")
            with _replacing(path) as file:
                _write(FORMATS[format](counted()), file)
        else:
            _write(FORMATS[format](counted()), to)
        return count

    def _find(self, search: Search, solr: str | None) -> Found:
        if solr is None:
            return search_index(self._database, search)
        from webjig.sinks.solr.search import search_solr

        try:
            return search_solr(solr, search)
        except SinkError as error:
            raise SinkError(f"{without_passwords(solr)}: {error}") from None

    def _check_name(self, kind: str, name: str | None) -> None:
        """So that a slip of the keyboard doesn't pass for an empty export."""
        if name is None:
            return
        lists = [models.c.name, model_types.c.model] if kind == "model" else [revisions.c.name]
        known: set[str] = set()
        with self._database.read() as connection:
            for column in (*lists, records.c[kind]):
                known.update(filter(None, connection.scalars(select(column).distinct())))
                if name in known:
                    return
        raise UsageError(f"there is no {kind} {name!r}{suggestion(name, known)}")


def _listed(given: Sequence[str]) -> Sequence[str]:
    return [given] if isinstance(given, str) else given


def _search(
    query: str,
    filters: Sequence[str],
    sort: Sequence[str],
    facets: Sequence[str],
    limit: int | None,
    offset: int,
) -> Search:
    narrowed = And(tuple(map(parse_query, _listed(filters))))
    return Search(parse_query(query), narrowed, parse_sort(_listed(sort)), facets, limit, offset)


def _moment(since: datetime | str) -> str:
    if isinstance(since, datetime):
        return time_text(since if since.tzinfo else since.replace(tzinfo=UTC))
    if span := re.fullmatch(r"([0-9]{1,4})([smhdw])", since):
        return time_text(datetime.now(UTC) - timedelta(seconds=int(span[1]) * _SECONDS[span[2]]))
    if moment := as_time(since.replace(" ", "T")):
        return time_text(moment)
    raise UsageError(
        f"{since!r} is not a time like 2024-03-05 or 2024-03-05T06:30:00Z, nor a span like 6h or 2d"
    )


def _write(chunks: Iterable[bytes], stream: Any) -> None:
    is_text = isinstance(stream, io.TextIOBase)
    for chunk in chunks:
        stream.write(chunk.decode() if is_text else chunk)


@contextmanager
def _replacing(path: Path) -> Iterator[IO[bytes]]:
    """A file that takes the place of the old one only when it is whole. A pipe or a device is written to."""
    in_place = path.is_symlink() or (path.exists() and not path.is_file())
    partial = path if in_place else path.with_name(f".{path.name}.{os.getpid()}.part")
    try:
        file = partial.open("wb")
    except OSError as error:
        raise UsageError(f"can't write {path}: {error.strerror}") from None
    try:
        with file:
            yield file
        if not in_place:
            if path.exists():
                partial.chmod(path.stat().st_mode)
            partial.replace(path)
    except OSError as error:
        raise WebjigError(f"can't write {path}: {error.strerror}") from None
    finally:
        if not in_place:
            partial.unlink(missing_ok=True)
