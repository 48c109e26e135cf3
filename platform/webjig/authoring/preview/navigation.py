"""Steps that lead to more of a list, or past an overlay, from a click on the page's own controls."""

import re
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fields.trial_page import TrialPage, selector_of
from webjig.authoring.learn.lists.json_pagination import NEXT_PAGE
from webjig.authoring.learn.lists.next_link import next_link_source
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview.controls import CONTROLS, control_selector, linked_url, pager_around
from webjig.authoring.preview.outline import Picked, Step, item_loop, leading_actions
from webjig.errors import UsageError
from webjig.page.pagination import find_next_page
from webjig.page.pagination.words import says_next


class Navigation:
    """Changes `body` in place."""

    def __init__(self, body: dict[str, Any], trial: TrialPage) -> None:
        self._body, self._trial = body, trial
        self._script: list[Step] = body["script"]

    def next_page(self, element: Element) -> Picked:
        """For the link or button to the next page, or any part of a pager."""
        page, control = self._trial.page, element.closest(CONTROLS) or element
        pager = None if says_next(control) else pager_around(element, page)
        if pager and (found := find_next_page(page)):
            return self._follow({"url": NEXT_PAGE}, found.url)
        if pager:
            marked = next((each for each in pager.select(CONTROLS) if says_next(each)), None)
            urls = [url for each in pager.select("a[href]") if (url := linked_url(each, page))]
            if urls and marked is None:
                css = control_selector(pager, self._trial, css_only=True)["css"]
                return self._follow({"css": f"{css} a"}, urls[-1])
            control = marked or control
        if url := linked_url(control, page):
            return self._follow(next_link_source(control.closest("a[href]") or control, self._trial), url)
        if control.text.strip().isdecimal():
            raise UsageError("a script turns these pages, so click the button for the next one, not a number")
        if not control.matches(CONTROLS):
            raise UsageError("that is no link or button")
        return self._click_through(control)

    def _follow(self, source: Step, url: str) -> Picked:
        self._drop_next_link()
        self._script.append({"do": "follow", **source, "same_depth": True})
        urls, pattern = [self._trial.page.url, url], self._body.get("url_pattern", ".")
        if (
            pattern == "."
            or not all(re.search(pattern, each) for each in urls)
            or not item_loop(self._script)
        ):
            self._body["url_pattern"] = url_pattern(urls, is_list=True)
        self._body.pop("links", None)
        return Picked(self._body, "The crawl will go from page to page, to the end of the list.")

    def _drop_next_link(self) -> None:
        self._script[:] = [
            step for step in self._script if not (step["do"] == "follow" and step.get("same_depth"))
        ]

    def _click_through(self, button: Element) -> Picked:
        message = "The crawl will click this button from page to page."
        if (loop := item_loop(self._script)) is None:
            raise UsageError("first click a value in two of the items")
        if loop not in self._script:
            raise UsageError("the script has its own way through the pages already; change it in the JSON")
        self._drop_next_link()
        paged = Draft(loop=selector_of(loop), next_button=control_selector(button, self._trial)).script()
        each_page = paged[-1]["steps"]
        each_page[:] = [loop if item_loop([step]) else step for step in each_page]
        at = self._script.index(loop)
        self._script[at : at + 1] = paged
        return self._in_browser(message)

    def load_more(self, button: Element) -> Picked:
        self._add_action({"do": "click", **control_selector(button, self._trial), "until": "end"}, button)
        return self._in_browser("The crawl will click this button until no more comes.")

    def scroll(self, box: Element | None) -> Picked:
        """`box` has a scroll bar of its own."""
        self._add_action(
            {"do": "scroll", **(control_selector(box, self._trial) if box else {}), "until": "end"}, box
        )
        return self._in_browser("The crawl will scroll down until no more comes.")

    def click_first(self, control: Element) -> Picked:
        """Optional, since a cookie banner shows only on a session's first page."""
        self._add_action({"do": "click", **control_selector(control, self._trial), "optional": True}, control)
        return self._in_browser("The crawl will click this before it reads the page.")

    def _add_action(self, step: Step, element: Element | None) -> None:
        """Loading the whole list comes after the other actions."""
        for old in leading_actions(self._script):
            query = selector_of(old)
            is_same = element in self._trial.select(query) if query else element is None
            if old["do"] == step["do"] and is_same:
                self._script.remove(old)
        actions = leading_actions(self._script)
        loading = (n for n, each in enumerate(actions) if each.get("until") == "end" and "until" not in step)
        self._script.insert(next(loading, len(actions)), step)

    def _in_browser(self, message: str) -> Picked:
        self._body["fetch"] = "browser"
        return Picked(self._body, message, then="run")
