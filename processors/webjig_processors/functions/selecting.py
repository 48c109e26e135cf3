"""Selecting from the page, or from HTML in hand."""

from functools import lru_cache
from typing import Any

from webjig.plugin import Context, CssQuery, Page, XPathQuery, function
from webjig.plugin.helpers import plain, selector

THE_PAGE: Any = object()  # no `html` was given; a null one holds nothing
_PAGE = '<h1>Tea</h1><ul><li>green</li><li>black</li></ul><a href="/next">more</a>'


@lru_cache(maxsize=2)
def page_of(html: str) -> Page:
    # The tree's builder drops a row or a cell that is outside any table.
    if html.lstrip()[:4].lower().rstrip("> \n") in ("<tr", "<td", "<th", "<tbo", "<the"):
        html = f"<table>{html}</table>"
    return Page(
        "about:blank", html.encode(errors="replace"), {"content-type": "text/html"}, forced_encoding="utf-8"
    )


def matches(context: Context, language: str, query: str, html: str | None) -> list[Any]:
    compiled = selector(language, query)
    if html is THE_PAGE:
        return context.select(compiled)
    return [] if html is None else compiled.all(page_of(html))


def _first(context: Context, language: str, query: str, html: str | None) -> Any:
    if html is THE_PAGE:
        return context.first(selector(language, query))
    return next(iter(matches(context, language, query, html)), None)


def _text(match: Any) -> Any:
    return match.strip() if isinstance(match, str) else plain(match)


@function(
    page=_PAGE, examples={"xpath('//a/@href')": "/next", "xpath('count(//li)')": 2, "xpath('//h2')": None}
)
def xpath(context: Context, query: XPathQuery, html: str | None = THE_PAGE) -> Any:
    """The first match's text, or null. In a loop, `./` starts at the item. `html` is markup to select in."""
    return _text(_first(context, "xpath", query, html))


@function(page=_PAGE, examples={"xpath_all('//li')": ["green", "black"]})
def xpath_all(context: Context, query: XPathQuery, html: str | None = THE_PAGE) -> list[Any]:
    """The text of every match."""
    return [_text(match) for match in matches(context, "xpath", query, html)]


@function(
    page=_PAGE,
    examples={"css('h1')": "Tea", "css('a::attr(href)')": "/next", "css('b', '<b>4</b> left')": "4"},
)
def css(context: Context, query: CssQuery, html: str | None = THE_PAGE) -> Any:
    """The first match's text, or null. In a loop, it starts at the item. `html` is markup to select in."""
    return _text(_first(context, "css", query, html))


@function(page=_PAGE, examples={"css_all('li')": ["green", "black"]})
def css_all(context: Context, query: CssQuery, html: str | None = THE_PAGE) -> list[Any]:
    """The text of every match."""
    return [_text(match) for match in matches(context, "css", query, html)]


@function(examples={"strip_tags('<p>Fish &amp; <b>chips</b></p>')": "Fish & chips"})
def strip_tags(html: str | None) -> Any:
    """The text that a reader sees in some markup, such as a description inside JSON."""
    return None if html is None else plain(page_of(html).tree)
