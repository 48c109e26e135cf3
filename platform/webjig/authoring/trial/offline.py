"""Running a template on a recording, and any coroutine from plain code."""

import asyncio
from collections.abc import Callable, Coroutine, Mapping
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeVar

from webjig.errors import WebjigError
from webjig.language.runtime.context import Context
from webjig.language.runtime.output import Output
from webjig.language.runtime.recording import Recording, ReplayTab
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template

T = TypeVar("T")


class NotRecorded(WebjigError):
    """The script asks for more than was kept of the page."""


async def run_offline(
    template: Template,
    recording: Recording,
    params: Mapping[str, str],
    request: Request | None = None,
    depth: int = 0,
    on_step: Callable[[str, Context], None] | None = None,
) -> Output:
    """With `on_step`, it also notes the selectors that matched nothing."""
    tab = ReplayTab(recording, template.in_browser, template.keys.encoding)
    output = (
        Output() if tab.missing else await template.run(tab, request, depth, params, bool(on_step), on_step)
    )
    if tab.missing:
        raise NotRecorded(f"{template.name} needs {tab.missing}, which was not kept")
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
