"""Finding the link to the next page of a list. Each kind of evidence adds to the score of a URL."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.pagination.numbers import changes_period, counts_on, is_same_list, page_step
from webjig.page.pagination.signs import other_page, signs_of
from webjig.page.pagination.words import OTHER_THING, label_of, says_next
from webjig.page.urls import path_of, site_of

_URL_ATTRIBUTES = (
    "data-next-url",
    "data-next-page",
    "data-next",
    "data-url",
    "data-href",
    "hx-get",
    "data-hx-get",
)
_LINKS = ", ".join(
    ["a[href], area[href], link[rel][href], [onclick*=location]", *(f"[{name}]" for name in _URL_ATTRIBUTES)]
)
_SCRIPTED_URL = re.compile(r"""location(?:\.href\s*=|\s*=|\.assign\()\s*(['"])([^'"]+)\1\s*(?:[;)]|$)""")
_NEXT_KEY = re.compile(
    r"(?i)(?:@odata\.|hydra:)?next(?:[-_]?page)?(?:[-_]?(?:url|uri|link|href))?|more_\w+_url"
)
_ENOUGH = 4


class NextPage(NamedTuple):
    url: str
    link: Element | None = None  # None if a header or JSON names the page


def find_next_page(page: Page) -> NextPage | None:
    named = re.search(r"""<([^>]*)>[^,<]*\brel=["']?next\b""", page.headers.get("link", ""))
    hrefs = [*([named[1]] if named else []), *(_in_json(page.data) if page.kind == "json" else ())]
    for href in hrefs:
        if url := other_page(page, href):
            return NextPage(url)
    return _best_link(page) if page.kind in ("html", "xml") else None


def _in_json(data: Any, depth: int = 0) -> Iterator[str]:
    if not isinstance(data, dict) or depth > 3:
        return
    for key, value in data.items():
        if key in ("links", "link") and isinstance(value, list):
            value = {str(each.get("rel")): each for each in value if isinstance(each, dict)}
        if _NEXT_KEY.fullmatch(key):
            href = value.get("href") or value.get("url") if isinstance(value, dict) else value
            if isinstance(href, str) and re.match(r"https?://|[/?]|[\w./-]+\?\w+=", href):
                yield href
        yield from _in_json(value, depth + 1)


def _target(link: Element, page: Page) -> str | None:
    scripted = _SCRIPTED_URL.search(f"{link.attr('href')};{link.attr('onclick')}")
    hrefs = [*map(link.attr, ("href", *_URL_ATTRIBUTES)), scripted and scripted[2]]
    # A bare number is a page's address in an href only.
    usable = (
        href for at, href in enumerate(hrefs) if href and not (at and re.fullmatch(r"\d+|true|false", href))
    )
    return next(filter(None, (other_page(page, href) for href in usable)), None)


def _best_link(page: Page) -> NextPage | None:
    evidence: dict[str, dict[str, float]] = defaultdict(dict)
    links: dict[str, Element] = {}
    by_label: dict[str, set[str]] = defaultdict(set)
    for link in page.tree.select(_LINKS):
        if len(link.text) > 5000 or len(" ".join(link.text.split())) > 150:
            continue
        if not (signs := signs_of(link, page)) or (url := _target(link, page)) is None:
            continue
        step = page_step(page.url, url)
        if (step or 0) < 0 or (step is None and _names_something_else(link, signs, counts_on(page.url, url))):
            continue
        if step is None and "words" not in signs and changes_period(page.url, url):
            continue
        signs["address"] = _address_weight(page.url, url, step)
        signs["site"] = -3 * (site_of(url) != site_of(page.url) and step is None)
        for name, weight in signs.items():
            evidence[url][name] = max(weight, evidence[url].get(name, weight))
        if url not in links or (link.tag != "link" and "number" not in signs) or links[url].tag == "link":
            links[url] = link
        if "more" in signs or ("words" in signs and step is None and signs["place"] <= 0):
            by_label["" if "more" in signs else label_of(link)].add(url)
    for label, urls in by_label.items():  # each item has a "more" or a "weiter" of its own
        for url in urls if len(urls) > 1 + bool(label) else ():
            evidence[url]["words" if label else "more"] = max(0, evidence[url]["address"] / 3)
    likely = [url for url, signs in evidence.items() if sum(signs.values()) >= _ENOUGH]
    best = max(likely, key=lambda url: _rank(evidence[url]), default=None)
    if best is None or _has_no_visible_pager(page, links[best]):
        return None
    return NextPage(best, links[best])


def _rank(signs: dict[str, float]) -> float:
    """Where links name the next page in different ways, the one that a visitor would click keeps the list's filters."""
    is_clicked = signs["address"] == 3 and signs.keys() & {"words", "arrow", "class"}
    return sum(signs.values()) + 1.5 * bool(is_clicked)


def _address_weight(url: str, other: str, step: int | None) -> float:
    if step:
        return 3 if step == 1 else 1
    return 0.4 if counts_on(url, other) else 0 if is_same_list(url, other) else -2.6


def _names_something_else(link: Element, signs: dict[str, float], is_counting: bool) -> bool:
    """Blogs mark the following post with rel=next too, and shops give "Show all" a next link's class."""
    label = (link.attr("title") or "") if link.tag == "link" else label_of(link)
    if not label or says_next(link) or {"more", "number"} & signs.keys():
        return False
    if "words" in signs:
        return not is_counting and signs["place"] <= 0
    may_say_next = len(label.split()) < 3 and not OTHER_THING.search(
        label
    )  # in a language that is not listed
    return not (may_say_next and is_counting and signs.get("place", 0) > 0)


def _has_no_visible_pager(page: Page, link: Element) -> bool:
    """SEO plug-ins give a front page a <link rel=next> whether or not it is a list."""
    is_front_page = path_of(page.url) == "/"
    return link.tag == "link" and is_front_page and not re.search(r"(?i)infinite|load[-_ ]?more", page.text)
