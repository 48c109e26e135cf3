"""Turning a click on a page into a change of a template."""

import copy
from collections.abc import Collection, Sequence
from typing import Any, Literal

from turbohtml import Element

from webjig.authoring.learn.fields.trial_page import TrialPage, elements_read
from webjig.authoring.preview import controls
from webjig.authoring.preview.details import follow_details
from webjig.authoring.preview.fields import FieldPicker
from webjig.authoring.preview.navigation import Navigation
from webjig.authoring.preview.outline import Picked, all_steps, fields_in, item_loop
from webjig.errors import UsageError
from webjig.page.pagination import find_next_page

Intent = Literal[
    "auto", "value", "list", "link", "items", "next", "details", "more", "scroll", "dismiss", "click"
]
_BUTTON_HINT = "To press it instead, undo this and choose “Something to click first”."


class Picker:
    """`others` are pages like the one that is clicked on, and `carried` the fields that it starts with."""

    def __init__(
        self, body: dict[str, Any], trial: TrialPage, others: Sequence[TrialPage], carried: Collection[str]
    ) -> None:
        self._body, self._trial, self._others, self._carried = copy.deepcopy(body), trial, others, carried
        self._navigation = Navigation(self._body, trial)

    def pick(self, element: Element | None, intent: Intent, field: str | None = None) -> Picked:
        """With `field`, the element becomes the source of that field."""
        if intent == "details":
            return follow_details(self._body, self._trial, element)
        if intent == "scroll":
            return self._navigation.scroll(element)
        if element is None:
            raise UsageError("say which element was clicked")
        control = element.closest(controls.CONTROLS)
        if intent == "next":
            return self._navigation.next_page(element)
        if intent in ("more", "dismiss", "click"):
            ways = {"more": self._load_more, "dismiss": self._dismiss, "click": self._navigation.click_first}
            return ways[intent](control or element)
        fields = FieldPicker(self._body, self._trial, element, self._others, self._carried)
        if field:
            picked = fields.replace(field)
        elif intent == "items":
            picked = fields.loop_over_its_like()
        elif intent == "link":
            picked = fields.add_link()
        elif intent != "auto":
            picked = fields.add(as_list=intent == "list")
        elif not fields.item and (operated := self._operate(element, control)):
            return operated
        else:
            picked = fields.guess()
            if control and control.tag == "button" and not fields.item:
                picked.message = f"The field {picked.field} reads the button's text. {_BUTTON_HINT}"
        fields.set_key()
        return picked

    def _operate(self, element: Element, control: Element | None) -> Picked | None:
        """What a click on one of the page's controls means; None for a value."""
        page = self._trial.page
        if controls.is_in_login_form(element):
            return Picked(self._body, "", then="sign_in", url=page.url)
        if control and controls.says_sign_in(control):
            return Picked(self._body, "", then="sign_in", url=controls.linked_url(control, page) or page.url)
        if control and controls.dismisses_overlay(control):
            return self._dismiss(control)
        if control and controls.loads_more(control):
            return self._load_more(control)
        if (control and controls.is_next_control(control, page)) or controls.pager_around(element, page):
            return self._navigation.next_page(element)
        items = elements_read(loop, self._trial) if (loop := item_loop(self._body["script"])) else []
        if control and items and controls.is_button_below(control, items[-1]):
            return self._navigation.load_more(control)
        return None

    def _load_more(self, control: Element) -> Picked:
        """A link to the next page needs no browser."""
        page = self._trial.page
        if (found := find_next_page(page)) and found.url == controls.linked_url(control, page):
            return self._navigation.next_page(control)
        return self._navigation.load_more(control)

    def _dismiss(self, control: Element) -> Picked:
        """An overlay hinders only a browser, unless the site sends no data until it is answered."""
        script, overlay = self._body["script"], controls.overlay_around(control)
        sources = (
            [loop] if (loop := item_loop(script)) else fields_in([s for s, _ in all_steps(script)]).values()
        )
        found = [each for source in sources for each in elements_read(source, self._trial)]
        has_data = any(overlay is None or overlay not in each.ancestors for each in found)
        if self._body.get("fetch") == "browser" or not (
            has_data or self._trial.read({"expr": "page_type()"})
        ):
            return self._navigation.click_first(control)
        message = "Hid the overlay. The data is on the page behind it, so the crawl needs no click."
        return Picked(self._body, message, then="hide")
