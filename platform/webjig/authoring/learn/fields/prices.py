"""Fields that read a price with current_price(), so that they stay right when the item goes on sale."""

import re
from collections.abc import Iterator
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.conflicts import is_former_price, is_price
from webjig.authoring.learn.fields.locations import OWN_TEXT, TEXT_AFTER, ValueLocation
from webjig.authoring.learn.fields.matching import as_number
from webjig.authoring.learn.fields.trial_page import Spec
from webjig.authoring.learn.markup import elements_above, names_of
from webjig.page.prices import MONEY

# In a field's name.
NOT_CURRENT_PRICE = re.compile(
    r"(?i)(?<![a-z])(?:old|was|former|regular|list|orig|rrp|msrp|compare|before|prev|sav|discount$|ship|max|tax)"
)


def words_beside_prices(text: str) -> str:
    return re.sub(r"(?i)\W|regular|sale|price|from|now|was|original|current|\bis\b", "", MONEY.sub("", text))


def price_element(name: str, location: ValueLocation, example: Any) -> Element | None:
    """The element that shows the example, if that is the price that one pays."""
    element = location.element
    if location.attribute == TEXT_AFTER and isinstance(element.parent, Element):
        element = element.parent
    if as_number(example) is None or location.attribute not in (None, OWN_TEXT, TEXT_AFTER):
        return None
    is_named = "price" in name.lower() and len(element.text.split()) < 20
    is_other = NOT_CURRENT_PRICE.search(name) or is_former_price(element)
    return element if (is_price(element) or is_named) and not is_other else None


def price_boxes(element: Element, item: Element | None) -> Iterator[tuple[float, Element]]:
    """The price's element and those around it, each with a cost. On sale, a price may appear anywhere in one."""
    has_only_prices = True
    for distance, box in enumerate([element, *elements_above(element, item), *filter(None, [item])][:5]):
        words = len(words_beside_prices(box.text))
        has_only_prices = has_only_prices and words < (80 if "price" in names_of(box) else 12)
        if has_only_prices or not distance:
            yield -0.4 * min(distance, 2) - 0.01 * distance, box
        elif words < 600:
            yield 1.5 + 0.3 * distance, box


def current_price_of(query: Spec) -> Spec:
    if "css" in query:
        return {"expr": f"current_price({query['css']!r})"}
    return {
        "expr": "current_price()" if query["xpath"] == "." else f"current_price(xpath={query['xpath']!r})"
    }
