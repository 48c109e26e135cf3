"""Opening a tab as a template needs it."""

from collections.abc import Callable, Iterable
from contextlib import AsyncExitStack
from typing import TYPE_CHECKING, Any

from webjig.fetch.contract import Throttle
from webjig.fetch.http.tab import StaticTab
from webjig.fetch.retries import with_retries
from webjig.language.runtime.request import Request
from webjig.language.template.compiled import Template

if TYPE_CHECKING:
    from webjig.fetch.http.client import HttpClient

_XHR_FUNCTIONS = {"xhr", "xhr_all"}


def browser_options(templates: Iterable[Template]) -> dict[str, Any]:
    """The arguments of `Browser.visit` that serve all these templates."""
    templates = list(templates)
    takes_pictures = any("screenshot" in template.info.steps for template in templates)
    return {
        "load": frozenset(kind for template in templates for kind in template.keys.load)
        | ({"images", "fonts"} if takes_pictures else set()),
        "reads_cookies": any("cookie" in template.info.functions for template in templates),
        "keep_responses": any(template.info.functions & _XHR_FUNCTIONS for template in templates),
        "encoding": next((t.keys.encoding for t in templates if t.in_browser and t.keys.encoding), None),
    }


async def sign_in(
    template: Template,
    params: dict[str, str],
    http: "HttpClient",
    browser: Callable[[], Any],
    throttle: Throttle,
) -> None:
    assert template.login
    request = Request(template.login.address(params))
    async with AsyncExitStack() as cleanup:

        async def open_tab() -> Any:
            if template.in_browser:
                return await cleanup.enter_async_context(
                    browser().visit(request, throttle, **browser_options([template]))
                )
            return StaticTab(await http.fetch(request, throttle), http, throttle, template.keys.encoding)

        context = template.context(await with_retries(open_tab, http.session.retries), params=params)
        await template.login.steps(context)
