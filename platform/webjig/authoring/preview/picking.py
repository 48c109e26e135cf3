"""Turning a click on a page into a change of a template."""

import copy
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from turbohtml import Element

from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fields.choice import choose_field
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.trial_page import (
    EMIT,
    URL,
    Spec,
    TrialPage,
    elements_read,
    read,
    selector_of,
    written,
)
from webjig.authoring.learn.lists.items import Items, items_like, loop_over
from webjig.authoring.learn.lists.keys import choose_key, is_unique
from webjig.authoring.learn.lists.next_link import next_link_source
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview.guesses import common_item, names_for, reading_of
from webjig.errors import UsageError
from webjig.language.records.values import is_empty
from webjig.page.pagination import find_next_page
from webjig.page.urls import fetchable

Intent = Literal["auto", "value", "list", "next", "details"]
Step = dict[str, Any]
# With no key, a record would be another one whenever a carried value changed.
_OWN_URL = {"do": "extract", "fields": {"url": {"expr": "url"}}}


@dataclass
class Picked:
    template: dict[str, Any]
    message: str
    field: str | None = None
    details: dict[str, Any] | None = None  # a new template, for the pages that the items link to


class Picker:
    """`others` are pages like the one that is clicked on, and `carried` the fields that it starts with."""

    def __init__(
        self, body: dict[str, Any], trial: TrialPage, others: Sequence[TrialPage], carried: Collection[str]
    ) -> None:
        self._body, self._trial, self._others = copy.deepcopy(body), trial, others
        self._carried = carried
        self._script: list[Step] = self._body["script"]
        self._loop = _loop_in(self._script)

    def pick(self, element: Element | None, intent: Intent) -> Picked:
        if intent == "details":
            return self._follow_details(element)
        if element is None:
            raise UsageError("say which element was clicked")
        link = element.closest("a[href]")
        if intent == "next" or (intent == "auto" and link and self._is_next_link(link)):
            return self._follow_next(link)
        items = elements_read(self._loop, self._trial) if self._loop else []
        item = _item_of(element, items)
        steps = self._loop["steps"] if self._loop and item else self._script
        # Within an item, and on a page that is one record, like values are a list.
        may_loop = intent == "auto" and not (self._loop or self._carried or self._body.get("key"))
        picked = self._make_loop(element) if may_loop else None
        if not picked and intent != "value":
            picked = self._make_list(element, steps, item, items)
        picked = picked or self._add(element, steps, item, items, as_list=intent == "list")
        self._set_key()
        return picked

    def _set_key(self) -> None:
        """Gives a list's records a key, or a better one if theirs does not tell this page's items apart."""
        loop = _loop_in(self._script)
        if loop is None or EMIT not in loop["steps"]:
            return
        fields = {
            name: own if isinstance(own, dict) else {"xpath": own} for name, own in _fields_in(loop["steps"])
        }
        draft, key = Draft(loop=selector_of(loop), item_fields=fields), self._body.get("key")
        if fields and not (
            key and (set(key) - fields.keys() or is_unique(key, draft.records_on(self._trial)))
        ):
            records = draft.records_on(self._trial)
            self._body |= {"key": found} if (found := choose_key(list(fields), records)) else {}

    def _make_list(
        self, element: Element, steps: list[Step], item: Element | None, items: list[Element]
    ) -> Picked | None:
        trial = self._trial.at(item)
        for fields in (step["fields"] for step in steps if step["do"] == "extract"):
            for name, source in fields.items():
                found = elements_read(source, trial)
                if len(found) == 1 and (part := common_item(found[0], element)) and part not in items:
                    fields[name] = written(self._spec_for(name, [found[0], element], trial, items))
                    return Picked(self._body, f"The field {name} is now a list of all such values.", name)
        return None

    def _is_next_link(self, link: Element) -> bool:
        found = find_next_page(self._trial.page)
        return found is not None and found.url == fetchable(self._trial.page.resolve(link.attr("href") or ""))

    def _follow_next(self, link: Element | None) -> Picked:
        page = self._trial.page
        if link is None or not (url := fetchable(page.resolve(link.attr("href") or ""))) or url == page.url:
            raise UsageError("that is no link to another page")
        self._script[:] = [
            step for step in self._script if not (step["do"] == "follow" and step.get("same_depth"))
        ]
        self._script.append({"do": "follow", **next_link_source(link, self._trial), "same_depth": True})
        self._body["url_pattern"] = url_pattern([page.url, url], is_list=True)
        self._body.pop("links", None)
        return Picked(self._body, "The crawl will follow this link from page to page.")

    def _add(
        self, element: Element, steps: list[Step], item: Element | None, items: list[Element], as_list: bool
    ) -> Picked:
        trial = self._trial.at(item)
        for name, source in _fields_in(steps):
            if element in elements_read(source, trial):
                return Picked(self._body, f"That is the field {name} already.", name)
        name = self._new_name(element)
        extract = next((step for step in steps if step["do"] == "extract"), None)
        if extract is None:
            first_use = next(
                (n for n, step in enumerate(steps) if step["do"] in ("loop", "emit", "follow")), len(steps)
            )
            steps.insert(first_use, extract := {"do": "extract", "fields": {}})
        if steps is self._script and not self._loop and EMIT not in steps:
            steps.insert(steps.index(extract) + 1, EMIT)
        extract["fields"][name] = written(
            self._spec_for(name, [element] if as_list else element, trial, items)
        )
        hint = " Click the same thing in another item to take them all." * (
            not self._loop and not self._others
        )
        return Picked(self._body, f"Added the field {name}.{hint}", name)

    def _spec_for(
        self, name: str, clicked: Element | list[Element], trial: TrialPage, items: list[Element]
    ) -> Spec:
        elements = clicked if isinstance(clicked, list) else [clicked]
        element, (attribute, conversion) = elements[0], reading_of(elements[0])
        own = {"xpath": f"./@{attribute}" if attribute else ".", **conversion}
        values = read(own, [trial.at(each) for each in elements])
        wanted = values if isinstance(clicked, list) else values[0]
        others = [trial.at(item) for item in items[:9] if item is not trial.item] or self._others
        choice = (
            None
            if is_empty(values[0])
            else choose_field(
                name, [(trial, wanted)], others, [ValueLocation(element, attribute, [(0, conversion)])]
            )
        )
        if choice is None:
            raise UsageError("that has no text or picture to take")
        return choice.spec

    def _new_name(self, element: Element) -> str:
        taken = {
            name
            for steps in (self._script, self._loop["steps"] if self._loop else [])
            for name, _ in _fields_in(steps)
        }
        guesses = [re.sub(r"\W+", "_", name.lower()).strip("_")[:30] for name in names_for(element)]
        numbered = (guess + f"_{n}" * (n > 1) for n in range(1, 1000) for guess in guesses if guess)
        return next(name for name in numbered if name not in taken and name not in self._carried)

    def _make_loop(self, element: Element) -> Picked | None:
        own = {
            name: found[0]
            for name, source in _fields_in(self._script)
            if (found := elements_read(source, self._trial))
        }
        item = next(filter(None, (common_item(earlier, element) for earlier in own.values())), None)
        if item is None:
            return None
        items, fields = items_like(item), {}
        for step in [step for step in self._script if step["do"] == "extract"]:
            for name in [name for name in step["fields"] if name in own]:
                if home := _item_of(own[name], items):
                    fields[name] = written(self._spec_for(name, own[name], self._trial.at(home), items))
                    del step["fields"][name]
        loop = {
            "do": "loop",
            **loop_over(items, item, [self._trial]),
            "steps": [{"do": "extract", "fields": fields}, EMIT],
        }
        kept = [step for step in self._script if step != EMIT and step.get("fields") != {}]
        place = next((n for n, step in enumerate(kept) if step["do"] == "follow"), len(kept))
        self._script[:] = [*kept[:place], loop, *kept[place:]]
        if place == len(kept):
            self._body |= {
                "url_pattern": url_pattern([self._trial.page.url], is_list=True),
                "links": "matching",
            }
        return Picked(
            self._body,
            f"Found {len(items)} like items, and each gives a record. Click more values in any of them.",
        )

    def _follow_details(self, element: Element | None) -> Picked:
        items = elements_read(self._loop, self._trial) if self._loop else []
        if not self._loop or not items:
            raise UsageError("first click a value in two of the items")
        link = (
            element.closest("a[href]") or element.select_one("a[href]")
            if element
            else self._likeliest_link(items[0])
        )
        if link is None or not (item := _item_of(link, items)):
            raise UsageError("click a link within one of the items")
        trials = [self._trial.at(each) for each in (item, *(each for each in items if each is not item))]
        url = self._trial.page.resolve(link.attr("href") or "")
        choice = choose_field(
            "link", [(trials[0], url)], trials[1:9], [ValueLocation(link, "href", [(0, URL)])]
        )
        urls = [own for found in (read(choice.spec, trials) if choice else ()) if (own := fetchable(found))]
        if not choice or not urls:
            raise UsageError("that is no link to another page")
        source = selector_of(choice.spec) or {}
        steps = self._loop["steps"]
        steps[:] = [step for step in steps if step["do"] not in ("emit", "follow")] + [
            {"do": "follow", **source, "carry": True}
        ]
        self._body.pop("links", None)
        self._body.pop("key", None)
        pattern, sets = url_pattern(urls), self._body.setdefault("sets", [self._body["name"]])
        if re.search(pattern, self._trial.page.url):
            pattern = f"^(?!{self._body['url_pattern'].removeprefix('^')}){pattern.removeprefix('^')}"
        details = {"name": f"{self._body['name']}-details", "sets": sets, "url_pattern": pattern}
        details |= {
            key: self._body[key] for key in ("fetch", "locale", "timezone", "encoding") if key in self._body
        }
        return Picked(
            self._body,
            "Each item's own page completes its record. Click the values to add.",
            None,
            details | {"key": ["url"], "script": [_OWN_URL, EMIT]},
        )

    def _likeliest_link(self, item: Element) -> Element | None:
        trial = self._trial.at(item)
        read_now = (
            each
            for _, source in _fields_in(self._loop["steps"] if self._loop else [])
            for each in elements_read(source, trial)
        )
        links = (each.closest("a[href]") or each.select_one("a[href]") for each in (*read_now, item))
        return next(filter(None, links), None)


def _loop_in(steps: list[Step]) -> Step | None:
    return next((step for step in steps if step["do"] == "loop" and {"css", "xpath"} & step.keys()), None)


def _fields_in(steps: list[Step]) -> Iterator[tuple[str, Any]]:
    return (pair for step in steps if step["do"] == "extract" for pair in step["fields"].items())


def _item_of(element: Element, items: Sequence[Element]) -> Element | None:
    return Items(items).holding(element)
