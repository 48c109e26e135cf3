"""Running a template on a recording, and any coroutine from plain code."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from webjig.crawl.pipeline import run as pipeline
from webjig.crawl.pipeline.context import PageContext, RecordedTabs
from webjig.crawl.pipeline.links import LinkFinder
from webjig.errors import WebjigError
from webjig.frontier.scope import Scope
from webjig.language.runtime.context import Context
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template
from webjig.page.urls import site_of

T = TypeVar("T")


class NotRecorded(WebjigError):
    """The script asks for more than was kept of the page."""


async def process_recording(
    templates: Sequence[Template],
    recording: Recording,
    params: Mapping[str, str],
    request: Request | None = None,
    depth: int = 0,
    on_step: Callable[[str, Context], None] | None = None,
    dropped_parameters: Sequence[str] = (),
) -> tuple[Output, dict[str, str]]:
    """Also gives, by template, why it could not run. With `on_step`, notes selectors that match nothing."""
    page, tabs = recording.pages[0], RecordedTabs(recording)
    scope = Scope(templates, {site_of(page.url): [each.name for each in templates]}, dropped_parameters)
    context = PageContext(
        request or Request(page.url), depth, dict(params), scope, LinkFinder(scope, False), tabs
    )
    context.templates, context.explain, context.on_step = templates, bool(on_step), on_step
    return await pipeline.process(context, page), tabs.missing


async def run_offline(
    template: Template,
    recording: Recording,
    params: Mapping[str, str],
    request: Request | None = None,
    on_step: Callable[[str, Context], None] | None = None,
) -> Output:
    """For one template. Raises NotRecorded if it can't run."""
    output, missing = await process_recording([template], recording, params, request, 0, on_step)
    if missing:
        raise NotRecorded(missing[template.name])
    return output


def complete(work: Coroutine[Any, Any, T]) -> T:
    """As `asyncio.run`, but inside a running event loop too."""
    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, work).result()
    return asyncio.run(work)
