"""Running a template on one page, with nothing stored."""

import json
import mimetypes
import tempfile
from contextlib import AsyncExitStack
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any

from webjig.authoring.alarm import stuck_alarm
from webjig.crawl.plan import new_session
from webjig.crawl.settings import Settings
from webjig.errors import StepError, UsageError, WebjigError
from webjig.fetch.contract import Session
from webjig.fetch.gates import OpenGate
from webjig.fetch.http import HttpClient
from webjig.fetch.static import StaticTab
from webjig.fetch.tabs import browser_options, sign_in
from webjig.frontier.scope import Scope
from webjig.language.lint import warnings_of
from webjig.language.output import Link, Output, record_json
from webjig.language.request import Request
from webjig.language.secrets import conceal
from webjig.language.template import Template
from webjig.language.values import json_text
from webjig.page.page import Page
from webjig.page.urls import absolute, crawlable, endpoint_of, site_of

if TYPE_CHECKING:
    from webjig.fetch.browser import Browser

_NOWHERE = "http://saved-page.invalid/"


@dataclass(frozen=True)
class Trial:
    """What a template gave on one page."""

    records: list[dict[str, Any]]
    follows: list[str]  # the URLs that it would schedule, each with any method, body and carried record
    errors: list[str]  # failed steps
    rejects: list[str]
    notes: list[str]  # warnings, and selectors that matched nothing


class _Trier:
    def __init__(self, template: Template, session: Session, params: dict[str, str], delay: float) -> None:
        self._template, self._session, self._params = template, session, params
        self._http, self._gate = HttpClient(session), OpenGate(delay)

    @cached_property
    def _browser(self) -> "Browser":
        from webjig.fetch.browser import Browser

        return Browser(self._session, self._http)

    async def run(self, request: Request, saved: Page | None) -> tuple[Page, Output]:
        template = self._template
        async with AsyncExitStack() as cleanup:
            cleanup.push_async_callback(self._http.close)
            if template.in_browser:
                cleanup.push_async_callback(self._browser.close)
            if template.login and saved is None:
                await sign_in(template, self._params, self._http, lambda: self._browser, self._gate)
            if template.in_browser:
                visit = self._browser.visit(request, self._gate, content=saved, **browser_options([template]))
                tab: Any = await cleanup.enter_async_context(visit)
            else:
                page = saved or await self._http.fetch(request, self._gate)
                tab = StaticTab(page, self._http, self._gate, template.keys.encoding)
            page = tab.page
            if page.kind == "other":
                raise StepError("it is not HTML, XML, JSON or text")
            context = template.context(tab, params=self._params)
            if template.blocked and template.blocked(context):
                raise StepError("it is a block page, by the template's own test")
            if (
                saved is None
                and template.login
                and template.login.check
                and not template.login.check(context)
            ):
                raise StepError("the login check is false on it")
            return page, await template.run(tab, params=self._params, explain=True)


def _saved_page(path: Path, url: str) -> Page:
    try:
        content = path.read_bytes()
    except OSError as error:
        hint = f"; for a URL, write https://{path}" if not path.exists() and "." in path.parts[0] else ""
        raise UsageError(f"can't read {path}: {error.strerror}{hint}") from None
    kind = (
        mimetypes.guess_type(path)[0] if path.suffix in (".html", ".htm", ".xml", ".json", ".txt") else None
    )
    return Page(url, content, {"content-type": kind or ""})


def _described(link: Link) -> str:
    request = link.request
    text = request.url if request.method == "GET" else f"{request.method} {request.url}"
    if request.body:
        text += f" with {request.body.decode(errors='replace'):.200}"
    return f"{text} carrying {json_text(request.carried):.1000}" if request.carried else text


def _seed_urls(template: Template, params: dict[str, str]) -> list[str]:
    return [next(seed.urls(params)) for seed in template.seeds if set(seed.parameters) <= params.keys()]


async def try_template(
    template: Template, page: str, settings: Settings, params: dict[str, str], url: str | None = None
) -> Trial:
    """`page` is a URL or a file. A file's links count from `url`, else from the template's first seed."""
    is_file, seeds = "://" not in page, _seed_urls(template, params)
    written = (url or next(iter(seeds), _NOWHERE)) if is_file else page
    address = crawlable(absolute(written), template.in_browser)
    if address is None:
        raise UsageError(f"{written} is not an http or https URL")
    saved = _saved_page(Path(page), address) if is_file else None
    # A template with seeds keeps its headers and secrets from a page that is tried elsewhere.
    scope = Scope([template], {site_of(own): [template.name] for own in seeds or [address]})
    try:
        session = new_session(settings, scope, params, map(endpoint_of, [address, *seeds]))
    except (StepError, ValueError) as error:
        raise UsageError(str(error)) from None
    with tempfile.TemporaryDirectory(prefix="webjig-try-") as folder:
        session.downloads, session.retries = Path(folder), 0
        try:
            with stuck_alarm():
                trier = _Trier(template, session, params, settings.delay)
                fetched, output = await trier.run(Request(address), saved)
        except StepError as error:
            raise WebjigError(conceal(f"{page}: {error.in_full()}", session.secret_names)) from None
    notes = [*warnings_of(template), *(f"{path}: {miss}" for path, miss in output.misses.items())]
    if address == _NOWHERE and (output.links or any(_NOWHERE in r.fields for r in output.records)):
        notes.append(f"links count from {_NOWHERE}; say where the file came from with --url")
    if not is_file and not template.pattern.search(fetched.url):
        notes.append(
            f"$.url_pattern: it does not match {fetched.url}, so a crawl would not run the template there"
        )

    def problems(kind: str) -> list[str]:
        texts = (": ".join(filter(None, (p.field, p.reason))) for p in output.problems if p.kind == kind)
        return [conceal(text, session.secret_names) for text in texts]

    records = [record_json(json.loads(record.fields), record, 1) for record in output.records]
    follows = [conceal(_described(link), session.secret_names) for link in output.links]
    return Trial(records, follows, problems("error"), problems("reject"), notes)
