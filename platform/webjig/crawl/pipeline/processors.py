"""The built-in processors of the chains."""

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.pipeline import chains
from webjig.crawl.pipeline.chains import Job
from webjig.errors import LimitError
from webjig.fetch.http.tab import StaticTab
from webjig.fetch.tabs import browser_options
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import RecordingTab
from webjig.page.page import Page
from webjig.page.sitemaps import listed_by
from webjig.page.urls import fetchable


@chains.fetch.add("browser")
async def fetch_in_browser(job: Job) -> Page | None:
    if not job.gate.in_browser:
        return None
    job.is_self_contained = False
    return await _open_tab(job)


async def _open_tab(job: Job) -> Page:
    scope = job.shop.scope
    # Before any redirect it is not known which templates will match.
    templates = scope.matching(job.request.url) or scope.owners(job.request.url) or scope.templates
    visit = job.shop.browser.visit(job.request, job.gate, **browser_options(templates))
    job.tab = await job.cleanup.enter_async_context(visit)
    page: Page = job.tab.page
    return page


@chains.fetch.add("http")
async def fetch_over_http(job: Job) -> Page:
    limit = limits.SITEMAP_BYTES if job.depth == 0 else limits.BODY_BYTES
    return await job.shop.http.fetch(job.request, job.gate, limit)


@chains.extract.add("sitemap")
def expand_sitemap(job: Job, page: Page, output: Output) -> None:
    """Only at depth 0: a feed that a page happens to link to is no seed."""
    listed = listed_by(page) if job.depth == 0 else None
    scope = job.shop.scope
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
def find_links(job: Job, page: Page, output: Output) -> None:
    if page.kind == "html":
        output.found += job.shop.link_finder.find(page)


@chains.extract.add("templates")
async def run_templates(job: Job, page: Page, output: Output) -> None:
    shop = job.shop
    for template in job.templates:
        if template.in_browser and page.snapshot is not None:
            if job.tab.acted:  # an earlier template has clicked on it
                await job.cleanup.aclose()
                await _open_tab(job)
            tab = job.tab
        else:
            tab = StaticTab(page.unrendered(), shop.http, job.gate, template.keys.encoding)
        found = await template.run(
            RecordingTab(tab, job.recording) if job.recording else tab, job.request, job.depth, job.params
        )
        output.records += found.records
        output.links += found.links
        output.problems += found.problems
        if tab.acted:
            job.is_self_contained = False
            if tab is job.tab:  # what "load more" has added
                output.found += shop.link_finder.find(tab.page) if tab.page.kind == "html" else []


@chains.write.add("archive")
def pack_for_archive(job: Job, page: Page, output: Output) -> None:
    if job.recording:
        from webjig.store.warc import to_warc

        job.warc = to_warc(job.recording, job.shop.session.secret_names)


@chains.post.add("clean-urls")
def clean_urls(job: Job, page: Page, output: Output) -> None:
    if job.shop.settings.drop_params:
        cleaned = job.shop.scope.cleaned
        output.links = [
            replace(link, request=replace(link.request, url=cleaned(link.request.url)))
            for link in output.links
        ]
