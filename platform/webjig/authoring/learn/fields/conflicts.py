"""Signs that what a selector matches on another page is not the same thing as on the first."""

import re

from turbohtml import Element

from webjig.authoring.learn.fields.labels import label_key, label_of
from webjig.authoring.learn.fields.trial_page import Spec, TrialPage
from webjig.authoring.learn.lists.row_spans import column_of
from webjig.authoring.learn.markup import (
    elements_above,
    icon_of,
    meaningful_classes,
    name_kind,
    stable_classes,
)
from webjig.page.prices import MONEY, PriceRole, role_of

_MARKS_FORMER = re.compile(
    r"(?i)(?<![\w-])(?:del|s)(?![\w-])|old|was|strik|struck|through|compare|before|prev|rrp|orig"
)


def is_price(element: Element) -> bool:
    return len(text := element.text) < 600 and len(text.split()) < 8 and bool(MONEY.search(text))


def is_former_price(element: Element) -> bool:
    return is_price(element) and role_of(element) == PriceRole.FORMER


def former_price_cost(query: Spec) -> float:
    """Of a selector for a former price. One that does not say so finds the current price once the sale is over."""
    return 0.0 if _MARKS_FORMER.search(str(next(iter(query.values())))) else 4.0


def _names_around(element: Element, item: Element | None, levels: int) -> set[str]:
    above = elements_above(element, item)[:levels]
    ids = (name for each in above if (name := each.attr("id")) and name_kind(name) == "meaningful")
    return {*ids, *(name for each in above for name in meaningful_classes(each))}


def _icon_near(element: Element) -> str | None:
    return next(filter(None, map(icon_of, [element, *elements_above(element)[:1]])), None)


class ConflictCheck:
    """Compares matches with `model`, the element that has the example."""

    def __init__(self, model: Element, trial: TrialPage) -> None:
        self._model, self._trial = model, trial
        self._label = label_of(model, trial.item)
        self._column, self._icon = column_of(model), _icon_near(model)
        self._classes = stable_classes(model)
        self._around = set() if model.tag == "h1" or model.attr("id") else _names_around(model, trial.item, 3)
        self._is_former_price = is_former_price(model) if is_price(model) else None

    def __call__(self, match: Element, trial: TrialPage) -> float:
        """From 0 for no sign of a difference to 1 for certainly another thing."""
        if self._is_former_price is not None and is_former_price(match) != self._is_former_price:
            return 1.0
        if self._column is not None and column_of(match) not in (None, self._column):
            return 1.0
        if (
            self._icon
            and (icon := _icon_near(match)) not in (None, self._icon)
            and self._trial.select({"css": f".{icon}"})
        ):
            return 1.0
        if self._label and (label := label_of(match, trial.item)):
            if label_key(label) == label_key(self._label):
                return 0.0
            if self._shows(label):
                return 1.0
            if ":" in str(self._model.parent and self._model.parent.text[:200]) or trial.item is None:
                return 0.7
        classes = stable_classes(match)
        is_named = bool(self._classes & classes & set(meaningful_classes(match)))
        if self._around and not is_named and self._around.isdisjoint(_names_around(match, trial.item, 6)):
            return 0.7
        if match.tag == self._model.tag and (classes == self._classes or classes & self._classes):
            return 0.0
        return 1.0 if self._has_its_own_counterpart(match) else 0.15

    def _shows(self, label: str) -> bool:
        root = self._trial.root
        return root is not None and label in root.text

    def _has_its_own_counterpart(self, match: Element) -> bool:
        """Whether the first page has an element with the match's class, and that is not the model."""
        names = [name for name in meaningful_classes(match) if name not in self._classes]
        return bool(names) and bool(self._trial.select({"css": f"{match.tag}.{names[0]}"}))
