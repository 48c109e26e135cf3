"""Finding the link to the next page of a list. Each kind of evidence adds to the score of a URL."""

import re
from collections import defaultdict
from collections.abc import Iterator
from typing import Any, NamedTuple

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.pagination.by_address import next_by_address
from webjig.page.pagination.numbers import (
    changes_period,
    counts_on,
    has_cursor,
    is_same_list,
    moves_within_list,
    page_number,
    page_offset,
    page_step,
)
from webjig.page.pagination.signs import signs_of
from webjig.page.pagination.targets import CONTROLS, other_page, target_of
from webjig.page.pagination.words import OTHER_THING, label_of, says_next
from webjig.page.urls import path_of, site_of

# Forums lead to the following thread so.
_NEXT_THREAD = re.compile(r"[?&;](?:prev_next=|goto=next|view=(?:next|old|new)|action=next(?:old|new)est)")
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
    if page.kind not in ("html", "xml"):
        return None
    if best := _best_link(page):
        return best
    found = next_by_address(page) or _named_for_a_script(page)
    return found and NextPage(found[1], found[0])


def _named_for_a_script(page: Page) -> tuple[Element, str] | None:
    """An endless list tells its script where to go on, in an attribute of the element around the items."""
    for holder in page.tree.select("[data-next-url], [data-next-page-url]"):
        url = target_of(holder, page)
        if url and url.partition("?")[0] == page.url.partition("?")[0] and has_cursor(url):
            return holder, url
    return None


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


def _candidates(page: Page) -> Iterator[tuple[Element, str, dict[str, float]]]:
    """The controls that may lead to the next page, each with its URL and its own signs."""
    for link in page.tree.select(CONTROLS):
        if len(link.text) > 5000 or len(" ".join(link.text.split())) > 150:
            continue
        if not (signs := signs_of(link, page)) or (url := target_of(link, page)) is None:
            continue
        step = page_step(page.url, url)
        if step == -1 and "descending" in signs:
            yield link, url, signs | {"address": 3}
        elif (step or 0) >= 0 and not (step is None and _leads_elsewhere(page.url, url, link, signs)):
            signs.pop("descending", None)
            if "more" in signs and (has_cursor(url) or moves_within_list(page.url, url)):
                signs["more"] = 4
            signs["site"] = -3 * (site_of(url) != site_of(page.url) and step is None)
            yield link, url, signs | {"address": _address_weight(page.url, url, step)}


def _leads_elsewhere(own: str, url: str, link: Element, signs: dict[str, float]) -> bool:
    """For a URL that does not say how far it is from this page."""
    number, other_number = page_number(own) or 0, page_number(url)
    if _NEXT_THREAD.search(url) or (number > 1 and other_number == 2):  # the second page of another list
        return True
    if "words" not in signs and changes_period(own, url):
        return True
    if not {"words", "rel", "number"} & signs.keys() and counts_on(url, own):
        return True
    return not has_cursor(url) and _names_something_else(link, signs, counts_on(own, url))


def _best_link(page: Page) -> NextPage | None:
    evidence: dict[str, dict[str, float]] = defaultdict(dict)
    links: dict[str, Element] = {}
    by_label: dict[str, set[str]] = defaultdict(set)
    for link, url, signs in _candidates(page):
        for name, weight in signs.items():
            evidence[url][name] = max(weight, evidence[url].get(name, weight))
        if url not in links or (link.tag != "link" and "number" not in signs) or links[url].tag == "link":
            links[url] = link
        if "more" in signs or ("words" in signs and signs["address"] < 1 and signs["place"] <= 0):
            by_label["" if "more" in signs else label_of(link)].add(url)
    for label, urls in by_label.items():  # each item has a "more" or a "weiter" of its own
        for url in urls if len(urls) > 1 + bool(label) else ():
            evidence[url]["words" if label else "more"] = max(0, evidence[url]["address"] / 3)
    likely = [url for url, signs in evidence.items() if sum(signs.values()) >= _ENOUGH]
    best = max(_without_jumps(likely, evidence), key=lambda url: _rank(evidence[url]), default=None)
    if best is None or _has_no_visible_pager(page, links[best]):
        return None
    return NextPage(best, links[best])


def _without_jumps(urls: list[str], evidence: dict[str, dict[str, float]]) -> list[str]:
    """Some pagers' "next" skips to the next ten pages, and an arrow may lead to the last."""
    adjacent = [url for url in urls if evidence[url]["address"] == 3]
    nearest = min(filter(None, map(page_offset, adjacent)), default=None)
    is_numbered = any("number" in evidence[url] for url in adjacent)
    return [
        url
        for url in urls
        if not (is_numbered and evidence[url]["address"] == 1)
        and not (url in adjacent and page_number(url) is None and page_offset(url) not in (None, nearest))
    ]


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
