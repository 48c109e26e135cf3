"""The state of a script while it runs on one page: what steps and functions are given."""

from collections.abc import Awaitable, Callable
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from typing import Any, cast

from turbohtml import Element, Node

from webjig.errors import StepError
from webjig.language.output import Output
from webjig.language.tab import BrowserTab, Tab
from webjig.page.page import Page
from webjig.page.selectors import WHOLE_PAGE, Selector
from webjig.page.text import text_of

BUILT_IN_VARIABLES = ("url", "depth", "body", "params", "record")


def plain(match: Any) -> Any:
    """An element's text; any other match as it is."""
    return text_of(match) if isinstance(match, Node) else match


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
        """The item on the tab's present page; the whole page once the tab has left an element's own."""
        if self.page is tab.page or self.selector is None:
            return self.value
        if self.document != tab.document:
            return WHOLE_PAGE
        matches = self.selector.all(tab.page, self.parent.on(tab) if self.parent else WHOLE_PAGE)
        if self.position >= len(matches):
            raise StepError(f"item {self.position} of {self.selector.query!r} is no longer on the page")
        self.value, self.page = matches[self.position], tab.page
        return self.value


@dataclass(slots=True)
class Context:
    tab: Tab
    record: dict[str, Any] = field(default_factory=dict)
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
    explain: bool = False
    matched: set[str] = field(default_factory=set)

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
        matches = selector.all(self.tab.page, self.item)
        if self.explain and path:
            self.note(selector, path, bool(matches), self.item)
        return matches

    def element(self, selector: Selector, path: str = "") -> Element | None:
        """The first match, which must be an element."""
        matches = self.select(selector, path)
        if matches and not isinstance(matches[0], Element):
            raise StepError(f"{selector.query!r} selects text, and an element is needed")
        return matches[0] if matches else None

    def note(self, selector: Selector, path: str, found: bool, item: Any) -> None:
        if found:
            self.matched.add(path)
            self.output.misses.pop(path, None)
        elif path not in self.matched and path not in self.output.misses:
            self.output.misses[path] = selector.explain_miss(self.page, item)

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
    page: Page
    sources: dict[str, list[tuple[Page, Any]]]
    missing: list[str]
    in_loop: bool


Action = Callable[[Context], Awaitable[None]]
