"""The built-in processors of the chains."""

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.pipeline import chains
from webjig.crawl.pipeline.context import PageContext
from webjig.errors import LimitError
from webjig.language.runtime.output import Output, Problem
from webjig.page.page import Page
from webjig.page.sitemaps import is_cut_short, listed_by
from webjig.page.urls import fetchable


@chains.fetch.add("browser")
async def fetch_in_browser(context: PageContext) -> Page | None:
    return await context.live.open_in_browser(context) if context.live.in_browser else None


@chains.fetch.add("http")
async def fetch_over_http(context: PageContext) -> Page:
    live, limit = context.live, limits.SITEMAP_BYTES if context.depth == 0 else limits.BODY_BYTES

    def wants_document(url: str) -> bool:
        return context.depth == 0 or bool(context.scope.matching(url))

    return live.saved or await live.clients.http.fetch(
        context.request, live.throttle, limit, wants_document=wants_document
    )


@chains.extract.add("sitemap")
def expand_sitemap(context: PageContext, page: Page, output: Output) -> None:
    """Only at depth 0: a feed that a page happens to link to is no seed."""
    listed = listed_by(page) if context.depth == 0 else None
    if listed is not None and is_cut_short(page):
        reason = "the sitemap or feed ends early, so it may list only a part"
        output.problems.append(Problem("error", page.url, "", reason, is_outage=True))
    scope = context.scope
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
def find_links(context: PageContext, page: Page, output: Output) -> None:
    if page.kind == "html":
        context.link_finder.find(page, output)


@chains.extract.add("templates")
async def run_templates(context: PageContext, page: Page, output: Output) -> None:
    for template in context.templates:
        own = await context.tabs.run(context, template, page)
        output.records += own.records
        output.links += own.links
        output.found += own.found
        output.passed_over |= own.passed_over
        output.problems += own.problems
        output.misses |= own.misses
        output.unavailable_pages += own.unavailable_pages


@chains.write.add("archive")
def pack_for_archive(context: PageContext, page: Page, output: Output) -> None:
    if context.is_archived and context.tabs.recording:
        from webjig.store.warc import to_warc

        context.warc = to_warc(context.tabs.recording, context.live.clients.session.secret_names)


@chains.post.add("clean-urls")
def clean_urls(context: PageContext, page: Page, output: Output) -> None:
    if context.scope.drops_parameters:
        cleaned = context.scope.cleaned
        output.links = [
            replace(link, request=replace(link.request, url=cleaned(link.request.url)))
            for link in output.links
        ]
