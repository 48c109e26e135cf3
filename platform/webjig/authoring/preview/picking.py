"""Turning a click on a page into a change of a template."""

import copy
import re
from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any, Literal

from turbohtml import Element

from webjig.authoring.learn.fields import choose_field
from webjig.authoring.learn.guesses import common_item, names_for, reading_of
from webjig.authoring.learn.learner import EMIT, written
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.learn.reading import Scene, Spec, read
from webjig.authoring.learn.rows import (
    against_repeats,
    extent_of,
    follow_next,
    items_like,
    loop_over,
    next_link,
)
from webjig.authoring.learn.spots import URL, Spot
from webjig.errors import UsageError
from webjig.language.records.values import is_empty
from webjig.page.urls import fetchable

Intent = Literal["auto", "value", "list", "next", "details"]
Step = dict[str, Any]
# With no key, a record would be another one whenever a carried value changed.
_OWN_URL = {"do": "extract", "fields": {"url": {"expr": "url"}}}
_PAST_THE_ELEMENT = re.compile(r"::(?:attr\([^)]*\)|text)|/(?:@[\w:-]+|text\(\).*)$")


@dataclass
class Picked:
    template: dict[str, Any]
    message: str
    field: str | None = None
    details: dict[str, Any] | None = None  # a new template, for the pages that the items link to


def elements_for(source: Any, scene: Scene) -> list[Element]:
    """Those that a field or a step reads."""
    spec = {"xpath": source} if isinstance(source, str) else source
    language = next((key for key in ("css", "xpath") if isinstance(spec.get(key), str)), None)
    found = scene.select({language: _PAST_THE_ELEMENT.sub("", spec[language])}) if language else []
    elements = [each for each in found if isinstance(each, Element)]
    return elements if spec.get("all") or "do" in spec else elements[:1]


class Picker:
    """`others` are pages like the one that is clicked on, and `carried` the fields that it starts with."""

    def __init__(
        self, body: dict[str, Any], scene: Scene, others: Sequence[Scene], carried: Collection[str]
    ) -> None:
        self._body, self._scene, self._others = copy.deepcopy(body), scene, others
        self._carried = carried
        self._script: list[Step] = self._body["script"]
        self._loop = next(
            (s for s in self._script if s["do"] == "loop" and {"css", "xpath"} & s.keys()), None
        )

    def pick(self, element: Element | None, intent: Intent) -> Picked:
        if intent == "details":
            return self._follow_details(element)
        if element is None:
            raise UsageError("say which element was clicked")
        link = element.closest("a[href]")
        if intent == "next" or (intent == "auto" and link and self._leads_on(link)):
            return self._follow_next(link)
        items = elements_for(self._loop, self._scene) if self._loop else []
        item = _item_of(element, items)
        steps = self._loop["steps"] if self._loop and item else self._script
        # Within an item, and on a page that is one record, like values are a list.
        may_loop = intent == "auto" and not (self._loop or self._carried or self._body.get("key"))
        picked = self._make_loop(element) if may_loop else None
        if not picked and intent != "value":
            picked = self._make_list(element, steps, item, items)
        return picked or self._add(element, steps, item, items, as_list=intent == "list")

    def _make_list(
        self, element: Element, steps: list[Step], item: Element | None, items: list[Element]
    ) -> Picked | None:
        scene = self._scene._replace(item=item)
        for fields in (step["fields"] for step in steps if step["do"] == "extract"):
            for name, source in fields.items():
                found = elements_for(source, scene)
                if len(found) == 1 and (part := common_item(found[0], element)) and part not in items:
                    fields[name] = written(self._spec_for(name, [found[0], element], scene, items))
                    return Picked(self._body, f"The field {name} is now a list of all such values.", name)
        return None

    def _leads_on(self, link: Element) -> bool:
        found = next_link(self._scene)
        return found is not None and found.attr("href") == link.attr("href")

    def _follow_next(self, link: Element | None) -> Picked:
        page = self._scene.page
        if link is None or not (url := fetchable(page.resolve(link.attr("href") or ""))) or url == page.url:
            raise UsageError("that is no link to another page")
        self._script[:] = [
            step for step in self._script if not (step["do"] == "follow" and step.get("same_depth"))
        ]
        self._script.append({"do": "follow", **follow_next(link, [self._scene]), "same_depth": True})
        self._body["url_pattern"] = url_pattern([page.url, url], is_list=True)
        self._body |= {} if "deny" in self._body else against_repeats(page.url, url)
        self._body.pop("links", None)
        return Picked(self._body, "The crawl will follow this link from page to page.")

    def _add(
        self, element: Element, steps: list[Step], item: Element | None, items: list[Element], as_list: bool
    ) -> Picked:
        scene = self._scene._replace(item=item)
        for name, source in _fields_in(steps):
            if element in elements_for(source, scene):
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
            self._spec_for(name, [element] if as_list else element, scene, items)
        )
        hint = " Click the same thing in another item to take them all." * (
            not self._loop and not self._others
        )
        return Picked(self._body, f"Added the field {name}.{hint}", name)

    def _spec_for(
        self, name: str, clicked: Element | list[Element], scene: Scene, items: list[Element]
    ) -> Spec:
        elements = clicked if isinstance(clicked, list) else [clicked]
        element, (attribute, finish) = elements[0], reading_of(elements[0])
        own = {"xpath": f"./@{attribute}" if attribute else ".", **finish}
        values = read(own, [scene._replace(item=each) for each in elements])
        wanted = values if isinstance(clicked, list) else values[0]
        others = [scene._replace(item=item) for item in items[:9] if item is not scene.item] or self._others
        choice = (
            None
            if is_empty(values[0])
            else choose_field(name, [(scene, wanted)], others, [Spot(element, attribute, [(0, finish)])])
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
            if (found := elements_for(source, self._scene))
        }
        item = next(filter(None, (common_item(earlier, element) for earlier in own.values())), None)
        if item is None:
            return None
        items, fields = items_like(item), {}
        for step in [step for step in self._script if step["do"] == "extract"]:
            for name in [name for name in step["fields"] if name in own]:
                if home := _item_of(own[name], items):
                    fields[name] = written(
                        self._spec_for(name, own[name], self._scene._replace(item=home), items)
                    )
                    del step["fields"][name]
        loop = {
            "do": "loop",
            **loop_over(items, item, [self._scene]),
            "steps": [{"do": "extract", "fields": fields}, EMIT],
        }
        kept = [step for step in self._script if step != EMIT and step.get("fields") != {}]
        place = next((n for n, step in enumerate(kept) if step["do"] == "follow"), len(kept))
        self._script[:] = [*kept[:place], loop, *kept[place:]]
        if place == len(kept):
            self._body |= {
                "url_pattern": url_pattern([self._scene.page.url], is_list=True),
                "links": "matching",
            }
        return Picked(
            self._body,
            f"Found {len(items)} like items, and each gives a record. Click more values in any of them.",
        )

    def _follow_details(self, element: Element | None) -> Picked:
        items = elements_for(self._loop, self._scene) if self._loop else []
        if not self._loop or not items:
            raise UsageError("first click a value in two of the items")
        link = (
            element.closest("a[href]") or element.select_one("a[href]")
            if element
            else self._likeliest_link(items[0])
        )
        if link is None or not (item := _item_of(link, items)):
            raise UsageError("click a link within one of the items")
        scenes = [
            self._scene._replace(item=each) for each in (item, *(each for each in items if each is not item))
        ]
        url = self._scene.page.resolve(link.attr("href") or "")
        choice = choose_field("link", [(scenes[0], url)], scenes[1:9], [Spot(link, "href", [(0, URL)])])
        urls = [own for found in (read(choice.spec, scenes) if choice else ()) if (own := fetchable(found))]
        if not choice or not urls:
            raise UsageError("that is no link to another page")
        source: Spec = {
            key: _PAST_THE_ELEMENT.sub("", choice.spec[key]) for key in ("css", "xpath") if key in choice.spec
        }
        steps = self._loop["steps"]
        steps[:] = [step for step in steps if step["do"] not in ("emit", "follow")] + [
            {"do": "follow", **source, "carry": True}
        ]
        self._body.pop("links", None)
        pattern, sets = url_pattern(urls), self._body.setdefault("sets", [self._body["name"]])
        if re.search(pattern, self._scene.page.url):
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
        scene = self._scene._replace(item=item)
        read_now = (
            each
            for _, source in _fields_in(self._loop["steps"] if self._loop else [])
            for each in elements_for(source, scene)
        )
        links = (each.closest("a[href]") or each.select_one("a[href]") for each in (*read_now, item))
        return next(filter(None, links), None)


def _fields_in(steps: list[Step]) -> Iterator[tuple[str, Any]]:
    return (pair for step in steps if step["do"] == "extract" for pair in step["fields"].items())


def _item_of(element: Element, items: Sequence[Element]) -> Element | None:
    lineage = {element, *element.ancestors}
    return next((item for item in items if not lineage.isdisjoint(extent_of(item, items))), None)
