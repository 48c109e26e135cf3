"""Searching and exporting records, and the health of their fields."""

import html
import re
import shutil
import tempfile
from dataclasses import dataclass
from itertools import islice
from pathlib import Path
from typing import Annotated, Any, Literal

from fastapi import APIRouter, Query
from fastapi.responses import FileResponse
from starlette.background import BackgroundTask

from webjig.authoring.repair.proposal import Repair
from webjig.errors import UsageError
from webjig.manager.carry_over import CarriedOver
from webjig.manager.health import TemplateHealth
from webjig.manager.purge import Purged
from webjig.store.results.changes import Change
from webjig.studio.context import Done, Here, Name, Number, Text
from webjig.studio.views import View

router = APIRouter(tags=["records"])
Texts = Annotated[list[Text], Query(default_factory=list, max_length=20)]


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


@router.get("/records")
def search(
    studio: Here,
    filter: Texts,
    facet: Texts,
    sort: Texts,
    q: Text = "*:*",
    sink: Annotated[
        int | None, Query(description="The number of a Solr sink to search. Else the embedded index.")
    ] = None,
    limit: Annotated[int, Query(ge=0, le=1000)] = 25,
    offset: Number = 0,
    stem: Text | None = None,
    current: bool = False,
) -> SearchPage:
    solr = None
    if sink:
        solr = studio.manager.sinks.url(sink)
        if not solr.startswith("http"):
            raise UsageError(f"sink {sink} is no Solr core")
    options: dict[str, Any] = {
        "filters": filter,
        "sort": sort,
        "facets": facet,
        "limit": limit,
        "offset": offset,
        "stem": stem,
        "current": current,
    }
    hits = studio.manager.records.search(q.strip() or "*:*", solr=solr, highlight=True, **options)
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
    return RecordHistory(studio.manager.records.history(record), studio.manager.archive.has_page(record))


@router.post("/records/{record}/view")
def open_archived_page(studio: Here, record: Name) -> ArchivedView:
    """A view of the page that the record came from, as it was last archived."""
    url, warc = studio.manager.archive.page(record)
    return ArchivedView(studio.views.add(View(url, [warc])).id, url)


@router.get(
    "/export", response_class=FileResponse, responses={200: {"content": {"application/octet-stream": {}}}}
)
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
) -> FileResponse:
    file = Path(tempfile.mkdtemp(prefix="webjig-export-"), f"records.{format}")
    try:
        studio.manager.records.export(
            file,
            template=template,
            model=model,
            current=current,
            history=history,
            query=q,
            filters=filter,
            sort=sort,
            stem=stem,
        )
    except BaseException:
        shutil.rmtree(file.parent)
        raise
    removal = BackgroundTask(shutil.rmtree, file.parent)
    return FileResponse(file, media_type="application/octet-stream", filename=file.name, background=removal)


@router.get("/health")
def list_health(studio: Here) -> list[TemplateHealth]:
    """As of the latest pass over each site."""
    return studio.manager.health.list()


@router.get("/health/{name:path}")
def health_history(studio: Here, name: Name) -> list[TemplateHealth]:
    """The latest first."""
    return studio.manager.health.history(name)


@router.post("/health/{name:path}")
def accept_health(studio: Here, name: Name) -> Done:
    """Takes the last pass as right, and stores the changes that it held."""
    return Done(
        f"Accepted the last pass of {name}."
        if studio.manager.health.accept(name)
        else f"{name} is not broken."
    )


@router.post("/repairs/{name:path}")
def propose_repair(studio: Here, name: Name) -> Repair:
    """Stores nothing. To accept the proposal, save its template over its revision."""
    return studio.manager.repair_template(name)
