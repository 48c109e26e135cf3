"""The state of a script while it runs on one page: what steps and functions are given."""

import asyncio
from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any, cast

from turbohtml import Element, Node

from webjig.errors import StepError
from webjig.language.records.values import json_text
from webjig.language.runtime.output import Output, Problem
from webjig.language.runtime.request import Request
from webjig.language.runtime.tab import BrowserTab, Tab
from webjig.page.error_messages import outage_message
from webjig.page.page import Page
from webjig.page.selectors import WHOLE_PAGE, Selector
from webjig.page.text import text_of

BUILT_IN_VARIABLES = ("url", "depth", "body", "params", "record")


def plain(match: Any) -> Any:
    """An element's text; any other match as it is."""
    return text_of(match) if isinstance(match, Node) else str(match) if isinstance(match, str) else match


async def yield_periodically(count: int) -> None:
    """Lets a long loop show now and then that it is not stuck, and other pages go on."""
    if count % 256 == 0:
        await asyncio.sleep(0)


@dataclass(slots=True)
class Item:
    """One pass's item. An element can be found again, by its position, after the page has changed."""

    value: Any
    page: Page
    document: object
    selector: Selector | None = None
    position: int = 0
    parent: "Item | None" = None

    def on(self, tab: Tab) -> Any:
        """The item on the tab's present page; the whole page once the tab has left the item's own."""
        if self.page is tab.page:
            return self.value
        if self.document != tab.document:
            return WHOLE_PAGE
        if self.selector is None or not isinstance(self.value, Node):
            return self.value
        matches = self.selector.all(tab.page, _start(self.selector, self.parent, tab))
        if self.position >= len(matches):
            raise StepError(f"item {self.position} of {self.selector.query!r} is no longer on the page")
        self.value, self.page = matches[self.position], tab.page
        return self.value


def _start(selector: Selector, item: Item | None, tab: Tab) -> Any:
    """Where a selector starts. XPath and CSS look past items that are mere values, to an element."""
    while item and not (isinstance(item.value, Node) or selector.reads_json or selector.query == "."):
        item = item.parent
    return item.on(tab) if item else WHOLE_PAGE


@dataclass(slots=True)
class Context:
    tab: Tab
    record: dict[str, Any] = field(default_factory=dict)
    template: str = ""
    depth: int = 0
    params: dict[str, Any] = field(default_factory=dict)
    timezone: tzinfo = UTC
    template_locale: str | None = None
    output: Output = field(default_factory=Output)
    scopes: list[dict[str, Any]] = field(default_factory=lambda: [{}])  # the innermost block is last
    loop_item: Item | None = None
    loops: int = 0  # how many loops enclose the running step
    # The elements that the record's fields were read from, for record processors.
    sources: dict[str, list[tuple[Page, Any]]] = field(default_factory=dict)
    missing: list[str] = field(default_factory=list)  # required fields that are empty
    emitted: list["Emitted"] = field(default_factory=list)
    passes: int = 0
    explain: bool = False
    matched: set[str] = field(default_factory=set)
    on_step: "Callable[[str, Context], None] | None" = None  # is told each step's path, once it has run

    @property
    def page(self) -> Page:
        return self.tab.page

    @property
    def browser(self) -> BrowserTab:
        """The tab, for a step that declares `needs_browser`."""
        return cast(BrowserTab, self.tab)

    @property
    def locale(self) -> str | None:
        """The template's locale, else the page's."""
        return self.template_locale or self.page.language

    @property
    def item(self) -> Any:
        """Where selectors start: the loop's element or JSON value, else WHOLE_PAGE."""
        return self.loop_item.on(self.tab) if self.loop_item else WHOLE_PAGE

    def select(self, selector: Selector, path: str = "") -> list[Any]:
        """Every match from the present item. `path` names the place for `template try`."""
        start = _start(selector, self.loop_item, self.tab) if self.loop_item else WHOLE_PAGE
        matches = selector.all(self.tab.page, start)
        if self.explain and path:
            self.note(selector, path, bool(matches), start)
        return matches

    def first(self, selector: Selector, path: str = "") -> Any:
        """The first match or None, which in a long list is found much sooner than all of them."""
        start = _start(selector, self.loop_item, self.tab) if self.loop_item else WHOLE_PAGE
        match = selector.first(self.tab.page, start)
        if self.explain and path:
            self.note(selector, path, match is not None, start)
        return match

    def element(self, selector: Selector, path: str = "") -> Element | None:
        """The first match, which must be an element."""
        match = self.first(selector, path)
        if match is not None and not isinstance(match, Element):
            raise StepError(f"{selector.query!r} selects text, and an element is needed")
        return match

    def note(self, selector: Selector, path: str, found: bool, item: Any) -> None:
        if found:
            self.matched.add(path)
            self.output.misses.pop(path, None)
        elif path not in self.matched and path not in self.output.misses:
            self.output.misses[path] = selector.explain_miss(self.page, item)

    async def open(self, request: Request) -> None:
        await self.tab.open(request)
        self.output.unavailable_pages += bool(outage_message(self.page))

    def report(self, error: StepError) -> None:
        """Notes a failure after which the script goes on, or ends with what it has."""
        problem = Problem("error", self.page.url, self.template, error.in_full(), is_outage=error.is_outage)
        self.output.problems.append(problem)

    def reject(
        self, fields: dict[str, Any], field: str | None, reason: str, record_id: str | None = None
    ) -> None:
        problem = Problem("reject", self.page.url, self.template, reason, field, json_text(fields), record_id)
        self.output.problems.append(problem)

    def lookup(self, name: str) -> Any:
        """A variable's value. The compiler has seen to it that the name is declared."""
        for scope in reversed(self.scopes):
            if name in scope:
                return plain(scope[name])
        match name:
            case "url":
                return self.page.url
            case "body":
                return self.page.text
            case "depth" | "params" | "record":
                return getattr(self, name)
        raise StepError(f"the variable {name!r} has no value yet")

    def assign(self, name: str, value: Any) -> None:
        """Sets the nearest variable of that name, else makes one in the present block."""
        next((scope for scope in reversed(self.scopes) if name in scope), self.scopes[-1])[name] = value


@dataclass(slots=True)
class Emitted:
    """A record on its way from `emit` through the record processors to its model."""

    fields: dict[str, Any]
    page: Page  # the one that the script was on
    sources: dict[str, list[tuple[Page, Any]]]
    missing: list[str]
    in_loop: bool
    url: str = ""  # of the page that the template matched, after redirects


Action = Callable[[Context], Awaitable[None]]
