"""What a person probably means by an element: its name, its kind of value, the item that it is part of."""

import re

from turbohtml import Element

from webjig.authoring.learn.queries import elements_above, hooks_of
from webjig.authoring.learn.reading import Spec
from webjig.authoring.learn.rows import NEVER_ITEMS, is_like, items_like
from webjig.authoring.learn.spots import DATE, NUMBER, URL
from webjig.page.text import text_of

_PRICE = re.compile(r"(?:[$€£¥₹₽]|[A-Z]{3} )\s?\d[\d\s.,]*|\d[\d\s.,]*(?:[$€£¥₹₽元]|[A-Z]{3}|руб\.?|zł|kr)")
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
    if (label := _label_of(one)) and label != _label_of(other):  # two rows of a table of facts
        return None
    candidates = [own for own, theirs in apart if own.tag not in NEVER_ITEMS and theirs in items_like(own)]
    repeated = [
        each for each in candidates if sum(like.parent is each.parent for like in items_like(each)) > 1
    ]
    return max(repeated, key=lambda each: len(items_like(each)), default=None)


def _label_of(element: Element) -> str | None:
    for holder in (element, *elements_above(element)[:1]):
        before = next((node for node in holder.previous_siblings if isinstance(node, Element)), None)
        if (
            before
            and (before.tag in ("th", "dt", "label") or before.text.strip().endswith(":"))
            and len(before.text) < 40
        ):
            return text_of(before)
    return None


def reading_of(element: Element) -> tuple[str | None, Spec]:
    """The attribute that has the value, if one does, and how it is converted."""
    if element.tag == "img":
        return "data-src" if element.attr("data-src") else "src", URL
    if element.tag == "time" and element.attr("datetime"):
        return "datetime", DATE
    return None, NUMBER if _PRICE.fullmatch(text_of(element)) else {}


def names_for(element: Element) -> list[str]:
    """The likeliest first."""
    names = ["price" * (reading_of(element)[1] == NUMBER), element.attr("itemprop"), _label_of(element)]
    hooks = (hook for each in (element, *elements_above(element)[:1]) for hook in hooks_of(each))
    names += [
        _NAME_OF_TAG.get(element.tag),
        *(css[1:] for cost, css in hooks if cost <= 2 and css[0] in "#."),
    ]
    return [*filter(None, names), "text"]
