"""What a worker does for each kind of task."""

from contextlib import AsyncExitStack

from msgspec.structs import replace

from webjig import limits
from webjig.crawl.changes.visits import FollowedLink, Links
from webjig.crawl.ipc.messages import Failure, LoginTask, PageTask, Result, RobotsTask
from webjig.crawl.pipeline import run as pipeline
from webjig.crawl.pipeline.checks import InvalidResponse
from webjig.crawl.pipeline.context import LiveTabs, PageContext
from webjig.crawl.worker.context import WorkerContext
from webjig.crawl.worker.throttle import RedirectToFrontier, WorkerThrottle
from webjig.crawl.worker.visits import by_earlier_revisions, visit_of
from webjig.errors import StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.fetch.http.decompression import too_large
from webjig.fetch.tabs import sign_in
from webjig.frontier.contract import pack_request
from webjig.frontier.traps import trap_in
from webjig.language.records.values import storable
from webjig.language.runtime.output import Link, Output, Problem
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.request import Request, url_key
from webjig.language.runtime.secrets import conceal
from webjig.page.page import Page
from webjig.store.fetched import Fetched


def failure_of(error: Exception, secrets: set[str]) -> Failure:
    if isinstance(error, InvalidResponse):
        return error.failure
    if isinstance(error, FetchError):
        failure = Failure(
            error.reason, error.detail, error.retry, error.retry_after, isinstance(error, Refused)
        )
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
        page = await worker.clients.http.fetch_start(request, throttle, limits.ROBOTS_BYTES)
    except Refused:
        if len(throttle.hops) > 1:  # it redirects to where the crawl may not go, so there is none to be had
            return Result(task.task)
        raise
    return Result(task.task, page.status, content=page.content)


async def log_in(task: LoginTask, worker: WorkerContext, throttle: WorkerThrottle) -> Result:
    template = next(template for template in worker.scope.templates if template.name == task.template)
    await sign_in(
        template, worker.config.params, worker.clients.http, lambda: worker.clients.browser, throttle
    )
    return Result(task.task)


async def fetch_page(task: PageTask, worker: WorkerContext, throttle: WorkerThrottle) -> Result:
    entry, asked = task.entry, task.entry.request
    throttle.is_seed = entry.found_on is None
    throttle.in_browser = worker.scope.needs_browser(entry.url)
    async with AsyncExitStack() as cleanup:
        tabs = LiveTabs(worker.clients, throttle, cleanup, throttle.in_browser)
        context = PageContext(
            asked, entry.depth, worker.config.params, worker.scope, worker.link_finder, tabs
        )
        try:
            page = await _fetch(context, worker, throttle, task.conditions)
        except RedirectToFrontier as handed:
            return Result(task.task, redirected_to=_redirect_link(handed.request, asked))
        if page.status == 304:
            return Result(task.task, page.status)
        if page.kind != "other" and page.status not in (204, 205):
            matching = worker.scope.matching(page.url)
            context.templates = [t for t in matching if page.status < 400 or page.status in t.keys.statuses]
            if worker.settings.archive or task.earlier_revisions:
                context.is_archived, tabs.recording = worker.settings.archive, Recording([page])
        output = await pipeline.process(context, page)
    by_earlier = await by_earlier_revisions(context, worker, page, task.earlier_revisions or {})
    links = _links(output, page.session, worker)
    problems = [_cleaned(problem, worker) for problem in output.problems]
    return Result(
        task.task,
        page.status,
        visit=visit_of(context, worker, page, output, links, entry.lastmod),
        redirected_to=_redirect_link(context.request, asked) if context.request.key != entry.key else None,
        fresh=worker.recent_links.unreported(links, entry.depth_left),
        templates=[template.name for template in context.templates],
        records=output.records,
        problems=problems,
        archived=_fetched_for_archive(context, asked, page) if context.warc else None,
        by_earlier=by_earlier,
    )


def _links(output: Output, session: str, worker: WorkerContext) -> Links:
    follows = [FollowedLink.of(link, worker.scope.denial(link.request.url)) for link in output.links]
    found = output.found
    if follows and found:  # a step's own link counts, with its priority and its chain
        followed = {follow.key for follow in follows}
        found = [url for url in found if Request(url, session=session).key not in followed]
    follows += [
        FollowedLink(url_key(url), url, None, refusal=rule) for url, rule in output.passed_over.items()
    ]
    if session:  # a plain URL can't say which cookie session it is in
        follows += [FollowedLink.of(Link(Request(url, session=session)), trap_in(url)) for url in found]
    return Links([] if session else found, follows, output.listed)


def _fetched_for_archive(context: PageContext, asked: Request, page: Page) -> Fetched:
    request, address = context.request, replace(asked, carried=None).key
    return Fetched(
        request.key,
        address,
        page.url,
        pack_request(request),
        bool(request.carried),
        context.depth,
        context.warc,
    )


def _redirect_link(request: Request, asked: Request) -> FollowedLink:
    return FollowedLink.of(Link(replace(request, carried=asked.carried), same_depth=True))


async def _fetch(
    context: PageContext, worker: WorkerContext, throttle: WorkerThrottle, conditions: dict[str, str] | None
) -> Page:
    """Also checks the response, and sets the context's request to the one that redirects led to."""
    asked = context.request
    try:
        page = await _follow_redirects(context, throttle, conditions)
    except FetchError as error:
        if error.page is not None and worker.scope.has_checks:
            context.checks.check_first(error.page, asked.url)
        if isinstance(error, Refused) and len(throttle.hops) > 1:
            templates = [*worker.scope.owners(asked.url), *worker.scope.matching(asked.url)]
            context.checks.check_refused_redirect(throttle.hops[-1].url, templates)
        raise
    finally:
        throttle.give_back()
        throttle.is_landing = False
    if page.status == 304 and not conditions:
        raise FetchError("HTTP 304", "nothing was asked that this could answer", status=304)
    if len(page.content) > limits.BODY_BYTES and page.kind not in ("xml", "text"):
        raise too_large(limits.BODY_BYTES)
    if asked.method != "GET":  # what it redirects to is its own result, though others may have the same URL
        context.request = asked
        worker.note_result(asked, page.url)
    elif len(throttle.hops) > 1 or page.url != context.request.url.partition("#")[0]:
        last = throttle.hops[-1] if throttle.hops else asked
        context.request = replace(last, url=worker.scope.cleaned(page.url), carried=asked.carried)
    else:
        context.request = asked
    if worker.scope.has_checks and page.status != 304:
        context.checks.check_first(page, asked.url)
    return page


async def _follow_redirects(
    context: PageContext, throttle: WorkerThrottle, conditions: dict[str, str] | None
) -> Page:
    method = context.request.method
    try:
        return await pipeline.fetch(context, conditions)
    except RedirectToFrontier as redirect:
        if method == "GET":
            raise
        # A form's result needs a browser, and can't wait in the frontier for it.
        context.request, context.live.in_browser, throttle.in_browser = redirect.request, True, True
        return await pipeline.fetch(context)


def _cleaned(problem: Problem, worker: WorkerContext) -> Problem:
    problem.reason = storable(conceal(problem.reason, worker.session.secret_names))[:2000]
    problem.field = problem.field and storable(problem.field)
    return problem
