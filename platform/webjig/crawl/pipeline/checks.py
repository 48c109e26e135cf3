"""Telling a block page, or one that shows the login has ended, from the page that was asked for."""

from webjig.crawl.ipc.messages import Failure
from webjig.crawl.pipeline.context import PageContext
from webjig.errors import StepError
from webjig.fetch.http.tab import StaticTab
from webjig.language.records.values import storable
from webjig.language.template.step_compiler import located
from webjig.page.page import Page


class InvalidResponse(Exception):
    """The reply is not the page that was asked for."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


def check_page(page_context: PageContext, page: Page, asked_url: str) -> None:
    """Raises InvalidResponse for a block page, or one that shows the login has ended."""
    scope = page_context.scope
    matching = scope.matching(page.url)
    for template in dict.fromkeys([*scope.owners(asked_url), *matching]) if page.kind != "other" else ():
        context = template.context(
            StaticTab(
                page, page_context.live.clients.http, page_context.live.throttle, template.keys.encoding
            ),
            page_context.depth,
            page_context.params,
        )
        try:
            if template.blocked and template.blocked(context):
                raise InvalidResponse(
                    Failure("blocked", f"{template.name} took it for a block page", retry=True, blocked=True)
                )
        except StepError as error:
            raise located(error, f"{template.name}: $.blocked") from None
        check = template.login and template.login.check
        if (
            check
            and (page.kind == "html" or template in matching)
            and (page.status < 400 or page.status in (401, 403))
        ):
            try:
                is_signed_in, why = check(context), f"the login check of {template.name} is false"
            except StepError as error:
                is_signed_in, why = (
                    False,
                    f"the login check of {template.name} failed: {storable(str(error))}",
                )
            if not is_signed_in:
                raise InvalidResponse(Failure("not signed in", why, signed_out_of=template.name))


def check_refused_redirect(page_context: PageContext, url: str, asked_url: str) -> None:
    """Sites send those who are signed out to the login page, which robots.txt or `deny` often closes."""
    scope = page_context.scope
    for template in (*scope.owners(asked_url), *scope.matching(asked_url)):
        if (
            template.login
            and template.login.address(page_context.params).partition("?")[0] == url.partition("?")[0]
        ):
            raise InvalidResponse(
                Failure("not signed in", "it redirects to the login page", signed_out_of=template.name)
            )
