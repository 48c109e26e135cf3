"""Fields and loops, from clicks on a page's values."""

import re
from collections.abc import Collection, Sequence
from typing import Any

from turbohtml import Element

from webjig.authoring.learn.columns.proposal import list_fields
from webjig.authoring.learn.columns.sample import ItemSample
from webjig.authoring.learn.draft import Draft
from webjig.authoring.learn.fields.choice import choose_field
from webjig.authoring.learn.fields.conflicts import is_former_price, is_price
from webjig.authoring.learn.fields.locations import ValueLocation
from webjig.authoring.learn.fields.trial_page import (
    EMIT,
    Spec,
    TrialPage,
    elements_read,
    extract_step,
    read,
    selector_of,
    written,
)
from webjig.authoring.learn.lists.items import Items, has_like_classes, items_like, loop_over, spread
from webjig.authoring.learn.lists.keys import choose_key, is_unique
from webjig.authoring.learn.markup import contains
from webjig.authoring.learn.patterns import url_pattern
from webjig.authoring.preview.facts import Fact, fact_at
from webjig.authoring.preview.guesses import common_item, item_around, names_for, reading_of, without_marker
from webjig.authoring.preview.outline import (
    Picked,
    Step,
    all_steps,
    drop_field,
    fields_in,
    item_loop,
    leading_actions,
    page_steps,
    put_field,
)
from webjig.errors import UsageError
from webjig.language.records.values import is_empty
from webjig.page.text import text_of

_READS_ATTRIBUTE = re.compile(r"::attr\(|/@[\w:-]+(?!.*\])")
_CONTENT_VARIABLE = re.compile(r"^(product|article)\.get")


def value_of(source: Any, trial: TrialPage) -> Any:
    """Of one field by itself. A proposed one may read a variable that holds `product()` or `article()`."""
    spec = {"xpath": source} if isinstance(source, str) else dict(source)
    if "expr" in spec:
        spec["expr"] = _CONTENT_VARIABLE.sub(r"(\1() or {}).get", spec["expr"])
    return trial.read(spec)


class FieldPicker:
    """For one click on `element`. Changes `body` in place.

    `others` are pages like the one that is clicked on, and `carried` the fields that it starts with.
    """

    def __init__(
        self,
        body: dict[str, Any],
        trial: TrialPage,
        element: Element,
        others: Sequence[TrialPage],
        carried: Collection[str],
    ) -> None:
        self._body, self._page, self._element = body, trial, element
        self._others, self._carried = others, carried
        self._script: list[Step] = body["script"]
        self._loop = item_loop(self._script)
        self._items = elements_read(self._loop, trial) if self._loop else []
        self.item = Items(self._items).holding(element)
        self._trial = trial.at(self.item)
        self._steps: list[Step] = (
            self._loop["steps"] if self._loop and self.item else page_steps(self._script)
        )
        self._is_one_record = bool(self.item or carried or (body.get("key") and not self._loop))

    def guess(self) -> Picked:
        """A second like value makes a loop; but within an item, or on a page that is one record, a list."""
        picked = self._known_field()
        if not picked and not self._fact():
            picked = (None if self._is_one_record else self._loop_from_two()) or self._list_from_two()
        return picked or self.add()

    def add(self, as_list: bool = False) -> Picked:
        if not as_list and (known := self._known_field()):
            return known
        name = self._new_name()
        self._put(name, as_list)
        may_repeat = not (self._loop or self._is_one_record or self._fact())
        hint = " Click the same thing in another item to take them all." * may_repeat
        return Picked(self._body, f"Added the field {name}.{hint}", name)

    def replace(self, name: str) -> Picked:
        """The field keeps its name and the keys that say nothing of where it is."""
        places = [steps for step, steps in all_steps(self._script) if name in fields_in([step])]
        if not places:
            raise UsageError(f"there is no field {name!r}")
        old = fields_in(places[0])[name]
        keys = old if isinstance(old, dict) else {}
        kept = {key: keys[key] for key in ("required", "default", "download") if key in keys}
        self._put(name, bool(keys.get("all")), kept, as_link=keys.get("then") == "abs_url(value)")
        for steps in places:
            if steps is not self._steps:
                drop_field(steps, name)
        return Picked(self._body, f"The field {name} now reads this.", name)

    def add_link(self) -> Picked:
        if self._element.closest("a[href]") is None:
            raise UsageError("that is no link")
        name = self._new_name(["url", "link"])
        self._put(name, False, as_link=True)
        return Picked(self._body, f"Added the field {name}.", name)

    def loop_over_its_like(self) -> Picked:
        if (item := item_around(self._element)) is None:
            raise UsageError("nothing around that is repeated, so it is in no list")
        items = Items(items_like(item))
        rows = spread(items.elements, 30)
        sample = ItemSample([self._page.at(row) for row in rows], list(map(items.record_extent, rows)))
        fields = list_fields(sample, items) or {"text": {"xpath": "."}}
        self._script[:] = [
            *leading_actions(self._script),
            *(own for own in self._script if own["do"] == "follow"),
        ]
        return self._put_loop(item, fields)

    def set_key(self) -> None:
        """Gives a list's records a key, or a better one if theirs does not tell this page's items apart."""
        loop = item_loop(self._script)
        if loop is None or EMIT not in loop["steps"]:
            return
        fields = {
            n: own if isinstance(own, dict) else {"xpath": own} for n, own in fields_in(loop["steps"]).items()
        }
        records, key = (
            Draft(loop=selector_of(loop), item_fields=fields).records_on(self._page),
            self._body.get("key"),
        )
        if fields and not (key and (set(key) - fields.keys() or is_unique(key, records))):
            self._body |= {"key": found} if (found := choose_key(list(fields), records)) else {}

    def _fact(self) -> Fact | None:
        return fact_at(self._element, self._items, self._is_one_record)

    def _known_field(self) -> Picked | None:
        element, (attribute, _) = self._element, reading_of(self._element)
        shown = self._values([element], self._trial)[0]
        for name, source in fields_in(self._steps).items():
            found, value = elements_read(source, self._trial), value_of(source, self._trial)
            is_near = not found or any(contains(own, element) or contains(element, own) for own in found)
            is_same_reading = bool(attribute) or not _READS_ATTRIBUTE.search(str(source))
            if (element in found and is_same_reading) or (is_near and value == shown and not is_empty(value)):
                return Picked(self._body, f"That is the field {name} already.", name)
        return None

    def _put(self, name: str, as_list: bool, kept: Spec | None = None, as_link: bool = False) -> None:
        element = self._element
        if as_link and element.tag != "img" and (link := element.closest("a[href]")):
            spec = self._spec_for(name, link, self._trial, self._items, ("href", {"then": "abs_url(value)"}))
        elif not as_list and (fact := self._fact()):
            spec = fact.source_within(self.item) | (
                reading_of(element)[1] if not reading_of(element)[0] else {}
            )
        else:
            spec = self._spec_for(name, [element] if as_list else element, self._trial, self._items)
        put_field(self._steps, name, written(spec | (kept or {})))
        if not any(step["do"] == "emit" or step.get("carry") for step, _ in all_steps(self._script)):
            last = max(n for n, step in enumerate(self._steps) if step["do"] == "extract")
            self._steps.insert(last + 1, EMIT)

    @staticmethod
    def _values(
        elements: list[Element], trial: TrialPage, reading: tuple[str | None, Spec] | None = None
    ) -> list[Any]:
        attribute, conversion = reading or reading_of(elements[0])
        own = {"xpath": f"./@{attribute}" if attribute else ".", **conversion}
        return read(own, [trial.at(each) for each in elements])

    def _spec_for(
        self,
        name: str,
        clicked: Element | list[Element],
        trial: TrialPage,
        items: list[Element],
        reading: tuple[str | None, Spec] | None = None,
    ) -> Spec:
        elements = clicked if isinstance(clicked, list) else [clicked]
        attribute, conversion = reading = reading or reading_of(elements[0])
        values = self._values(elements, trial, reading)
        known = [(trial, values if isinstance(clicked, list) else values[0])]
        others = (
            [trial.at(item) for item in items[:9] if item is not trial.item] if trial.item else self._others
        )
        location = ValueLocation(elements[0], attribute, [(0, conversion)])
        if is_empty(values[0]) or not (choice := choose_field(name, known, others, [location])):
            raise UsageError("that has no text or picture to take")
        return without_marker(choice.spec, values if isinstance(clicked, list) else choice.values)

    def _new_name(self, guesses: Sequence[str] = ()) -> str:
        taken = {*self._carried, *fields_in([step for step, _ in all_steps(self._script)])}
        names = guesses or ([fact.label] if (fact := self._fact()) else names_for(self._element))
        words = [re.sub(r"\W+", "_", name.lower()).strip("_")[:30] for name in names]
        numbered = (word + f"_{n}" * (n > 1) for n in range(1, 1000) for word in words if word)
        return next(name for name in numbered if name not in taken)

    def _single_elements(self) -> dict[str, Element]:
        """What was clicked for each field. A price is read from the box around it."""
        clicked = {}
        for name, source in fields_in(self._steps).items():
            if len(found := elements_read(source, self._trial)) == 1:
                inner = found[0].select(self._element.tag) if "current_price(" in str(source) else []
                prices = (each for each in inner if is_price(each) and not is_former_price(each))
                is_box = not has_like_classes(found[0], self._element)
                clicked[name] = next(prices, found[0]) if is_box else found[0]
        return clicked

    def _list_from_two(self) -> Picked | None:
        for name, earlier in self._single_elements().items():
            if (part := common_item(earlier, self._element)) and part not in self._items:
                spec = self._spec_for(name, [earlier, self._element], self._trial, self._items)
                put_field(self._steps, name, written(spec))
                return Picked(self._body, f"The field {name} is now a list of all such values.", name)
        return None

    def _loop_from_two(self) -> Picked | None:
        """Beside a list, like values are another list only if each has more around it, unlike a breadcrumb."""
        own = self._single_elements()
        pairs = ((earlier, common_item(earlier, self._element)) for earlier in own.values())
        earlier, item = next(((earlier, item) for earlier, item in pairs if item), (None, None))
        if not item or not earlier or (self._loop and text_of(item) == text_of(earlier)):
            return None
        items, fields = items_like(item), {}
        for name, element in own.items():
            if home := Items(items).holding(element):
                fields[name] = self._spec_for(name, element, self._page.at(home), items)
                drop_field(self._steps, name)
        follows = [step for step in self._script if step["do"] == "follow"]
        shared = [step for step in self._steps if step["do"] in ("extract", "set-var")]
        self._script[:] = [*leading_actions(self._script), *shared, *follows]
        return self._put_loop(item, fields)

    def _put_loop(self, item: Element, fields: dict[str, Spec]) -> Picked:
        items = items_like(item)
        loop = {"do": "loop", **loop_over(items, item, [self._page]), "steps": [extract_step(fields), EMIT]}
        follows = [n for n, step in enumerate(self._script) if step["do"] == "follow"]
        self._script.insert(follows[0] if follows else len(self._script), loop)
        for key in ("key", "volatile"):
            self._body.pop(key, None)
        if not follows:
            self._body |= {
                "url_pattern": url_pattern([self._page.page.url], is_list=True),
                "links": "matching",
            }
        message = f"Found {len(items)} like items, and each gives a record. Click more values in any of them."
        return Picked(self._body, message)
