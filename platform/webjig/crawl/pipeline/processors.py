"""The built-in processors of the chains."""

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.pipeline import chains
from webjig.crawl.pipeline.chains import PageContext
from webjig.errors import LimitError
from webjig.fetch.http.tab import StaticTab
from webjig.fetch.tabs import browser_options
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import RecordingTab
from webjig.page.page import Page
from webjig.page.sitemaps import listed_by
from webjig.page.urls import fetchable


@chains.fetch.add("browser")
async def fetch_in_browser(page_context: PageContext) -> Page | None:
    if not page_context.throttle.in_browser:
        return None
    page_context.is_self_contained = False
    return await _open_tab(page_context)


async def _open_tab(page_context: PageContext) -> Page:
    scope = page_context.worker.scope
    # Before any redirect it is not known which templates will match.
    templates = (
        scope.matching(page_context.request.url) or scope.owners(page_context.request.url) or scope.templates
    )
    visit = page_context.worker.browser.visit(
        page_context.request, page_context.throttle, **browser_options(templates)
    )
    page_context.tab = await page_context.cleanup.enter_async_context(visit)
    page: Page = page_context.tab.page
    return page


@chains.fetch.add("http")
async def fetch_over_http(page_context: PageContext) -> Page:
    limit = limits.SITEMAP_BYTES if page_context.depth == 0 else limits.BODY_BYTES
    return await page_context.worker.http.fetch(page_context.request, page_context.throttle, limit)


@chains.extract.add("sitemap")
def expand_sitemap(page_context: PageContext, page: Page, output: Output) -> None:
    """Only at depth 0: a feed that a page happens to link to is no seed."""
    listed = listed_by(page) if page_context.depth == 0 else None
    scope = page_context.worker.scope
    for href, lastmod in (listed or [])[: limits.SITEMAP_URLS]:
        url = fetchable(page.resolve(href))
        if url and scope.reaches(url) and not scope.denial(url):
            output.listed.append((scope.cleaned(url), lastmod))
    if listed and len(listed) > limits.SITEMAP_URLS:
        raise LimitError(
            f"it lists {len(listed):,} URLs; only the first {limits.SITEMAP_URLS:,} are followed"
        )
    if listed and not output.listed:
        raise LimitError("none of the URLs that it lists is on the crawl's sites; see the template key allow")


@chains.extract.add("links")
def find_links(page_context: PageContext, page: Page, output: Output) -> None:
    if page.kind == "html":
        output.found += page_context.worker.link_finder.find(page)


@chains.extract.add("templates")
async def run_templates(page_context: PageContext, page: Page, output: Output) -> None:
    worker = page_context.worker
    for template in page_context.templates:
        if template.in_browser and page.snapshot is not None:
            if page_context.tab.acted:  # an earlier template has clicked on it
                await page_context.cleanup.aclose()
                await _open_tab(page_context)
            tab = page_context.tab
        else:
            tab = StaticTab(page.unrendered(), worker.http, page_context.throttle, template.keys.encoding)
        found = await template.run(
            RecordingTab(tab, page_context.recording) if page_context.recording else tab,
            page_context.request,
            page_context.depth,
            page_context.params,
        )
        output.records += found.records
        output.links += found.links
        output.problems += found.problems
        if tab.acted:
            page_context.is_self_contained = False
            if tab is page_context.tab:  # what "load more" has added
                output.found += worker.link_finder.find(tab.page) if tab.page.kind == "html" else []


@chains.write.add("archive")
def pack_for_archive(page_context: PageContext, page: Page, output: Output) -> None:
    if page_context.recording:
        from webjig.store.warc import to_warc

        page_context.warc = to_warc(page_context.recording, page_context.worker.session.secret_names)


@chains.post.add("clean-urls")
def clean_urls(page_context: PageContext, page: Page, output: Output) -> None:
    if page_context.worker.settings.drop_params:
        cleaned = page_context.worker.scope.cleaned
        output.links = [
            replace(link, request=replace(link.request, url=cleaned(link.request.url)))
            for link in output.links
        ]
