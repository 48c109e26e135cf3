"""Writing a template while looking at a page."""

from dataclasses import dataclass
from typing import Any

from fastapi import APIRouter, Request, Response
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from webjig import limits
from webjig.authoring.learn.draft import name_for
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview import worker
from webjig.authoring.preview.picking import Intent, Picked
from webjig.errors import UsageError
from webjig.language.records.values import well_formed
from webjig.language.template.lint import warnings_of
from webjig.page.urls import absolute, crawlable, fetchable
from webjig.store.warc import from_warc
from webjig.studio.context import Body, Done, Here, Name, Number, Text
from webjig.studio.views import View

router = APIRouter(tags=["authoring"])


class ViewRequest(BaseModel):
    url: Text
    template: Body | None = Field(
        None, description="Whose fetch mode, headers and login to use. Else a new one."
    )
    in_browser: bool = Field(False, description="For a new template.")
    runs_script: bool = Field(False, description="Run the script too, and keep all that its actions show.")
    like: list[Text] = Field([], max_length=2, description="Pages of the same kind, to check picks on.")
    params: dict[Text, Text] = {}


@dataclass(frozen=True)
class OpenedView:
    id: str
    url: str  # after redirects
    template: dict[str, Any]


class Draft(BaseModel):
    template: Body
    page: Number = Field(0, description="Which of the view's pages is shown.")
    carried: dict[str, Any] | None = Field(None, description="The record that the page is given.")


class PickRequest(Draft):
    element: Number | None = Field(None, description="Its `data-webjig` attribute in the shown page.")
    intent: Intent = "auto"


def _address(url: str) -> str:
    address = absolute(url.strip() if "://" in url else f"https://{url.strip()}")
    if address is None or fetchable(address) is None:
        raise UsageError(f"{url} is not an http or https URL")
    return address


@router.post("/views")
def open_view(studio: Here, opening: ViewRequest) -> OpenedView:
    """Fetches a page, and keeps it for a while."""
    written = _address(opening.url)
    url = crawlable(written, in_browser=True) or written
    new = {
        "name": "new",
        "url_pattern": ".",
        **({"fetch": "browser"} if opening.in_browser else {}),
        "script": [],
    }
    bundle, urls = studio.bundle(opening.template or new), [written, *map(_address, opening.like)]
    seconds = limits.PAGE_SECONDS + studio.settings.timeout
    warcs = studio.process_pool.call(
        seconds, worker.fetch_view, bundle, studio.settings, opening.params, urls, opening.runs_script
    )
    view = studio.views.add(View(from_warc(warcs[0]).pages[0].url, warcs, opening.params, url))
    template = bundle.templates[0][0]
    if not opening.template:
        taken = {name for listed in studio.manager.templates.list() for name in (listed.name, *listed.sets)}
        name = next(
            own for n in range(1, len(taken) + 2) if (own := name_for(url) + f"-{n}" * (n > 1)) not in taken
        )
        template = {
            "name": name,
            "url_pattern": url_pattern([view.url]),
            "seeds": [url.replace("{", "%7B")],
        } | {key: template[key] for key in ("fetch", "script") if key in template}
    return OpenedView(view.id, view.url, template)


@router.post("/checks")
def check_template(studio: Here, draft: Draft) -> list[str]:
    """Its warnings. A wrong one is answered with 400."""
    return warnings_of(studio.bundle(draft.template).compile()[0])


@router.post("/views/{view}/preview")
def preview(studio: Here, view: Name, trying: Draft) -> worker.Preview:
    """Runs a template on the kept page, with no request."""
    kept, bundle = studio.views.get(view), studio.bundle(trying.template)
    return studio.process_pool.call(
        limits.STUCK_SECONDS,
        worker.preview,
        bundle,
        kept.warcs[0],
        kept.params,
        trying.carried,
        trying.page,
    )


@router.post("/views/{view}/picks")
def pick(studio: Here, view: Name, click: PickRequest) -> Picked:
    """The template with a field, a loop or a link to follow for the element."""
    kept, bundle = studio.views.get(view), studio.bundle(click.template)
    return studio.process_pool.call(
        2 * limits.STUCK_SECONDS,
        worker.pick,
        bundle,
        kept.warcs,
        click.page,
        click.element,
        click.intent,
        list(click.carried or ()),
    )


@router.put("/views/{view}/samples/{name:path}")
def keep_sample(studio: Here, view: Name, name: Name) -> Done:
    """Keeps the page as a sample of that stored template."""
    kept, templates = studio.views.get(view), studio.manager.templates
    templates.add_sample(templates.get(name).data(), kept.warcs[0], kept.url, kept.params)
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
