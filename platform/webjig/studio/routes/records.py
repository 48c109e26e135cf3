"""Searching and exporting records, and their changes."""

import html
import re
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse

from webjig.errors import UsageError
from webjig.manager.editing.carry_over import CarriedOver
from webjig.manager.results.purge import Purged
from webjig.manager.studio_backend.changes import ChangePage
from webjig.store.results.changes import Change
from webjig.store.warc import from_warc
from webjig.studio.context import INTERNAL, Here, Name, Number, Studio, Text
from webjig.studio.downloads import DOWNLOAD_ROUTE, download
from webjig.studio.views import View

router = APIRouter(tags=["records"])
Texts = Annotated[list[Text], Query(default_factory=list, max_length=20)]
SolrSink = Annotated[
    int | None, Query(description="The number of a Solr sink to search. Else the embedded index.")
]
RunNumber = Annotated[int | None, Query(ge=0, lt=2**31, description="Keeps to what that run found.")]


@dataclass(frozen=True)
class FacetValue:
    value: Any
    hits: int
    filter: str  # chooses just those hits


@dataclass(frozen=True)
class SearchPage:
    total: int
    records: list[dict[str, Any]]
    facets: dict[str, list[FacetValue]]
    highlights: dict[
        str, dict[str, list[str]]
    ]  # by `_id` and field: pieces of text, every second one a match
    warnings: list[str]


@dataclass(frozen=True)
class RecordHistory:
    versions: list[dict[str, Any]]  # the oldest first
    is_archived: bool


@dataclass(frozen=True)
class ArchivedView:
    id: str
    url: str
    fetched_at: float
    gave_values: bool  # else it is an earlier or later fetch, which may differ from the record


@router.get("/records")
def search(
    studio: Here,
    filter: Texts,
    facet: Texts,
    sort: Texts,
    q: Text = "*:*",
    sink: SolrSink = None,
    limit: Annotated[int, Query(ge=0, le=1000)] = 25,
    offset: Number = 0,
    stem: Text | None = None,
    current: bool = False,
    run: RunNumber = None,
    site: Text | None = None,
) -> SearchPage:
    options: dict[str, Any] = {
        "filters": filter,
        "sort": sort,
        "facets": facet,
        "limit": limit,
        "offset": offset,
        "stem": stem,
        "current": current,
        "run": run,
        "site": site,
        "solr": _solr_url(studio, sink),
    }
    hits = studio.manager.records.search(q.strip() or "*:*", highlight=True, **options)
    pieces = {
        record: {
            name: [html.unescape(piece) for piece in re.split("</?em>", marked)]
            for name, marked in own.items()
        }
        for record, own in hits.highlights.items()
    }
    return SearchPage(
        hits.total,
        list(hits),
        {
            name: [FacetValue(value, count, hits.filter_for(name, value)) for value, count in counts.items()]
            for name, counts in hits.facets.items()
        },
        pieces,
        hits.warnings,
    )


@router.get("/changes")
def list_changes(
    studio: Here,
    since: Text | None = None,
    after: Annotated[int | None, Query(ge=0, lt=2**53, description="A change's cursor, or 0.")] = None,
    field: Text | None = None,
    template: Text | None = None,
    model: Text | None = None,
    limit: Annotated[int, Query(ge=1, le=10_000)] = 1000,
) -> list[Change]:
    """Those of the latest pass over each site; with `since`, `after` or `field`, the change log, oldest first."""
    found = studio.manager.records.changes(
        model=model, template=template, since=since, after=after, field=field
    )
    return list(islice(found, limit))


@router.get("/recent-changes", tags=[INTERNAL])
def list_recent_changes(
    studio: Here,
    template: Annotated[list[Text], Query(default_factory=list, max_length=200)],
    kind: Literal["new", "changed", "gone", "back"] | None = None,
    field: Text | None = None,
    site: Text | None = None,
    run: RunNumber = None,
    since: Text | None = None,
    initial: Annotated[bool, Query(description="Also the records of each site's first crawl.")] = False,
    before: Annotated[int | None, Query(ge=0, lt=2**53, description="A page's `older`.")] = None,
    limit: Annotated[int, Query(ge=1, le=1000)] = 50,
) -> ChangePage:
    """The change log, the latest first."""
    return studio.backend.changes(
        kind=kind,
        field=field,
        templates=template,
        site=site,
        run=run,
        since=since,
        initial=initial,
        before=before,
        limit=limit,
    )


@router.post("/purge")
def purge(
    studio: Here,
    template: Text | None = None,
    gone: bool = False,
    query: Text | None = None,
    dry_run: bool = False,
) -> Purged:
    """Deletes the records that meet all the conditions, here and in the sinks."""
    return studio.manager.records.purge(template=template, gone=gone, query=query, dry_run=dry_run)


@router.post("/carry-over/{name:path}")
def carry_over(studio: Here, name: Name, source: Text | None = None) -> CarriedOver:
    """Keeps a template's records after its key or model has changed, or those of `source`, its earlier name."""
    return studio.manager.templates.carry_over(name, source)


@router.get("/records/{record}")
def get_record(studio: Here, record: Name) -> RecordHistory:
    return RecordHistory(studio.manager.records.history(record), studio.backend.archive.has_page(record))


@router.post("/records/{record}/view")
def open_archived_page(studio: Here, record: Name) -> ArchivedView:
    """A view of the page that the record came from: the fetch that gave its values, or else the latest."""
    url, warc = studio.backend.archive.page(record)
    fetched_at = from_warc(warc).pages[0].fetched_at
    gave_values = studio.backend.archive.has_page(record, exact=True)
    return ArchivedView(studio.views.add(View(url, [warc])).id, url, fetched_at, gave_values)


@router.get("/export", **DOWNLOAD_ROUTE)
def export(
    studio: Here,
    filter: Texts,
    sort: Texts,
    q: Text | None = None,
    stem: Text | None = None,
    format: Literal["csv", "xlsx", "jsonl", "parquet"] = "csv",
    template: Text | None = None,
    model: Text | None = None,
    current: bool = False,
    history: bool = False,
    sink: SolrSink = None,
    run: RunNumber = None,
    site: Text | None = None,
) -> FileResponse:
    def write(folder: Path) -> Path:
        studio.manager.records.export(
            file := folder / f"records.{format}",
            template=template,
            model=model,
            current=current,
            history=history,
            query=q and q.strip(),
            filters=filter,
            sort=sort,
            stem=stem,
            solr=_solr_url(studio, sink),
            run=run,
            site=site,
        )
        return file

    return download(write)


def _solr_url(studio: Studio, sink: int | None) -> str | None:
    url = studio.backend.sink_url(sink) if sink else None
    if url and not url.startswith("http"):
        raise UsageError(f"sink {sink} is no Solr core")
    return url
