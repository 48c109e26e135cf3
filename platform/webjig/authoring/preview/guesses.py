"""What a person probably means by an element: its name, its kind of value, the item that it is part of."""

import re
from collections.abc import Sequence

from turbohtml import Element

from webjig.authoring.learn.fields.conflicts import is_former_price
from webjig.authoring.learn.fields.labels import label_of
from webjig.authoring.learn.fields.selectors import own_selectors
from webjig.authoring.learn.fields.trial_page import DATE, NUMBER, URL, Spec
from webjig.authoring.learn.lists.items import NEVER_ITEMS, is_like, items_like
from webjig.authoring.learn.markup import elements_above, names_of
from webjig.page.images import image_attribute
from webjig.page.prices import MONEY
from webjig.page.text import text_of

_MARKER = re.compile(r"([—―–•·|»›~-])(?:\s+[^\s\d]|(?<=[—―•])\w)")
_LINK_KIND = re.compile(r"(?<![a-z])(brand|author|category|seller|vendor|company|tag)s?(?![a-z])")
_NAME_OF_TAG = {
    "img": "image",
    "time": "date",
    "a": "title",
    "h1": "title",
    "h2": "title",
    "h3": "title",
    "h4": "title",
}


def common_item(one: Element, other: Element) -> Element | None:
    """The item around the first, if the two are the same part of two like items."""
    lineages = [[each, *elements_above(each)] for each in (one, other)]
    apart = [(own, theirs) for own, theirs in zip(*lineages, strict=False) if own is not theirs]
    if (
        one is other
        or len(lineages[0]) != len(lineages[1])
        or not all(is_like(own, theirs) for own, theirs in apart)
    ):
        return None
    if (label := label_of(one)) and label != label_of(other):  # two rows of a table of facts
        return None
    candidates = [
        own
        for own, theirs in apart
        if own.tag not in (*NEVER_ITEMS, "td", "tbody") and theirs in items_like(own)
    ]
    repeated = list(filter(_has_like_sibling, candidates))
    if one.tag in ("a", "span") and len(repeated) > 1:  # a card's two links are not two items
        repeated = [each for each in repeated if each is not one]
    return max(repeated, key=lambda each: len(items_like(each)), default=None)


def item_around(element: Element) -> Element | None:
    """The nearest repeated element around it, if possible one that has more in it."""
    repeated = [
        each
        for each in (element, *elements_above(element))
        if each.tag not in (*NEVER_ITEMS, "td", "tbody") and _has_like_sibling(each)
    ]
    richer = (each for each in repeated if text_of(each) != text_of(element))
    return next(richer, repeated[0] if repeated else None)


def _has_like_sibling(element: Element) -> bool:
    return sum(like.parent is element.parent for like in items_like(element)) > 1


def without_marker(spec: Spec, values: Sequence[object]) -> Spec:
    """Trims a dash or a bullet that all the values start with, in the form that the editor's "Trim" has."""
    starts = {_MARKER.match(value) if isinstance(value, str) else None for value in values if value}
    markers = {match and match[1] for match in starts}
    if len(markers) != 1 or not (marker := markers.pop()) or {"regex", "between", "then"} & spec.keys():
        return spec
    return spec | {"regex": rf"(?s)^(?:{re.escape(marker)})?\s*(.*?)\s*$"}


def reading_of(element: Element) -> tuple[str | None, Spec]:
    """The attribute that has the value, if one does, and how it is converted."""
    if element.tag == "img":
        return image_attribute(element) or "src", URL
    if element.tag == "time" and element.attr("datetime"):
        return "datetime", DATE
    return None, NUMBER if _is_only_prices(text_of(element)) else {}


def _is_only_prices(text: str) -> bool:
    return bool(MONEY.search(text)) and not MONEY.sub("", text).strip()


def names_for(element: Element) -> list[str]:
    """The likeliest first."""
    price = "old_price" if is_former_price(element) else "price"
    names = [price * (reading_of(element)[1] == NUMBER), element.attr("itemprop"), label_of(element)]
    names += _LINK_KIND.findall(names_of(element))[:1] if element.tag == "a" else []
    selectors = (own for each in (element, *elements_above(element)[:1]) for own in own_selectors(each))
    names += [
        _NAME_OF_TAG.get(element.tag),
        *(css[1:] for cost, css in selectors if cost <= 2 and css[0] in "#."),
    ]
    return [*filter(None, names), "text"]
