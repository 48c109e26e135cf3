"""What a worker notes of a page for later passes."""

import zlib
from collections.abc import Mapping

from webjig.crawl.changes.suspects import note_appearance
from webjig.crawl.changes.visits import Links, Visit
from webjig.crawl.pipeline.context import PageContext, RecordedTabs
from webjig.crawl.worker.context import WorkerContext
from webjig.fetch.retries import http_time
from webjig.language.runtime.output import Output, Record
from webjig.page.page import Page


def visit_of(
    context: PageContext, worker: WorkerContext, page: Page, output: Output, links: Links, lastmod: str | None
) -> Visit:
    visit = Visit(page.url, links.pack(), [record.id for record in output.records])
    visit.revisions = {template.name: template.revision for template in context.templates}
    fields = sum(len(template.info.fields) for template in context.templates)
    note_appearance(
        visit, page, gave_values=len(output.records) == 1 and 2 * output.records[0].fullness > fields
    )
    visit.error_count = sum(problem.kind == "error" for problem in output.problems) + output.unavailable_pages
    visit.opened_unavailable = output.unavailable_pages > 0
    if context.live.is_self_contained and context.request.method == "GET":
        visit.signature = worker.signatures.of_page(page.url, context.templates)
        visit.checksum = zlib.crc32(page.content)
    if output.problems:  # so that the next pass fetches it, and reports them again
        return visit
    # A maintenance page must not stand for the real one until the sitemap or the template changes.
    gave_nothing = context.templates and not (
        output.links or any(record.fullness for record in output.records)
    )
    if not (visit.looks_broken or gave_nothing):
        visit.once_signature = worker.signatures.of_once(context.templates)
        visit.lastmod = lastmod if visit.signature else None
    if visit.signature:
        etag, modified = page.headers.get("etag", ""), page.headers.get("last-modified", "")
        visit.etag = etag if etag.isascii() and etag.isprintable() else None
        if not visit.etag and modified.isascii() and (moment := http_time(modified)):
            # It counts whole seconds, so it can't show a second change within the present one.
            is_settled = (http_time(page.headers.get("date", "")) or page.fetched_at) - moment >= 1
            visit.last_modified = modified if is_settled and not visit.looks_broken else None
    return visit


async def by_earlier_revisions(
    context: PageContext, worker: WorkerContext, page: Page, revisions: Mapping[str, int]
) -> dict[str, list[Record]]:
    """What the templates made of this response before they were edited, which tells the site's changes apart."""
    found: dict[str, list[Record]] = {}
    for name, revision in revisions.items():
        if context.tabs.recording and (template := worker.earlier_revision(name, revision)):
            tabs = RecordedTabs(context.tabs.recording)
            output = await tabs.run(context, template, page)
            if not tabs.missing:
                found[name] = output.records
    return found
