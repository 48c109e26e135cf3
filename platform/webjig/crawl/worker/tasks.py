"""What a worker does for each kind of task."""

import inspect
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.commit.visits import FollowedLink, Links, Visit
from webjig.crawl.ipc.messages import Failure, LoginTask, PageTask, Result, RobotsTask
from webjig.crawl.pipeline import chains, processors  # noqa: F401  (stages fills the chains)
from webjig.crawl.pipeline.chains import PageContext
from webjig.crawl.pipeline.checks import InvalidResponse, check_page, check_refused_redirect
from webjig.crawl.worker.context import WorkerContext
from webjig.crawl.worker.throttle import RedirectToFrontier, WorkerThrottle
from webjig.errors import StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.fetch.http.decompression import too_large
from webjig.fetch.retries import http_time
from webjig.fetch.tabs import sign_in
from webjig.frontier.contract import pack_request
from webjig.language.records.values import json_text, storable
from webjig.language.runtime.output import Link, Output, Problem
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.request import Request, url_key
from webjig.language.runtime.secrets import conceal
from webjig.language.template.step_compiler import located
from webjig.page.page import Page
from webjig.store.fetched import Fetched


def failure_of(error: Exception, secrets: set[str]) -> Failure:
    if isinstance(error, InvalidResponse):
        return error.failure
    if isinstance(error, FetchError):
        detail = str(error).removeprefix(error.reason).removeprefix(": ")
        failure = Failure(error.reason, detail, error.retry, error.retry_after, isinstance(error, Refused))
    elif isinstance(error, StepError):
        failure = Failure("processing failed", error.in_full())
    else:
        failure = Failure("processing failed", f"{type(error).__name__}: {error}")
    failure.reason, failure.detail = (
        storable(failure.reason),
        storable(conceal(failure.detail, secrets))[:2000],
    )
    return failure


async def fetch_robots(task: RobotsTask, worker: WorkerContext, throttle: WorkerThrottle) -> Result:
    request = Request(task.url, headers={"accept": "text/plain,*/*"})
    try:
        page = await worker.http.fetch_start(request, throttle, limits.ROBOTS_BYTES)
    except Refused:
        if len(throttle.hops) > 1:  # it redirects to where the crawl may not go, so there is none to be had
            return Result(task.task)
        raise
    return Result(task.task, page.status, content=page.content)


async def log_in(task: LoginTask, worker: WorkerContext, throttle: WorkerThrottle) -> Result:
    template = next(template for template in worker.scope.templates if template.name == task.template)
    await sign_in(template, worker.plan.params, worker.http, lambda: worker.browser, throttle)
    return Result(task.task)


async def fetch_page(task: PageTask, worker: WorkerContext, throttle: WorkerThrottle) -> Result:
    entry, asked = task.entry, task.entry.request
    throttle.is_seed = entry.found_on is None
    throttle.in_browser = worker.scope.needs_browser(entry.url)
    async with AsyncExitStack() as cleanup:
        page_context = PageContext(asked, entry.depth, worker.plan.params, worker, throttle, cleanup)
        try:
            page = await _fetched(page_context, task.conditions)
        except RedirectToFrontier as handed:
            return Result(task.task, redirected_to=_onward(handed.request, asked))
        if page.status == 304:
            return Result(task.task, page.status)
        output = await _extracted(page_context, page)
    links = Links(
        output.found,
        [FollowedLink.of(link, worker.scope.denial(link.request.url)) for link in output.links],
        output.listed,
    )
    if links.follows and links.found:  # a step's own link counts, with its priority and its chain
        followed = {follow.key for follow in links.follows}
        links.found = [url for url in links.found if url_key(url) not in followed]
    problems = [_cleaned(problem, worker) for problem in output.problems]
    return Result(
        task.task,
        page.status,
        visit=_visit(page_context, page, output, links, entry.lastmod),
        redirected_to=_onward(page_context.request, asked) if page_context.request.key != entry.key else None,
        fresh=worker.untold(links, entry.depth_left),
        templates=[template.name for template in page_context.templates],
        records=output.records,
        problems=problems,
        archived=_fetched_for_archive(page_context, asked, page) if page_context.warc else None,
    )


def _fetched_for_archive(page_context: PageContext, asked: Request, page: Page) -> Fetched:
    request, address = page_context.request, replace(asked, carried=None).key
    return Fetched(
        request.key,
        address,
        page.url,
        pack_request(request),
        bool(request.carried),
        page_context.depth,
        page_context.warc,
    )


def _onward(request: Request, asked: Request) -> FollowedLink:
    return FollowedLink.of(Link(replace(request, carried=asked.carried), same_depth=True))


async def _call(processor: Callable[..., Any], *arguments: Any) -> Any:
    result = processor(*arguments)
    return await result if result is not None and inspect.isawaitable(result) else result


async def _fetched(page_context: PageContext, conditions: dict[str, str] | None) -> Page:
    asked, throttle = page_context.request, page_context.throttle
    for _, processor in chains.pre_fetch.processors():
        page_context.request = await _call(processor, page_context) or page_context.request
    if conditions:
        page_context.request = replace(
            page_context.request, headers=(page_context.request.headers or {}) | conditions
        )
    page: Page | None = None
    try:
        for _, fetcher in chains.fetch.processors():
            if page := await _call(fetcher, page_context):
                break
        if page is None:
            raise FetchError("not fetched", "no processor of the fetch chain gave a page")
    except FetchError as error:
        if error.page is not None and page_context.worker.has_checks:
            check_page(page_context, error.page, asked.url)
        if isinstance(error, Refused) and len(throttle.hops) > 1:
            check_refused_redirect(page_context, throttle.hops[-1].url, asked.url)
        raise
    finally:
        throttle.give_back()
        throttle.is_landing = False
    if page.status == 304 and not conditions:
        raise FetchError("HTTP 304", "nothing was asked that this could answer", status=304)
    if len(page.content) > limits.BODY_BYTES and page.kind not in ("xml", "text"):
        raise too_large(limits.BODY_BYTES)
    if len(throttle.hops) > 1 or page.url != page_context.request.url.partition("#")[0]:
        last = throttle.hops[-1] if throttle.hops else asked
        page_context.request = replace(
            last, url=page_context.worker.scope.cleaned(page.url), carried=asked.carried
        )
    else:
        page_context.request = asked
    if page_context.worker.has_checks and page.status != 304:
        check_page(page_context, page, asked.url)
    return page


async def _extracted(page_context: PageContext, page: Page) -> Output:
    output, carried = Output(), page_context.request.carried
    if page.kind != "other" and page.status not in (204, 205):
        page_context.templates = page_context.worker.scope.matching(page.url)
        page_context.recording = Recording([page]) if page_context.worker.settings.archive else None
    if carried and not page_context.templates:
        reason = "no template runs on the page that it was carried to"
        output.problems.append(
            Problem("reject", page.url, page_context.request.template or "", reason, None, json_text(carried))
        )
    for chain in (chains.extract, chains.write, chains.post):
        for name, processor in chain.processors():
            try:
                await _call(processor, page_context, page, output)
            except FetchError:
                raise
            except Exception as error:
                output.problems.append(Problem("error", page.url, "", located(error, name).in_full()))
    return output


def _cleaned(problem: Problem, worker: WorkerContext) -> Problem:
    problem.reason = storable(conceal(problem.reason, worker.session.secret_names))[:2000]
    problem.field = problem.field and storable(problem.field)
    return problem


def _visit(page_context: PageContext, page: Page, output: Output, links: Links, lastmod: str | None) -> Visit:
    visit = Visit(page.url, links.pack(), [record.id for record in output.records])
    if output.problems:  # so that the next pass fetches it, and tells of them again
        return visit
    visit.once_signature = page_context.worker.signatures.of_once(list(page_context.templates))
    if page_context.is_self_contained and page_context.request.method == "GET":
        visit.crawl_signature, visit.lastmod = page_context.worker.signatures.of_crawl, lastmod
        etag, modified = page.headers.get("etag", ""), page.headers.get("last-modified", "")
        visit.etag = etag if etag.isascii() and etag.isprintable() else None
        if not visit.etag and modified.isascii() and (moment := http_time(modified)):
            # It counts whole seconds, so it can't tell of a second change within the present one.
            is_settled = (http_time(page.headers.get("date", "")) or page.fetched_at) - moment >= 1
            visit.last_modified = modified if is_settled else None
    return visit
