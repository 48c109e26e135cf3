"""Repairing a price. During a sale the earlier value is still on the page, struck out, and is the wrong one to find."""

from collections.abc import Sequence
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.fields.choice import choose_field
from webjig.authoring.learn.fields.conflicts import is_price
from webjig.authoring.learn.fields.matching import agrees
from webjig.authoring.learn.fields.prices import NOT_CURRENT_PRICE
from webjig.authoring.learn.fields.trial_page import NUMBER, Spec, TrialPage, converted
from webjig.authoring.learn.markup import elements_above
from webjig.page.prices import PriceRole, current_price_text, prices_in


def _conversion(name: str, old: Spec) -> Spec | None:
    """What the field makes of a price's text. None if it is not the price that one pays."""
    is_former = NOT_CURRENT_PRICE.search(name) or old.get("css", "").split(" ")[-1] in ("del", "s")
    if is_former or old.get("all"):
        return None
    keys: Spec = {key: old[key] for key in ("regex", "then") if key in old}
    return keys or (NUMBER if "current_price(" in old.get("expr", "") else {})


def _showing(trial: TrialPage, conversion: Spec, value: Any) -> list[tuple[Element, str, PriceRole]]:
    """The elements that show one price, which gives the value."""
    elements = filter(is_price, trial.root.iter_elements() if trial.root else ())
    shown = [(each, *prices[0]) for each in elements if len(prices := prices_in([each])) == 1]
    values = converted(conversion, trial, [text for _, text, _ in shown])
    return [each for each, own in zip(shown, values, strict=True) if agrees(own, value)]


def sale_price(name: str, old: Spec, trial: TrialPage, earlier: Any) -> Any:
    """The field's value now, if the page shows the earlier one only as a former price. Else None."""
    if (conversion := _conversion(name, old)) is None:
        return None
    found = None
    for element, text, role in _showing(trial, conversion, earlier):
        boxes = (box for box in elements_above(element)[:3] if len(prices_in([box])) > 1)
        current = current_price_text([box]) if role < PriceRole.PLAIN and (box := next(boxes, None)) else text
        if current not in (text, None):
            found = converted(conversion, trial, [current])[0]
        elif role >= PriceRole.REGULAR:
            return None
    return found


def price_field(name: str, old: Spec, values: Sequence[tuple[TrialPage, Any]]) -> Spec | None:
    """The field by current_price(), with any arithmetic that its author does on the number."""
    conversion = _conversion(name, old)
    if conversion is None or "regex" in conversion or "number(value)" not in conversion.get("then", ""):
        return None
    shown = [(trial, found[0][1]) for trial, value in values if (found := _showing(trial, conversion, value))]
    amounts = [(trial, converted(NUMBER, trial, [text])[0]) for trial, text in shown]
    choice = choose_field(name, amounts) if 2 * len(amounts) > len(values) else None
    if choice is None or "current_price(" not in choice.spec.get("expr", ""):
        return None
    return choice.spec | ({} if conversion == NUMBER else conversion)
