"""Writing a template while looking at a page."""

from dataclasses import dataclass
from typing import Annotated, Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from webjig import limits
from webjig.authoring.learn.draft import name_for
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview import worker
from webjig.authoring.preview.outline import Picked, shortened
from webjig.authoring.preview.picking import Intent
from webjig.authoring.preview.proposal import FieldProposal
from webjig.authoring.preview.start_page import SeedChange, seed_for
from webjig.crawl.worker.config import TemplateBundle
from webjig.errors import UsageError
from webjig.language.records.values import well_formed
from webjig.language.template.lint import warnings_of
from webjig.page.urls import absolute, crawlable, fetchable, userinfo_of
from webjig.store.warc import from_warc
from webjig.studio.context import INTERNAL, Body, Done, Here, Name, Number, Studio, Text, object_of
from webjig.studio.views import View

router = APIRouter(tags=["authoring"])


Ticket = Annotated[
    Text | None, Field(description="Any new name, by which `DELETE /api/work` can cancel this.")
]
_BRIEF = "The script clicks and scrolls for more only a few times."


class ViewRequest(BaseModel):
    url: Text = Field(description="An address, or one of the template's seeds.")
    template: Body | None = Field(
        None, description="Whose fetch mode, headers and login to use. Else a new one."
    )
    in_browser: bool = Field(False, description="For a new template.")
    runs_script: bool = Field(False, description="Run the script too, and keep all that its actions show.")
    like: list[Text] = Field([], max_length=2, description="Pages of the same kind, to check picks on.")
    params: dict[Text, Text] = {}
    is_brief: bool = Field(False, description=_BRIEF)
    ticket: Ticket = None


@dataclass(frozen=True)
class OpenedView:
    id: str
    url: str  # after redirects
    template: dict[str, Any]
    asked: str  # the address before redirects


class DraftRequest(BaseModel):
    template: Body
    page: Number | None = Field(
        0,
        description="Which of the view's pages is shown. A preview takes null for the one that fields are read on.",
    )
    carried: dict[str, Any] | None = Field(None, description="The record that the page is given.")
    is_brief: bool = Field(False, description=_BRIEF)
    ticket: Ticket = None


class PickRequest(DraftRequest):
    element: Number | None = Field(None, description="Its `data-webjig` attribute in the shown page.")
    intent: Intent = "auto"
    field: Text | None = Field(None, description="A field that is to read the element instead.")


class SeedRequest(BaseModel):
    template: Body
    change: SeedChange


def web_address(url: str) -> str:
    address = absolute(url.strip() if "://" in url else f"https://{url.strip()}")
    if address is None or fetchable(address) is None:
        raise UsageError(f"{url} is not an http or https URL")
    return address


def checked_body(studio: Studio, template: Body) -> dict[str, Any]:
    return studio.bundle(template).compile()[0].body


def _bundle(studio: Studio, template: Body, is_brief: bool) -> TemplateBundle:
    return studio.bundle(shortened(checked_body(studio, template)) if is_brief else template)


def _first_address(request: ViewRequest, bundle: TemplateBundle) -> str:
    seeds = [seed for seed in bundle.compile()[0].seeds if seed.url == request.url]
    try:
        return next(seeds[0].urls(request.params)) if seeds else web_address(request.url)
    except ValueError as error:
        raise UsageError(f"{request.url}: {error}") from None


def new_template(studio: Studio, written: str, in_browser: bool) -> dict[str, Any]:
    """One that starts at that address, under a name that is free. It reads nothing yet."""
    taken = {name for listed in studio.manager.templates.list() for name in (listed.name, *listed.sets)}
    url = crawlable(written, in_browser=True) or written
    name = next(
        own for n in range(1, len(taken) + 2) if (own := name_for(url) + f"-{n}" * (n > 1)) not in taken
    )
    seed = url.replace("://", f"://{userinfo}@", 1) if (userinfo := userinfo_of(written)) else url
    fetch = {"fetch": "browser"} if in_browser or "#" in url else {}
    return {"name": name, "url_pattern": url_pattern([url]), "seeds": [seed_for(seed)], **fetch, "script": []}


@router.post("/views")
def open_view(studio: Here, request: ViewRequest) -> OpenedView:
    """Fetches a page, and keeps it for a while."""
    template = request.template or new_template(studio, web_address(request.url), request.in_browser)
    bundle = _bundle(studio, template, request.is_brief)
    written = _first_address(request, bundle)
    warcs = studio.process_pool.call(
        limits.PAGE_SECONDS + studio.settings.timeout,
        worker.fetch_view,
        bundle,
        studio.settings,
        request.params,
        [written, *map(web_address, request.like)],
        request.runs_script,
        ticket=request.ticket,
    )
    asked = crawlable(written, in_browser=True) or written
    view = studio.views.add(View(from_warc(warcs[0]).pages[0].url, warcs, request.params, asked))
    body = object_of(template) | ({} if request.template else {"url_pattern": url_pattern([view.url])})
    return OpenedView(view.id, view.url, body, asked)


@router.delete("/work/{ticket}", tags=[INTERNAL])
def cancel_work(studio: Here, ticket: Name) -> Done:
    """Ends the call that has this ticket, with its script and its browser."""
    studio.process_pool.cancel(ticket)
    return Done("Cancelled.")


@router.post("/checks")
def check_template(studio: Here, draft: DraftRequest) -> list[str]:
    """Its warnings. A wrong one is answered with 400."""
    return warnings_of(studio.bundle(draft.template).compile()[0])


@router.post("/views/{view}/preview")
def preview(studio: Here, view: Name, trying: DraftRequest) -> worker.Preview:
    """Runs a template on the kept page, with no request."""
    kept = studio.views.get(view)
    return studio.process_pool.call(
        limits.STUCK_SECONDS,
        worker.preview,
        _bundle(studio, trying.template, trying.is_brief),
        kept.warcs[0],
        kept.trusted or kept.url,
        kept.params,
        trying.carried,
        trying.page,
        ticket=trying.ticket,
    )


@router.post("/views/{view}/picks")
def pick(studio: Here, view: Name, click: PickRequest) -> Picked:
    """The template with a field, a loop, a link to follow or an action for the element."""
    return studio.process_pool.call(
        2 * limits.STUCK_SECONDS,
        worker.pick,
        studio.bundle(click.template),
        studio.views.get(view).warcs,
        click.page or 0,
        click.element,
        click.intent,
        list(click.carried or ()),
        click.field,
        ticket=click.ticket,
    )


@router.post("/views/{view}/proposal", tags=[INTERNAL])
def propose_fields(studio: Here, view: Name, draft: DraftRequest) -> FieldProposal:
    """The template with the page's list and fields in place of its own. It may fetch a few more pages."""
    kept = studio.views.get(view)
    return studio.process_pool.call(
        limits.PAGE_SECONDS + studio.settings.timeout,
        worker.propose_fields,
        studio.bundle(draft.template),
        kept.warcs,
        kept.trusted or kept.url,
        draft.page or 0,
        list(draft.carried or ()),
        studio.settings,
        ticket=draft.ticket,
    )


@router.post("/views/{view}/seeds", tags=[INTERNAL])
def change_seeds(studio: Here, view: Name, request: SeedRequest) -> Picked:
    """The template with seeds and a pattern that lead a crawl to this page."""
    kept, bundle = studio.views.get(view), studio.bundle(request.template)
    asked = kept.trusted or kept.url
    return studio.process_pool.call(
        limits.STUCK_SECONDS, worker.change_seeds, bundle, kept.warcs[0], asked, request.change
    )


@router.put("/views/{view}/samples/{name:path}")
def keep_sample(studio: Here, view: Name, name: Name) -> Done:
    """Keeps the page as a sample of that stored template."""
    kept, templates = studio.views.get(view), studio.manager.templates
    studio.backend.add_sample(templates.get(name).data(), kept.warcs[0], kept.url, kept.params)
    return Done(f"Kept this page as a sample of {name}.")


@router.get(
    "/views/{view}/pages/{number}", response_class=Response, responses={200: {"content": {"text/html": {}}}}
)
def show_page(studio: Here, request: Request, view: Name, number: Number) -> HTMLResponse:
    """The page with nothing in it that runs. Its policy lets it ask for its own files, and for nothing else."""
    kept = studio.views.get(view)
    files = f"{request.headers['host']}{kept.files_path}"
    policy = f"default-src 'none'; style-src 'unsafe-inline' {files}; img-src data: {files}; font-src data: {files}"
    headers = {
        "content-security-policy": f"sandbox allow-same-origin; {policy}; form-action 'none'; frame-ancestors 'self'"
    }
    return HTMLResponse(well_formed(kept.html(number)), headers=headers)


@router.get("/views/{view}/files/{number}", include_in_schema=False)
async def show_file(studio: Here, view: Name, number: Number) -> Response:
    if (file := await studio.views.get(view).file(number, studio.settings)) is None:
        return Response(status_code=204)
    headers = {
        "content-security-policy": "sandbox; default-src 'none'; style-src 'unsafe-inline'",
        "cache-control": "private, max-age=3600",
    }
    return Response(file[0], media_type=file[1], headers=headers)
