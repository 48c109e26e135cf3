"""Where nothing says "next": the control whose URL is this page's with the following number or offset."""

import re
from collections.abc import Iterator

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.pagination import words
from webjig.page.pagination.numbers import (
    counts_on,
    differs_only_in_position,
    page_number,
    page_offset,
    page_step,
)
from webjig.page.pagination.signs import is_disabled, names_around, numbers_in
from webjig.page.pagination.targets import CONTROLS, following_options, target_of
from webjig.page.urls import site_of

_MAY_NAME_A_PAGE = re.compile(r"(?i)(?:=|(?:pag|/p|seite|stran|stron|index)[a-z]*\W?)\d")
_RANGE = re.compile(r"\d+ \d+")  # "21-30", as label_of gives it


def next_by_address(page: Page) -> tuple[Element, str] | None:
    found = [*_links(page), *(pair for pair in following_options(page) if _is_next_option(page.url, pair[1]))]
    return min(found, key=lambda pair: page_offset(pair[1]) or 0, default=None)


def _is_next_option(url: str, other: str) -> bool:
    step = page_step(url, other)
    return site_of(url) == site_of(other) and (counts_on(url, other) if step is None else step == 1)


def _links(page: Page) -> Iterator[tuple[Element, str]]:
    is_unnumbered = page_number(page.url) is None and page_offset(page.url) is None
    for link in page.tree.select(CONTROLS):
        if link.tag == "link" or (link.tag == "a" and not _MAY_NAME_A_PAGE.search(str(link.attrs))):
            continue
        # So this is not the first page, or the newest page has the highest number.
        if "prev" in (link.attr("rel") or "").split() and (is_unnumbered or "newer" in link.text.lower()):
            continue
        url = target_of(link, page)
        is_following = url and page_step(page.url, url) == 1 and differs_only_in_position(page.url, url)
        if url and is_following and site_of(url) == site_of(page.url) and _may_turn_the_page(link, url):
            yield link, url


def _may_turn_the_page(link: Element, url: str) -> bool:
    """`?p=2` and `?page=2` can also be the ids of unrelated pages."""
    label, around = words.label_of(link), names_around(link)
    if is_disabled(link) or words.WIDGET.search(around) or words.OTHER_THING.search(label):
        return False
    if _RANGE.fullmatch(label):
        return page_offset(url) is not None
    holders = [each for each in list(link.ancestors)[:2] if isinstance(each, Element)]
    if any(numbers_in(each) for each in holders):  # page numbers say better where this page is
        return False
    if re.search(r"(?i)pag(?:er|ina|ing)", around) or re.search(r"/page/\d", url):
        return True
    if words.PREVIOUS.search(label) or words.EARLIER_POSTS.fullmatch(label):
        return not re.search(r"[?&]p=", url)
    return (
        page_offset(url) is None and not re.search(r"[?&]p=", url) and (not label or "more" in label.lower())
    )
