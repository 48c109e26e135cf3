"""What a worker does for each kind of task."""

import inspect
from collections.abc import Callable
from contextlib import AsyncExitStack
from typing import Any

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.commit.visits import Follow, Links, Visit
from webjig.crawl.ipc.messages import Failure, LoginTask, PageTask, Result, RobotsTask
from webjig.crawl.pipeline import chains, processors  # noqa: F401  (stages fills the chains)
from webjig.crawl.pipeline.chains import Job
from webjig.crawl.pipeline.checks import Unfit, check_page, check_refused_redirect
from webjig.crawl.worker.context import Workshop
from webjig.crawl.worker.throttle import HandedOver, WorkerGate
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
    if isinstance(error, Unfit):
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


async def fetch_robots(task: RobotsTask, shop: Workshop, gate: WorkerGate) -> Result:
    request = Request(task.url, headers={"accept": "text/plain,*/*"})
    try:
        page = await shop.http.fetch_start(request, gate, limits.ROBOTS_BYTES)
    except Refused:
        if len(gate.hops) > 1:  # it redirects to where the crawl may not go, so there is none to be had
            return Result(task.task)
        raise
    return Result(task.task, page.status, content=page.content)


async def log_in(task: LoginTask, shop: Workshop, gate: WorkerGate) -> Result:
    template = next(template for template in shop.scope.templates if template.name == task.template)
    await sign_in(template, shop.plan.params, shop.http, lambda: shop.browser, gate)
    return Result(task.task)


async def fetch_page(task: PageTask, shop: Workshop, gate: WorkerGate) -> Result:
    entry, asked = task.entry, task.entry.request
    gate.is_seed = entry.found_on is None
    gate.in_browser = shop.scope.needs_browser(entry.url)
    async with AsyncExitStack() as cleanup:
        job = Job(asked, entry.depth, shop.plan.params, shop, gate, cleanup)
        try:
            page = await _fetched(job, task.conditions)
        except HandedOver as handed:
            return Result(task.task, redirected_to=_onward(handed.request, asked))
        if page.status == 304:
            return Result(task.task, page.status)
        output = await _extracted(job, page)
    links = Links(
        output.found,
        [Follow.of(link, shop.scope.denial(link.request.url)) for link in output.links],
        output.listed,
    )
    if links.follows and links.found:  # a step's own link counts, with its priority and its chain
        followed = {follow.key for follow in links.follows}
        links.found = [url for url in links.found if url_key(url) not in followed]
    problems = [_cleaned(problem, shop) for problem in output.problems]
    return Result(
        task.task,
        page.status,
        visit=_visit(job, page, output, links, entry.lastmod),
        redirected_to=_onward(job.request, asked) if job.request.key != entry.key else None,
        fresh=shop.untold(links, entry.depth_left),
        templates=[template.name for template in job.templates],
        records=output.records,
        problems=problems,
        archived=_fetched_for_archive(job, asked, page) if job.warc else None,
    )


def _fetched_for_archive(job: Job, asked: Request, page: Page) -> Fetched:
    request, address = job.request, replace(asked, carried=None).key
    return Fetched(
        request.key, address, page.url, pack_request(request), bool(request.carried), job.depth, job.warc
    )


def _onward(request: Request, asked: Request) -> Follow:
    return Follow.of(Link(replace(request, carried=asked.carried), same_depth=True))


async def _call(processor: Callable[..., Any], *arguments: Any) -> Any:
    result = processor(*arguments)
    return await result if result is not None and inspect.isawaitable(result) else result


async def _fetched(job: Job, conditions: dict[str, str] | None) -> Page:
    asked, gate = job.request, job.gate
    for _, processor in chains.pre_fetch.processors():
        job.request = await _call(processor, job) or job.request
    if conditions:
        job.request = replace(job.request, headers=(job.request.headers or {}) | conditions)
    page: Page | None = None
    try:
        for _, fetcher in chains.fetch.processors():
            if page := await _call(fetcher, job):
                break
        if page is None:
            raise FetchError("not fetched", "no processor of the fetch chain gave a page")
    except FetchError as error:
        if error.page is not None and job.shop.has_checks:
            check_page(job, error.page, asked.url)
        if isinstance(error, Refused) and len(gate.hops) > 1:
            check_refused_redirect(job, gate.hops[-1].url, asked.url)
        raise
    finally:
        gate.give_back()
        gate.is_landing = False
    if page.status == 304 and not conditions:
        raise FetchError("HTTP 304", "nothing was asked that this could answer", status=304)
    if len(page.content) > limits.BODY_BYTES and page.kind not in ("xml", "text"):
        raise too_large(limits.BODY_BYTES)
    if len(gate.hops) > 1 or page.url != job.request.url.partition("#")[0]:
        last = gate.hops[-1] if gate.hops else asked
        job.request = replace(last, url=job.shop.scope.cleaned(page.url), carried=asked.carried)
    else:
        job.request = asked
    if job.shop.has_checks and page.status != 304:
        check_page(job, page, asked.url)
    return page


async def _extracted(job: Job, page: Page) -> Output:
    output, carried = Output(), job.request.carried
    if page.kind != "other" and page.status not in (204, 205):
        job.templates = job.shop.scope.matching(page.url)
        job.recording = Recording([page]) if job.shop.settings.archive else None
    if carried and not job.templates:
        reason = "no template runs on the page that it was carried to"
        output.problems.append(
            Problem("reject", page.url, job.request.template or "", reason, None, json_text(carried))
        )
    for chain in (chains.extract, chains.write, chains.post):
        for name, processor in chain.processors():
            try:
                await _call(processor, job, page, output)
            except FetchError:
                raise
            except Exception as error:
                output.problems.append(Problem("error", page.url, "", located(error, name).in_full()))
    return output


def _cleaned(problem: Problem, shop: Workshop) -> Problem:
    problem.reason = storable(conceal(problem.reason, shop.session.secret_names))[:2000]
    problem.field = problem.field and storable(problem.field)
    return problem


def _visit(job: Job, page: Page, output: Output, links: Links, lastmod: str | None) -> Visit:
    visit = Visit(page.url, links.pack(), [record.id for record in output.records])
    if output.problems:  # so that the next pass fetches it, and tells of them again
        return visit
    visit.once_signature = job.shop.signatures.of_once(list(job.templates))
    if job.is_self_contained and job.request.method == "GET":
        visit.crawl_signature, visit.lastmod = job.shop.signatures.of_crawl, lastmod
        etag, modified = page.headers.get("etag", ""), page.headers.get("last-modified", "")
        visit.etag = etag if etag.isascii() and etag.isprintable() else None
        if not visit.etag and modified.isascii() and (moment := http_time(modified)):
            # It counts whole seconds, so it can't tell of a second change within the present one.
            is_settled = (http_time(page.headers.get("date", "")) or page.fetched_at) - moment >= 1
            visit.last_modified = modified if is_settled else None
    return visit
