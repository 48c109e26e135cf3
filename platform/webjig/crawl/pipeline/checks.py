"""Telling a block page, or one that shows the login has ended, from the page that was asked for."""

from collections.abc import AsyncIterator, Awaitable, Callable, Iterable
from contextlib import asynccontextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any, cast

from webjig.crawl.ipc.messages import Failure
from webjig.errors import LimitError, StepError
from webjig.fetch.contract import FetchError, Refused
from webjig.frontier.scope import Scope
from webjig.language.records.values import storable
from webjig.language.runtime.request import Request
from webjig.language.runtime.tab import Tab
from webjig.language.template.compiled import Template
from webjig.language.template.step_compiler import located
from webjig.page.page import Page
from webjig.page.urls import site_of

_UNCHECKED_KINDS = ("other", "document")
_SIGNED_OUT_STATUSES = (401, 403)
_LARGEST_CHECKED_DOWNLOAD = 2_000_000  # bytes; a larger file is no login or block page


class InvalidResponse(Exception):
    """The response is not the page that was asked for."""

    def __init__(self, failure: Failure) -> None:
        self.failure = failure


@dataclass
class _PageOnly:
    """All that an expression needs of a tab."""

    page: Page


@dataclass
class ResponseChecks:
    """The templates' `blocked` and `login.check`. Each method raises InvalidResponse if one fails."""

    scope: Scope
    depth: int
    params: dict[str, str]

    def check_first(self, page: Page, asked_url: str) -> None:
        matching = self.scope.matching(page.url)
        for template in dict.fromkeys([*self.scope.owners(asked_url), *matching]):
            self._check(template, page, page.kind == "html" or template in matching)

    def check_later(self, running: Template, page: Page, asked_url: str, first: Page) -> None:
        """For a page that a step has led to. Other sites' pages say nothing about the login."""
        owners = [*self.scope.owners(asked_url), *self.scope.owners(page.url)]
        if site_of(first.url) in (site_of(asked_url), site_of(page.url)) or self._is_login_site(
            running, page
        ):
            owners.append(running)
        # A check that was written for pages would be false on the JSON of the site's API.
        is_judged = page.kind in ("html", first.kind) or page.status in _SIGNED_OUT_STATUSES
        for template in dict.fromkeys([running, *owners]):
            self._check(template, page, is_judged and template in owners)

    def check_refused_redirect(self, url: str, templates: Iterable[Template]) -> None:
        """Sites send those who are signed out to the login page, which robots.txt or `deny` often closes."""
        for template in templates:
            if (
                template.login
                and template.login.address(self.params).partition("?")[0] == url.partition("?")[0]
            ):
                raise InvalidResponse(
                    Failure("not signed in", "it redirects to the login page", signed_out_of=template.name)
                )

    def _is_login_site(self, template: Template, page: Page) -> bool:
        return bool(template.login and site_of(template.login.address(self.params)) == site_of(page.url))

    def _check(self, template: Template, page: Page, checks_login: bool) -> None:
        if page.kind in _UNCHECKED_KINDS:
            return
        shown = page if page.snapshot is not None else page.in_encoding(template.keys.encoding)
        context = template.context(cast(Tab, _PageOnly(shown)), self.depth, self.params)
        try:
            if template.blocked and template.blocked(context):
                raise InvalidResponse(
                    Failure(
                        "blocked", f"{template.name} recognised it as a block page", retry=True, blocked=True
                    )
                )
        except StepError as error:
            raise located(error, f"{template.name}: $.blocked") from None
        check = template.login and template.login.check
        if check and checks_login and (page.status < 400 or page.status in _SIGNED_OUT_STATUSES):
            try:
                why = None if check(context) else "is false"
            except StepError as error:
                why = f"failed: {storable(str(error))}"
            if why:
                detail = f"the login check of {template.name} {why}"
                raise InvalidResponse(Failure("not signed in", detail, signed_out_of=template.name))


class CheckedTab:
    """A tab that checks every page which a script's actions lead to.

    A script catches its steps' errors, so the first failure is also kept, in `failure`, for the caller to raise.
    """

    def __init__(self, tab: Any, template: Template, checks: ResponseChecks) -> None:
        self._tab, self._template, self._checks = tab, template, checks
        self._first: Page = tab.page
        self._frames = 0
        self.failure: InvalidResponse | None = None

    @property
    def page(self) -> Page:
        return cast(Page, self._tab.page)

    @property
    def document(self) -> object:
        return self._tab.document

    def bookmark(self) -> object:
        return self._tab.bookmark()

    def __getattr__(self, name: str) -> Callable[..., Awaitable[Any]]:
        """The actions that name no URL, such as `click` and `go_back`."""
        action = getattr(self._tab, name)
        return lambda *arguments, **options: self._checked(lambda: action(*arguments, **options))

    async def open(self, request: Request) -> None:
        await self._checked(lambda: self._tab.open(request), request.url)

    async def download(self, url: str) -> Any:
        return await self._checked(lambda: self._file(self._tab.download(url)), url)

    async def click_for_download(self, element: Any) -> Any:
        return await self._checked(lambda: self._file(self._tab.click_for_download(element)))

    @asynccontextmanager
    async def frame(self, element: Any) -> AsyncIterator[None]:
        """A frame's page has none of the marks of the page around it."""
        async with self._tab.frame(element):
            self._frames += 1
            try:
                yield
            finally:
                self._frames -= 1

    async def _checked(self, action: Callable[[], Awaitable[Any]], asked_url: str = "") -> Any:
        before = self.page
        try:
            if self.failure is None:
                try:
                    result = await action()
                except StepError as error:
                    self._check_error(error, asked_url)
                    self._check_change(before, asked_url)
                    raise
                self._check_change(before, asked_url)
                return result
        except InvalidResponse as invalid:
            self.failure = invalid
        raise LimitError(self.failure.failure.detail)  # it ends every loop

    def _check_change(self, before: Page, asked_url: str) -> None:
        if self.page is not before and not self._frames:
            self._check(self.page, asked_url)

    def _check(self, page: Page, asked_url: str) -> None:
        self._checks.check_later(self._template, page, asked_url or page.url, self._first)

    def _check_error(self, error: StepError, asked_url: str) -> None:
        cause = error if isinstance(error, FetchError) else error.__context__
        if isinstance(cause, FetchError) and cause.page is not None:
            self._check(cause.page, asked_url)
        if isinstance(cause, Refused) and cause.detail != asked_url:
            self._checks.check_refused_redirect(
                cause.detail, [self._template, *self._checks.scope.owners(asked_url)]
            )

    async def _file(self, saving: Awaitable[dict[str, str]]) -> dict[str, str]:
        saved = await saving
        path = Path(saved["path"])
        if path.stat().st_size <= _LARGEST_CHECKED_DOWNLOAD:
            page = Page(saved["url"], path.read_bytes())
            try:
                if page.kind == "html" and _may_be_a_page(page):
                    self._check(page, saved["url"])
            except InvalidResponse:
                path.unlink()
                raise
        return saved


def _may_be_a_page(file: Page) -> bool:
    """An SVG picture or an XML export starts with a tag too."""
    return file.tree.select_one(":is(title, form, h1, p, div, script):not(svg *)") is not None
