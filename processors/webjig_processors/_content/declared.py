"""What a page declares about itself in JSON-LD, microdata and <meta> tags."""

import html
import re
from functools import cached_property
from typing import Any

from turbohtml import Element

from webjig.plugin import Context
from webjig.plugin.helpers import text_of
from webjig_processors._content.blocks import letters
from webjig_processors.functions.json_ld import json_ld_all

Thing = dict[str, Any]
_VALUE_ATTRIBUTES = {"meta": "content", "link": "href", "img": "src", "time": "datetime", "data": "value"}
_TITLE_SEPARATOR = re.compile(r"\s+[|–—·•»:/-]+\s+|\s*[|｜]\s*|\s*_(?=[^\x00-\x7f])")
_MAIN_PROPERTIES = (
    None,
    "",
    "mainEntity",
    "mainEntityOfPage",
    "itemOffered",
    "itemReviewed",
    "blogPost",
    "product",
)
_DEEPEST_ITEM = 4


def each(value: Any) -> list[Any]:
    """schema.org allows a list wherever it allows one value."""
    return value if isinstance(value, list) else [] if value is None else [value]


def text_in(value: Any, *keys: str) -> str | None:
    """The first text in a value, which may be a list, or an object that has it under one of the keys."""
    for one in each(value):
        if isinstance(one, dict):
            one = next(filter(None, (text_in(one.get(key)) for key in (*keys, "@value"))), None)
        if type(one) in (str, int, float) and (text := " ".join(html.unescape(str(one)).split())):
            return text
    return None


def types_of(thing: Thing) -> set[str]:
    return {re.split("[/:#]", str(name))[-1].casefold() for name in each(thing.get("@type"))}


def _microdata(scope: Element, depth: int = 0) -> Thing:
    thing: Thing = {"@type": (scope.attr("itemtype") or "").split()}
    for element in scope.select("[itemprop]"):
        if isinstance(element.parent, Element) and element.parent.closest("[itemscope]") == scope:
            value: Any
            if "itemscope" in element.attrs:
                value = _microdata(element, depth + 1) if depth < _DEEPEST_ITEM else None
            else:
                is_address = element.attr("itemprop") in ("url", "image", "availability")
                attribute = _VALUE_ATTRIBUTES.get(element.tag, "href" if is_address else "content")
                value = element.attr("content") or element.attr(attribute) or text_of(element)
            for name in (element.attr("itemprop") or "").split():
                thing.setdefault(name, []).append(value)
    return thing


class Declared:
    def __init__(self, context: Context) -> None:
        self.context, self.page, self.tree = context, context.page, context.page.tree

    @cached_property
    def _meta(self) -> dict[str, str]:
        return {
            (tag.attr("property") or tag.attr("name") or "").lower(): " ".join(content.split())
            for tag in reversed(self.tree.select("meta[content]"))
            if (content := tag.attr("content") or "").strip()
        }

    def meta(self, *names: str) -> str | None:
        """The content of the first of these <meta> tags that the page has."""
        return next((self._meta[name] for name in names if name in self._meta), None)

    @cached_property
    def _outermost(self) -> list[Thing]:
        return json_ld_all(self.context)

    def things(self, types: frozenset[str]) -> list[Thing]:
        """The objects of those types that the page is about: not the items of a list, nor related ones."""
        found = [
            inner
            for thing in self._outermost
            for key in (None, "mainEntity", "itemOffered")
            for inner in each(thing.get(key) if key else thing)
            if isinstance(inner, dict) and types_of(inner) & types
        ]
        for scope in self.tree.select("[itemscope][itemtype]"):
            is_wanted = types_of({"@type": (scope.attr("itemtype") or "").split()}) & types
            if is_wanted and scope.attr("itemprop") in _MAIN_PROPERTIES:
                found.append(_microdata(scope))
        return found

    def about_page(self, types: frozenset[str]) -> list[Thing]:
        """Those of `things` that have the page's title, or all of them if they have one title between them."""
        things = self.things(types)
        names = [letters(text_in(thing.get("headline") or thing.get("name")) or "") for thing in things]
        if len(set(names) - {""}) <= 1 and names.count("") <= 2:
            return things
        shown = [letters(heading.text) for heading in self.tree.select("h1")]
        for titles, agree in (
            (shown, str.__eq__),
            ([*shown, *map(letters, self._page_titles)], str.__contains__),
        ):
            matching = [
                thing
                for thing, name in zip(things, names, strict=True)
                if name and any(agree(title, name) for title in titles)
            ]
            if matching:
                return matching
        return []

    def resolved(self, value: Any) -> list[Any]:
        """The values, with each reference such as {"@id": "#author"} replaced by the object that it names."""
        named = {thing["@id"]: thing for thing in self._outermost if isinstance(thing.get("@id"), str)}
        return [
            named.get(str(one.get("@id")), {}) | one if isinstance(one, dict) else one for one in each(value)
        ]

    def first(self, things: list[Thing], *names: str, keys: tuple[str, ...] = ("name",)) -> str | None:
        """The text of the first of these properties that any of the objects has."""
        texts = (text_in(self.resolved(thing.get(name)), *keys) for name in names for thing in things)
        return next(filter(None, texts), None)

    def image(self, things: list[Thing]) -> str | None:
        href = self.first(things, "image", keys=("url", "contentUrl")) or self.meta(
            "og:image", "og:image:url", "twitter:image", "twitter:image:src"
        )
        return self.web_url(href)

    def web_url(self, href: str | None) -> str | None:
        url = self.page.resolve(href) if href else None
        return url if url and url.startswith(("http:", "https:", "file:")) else None

    @cached_property
    def _page_titles(self) -> list[str]:
        element = self.tree.select_one("title:not(svg title)")
        titles = (self.meta("og:title"), self.meta("twitter:title"), element and text_of(element))
        return [title for title in titles if title]

    def headline(self, declared_title: str | None) -> Element | None:
        """The element that shows the page's title. An <h1> may be the site's logo instead."""
        titles = [*filter(None, [declared_title]), *self._page_titles]
        site = letters(self.meta("og:site_name", "application-name") or "")

        def score(heading: Element) -> float:
            text = letters(heading.text)
            if not text or text == site or len(text) > 300:
                return 0
            link = heading.select_one("a[href]") or heading.closest("a[href]")
            if (
                link
                and link.attr("href")
                and self.page.resolve(link.attr("href") or "") == self.page.resolve("/")
            ):
                return 0
            shared = (
                min(len(text), len(title)) / max(len(text), len(title))
                for title in map(letters, titles)
                if title and (text in title or title in text)
            )
            likeness = max(shared, default=0)
            if heading.tag == "h1":
                return 0.6 + likeness
            return likeness * (1 if heading.tag[0] == "h" else 0.9) * (likeness > 0.4)

        candidates = self.tree.select(
            'h1, h2, h3, body :is([class*="title" i], [class*="headline" i]):not(:has(div, p))'
        )
        best = max(candidates[:500], key=score, default=None)
        return best if best is not None and score(best) else None

    def title(self, declared_title: str | None, headline: Element | None) -> str | None:
        """The title as the page shows it, else as declared, without the site's name."""
        if headline is not None:
            shown = text_of(headline)
            is_padded = declared_title and letters(declared_title) in letters(shown)[1:]
            return declared_title if is_padded else shown
        if declared_title or not self._page_titles:
            return declared_title
        site = letters(self.meta("og:site_name") or "")
        parts = [part for part in _TITLE_SEPARATOR.split(self._page_titles[0]) if letters(part) != site]
        return max(parts, key=len, default=None) or None
