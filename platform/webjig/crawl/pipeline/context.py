"""One page's way through the pipeline, and where its templates get their tabs: from the site, or a recording."""

from collections.abc import Callable, Sequence
from contextlib import AsyncExitStack
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Any

from webjig.crawl.pipeline.checks import CheckedTab, ResponseChecks
from webjig.crawl.pipeline.links import LinkFinder
from webjig.fetch.contract import Throttle
from webjig.fetch.http.tab import StaticTab
from webjig.fetch.tabs import browser_options
from webjig.frontier.scope import Scope
from webjig.language.runtime.context import Context
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording, RecordingTab, ReplayTab
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.page.page import Page

if TYPE_CHECKING:  # the coordinator imports this module too, and needs no HTTP client
    from webjig.fetch.clients import Clients


@dataclass(slots=True)
class PageContext:
    """Processors may rely on `request`, `depth` and `params`; the rest is the engine's."""

    request: Request  # after the fetch, the one that redirects led to
    depth: int
    params: dict[str, str]
    scope: Scope
    link_finder: LinkFinder
    tabs: "LiveTabs | RecordedTabs"
    templates: Sequence[Template] = ()  # that run on the fetched page
    is_archived: bool = False
    warc: bytes = b""
    explain: bool = False  # whether to note the selectors that match nothing
    on_step: Callable[[str, Context], None] | None = None

    @property
    def live(self) -> "LiveTabs":
        """For processors of the fetch chain, which never runs on a recording."""
        assert isinstance(self.tabs, LiveTabs)
        return self.tabs

    @property
    def checks(self) -> ResponseChecks:
        return ResponseChecks(self.scope, self.depth, self.params)

    async def run(self, template: Template, tab: Any) -> Output:
        return await template.run(tab, self.request, self.depth, self.params, self.explain, self.on_step)


@dataclass(slots=True)
class LiveTabs:
    clients: "Clients"
    throttle: Throttle
    cleanup: AsyncExitStack
    in_browser: bool
    saved: Page | None = None  # a file that stands in for the first response
    browser_tab: Any = None
    recording: Recording | None = None  # gets all that the scripts see
    is_self_contained: bool = True  # nothing but the page's bytes shaped its output

    async def open_in_browser(self, context: PageContext) -> Page:
        scope, url = context.scope, context.request.url
        # Before any redirect it is not known which templates will match.
        options = browser_options(scope.matching(url) or scope.owners(url) or scope.templates)
        visit = self.clients.browser.visit(context.request, self.throttle, content=self.saved, **options)
        self.browser_tab, self.is_self_contained = await self.cleanup.enter_async_context(visit), False
        page: Page = self.browser_tab.page
        return page

    async def tab_for(self, context: PageContext, template: Template, page: Page) -> Any:
        if not template.in_browser or page.snapshot is None:
            return StaticTab(page.unrendered(), self.clients.http, self.throttle, template.keys.encoding)
        if self.browser_tab.acted:  # an earlier template has clicked on it
            await self.cleanup.aclose()
            await self.open_in_browser(context)
        return self.browser_tab

    async def run(self, context: PageContext, template: Template, page: Page) -> Output:
        tab = await self.tab_for(context, template, page)
        checked = (
            CheckedTab(tab, template, context.checks) if context.scope.has_checks and not self.saved else tab
        )
        output = await context.run(
            template, RecordingTab(checked, self.recording) if self.recording else checked
        )
        if checked is not tab and checked.failure:
            checked.failure.failure.is_in_step = True
            raise checked.failure
        if tab.acted:
            self.is_self_contained = False
            if tab is self.browser_tab and tab.page.kind == "html":  # what "load more" has added
                context.link_finder.find(tab.page, output)
        return output


@dataclass(slots=True)
class RecordedTabs:
    recording: Recording
    missing: dict[str, str] = field(default_factory=dict)  # by template: what it needs and was not recorded

    async def run(self, context: PageContext, template: Template, page: Page) -> Output:
        tab = ReplayTab(self.recording, template.in_browser, template.keys.encoding)
        output = Output() if tab.missing else await context.run(template, tab)
        if tab.missing:
            self.missing[template.name] = f"{template.name} needs {tab.missing}, which was not kept"
            return Output()
        return output
