"""Guesses at how a JSON API gives its next page. The caller tries each."""

import re
from collections.abc import Iterator, Sequence
from typing import Any
from urllib.parse import parse_qsl, urlencode

from webjig.authoring.learn.columns.naming import field_name
from webjig.authoring.learn.fields.structured import jmespath_of
from webjig.authoring.learn.lists.json_lists import JsonList
from webjig.page.page import Page
from webjig.page.pagination import find_next_page
from webjig.page.pagination.numbers import OFFSET_PARAMETER, PAGE_PARAMETER, PAGE_SIZE_PARAMETER

NEXT_PAGE = "next_page()"
_CURSOR_KEY = re.compile(r"(?:.*_)?(?:next|cursor|after|continu\w+|token|marker|bookmark|scroll_id)(?:_.*)?")
_NO_CURSOR = re.compile(r"prev|before|start_cursor|has_|csrf|current|(?:^|_)self")
_HAS_MORE = re.compile(r"(?:.*_)?(?:has_more|has_next|has_next_page|more|more_results)")
_PAGE_COUNT = re.compile(r"(?:.*_)?(?:total_pages|pages|page_count|last_page|num_pages|nb_pages)")
_ITEM_COUNT = re.compile(
    r"(?:.*_)?(?:total|total_count|total_results|total_items|total_elements|count|num_found)"
)
_CURSOR_PARAMETERS = ("cursor", "after", "page_token", "pageToken", "next", "token", "continue", "start")


def _metadata(data: Any, path: tuple[str, ...] = ()) -> Iterator[tuple[str, tuple[str, ...], Any]]:
    """The values outside any list: each one's name, path and value."""
    for key, value in data.items() if isinstance(data, dict) and len(path) < 5 else ():
        if isinstance(value, dict):
            yield from _metadata(value, (*path, key))
        elif not isinstance(value, list):
            yield field_name("_".join([*path[-1:], key])), (*path, key), value


def is_position_parameter(name: str) -> bool:
    """Whether it is a page number, an offset or a cursor."""
    is_numeric = PAGE_PARAMETER.fullmatch(name) or OFFSET_PARAMETER.fullmatch(name)
    return bool(is_numeric or _CURSOR_KEY.fullmatch(field_name(name))) and not PAGE_SIZE_PARAMETER.fullmatch(
        name
    )


def _with_parameter(url: str, name: str, expression: str) -> str:
    base, _, query = url.partition("?")
    kept = urlencode([pair for pair in parse_qsl(query, keep_blank_values=True) if pair[0] != name])
    return f"{base + '?' + kept + '&' * bool(kept)!r} + urlencode({{{name!r}: {expression}}})"


def next_url_expressions(page: Page, found: JsonList, seen_urls: Sequence[str] = ()) -> Iterator[str]:
    """The likeliest first. `seen_urls` are further requests that a browser made to the same API."""
    if find_next_page(page):
        yield NEXT_PAGE
    metadata = list(_metadata(page.data))
    given = dict(parse_qsl(page.url.partition("?")[2], keep_blank_values=True))
    later = {name: value for url in reversed(seen_urls) for name, value in parse_qsl(url.partition("?")[2])}

    def first(pattern: re.Pattern[str], kind: type) -> str | None:
        paths = (path for name, path, value in metadata if pattern.fullmatch(name) and type(value) is kind)
        return next((f"jmespath({jmespath_of(path)!r})" for path in paths), None)

    items, has_more = f"jmespath({found.path!r})", first(_HAS_MORE, bool)
    for name, path, value in metadata:
        if (
            _CURSOR_KEY.fullmatch(name)
            and not _NO_CURSOR.search(name)
            and type(value) in (str, int)
            and value
        ):
            cursor, bare = f"jmespath({jmespath_of(path)!r})", re.sub(r"(?i)^next_?|^end_?", "", path[-1])
            names = [own for own, seen in later.items() if seen == str(value)]
            names += [own for own in given if _CURSOR_KEY.fullmatch(field_name(own))]
            names += [bare[:1].lower() + bare[1:], *(("page", "offset") if type(value) is int else ())]
            for parameter in list(
                dict.fromkeys(
                    filter(None, [*names, *_CURSOR_PARAMETERS[:2], path[-1], *_CURSOR_PARAMETERS[2:]])
                )
            )[:7]:
                yield f"{_with_parameter(page.url, parameter, cursor)} if {has_more or items} and {cursor} else null"

    echoed = {path[-1]: str(value) for _, path, value in metadata if type(value) is int}
    numbers = {name: value for name, value in (echoed | later | given).items() if value.isdecimal()}
    paging = [name for name in numbers if not PAGE_SIZE_PARAMETER.fullmatch(name)]
    paging = [name for name in paging if PAGE_PARAMETER.fullmatch(name) or OFFSET_PARAMETER.fullmatch(name)]
    pages, total = first(_PAGE_COUNT, int), first(_ITEM_COUNT, int)
    if total and not any(
        _ITEM_COUNT.fullmatch(name) and type(value) is int and value > len(found.items)
        for name, _, value in metadata
    ):
        total = None  # it may count this page only
    for parameter in dict.fromkeys([*paging, "page", *(["offset"] if total or has_more else [])]):
        is_offset = OFFSET_PARAMETER.fullmatch(parameter)
        start = echoed.get(parameter, "0" if is_offset else "1")
        current = f"int(url_param({parameter!r}, url) or {start})"
        if is_offset:
            following = f"{current} + len({items})"
            goes_on = has_more or (total and f"{following} < {total}")
        else:
            following = f"{current} + 1"
            done = f"({following})" if given.get(parameter, start) == "0" else current
            goes_on = (
                has_more
                or (pages and f"{done} < {pages}")
                or (total and f"{done} * {len(found.items)} < {total}")
            )
        condition = f"{items} and {goes_on}" if goes_on else f"len({items}) >= {len(found.items)}"
        yield f"{_with_parameter(page.url, parameter, following)} if {condition} else null"
