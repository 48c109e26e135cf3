"""Getting single pages as a template would in a crawl: with its headers, its login and its fetch mode."""

import mimetypes
import tempfile
from collections.abc import AsyncIterator, Sequence
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Self

from webjig.crawl.pipeline import run as pipeline
from webjig.crawl.pipeline.checks import InvalidResponse
from webjig.crawl.pipeline.context import LiveTabs, PageContext
from webjig.crawl.pipeline.links import LinkFinder
from webjig.crawl.settings import Settings
from webjig.crawl.worker.config import new_session
from webjig.errors import StepError, UsageError, WebjigError, without_passwords
from webjig.fetch.clients import Clients
from webjig.fetch.credentials import Grants
from webjig.fetch.tabs import sign_in
from webjig.fetch.throttle import DelayThrottle
from webjig.frontier.scope import Scope
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.request import Request
from webjig.language.runtime.secrets import conceal
from webjig.language.template.compiled import Template
from webjig.page.page import Page
from webjig.page.urls import absolute, crawlable, endpoint_of, site_of

NOWHERE = "http://saved-page.invalid/"


@dataclass(frozen=True)
class Target:
    """A URL, or a saved file with the address that its links count from."""

    name: str
    address: str
    saved: Page | None = None
    written: str = field(default="", repr=False)  # the address with its user and password

    @classmethod
    def of(cls, page: str, url: str | None, in_browser: bool) -> Self:
        is_file = "://" not in page
        written = (url or NOWHERE) if is_file else page
        normal = absolute(written)
        address = crawlable(normal, in_browser, is_explicit=True)
        if address is None:
            raise UsageError(f"{written} is not an http or https URL")
        saved = _saved_page(Path(page), address) if is_file else None
        return cls(without_passwords(page), address, saved, normal or address)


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


def seed_urls(template: Template, params: dict[str, str]) -> list[str]:
    return [next(seed.urls(params)) for seed in template.seeds if set(seed.parameters) <= params.keys()]


class Visitor:
    """The user has named `addresses`, so they are trusted as seeds are."""

    def __init__(
        self, template: Template, settings: Settings, params: dict[str, str], addresses: Sequence[str]
    ) -> None:
        self._template, self._params, seeds = template, params, seed_urls(template, params)
        # A template with seeds keeps its headers and secrets from a page that is tried elsewhere.
        sites = {site_of(own): [template.name] for own in seeds or addresses}
        self._scope = scope = Scope([template], sites, settings.dropped_parameters)
        self._link_finder = LinkFinder(scope, settings.nofollow)
        grants = Grants()
        for url in seeds:
            grants.add(url, [template.name])
        for url in addresses:
            grants.add(url, () if seeds else [template.name])
        try:
            self.session = new_session(
                settings, scope, params, map(endpoint_of, [*addresses, *seeds]), grants
            )
        except (StepError, ValueError) as error:
            raise UsageError(str(error)) from None
        self._clients, self._throttle = Clients(self.session), DelayThrottle(settings.delay)
        self._cleanup = AsyncExitStack()
        self._is_signed_in = template.login is None

    async def __aenter__(self) -> Self:
        folder = self._cleanup.enter_context(tempfile.TemporaryDirectory(prefix="webjig-try-"))
        self.session.downloads, self.session.retries = Path(folder), 0
        self._cleanup.push_async_callback(self._clients.close)
        return self

    async def __aexit__(self, *error: object) -> None:
        await self._cleanup.aclose()

    @asynccontextmanager
    async def tab(self, target: Target) -> AsyncIterator[Any]:
        """A tab on the page, on which the template has not run."""
        async with self._fetched(target) as (_, _, tab):
            yield tab

    async def run(self, target: Target) -> tuple[Output, Recording]:
        """Runs the template on the page as a crawl would, whatever its pattern."""
        async with self._fetched(target) as (context, page, _):
            context.templates, context.explain = [self._template], True
            context.live.recording = recording = Recording([page])
            return await pipeline.process(context, page), recording

    @asynccontextmanager
    async def _fetched(self, target: Target) -> AsyncIterator[tuple[PageContext, Page, Any]]:
        """A step's error, there or in the block, becomes a WebjigError that names the page."""
        template, clients = self._template, self._clients
        try:
            if not self._is_signed_in and target.saved is None:
                await sign_in(template, self._params, clients.http, lambda: clients.browser, self._throttle)
                self._is_signed_in = True
            async with AsyncExitStack() as cleanup:
                tabs = LiveTabs(clients, self._throttle, cleanup, template.in_browser, target.saved)
                context = PageContext(
                    Request(target.address), 0, self._params, self._scope, self._link_finder, tabs
                )
                page = await pipeline.fetch(context)
                context.request = Request(page.url)
                tab = await tabs.tab_for(context, template, page)
                self._check(tab, target)
                yield context, page, tab
        except InvalidResponse as invalid:
            cause = f"{invalid.failure.reason} after a step: {invalid.failure.detail}"
            raise WebjigError(conceal(f"{target.name}: {cause}", self.session.secret_names)) from None
        except StepError as error:
            raise WebjigError(
                conceal(f"{target.name}: {error.in_full()}", self.session.secret_names)
            ) from None

    def _check(self, tab: Any, target: Target) -> None:
        template = self._template
        if tab.page.kind == "other":
            raise StepError("it is not HTML, XML, JSON, text or a document")
        if tab.page.kind == "document":
            return
        context = template.context(tab, params=self._params)
        if template.blocked and template.blocked(context):
            raise StepError("it is a block page, by the template's own test")
        if (
            target.saved is None
            and template.login
            and template.login.check
            and not template.login.check(context)
        ):
            raise StepError(
                "not signed in: login.check is false on this page. Is the password or the check wrong?"
            )
