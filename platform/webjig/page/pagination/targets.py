"""The URL that a link, a button or a drop-down list leads to."""

import re
from collections.abc import Iterator
from itertools import pairwise
from urllib.parse import urlencode

from turbohtml import Element

from webjig.page.page import Page
from webjig.page.pagination.numbers import has_cursor, is_position, is_same_page
from webjig.page.urls import crawlable

_URL_ATTRIBUTES = (
    "data-next-url",
    "data-next-page-url",
    "data-load-more-url",
    "data-next-page",
    "data-next",
    "data-url",
    "data-href",
    "hx-get",
    "data-hx-get",
)
FRAMES = ("turbo-frame", "include-fragment")  # a script fills each with the page at its `src`
CONTROLS = ", ".join(
    [
        "[href]:not(link, base, use, image), link[rel][href], [onclick], form button, form input[type=submit]",
        *(f"{tag}[src]" for tag in FRAMES),
        *(f"[{name}]" for name in _URL_ATTRIBUTES),
    ]
)
# Assigned to `location`, or the only argument of a function.
_SCRIPTED_URL = re.compile(
    r"""(?:location(?:\.href\s*=|\s*=|\.assign\()\s*|\w\((?=['"](?:https?:/|[/?])))(['"])([^'"]+)\1\s*(?:[;)]|$)"""
)


def other_page(page: Page, href: str) -> str | None:
    url, own = (crawlable(each, page.snapshot is not None) for each in (page.resolve(href), page.url))
    return url if url and not (own and is_same_page(own, url)) else None


def target_of(control: Element, page: Page) -> str | None:
    scripted = _SCRIPTED_URL.search(f"{control.attr('href')};{control.attr('onclick')}")
    hrefs = [*map(control.attr, ("href", *_URL_ATTRIBUTES)), scripted and scripted[2]]
    if control.tag in FRAMES:
        hrefs.append(control.attr("src"))
    if control.tag in ("button", "input") and control.attr("type") != "button":
        hrefs.append(_submitted(control, control.attr("value") or "", page))
    # A bare number is a page's address in an href only.
    usable = (
        href for at, href in enumerate(hrefs) if href and not (at and re.fullmatch(r"\d+|true|false", href))
    )
    return next(filter(None, (other_page(page, href) for href in usable)), None)


def following_options(page: Page) -> Iterator[tuple[Element, str]]:
    """In each drop-down list of page numbers, the option after the selected one, and its URL."""
    for select in page.tree.select("select"):
        options = select.select("option")
        selected = next((at for at, each in enumerate(options) if "selected" in each.attrs), 0)
        for current, option in pairwise(options[selected : selected + 2]):
            own, following = (re.findall(r"\d{1,6}", each.text)[:1] for each in (current, option))
            if own and following and int(own[0]) + 1 == int(following[0]):
                value = option.attr("value") or following[0]
                href = value if re.search(r"[/?]|\.html?$", value) else _submitted(select, value, page)
                if href and (url := other_page(page, href)):
                    yield option, url


def _submitted(control: Element, value: str, page: Page) -> str | None:
    """The address that its form requests, if the form uses GET and names a page."""
    form = control.closest("form")
    if form is None or (form.attr("method") or "get").lower() != "get":
        return None
    values = [
        (each.attr("name") or "", _value_of(each))
        for each in form.select("input[name], select[name]")
        if each.attr("name") != control.attr("name") and _is_sent(each)
    ]
    values += [(name, value)] if (name := control.attr("name")) else []
    if not any(is_position(name) or has_cursor(f"?{name}=") for name, _ in values):
        return None
    return f"{re.split('[?#]', form.attr('action') or page.url)[0]}?{urlencode(values)}"


def _is_sent(field: Element) -> bool:
    kind = (field.attr("type") or "").lower()
    is_chosen = "checked" in field.attrs or kind not in ("checkbox", "radio")
    return is_chosen and "disabled" not in field.attrs and kind not in ("submit", "image", "button", "reset")


def _value_of(field: Element) -> str:
    if option := field.select_one("option[selected]") or field.select_one("option"):
        return (option.attr("value") or "") if "value" in option.attrs else option.text.strip()
    return field.attr("value") or ("on" if "checked" in field.attrs else "")
